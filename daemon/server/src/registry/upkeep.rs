//! What the registry does unasked, every second.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use super::{
    Registry,
    entry::{Entry, Residence},
};
use crate::journal::{self, Bound};

/// How long an unused session stays in memory once that is crowded.
const IDLE_WHEN_CROWDED: Duration = Duration::from_secs(5);
/// About what a session's folder, head and name take of a disk.
const FOLDER_BYTES: u64 = 12 << 10;

/// How long unused sessions stay.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub in_memory: Duration,
    /// A mirror whose runtime has gone.
    pub ended: Duration,
    /// Any session. Neither of these applies to one that is kept.
    pub unused: Duration,
}

/// What the last round found.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub in_memory: u64,
    pub damaged: u64,
    pub history_bytes: u64,
    /// Nothing more could go, and still the disk passed its bound.
    is_overfull: bool,
}

impl Registry {
    /// Tidies each session, takes idle ones out of memory, and keeps all within their bounds.
    pub fn tend(&self) {
        let (entries, before) = (self.entries(), self.census());
        let idle =
            self.retention.in_memory.min(if self.memory.is_crowded() { IDLE_WHEN_CROWDED } else { Duration::MAX });
        for entry in &entries {
            attempt(entry, || {
                let tended = entry.tend(self);
                entry.sleep_after(idle);
                self.delete_if_expired(entry).and(tended)
            });
        }
        self.share_memory(&entries);

        let disk_bytes = self.make_room_on_disk();
        let is_overfull = disk_bytes > self.allowance.disk_bytes;
        if is_overfull && !before.is_overfull {
            tracing::warn!(disk_bytes, "the sessions pass --max-disk-bytes, and none of them may be dropped");
        }
        let mut census = Census { is_overfull, ..Census::default() };
        for entry in &entries {
            match entry.peek() {
                Some(Residence::Awake(resident)) => {
                    census.in_memory += 1;
                    census.history_bytes += resident.lock().history_bytes();
                }
                Some(Residence::Damaged(_) | Residence::Unreadable(_)) => census.damaged += 1,
                _ => {}
            }
        }
        *self.census.lock() = census;
    }

    fn delete_if_expired(&self, entry: &Entry) -> journal::Result<()> {
        if let Some(flag) = entry.expire(self.retention)? {
            self.index.write().remove(&entry.record);
            tracing::info!(id = %entry.record.id, name = entry.record.name, "deleted a session, as {flag} has passed");
        }
        Ok(())
    }

    /// The histories that have no place on disk share half of the memory.
    fn share_memory(&self, entries: &[Arc<Entry>]) {
        let unstored = Vec::from_iter(entries.iter().filter(|entry| !entry.folder.is_stored()));
        let sizes = unstored.iter().map(|entry| entry.folder.head().ledger.stored_bytes).collect();
        let share = fair_share(self.memory.most / 2, sizes);
        for entry in unstored {
            if let Some(Residence::Awake(resident)) = entry.peek() {
                resident.lock().trim_to(share, Bound::Memory);
            }
        }
    }

    /// Gives the bytes that the sessions then take.
    fn make_room_on_disk(&self) -> u64 {
        let (entries, most) = (self.entries(), self.allowance.disk_bytes);
        let mut total: u64 = self.disk_bytes();
        if total <= most {
            return total;
        }
        let mut turns = Vec::from_iter(entries.iter().filter_map(|it| Some((it.turn_to_give_way()?, it))));
        turns.sort_by_key(|(turn, _)| *turn);
        for (_, entry) in turns {
            if total > most {
                let others = total.saturating_sub(disk_bytes(entry));
                attempt(entry, || entry.give_way(total - most));
                total = others + disk_bytes(entry);
            }
        }
        total
    }

    /// What is left of the disk for a session that is to be kept, once all that may give way has.
    pub fn room_to_keep(&self) -> u64 {
        let lasting = self.entries().into_iter().filter(|entry| entry.turn_to_give_way().is_none());
        self.allowance.disk_bytes.saturating_sub(lasting.map(|entry| disk_bytes(&entry)).sum())
    }

    pub fn disk_bytes(&self) -> u64 {
        self.entries().iter().map(|entry| disk_bytes(entry)).sum()
    }

    pub fn census(&self) -> Census {
        *self.census.lock()
    }

    /// Makes all that was written so far survive a power cut.
    pub fn flush(&self) {
        let folders = self.entries().into_iter().map(|entry| entry.folder.clone());
        if let Some(Err(cause)) = self.store.as_ref().map(|store| store.flush(folders)) {
            tracing::warn!(%cause, "cannot flush the journal");
        }
    }

    fn entries(&self) -> Vec<Arc<Entry>> {
        self.index.read().by_serial.values().cloned().collect()
    }
}

/// The panic's hook has logged it, and the sessions that follow still need their turns.
fn attempt(entry: &Entry, chore: impl FnOnce() -> journal::Result<()>) {
    if let Ok(Err(cause)) = catch_unwind(AssertUnwindSafe(chore)) {
        tracing::warn!(id = %entry.record.id, %cause, "cannot tidy a session's journal");
    }
}

/// What is left of one that was dropped does not count, as it only waits to expire.
fn disk_bytes(entry: &Entry) -> u64 {
    match entry.folder.head().ledger.stored_bytes {
        bytes if bytes > 0 && entry.folder.is_stored() => bytes + FOLDER_BYTES,
        _ => 0,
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
