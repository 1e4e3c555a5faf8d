//! What the registry does unasked, every second.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::Ordering,
    time::Duration,
};

use super::{
    Registry,
    entry::{Entry, Residence},
};
use crate::journal;

/// How long an unused session stays in memory once three quarters of that are taken.
const IDLE_WHEN_CROWDED: Duration = Duration::from_secs(5);

/// How long unused sessions stay.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub in_memory: Duration,
    /// A mirror whose runtime has gone.
    pub ended: Duration,
    /// Any session. Neither of these applies to a copy.
    pub unused: Duration,
}

/// What the last round found.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub in_memory: u64,
    pub damaged: u64,
    pub history_bytes: u64,
}

impl Registry {
    /// Shares out history, prunes journals, takes idle sessions out of memory, and deletes those that have expired.
    pub fn tend(&self) {
        let entries: Vec<_> = self.index.read().by_serial.values().cloned().collect();
        let (mut histories, mut damaged) = (Vec::new(), 0);
        for entry in &entries {
            match entry.peek() {
                Some(Residence::Awake(resident)) => histories.push(resident.lock().session.history().bytes()),
                Some(Residence::Damaged(_) | Residence::Unreadable(_)) => damaged += 1,
                _ => {}
            }
        }
        *self.census.lock() =
            Census { in_memory: histories.len() as u64, damaged, history_bytes: histories.iter().sum() };
        self.history_share.store(fair_share(self.memory.most / 2, histories), Ordering::Relaxed);

        let is_crowded = self.memory.used() > self.memory.most / 4 * 3;
        let idle = self.retention.in_memory.min(if is_crowded { IDLE_WHEN_CROWDED } else { Duration::MAX });
        for entry in entries {
            let round = || {
                let tended = entry.tend(self);
                entry.sleep_after(idle);
                self.delete_if_expired(&entry).and(tended)
            };
            // The panic's hook has logged it, and the sessions that follow still need their turns.
            if let Ok(Err(cause)) = catch_unwind(AssertUnwindSafe(round)) {
                tracing::warn!(id = %entry.record.id, %cause, "cannot tidy a session's journal");
            }
        }
    }

    fn delete_if_expired(&self, entry: &Entry) -> journal::Result<()> {
        if let Some(flag) = entry.expire(self.retention)? {
            self.index.write().remove(&entry.record);
            tracing::info!(id = %entry.record.id, name = entry.record.name, "deleted a session, as {flag} has passed");
        }
        Ok(())
    }

    pub fn census(&self) -> Census {
        *self.census.lock()
    }

    /// Makes all that was written so far survive a power cut.
    pub fn flush(&self) {
        if let Some(Err(cause)) = self.database.as_ref().map(|database| database.flush()) {
            tracing::warn!(%cause, "cannot flush the journal");
        }
    }

    pub fn journal_bytes(&self) -> u64 {
        self.database.as_ref().map_or(0, |database| database.bytes())
    }
}

/// The most that any one may have of a pool, so that only the largest give way.
fn fair_share(mut pool: u64, mut sizes: Vec<u64>) -> u64 {
    sizes.sort_unstable();
    for (others, size) in (0..sizes.len() as u64).rev().zip(sizes) {
        let share = pool / (others + 1);
        if size > share || others == 0 {
            return share;
        }
        pool -= size;
    }
    pool
}
