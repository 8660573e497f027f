//! Bounds the memory that large requests hold at once, so that no user can take all of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytesize::MIB;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Core, Error, Result, UserId};

/// A request may hold this much without asking.
pub const FREE_BYTES: u64 = MIB;
const TOTAL_MIB: usize = 480;
const PER_USER_MIB: u32 = 160;
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Budget {
    total: Arc<Semaphore>,
    per_user: Mutex<HashMap<UserId, Arc<Semaphore>>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { total: Arc::new(Semaphore::new(TOTAL_MIB)), per_user: Mutex::default() }
    }
}

/// Memory that is set aside until this is dropped.
pub struct Room {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Core {
    /// Waits a while for room, and is then refused.
    pub async fn reserve_memory(&self, user: UserId, bytes: u64) -> Result<Room> {
        let Budget { total, per_user } = &self.budget;
        let mebibytes = u32::try_from(bytes.div_ceil(MIB)).unwrap_or(u32::MAX).min(PER_USER_MIB);
        let new = || Arc::new(Semaphore::new(PER_USER_MIB as usize));
        let own = per_user
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(user)
            .or_insert_with(new)
            .clone();
        let both = async {
            let own = own.acquire_many_owned(mebibytes).await.ok()?;
            Some(Room { _permits: [own, total.clone().acquire_many_owned(mebibytes).await.ok()?] })
        };
        Box::pin(tokio::time::timeout(PATIENCE, both))
            .await
            .ok()
            .flatten()
            .ok_or(Error::RateLimited(PATIENCE))
    }
}
