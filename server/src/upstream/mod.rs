//! The operator's own MCP servers, behind the URL.

mod child;
mod config;
mod connection;
pub mod keeper;
mod names;
mod offer;
mod output;
mod pool;
mod server;

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;

use futures_util::future::join_all;
use portcullis_core::Core;
use portcullis_core::servers::{self, Status, Supervisor};
use tokio_util::task::AbortOnDropHandle;

pub use config::Source;
pub use connection::RequestError;
pub use offer::Offer;
pub use server::Upstream;

use self::config::Reading;
use self::pool::Processes;

/// How long a start waits for slow servers, so that the first tool list is complete.
const START_PATIENCE: Duration = Duration::from_secs(15);
const TICK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Upstreams {
    /// By name.
    running: RwLock<Arc<[Arc<Upstream>]>>,
    problems: RwLock<Vec<String>>,
    processes: Arc<Processes>,
    upkeep: Mutex<Option<AbortOnDropHandle<()>>>,
    is_configured: bool,
}

impl Upstreams {
    /// Starts the servers of `source`, and from then on follows its edits.
    pub async fn start(core: &Arc<Core>, mut source: Source) -> anyhow::Result<Arc<Self>> {
        let first = source.read_first()?;
        let upstreams = Arc::new(Self { is_configured: source.is_configured(), ..Self::default() });
        upstreams.apply(core, first).await?;
        core.supervise_with(Arc::downgrade(&upstreams) as _);

        let all = upstreams.all();
        if tokio::time::timeout(
            START_PATIENCE,
            join_all(all.iter().map(|upstream| upstream.first_probe())),
        )
        .await
        .is_err()
        {
            tracing::warn!("some servers are slow to start. Their tools appear once they have");
        }
        let upkeep = tokio::spawn(upstreams.clone().keep_up(core.clone(), source));
        *lock(&upstreams.upkeep) = Some(AbortOnDropHandle::new(upkeep));
        Ok(upstreams)
    }

    pub fn all(&self) -> Arc<[Arc<Upstream>]> {
        self.running.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether there are servers, or a file that may come to name some.
    pub fn is_configured(&self) -> bool {
        self.is_configured
    }

    /// Returns once every child is gone.
    pub async fn stop(&self) {
        lock(&self.upkeep).take();
        self.all().iter().for_each(|upstream| upstream.stop());
        self.processes.all_ended().await;
    }

    async fn keep_up(self: Arc<Self>, core: Arc<Core>, mut source: Source) {
        loop {
            tokio::time::sleep(TICK).await;
            self.all().iter().for_each(|upstream| upstream.tidy());
            match source.read_if_changed() {
                None => {}
                Some(Ok(reading)) => {
                    self.apply(&core, reading).await.unwrap_or_else(|_| source.forget())
                }
                Some(Err(problem)) => {
                    self.report(vec![format!("{problem} The servers keep running as they were.")])
                }
            }
        }
    }

    /// Restarts only what has changed. A server whose entry has become faulty goes on as it was.
    async fn apply(
        &self,
        core: &Core,
        Reading { specs, faults }: Reading,
    ) -> portcullis_core::Result<()> {
        servers::adopt(core, specs.iter().map(|spec| spec.name.as_str()).collect()).await?;
        let before = self.all();
        let mut after: Vec<_> = before
            .iter()
            .filter(|old| {
                faults.iter().any(|fault| fault.server == old.name())
                    && specs.iter().all(|spec| spec.name != old.name())
            })
            .cloned()
            .collect();
        for spec in specs {
            let unchanged = before.iter().find(|old| old.spec == spec).cloned();
            after.push(unchanged.unwrap_or_else(|| Upstream::start(spec, self.processes.clone())));
        }
        after.sort_by(|a, b| a.name().cmp(b.name()));
        before
            .iter()
            .filter(|old| !after.iter().any(|new| Arc::ptr_eq(old, new)))
            .for_each(|old| old.stop());
        *self.running.write().unwrap_or_else(PoisonError::into_inner) = after.into();
        self.report(faults.iter().map(ToString::to_string).collect());
        Ok(())
    }

    fn report(&self, problems: Vec<String>) {
        for problem in &problems {
            tracing::warn!("{problem}");
        }
        *self.problems.write().unwrap_or_else(PoisonError::into_inner) = problems;
    }
}

impl Supervisor for Upstreams {
    fn servers(&self) -> Vec<Status> {
        self.all().iter().map(|upstream| upstream.status()).collect()
    }

    fn problems(&self) -> Vec<String> {
        self.problems.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn output(&self, server: &str) -> String {
        self.all()
            .iter()
            .filter(|upstream| upstream.name() == server)
            .map(|upstream| upstream.output())
            .collect()
    }

    fn restart(&self, server: &str) {
        self.all()
            .iter()
            .filter(|upstream| upstream.name() == server)
            .for_each(|upstream| upstream.restart());
    }
}

/// No holder of these locks leaves its data half changed, so a panic elsewhere need not spread.
fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
