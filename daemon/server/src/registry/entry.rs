//! One session of the registry, which may be in memory or only on disk.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use parking_lot::{Mutex, Once};
use stillframe_proto::{self as pb, Reason};
use tokio::task::block_in_place;

use super::{Registry, Retention, usage::Usage};
use crate::{
    encode,
    failure::{Failure, Result},
    journal::{self, Bound, Folder, Head, Journal, Void},
    lock::lock,
    quota::Claim,
    resident::{Record, Resident},
};

pub struct Entry {
    pub record: Record,
    pub folder: Arc<Folder>,
    /// Whoever holds this may read or delete what is stored. The two locks are taken in this order.
    residence: Mutex<Residence>,
    usage: Mutex<Usage>,
    inspected: Once,
    _counted: Claim,
}

#[derive(Clone)]
pub enum Residence {
    Awake(Arc<Resident>),
    Asleep,
    /// What is stored is left as it is, until the session is closed.
    Damaged(Arc<str>),
    /// The system would not read it, and the next use tries again.
    Unreadable(Arc<str>),
    Closed,
}

impl Residence {
    /// By an open stream, or a call under way.
    fn is_held(&self) -> bool {
        matches!(self, Self::Awake(resident) if Arc::strong_count(resident) > 1)
    }

    fn is_broken(&self) -> bool {
        matches!(self, Self::Awake(resident) if resident.is_broken())
    }
}

impl Entry {
    pub fn new(record: Record, folder: Arc<Folder>, residence: Residence, registry: &Registry, counted: Claim) -> Self {
        let usage = Mutex::new(Usage::new(folder.head().times, registry.patience.rejoin));
        Self { record, folder, residence: Mutex::new(residence), usage, inspected: Once::new(), _counted: counted }
    }

    /// Brings it into memory if it has left.
    pub fn resident(&self, registry: &Registry) -> Result<Arc<Resident>> {
        // A failing disk must not fail a read. The next round of upkeep tries again, and reports it.
        _ = self.note(registry.retention, Usage::note_use);
        let is_away = |residence: &Residence| matches!(residence, Residence::Asleep | Residence::Unreadable(_));
        let mut residence = self.residence(registry);
        if is_away(&residence) {
            let bytes = self.folder.head().ledger.outline.map_or(0, |outline| outline.bytes);
            let _room = registry.memory.claim(if self.is_dropped() { 0 } else { bytes })?;
            residence = self.load_if(registry, |residence| is_away(residence) && !self.is_dropped());
        }
        let (reason, message) = match residence {
            Residence::Awake(resident) => return Ok(resident),
            Residence::Asleep => {
                (Reason::PositionNotKept, format!("the session cannot be read, as {}", encode::DROPPED_WHOLE))
            }
            Residence::Unreadable(cause) => {
                (Reason::StorageFailed, format!("the session cannot be read for now: {cause}"))
            }
            Residence::Damaged(cause) => {
                (Reason::Damaged, format!("the session cannot be read, as {cause}; close it to delete it"))
            }
            Residence::Closed => (Reason::SessionNotFound, "the session was closed".into()),
        };
        Err(Failure::new(reason, message))
    }

    fn is_dropped(&self) -> bool {
        self.folder.head().ledger.void == Some(Void::Dropped)
    }

    /// Where it is now, unless it is being read from disk.
    pub fn peek(&self) -> Option<Residence> {
        self.residence.try_lock().map(|residence| residence.clone())
    }

    /// Where it is, after reading it again if a panic broke it.
    fn residence(&self, registry: &Registry) -> Residence {
        let residence = lock(&self.residence).clone();
        if residence.is_broken() { self.load_if(registry, Residence::is_broken) } else { residence }
    }

    fn load_if(&self, registry: &Registry, is_due: impl Fn(&Residence) -> bool) -> Residence {
        block_in_place(|| {
            let mut residence = self.residence.lock();
            if is_due(&residence) {
                *residence = self.load(registry);
            }
            residence.clone()
        })
    }

    /// Reads it from its folder, and so finds out whether it is whole.
    fn load(&self, registry: &Registry) -> Residence {
        let Record { id, name, .. } = &self.record;
        let damaged = |cause: &str| {
            tracing::error!(%id, name, cause, "set a session aside");
            Residence::Damaged(cause.into())
        };
        if !self.folder.is_stored() {
            return damaged("a fault of the daemon broke it, and it was never stored");
        }
        match catch_unwind(AssertUnwindSafe(|| Journal::open(self.folder.clone(), registry.allowance.clone()))) {
            Ok(Ok((session, journal))) => {
                Residence::Awake(Resident::new(self.record.clone(), session, journal, registry.memory.record(0)).into())
            }
            Ok(Err(cause)) if cause.may_pass() => {
                tracing::error!(%id, name, %cause, "cannot read a session");
                Residence::Unreadable(cause.to_string().into())
            }
            Ok(Err(cause)) => damaged(&cause.to_string()),
            Err(_) => damaged("the daemon has a fault"),
        }
    }

