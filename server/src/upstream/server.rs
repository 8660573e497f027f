//! One upstream server: its catalogue, its connections and its health.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use portcullis_core::UserId;
use portcullis_core::servers::{Health, Runs, Status, Tool};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::config::{Launch, Spec};
use super::connection::{Connection, Dial, Opening, RequestError};
use super::output::Tail;
use super::pool::{Processes, Slot, back_off};
use super::{Offer, lock};

const IDLE_LIMIT: Duration = Duration::from_mins(10);
/// How often a shared connection is asked for its lists, since not every server announces changes.
const RELIST: Duration = Duration::from_mins(5);
const MIN_PROBE_GAP: Duration = Duration::from_millis(500);

pub struct Upstream {
    pub(super) spec: Spec,
    offer: Mutex<Arc<Offer>>,
    health: watch::Sender<Health>,
    /// The opening that worked last.
    opening: Mutex<Opening>,
    shared: Arc<Slot>,
    per_user: Mutex<HashMap<UserId, Arc<Slot>>>,
    processes: Arc<Processes>,
    tail: Tail,
    probe_again: Arc<Notify>,
    stopped: CancellationToken,
}

impl Upstream {
    pub(super) fn start(spec: Spec, processes: Arc<Processes>) -> Arc<Self> {
        // Older stdio servers hang or crash on `server/discover`. Over HTTP, the modern era spares us a session.
        let opening =
            if matches!(spec.launch, Launch::Stdio(_)) { Opening::Legacy } else { Opening::Modern };
        let upstream = Arc::new(Self {
            spec,
            offer: Mutex::default(),
            health: watch::Sender::new(Health::Starting),
            opening: Mutex::new(opening),
            shared: Arc::default(),
            per_user: Mutex::default(),
            processes,
            tail: Tail::default(),
            probe_again: Arc::default(),
            stopped: CancellationToken::new(),
        });
        tokio::spawn(
            upstream.stopped.clone().run_until_cancelled_owned(upstream.clone().keep_probing()),
        );
        upstream
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn offer(&self) -> Arc<Offer> {
        lock(&self.offer).clone()
    }

    /// Sends one request on behalf of `user`, and returns the result as JSON.
    pub async fn request(
        self: &Arc<Self>,
        user: UserId,
        method: &str,
        params: &str,
    ) -> Result<String, RequestError> {
        let user = self.spec.is_per_user().then_some(user);
        let slot = user.map_or_else(
            || self.shared.clone(),
            |user| {
                lock(&self.per_user)
                    .entry(user)
                    .or_insert_with(|| self.processes.evictable_slot())
                    .clone()
            },
        );
        let connection = match slot.current() {
            Some(connection) => connection,
            None => self.open(slot.clone(), user).await?,
        };
        match connection.request(method, params, self.spec.time_limit).await {
            Ok(result) => {
                slot.answered();
                Ok(result)
            }
            Err(RequestError::Refused(mut error)) => {
                slot.answered();
                error.message = self.spec.secrets.hide(&error.message).into();
                Err(RequestError::Refused(error))
            }
            Err(error) => {
                self.tail.note(&format!("On {method}, the server {error}"));
                if user.is_none() && matches!(error, RequestError::Lost | RequestError::BrokenOff) {
                    self.probe_again.notify_one();
                }
                Err(error)
            }
        }
    }

    /// In a task of its own, so that a slow start goes on after its first caller has given up.
    async fn open(
        self: &Arc<Self>,
        slot: Arc<Slot>,
        user: Option<UserId>,
    ) -> Result<Arc<Connection>, RequestError> {
        // A new process may be a new version of the program, whose tools are no longer read-only.
        if user.is_some() && lock(&self.offer).fetched_at.is_some_and(|at| at.elapsed() > RELIST) {
            self.probe_again.notify_one();
        }
        let this = self.clone();
        let opening = tokio::spawn(async move { slot.connection(|| this.connect(user)).await });
        let opened = tokio::time::timeout(self.spec.time_limit, opening)
            .await
            .map_err(|_| RequestError::Starting)?;
        opened.unwrap_or(Err(RequestError::Down))
    }

    pub(super) fn is_ready(&self) -> bool {
        *self.health.borrow() == Health::Ready
    }

    pub(super) async fn first_probe(&self) {
        let _ = self.health.subscribe().wait_for(|health| *health != Health::Starting).await;
    }

    /// Stops idle processes, and has a shared connection that has died opened again.
    pub(super) fn tidy(&self) {
        for slot in lock(&self.per_user).values() {
            if slot.idle_for().is_some_and(|idle| idle > IDLE_LIMIT) {
                slot.retire();
            }
        }
        if !self.spec.is_per_user() && self.is_ready() && self.shared.current().is_none() {
            self.probe_again.notify_one();
        }
    }

    pub(super) fn restart(&self) {
        self.tail.note("Restarted by an admin.");
        self.health.send_replace(Health::Starting);
        self.close_all();
        self.probe_again.notify_one();
    }

    pub(super) fn stop(&self) {
        self.stopped.cancel();
        self.close_all();
    }

    pub(super) fn output(&self) -> String {
        self.spec.secrets.hide(&self.tail.text())
    }

    pub(super) fn status(&self) -> Status {
        let offer = self.offer();
        let hide = |text: &str| self.spec.secrets.hide(text);
        Status {
            name: self.spec.name.clone(),
            runs: match self.spec.launch {
                Launch::Http { .. } => Runs::Elsewhere,
                Launch::Stdio(_) if self.spec.is_per_user() => Runs::PerUser(
                    lock(&self.per_user).values().filter_map(|slot| slot.current()).count(),
                ),
                Launch::Stdio(_) => Runs::Shared,
            },
            health: self.health.borrow().clone(),
            tools: offer
                .tools
                .iter()
                .map(|(name, tool)| Tool {
                    name: name.clone(),
                    description: hide(&tool.description),
                    scope: tool.scope,
                })
                .collect(),
            prompts: offer.prompts.len(),
            resources: offer.resources.len() + offer.templates.len(),
            omissions: offer.omissions.iter().map(|omission| hide(omission)).collect(),
        }
    }

    fn close_all(&self) {
        self.shared.reset();
        lock(&self.per_user).drain().for_each(|(_, slot)| slot.reset());
    }

    /// A failed probe leaves the last catalogue in place, so that a short outage changes no client's list.
    async fn keep_probing(self: Arc<Self>) {
        let mut failures = 0;
        loop {
            let pause = match self.probe().await {
                Ok(offer) => {
                    *lock(&self.offer) = Arc::new(offer);
                    self.health.send_replace(Health::Ready);
                    failures = 0;
                    if self.spec.is_per_user() { Duration::MAX } else { RELIST }
                }
                Err(error) => {
                    // A failure to connect has been reported already, with its cause.
                    if !matches!(error, RequestError::Down) {
                        self.report(&format!("Asked for its tools, it {error}"));
                        self.shared.retire();
                    }
                    failures += 1;
                    back_off(failures + 2)
                }
            };
            tokio::time::sleep(MIN_PROBE_GAP).await;
            let _ = tokio::time::timeout(pause, self.probe_again.notified()).await;
        }
    }

    /// A server that runs per user is probed in a process of its own, so that nothing of a user's enters the catalogue.
    async fn probe(&self) -> Result<Offer, RequestError> {
        let connection = if self.spec.is_per_user() {
            Arc::new(self.connect(None).await?)
        } else {
            self.shared.connection(|| self.connect(None)).await?
        };
        Offer::fetch(&connection, &self.spec).await
    }

    async fn connect(&self, user: Option<UserId>) -> Result<Connection, RequestError> {
        let changes =
            if self.spec.is_per_user() { Arc::default() } else { self.probe_again.clone() };
        let dial = Dial { launch: &self.spec.launch, user, tail: &self.tail, changes };
        let first = *lock(&self.opening);
        let mut reason = String::new();
        for opening in
            [first, if first == Opening::Legacy { Opening::Modern } else { Opening::Legacy }]
        {
            let permit = if matches!(self.spec.launch, Launch::Stdio(_)) {
                Some(self.processes.permit().await?)
            } else {
                None
            };
            match self
                .stopped
                .run_until_cancelled(Connection::open(&dial, opening, permit))
                .await
                .ok_or(RequestError::Down)?
            {
                Ok(connection) => {
                    *lock(&self.opening) = opening;
                    return Ok(connection);
                }
                Err(error) => {
                    reason = error.reason;
                    if !error.was_answered {
                        break;
                    }
                }
            }
        }
        if user.is_none() {
            self.report(&reason);
        } else {
            self.tail.note(&format!("A user's process did not start. {reason}"));
        }
        Err(RequestError::Down)
    }

    fn report(&self, reason: &str) {
        let reason = format!("{:.500}", self.spec.secrets.hide(reason));
        let health = Health::Failing(reason.clone());
        if self.health.send_replace(health.clone()) != health {
            let output = self.output();
            let last_words: Vec<_> = output
                .lines()
                .rev()
                .take(8)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .map(|line| format!("\n    {line:.300}"))
                .collect();
            tracing::warn!(
                "the server {:?} is not working. {reason}{}",
                self.spec.name,
                last_words.concat()
            );
        }
    }
}
