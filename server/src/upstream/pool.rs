//! Connections that open on demand, back off after a crash and close when idle.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::connection::{Connection, RequestError};
use super::lock;

const MAX_PROCESSES: u32 = 64;
const ROOM_PATIENCE: Duration = Duration::from_secs(5);
/// A caller waits out a back-off that has no more than this to go, and is refused otherwise.
const BACK_OFF_PATIENCE: Duration = Duration::from_secs(2);

/// How long to wait after this many failures in a row: not at all after the first, and then twice as long each time.
pub fn back_off(failures: u32) -> Duration {
    failures.checked_sub(2).map_or(Duration::ZERO, |doublings| {
        (Duration::from_millis(250) * 2u32.pow(doublings.min(8))).min(Duration::from_secs(30))
    })
}

/// The cap on stdio processes, of all servers together.
pub struct Processes {
    room: Arc<Semaphore>,
    per_user: Mutex<Vec<Weak<Slot>>>,
}

impl Default for Processes {
    fn default() -> Self {
        Self { room: Arc::new(Semaphore::new(MAX_PROCESSES as usize)), per_user: Mutex::default() }
    }
}

impl Processes {
    /// A slot whose process may be stopped, when idle, to make room for another.
    pub fn evictable_slot(&self) -> Arc<Slot> {
        let slot = Arc::default();
        let mut slots = lock(&self.per_user);
        slots.retain(|slot| slot.strong_count() > 0);
        slots.push(Arc::downgrade(&slot));
        slot
    }

    pub async fn permit(&self) -> Result<OwnedSemaphorePermit, RequestError> {
        if self.room.available_permits() == 0 {
            let slots: Vec<_> = lock(&self.per_user).iter().filter_map(Weak::upgrade).collect();
            if let Some(idlest) = slots
                .iter()
                .filter(|slot| slot.idle_for().is_some())
                .max_by_key(|slot| slot.idle_for())
            {
                idlest.retire();
            }
        }
        let permit = tokio::time::timeout(ROOM_PATIENCE, self.room.clone().acquire_owned()).await;
        permit.ok().and_then(Result::ok).ok_or(RequestError::Crowded)
    }

    pub async fn all_ended(&self) {
        let _ = tokio::time::timeout(ROOM_PATIENCE, self.room.acquire_many(MAX_PROCESSES)).await;
    }
}

/// The place of one connection: one user's, or everybody's.
#[derive(Default)]
pub struct Slot {
    state: Mutex<State>,
    opening: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    connection: Option<Arc<Connection>>,
    last_used: Option<Instant>,
    failures: u32,
    retry_at: Option<Instant>,
}

impl State {
    fn fail(&mut self) {
        self.failures += 1;
        self.retry_at = Some(Instant::now() + back_off(self.failures));
    }
}

impl Slot {
    pub async fn connection<F>(
        &self,
        open: impl FnOnce() -> F,
    ) -> Result<Arc<Connection>, RequestError>
    where
        F: Future<Output = Result<Connection, RequestError>>,
    {
        if let Some(connection) = self.current() {
            return Ok(connection);
        }
        let _one_opener = self.opening.lock().await;
        if let Some(connection) = self.current() {
            return Ok(connection);
        }
        let wait = lock(&self.state)
            .retry_at
            .map_or(Duration::ZERO, |at| at.saturating_duration_since(Instant::now()));
        if wait > BACK_OFF_PATIENCE {
            return Err(RequestError::Down);
        }
        tokio::time::sleep(wait).await;
        let opened = Box::pin(open()).await.map(Arc::new);
        let mut state = lock(&self.state);
        match &opened {
            Ok(connection) => {
                (state.connection, state.last_used) =
                    (Some(connection.clone()), Some(Instant::now()))
            }
            Err(_) => state.fail(),
        }
        opened
    }

    /// The open connection. Finding that it has died counts as a failure.
    pub fn current(&self) -> Option<Arc<Connection>> {
        let mut state = lock(&self.state);
        if state.connection.take_if(|connection| !connection.is_open()).is_some() {
            state.fail();
        }
        state.connection.clone()
    }

    /// Notes that a caller's request was answered, which ends any back-off.
    pub fn answered(&self) {
        let mut state = lock(&self.state);
        (state.failures, state.last_used) = (0, Some(Instant::now()));
    }

    /// `None` unless there is a connection that no call is using.
    pub fn idle_for(&self) -> Option<Duration> {
        let state = lock(&self.state);
        state
            .connection
            .as_ref()
            .filter(|connection| Arc::strong_count(connection) == 1)
            .and(state.last_used)
            .map(|at| at.elapsed())
    }

    /// Lets go of the connection, which closes once its last call has ended.
    pub fn retire(&self) {
        lock(&self.state).connection = None;
    }

    /// Closes the connection at once, and forgets past failures.
    pub fn reset(&self) {
        if let Some(connection) = std::mem::take(&mut *lock(&self.state)).connection {
            connection.close();
        }
    }
}