    /// Leaves it where it is.
    pub fn describe(&self, registry: &Registry) -> pb::Session {
        self.inspect(registry);
        match self.residence(registry) {
            Residence::Awake(resident) => resident.describe(),
            Residence::Asleep | Residence::Closed => encode::session(&self.record, &self.folder, None),
            Residence::Damaged(cause) | Residence::Unreadable(cause) => {
                pb::Session { damage: (*cause).into(), ..encode::unknown_session(&self.record, &self.folder) }
            }
        }
    }

    pub fn close(&self) -> journal::Result<()> {
        self.delete(&mut lock(&self.residence))
    }

    /// Closes it if its time has run out, and names the flag that says so.
    pub fn expire(&self, retention: Retention) -> journal::Result<Option<&'static str>> {
        // A call notes its use before it takes the residence, so one that has found the session is seen here.
        let mut residence = self.residence.lock();
        let is_spared = self.folder.head().is_kept || residence.is_held() || matches!(*residence, Residence::Closed);
        let expiry = self.usage.lock().expiry(retention).filter(|_| !is_spared);
        expiry.map(|flag| self.delete(&mut residence).map(|()| flag)).transpose()
    }

    fn delete(&self, residence: &mut Residence) -> journal::Result<()> {
        self.folder.forget()?;
        if let Residence::Awake(resident) = std::mem::replace(residence, Residence::Closed) {
            resident.lock().close();
        }
        Ok(self.folder.erase()?)
    }

    /// Takes a stored session out of memory, if no one has used it for so long.
    pub fn sleep_after(&self, idle: Duration) {
        let mut residence = self.residence.lock();
        let Residence::Awake(resident) = &*residence else { return };
        if !residence.is_held()
            && !resident.is_broken()
            && self.usage.lock().idle() >= idle
            && resident.lock().is_stored()
        {
            *residence = Residence::Asleep;
        }
    }

    /// Once after a start, deletes the files that a crash left, and finds out whether any of the session is gone.
    fn inspect(&self, registry: &Registry) {
        self.inspected.call_once(|| {
            let mut residence = self.residence.lock();
            if let Residence::Awake(resident) = &*residence {
                let _unwritten = resident.lock();
                self.folder.survey();
            } else if matches!(*residence, Residence::Asleep) {
                _ = self.folder.sweep();
                // Opening it notes any loss in its head, and its run. No one has asked for it, so it does not stay in memory.
                if (self.folder.survey() || self.folder.head().lacks_run())
                    && let fault @ (Residence::Damaged(_) | Residence::Unreadable(_)) = self.load(registry)
                {
                    *residence = fault;
                }
            }
        });
    }

    /// Under the lock, so that it cannot be dropped once it has been kept.
    pub fn keep(&self, is_kept: bool) -> journal::Result<()> {
        let _residence = lock(&self.residence);
        Ok(self.folder.update_durably(|head| head.is_kept = is_kept)?)
    }

    /// If the bound on the disk may take from it, its turn: those that run come last, and the least used first.
    pub fn turn_to_give_way(&self) -> Option<(bool, u64)> {
        let head = self.folder.head();
        let may = !head.is_kept && head.ledger.void.is_none() && head.ledger.outline.is_some_and(|it| it.is_mirror);
        (may && self.folder.is_stored()).then(|| self.usage.lock().seniority())
    }

    /// Gives back about so much of the disk: from the start of its history, and then all, if its program has ended.
    pub fn give_way(&self, bytes: u64) -> journal::Result<()> {
        let mut residence = self.residence.lock();
        let most = self.folder.head().ledger.stored_bytes.saturating_sub(bytes);
        match &*residence {
            Residence::Awake(resident) => resident.lock().trim_to(most, Bound::Disk),
            Residence::Asleep | Residence::Unreadable(_) => self.folder.trim_to(most)?,
            Residence::Damaged(_) => {}
            Residence::Closed => return Ok(()),
        }
        let Head { is_kept, ledger, .. } = self.folder.head();
        if !is_kept && ledger.stored_bytes > most && !residence.is_held() && self.usage.lock().is_over() {
            self.folder
                .update_durably(|head| (head.ledger.void, head.ledger.stored_bytes) = (Some(Void::Dropped), 0))?;
            *residence = Residence::Asleep;
            self.folder.sweep()?;
            tracing::info!(id = %self.record.id, name = self.record.name, "dropped a session, as all passed --max-disk-bytes");
        }
        Ok(())
    }

    /// What is noted is stored at once, if a restart would otherwise bring expiry closer.
    fn note(&self, retention: Retention, change: impl FnOnce(&mut Usage)) -> journal::Result<()> {
        let mut usage = lock(&self.usage);
        change(&mut usage);
        usage.save(retention, |times| Ok(self.folder.update(|head| head.times = times)?))
    }

    /// Tidies it, and notes whether it has ended or is in use.
    pub fn tend(&self, registry: &Registry) -> journal::Result<()> {
        self.inspect(registry);
        let is_held = self.residence.lock().is_held();
        let is_running = match self.residence(registry) {
            Residence::Awake(resident) => {
                let mut live = resident.lock();
                live.tend();
                !live.control.has_ended()
            }
            _ => false,
        };
        let is_mirror = self.folder.head().ledger.outline.is_some_and(|outline| outline.is_mirror);
        self.note(registry.retention, |usage| {
            usage.note_streams(is_held);
            usage.note_ended(is_mirror && !is_running);
        })
    }
}
