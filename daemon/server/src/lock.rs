//! Waiting for a lock on a thread that other tasks share.

use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::task::block_in_place;

/// Most locks are free again sooner than other tasks can be moved to another thread.
const BRIEF_WAIT: Duration = Duration::from_micros(200);

/// Moves the other tasks off this thread if the wait proves long.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.try_lock_for(BRIEF_WAIT).unwrap_or_else(|| block_in_place(|| mutex.lock()))
}
