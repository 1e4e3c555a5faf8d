//! One session of the registry, which may be in memory or only on disk.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use stillframe_proto::{self as pb, Reason};
use tokio::task::block_in_place;

use super::{Registry, Retention, usage::Usage};
use crate::{
    encode,
    failure::{Failure, Result},
    journal::{self, Database, Record},
    lock::lock,
    quota::Claim,
    resident::{Journal, Resident},
};

/// A base is written again once the journal could drop a quarter of the session's size, or this much if that is more.
const LEAST_TO_PRUNE: u64 = 4 << 20;

pub struct Entry {
    pub record: Record,
    /// `None` for an ephemeral session.
    database: Option<Arc<Database>>,
    /// Whoever holds this may rewrite or delete what is stored. The three locks are taken in this order.
    storage: Mutex<()>,
    residence: Mutex<Residence>,
    usage: Mutex<Usage>,
    _counted: Claim,
}

#[derive(Clone)]
pub enum Residence {
    Awake(Arc<Resident>),
    Asleep(Arc<pb::Session>),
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
}

impl Entry {
    pub fn new(record: Record, usage: Usage, database: Option<Arc<Database>>, at: Residence, counted: Claim) -> Self {
        let (residence, usage) = (Mutex::new(at), Mutex::new(usage));
        Self { record, database, storage: Mutex::default(), residence, usage, _counted: counted }
    }

    /// Brings it into memory if it has left.
    pub fn resident(&self, registry: &Registry) -> Result<Arc<Resident>> {
        // A full disk must not fail a read. The next round of upkeep tries again, and reports it.
        _ = self.note(registry.retention, Usage::note_use);
        let residence = match self.residence(registry) {
            Residence::Asleep(session) => {
                let _room = registry.memory.claim(session.bytes)?;
                self.load_if(registry, |residence| matches!(residence, Residence::Asleep(_)))
            }
            Residence::Unreadable(_) => {
                self.load_if(registry, |residence| matches!(residence, Residence::Unreadable(_)))
            }
            residence => residence,
        };
        match residence {
            Residence::Awake(resident) => Ok(resident),
            Residence::Unreadable(cause) => {
                Err(Failure::new(Reason::StorageFailed, format!("the session cannot be read for now: {cause}")))
            }
            Residence::Damaged(cause) => Err(Failure::new(
                Reason::Damaged,
                format!("the session cannot be read, as {cause}; close it to delete it"),
            )),
            _ => Err(Failure::new(Reason::SessionNotFound, "the session was closed")),
        }
    }

    /// Where it is now, unless it is being read from disk.
    pub fn peek(&self) -> Option<Residence> {
        self.residence.try_lock().map(|residence| residence.clone())
    }

    /// Where it is, after reading it again if a panic broke it.
    pub fn residence(&self, registry: &Registry) -> Residence {
        let is_broken = |residence: &Residence| matches!(residence, Residence::Awake(resident) if resident.is_broken());
        let residence = lock(&self.residence).clone();
        if is_broken(&residence) { self.load_if(registry, is_broken) } else { residence }
    }

    fn load_if(&self, registry: &Registry, is_due: impl Fn(&Residence) -> bool) -> Residence {
        block_in_place(|| {
            let (_stored, mut residence) = (self.storage.lock(), self.residence.lock());
            if is_due(&residence) {
                *residence = load(&self.record, self.database.as_ref(), registry);
            }
            residence.clone()
        })
    }

    /// Leaves it where it is.
    pub fn describe(&self, registry: &Registry) -> pb::Session {
        match self.residence(registry) {
            Residence::Awake(resident) => resident.describe(),
            Residence::Asleep(session) => pb::Session { asleep: true, ..pb::Session::clone(&session) },
            Residence::Damaged(cause) | Residence::Unreadable(cause) => {
                pb::Session { damage: (*cause).into(), ..encode::session(&self.record, None) }
            }
            Residence::Closed => encode::session(&self.record, None),
        }
    }

    pub fn close(&self) -> journal::Result<()> {
        let (_stored, mut residence) = (lock(&self.storage), lock(&self.residence));
        self.delete(&mut residence)
    }

    /// Closes it if its time has run out, and names the flag that says so.
    pub fn expire(&self, retention: Retention) -> journal::Result<Option<&'static str>> {
        // A call notes its use before it takes the residence, so one that has found the session is seen here.
        let (_stored, mut residence) = (self.storage.lock(), self.residence.lock());
        let is_spared = self.record.is_copy || residence.is_held() || matches!(*residence, Residence::Closed);
        let expiry = self.usage.lock().expiry(retention).filter(|_| !is_spared);
        expiry.map(|flag| self.delete(&mut residence).map(|()| flag)).transpose()
    }

    fn delete(&self, residence: &mut Residence) -> journal::Result<()> {
        self.database.iter().try_for_each(|database| database.forget(self.record.serial))?;
        if let Residence::Awake(resident) = std::mem::replace(residence, Residence::Closed) {
            resident.lock().close();
        }
        self.database.iter().try_for_each(|database| database.delete(self.record.serial))
    }

    /// Takes a stored session out of memory, if no one has used it for so long.
    pub fn sleep_after(&self, idle: Duration) {
        let mut residence = self.residence.lock();
        let Residence::Awake(resident) = &*residence else { return };
        if self.database.is_some() && !residence.is_held() && !resident.is_broken() && self.usage.lock().idle() >= idle
        {
            *residence = Residence::Asleep(Arc::new(resident.describe()));
        }
    }

    /// What is noted is stored at once, if a restart would otherwise bring expiry closer.
    fn note(&self, retention: Retention, change: impl FnOnce(&mut Usage)) -> journal::Result<()> {
        let mut usage = lock(&self.usage);
        change(&mut usage);
        let Some(database) = self.database.as_ref().filter(|_| !self.record.is_copy) else { return Ok(()) };
        usage.save(retention, |times| database.set_times(self.record.serial, times))
    }

    /// Trims its history to its share, prunes what is stored, and notes whether it has ended or is in use.
    pub fn tend(&self, registry: &Registry) -> journal::Result<()> {
        let is_held = self.residence.lock().is_held();
        let Residence::Awake(resident) = self.residence(registry) else {
            return self.note(registry.retention, |usage| usage.note_streams(false));
        };
        let _stored = self.storage.lock();
        resident.forget_cursors();
        let (session, journal, has_ended) = {
            let mut live = resident.lock();
            live.limit_history(registry.limits().history_bytes);
            let has_ended = live.session.state().mirror().is_some() && live.control.has_ended();
            (live.session.clone(), live.journal.clone(), has_ended)
        };
        self.note(registry.retention, |usage| {
            usage.note_streams(is_held);
            usage.note_ended(has_ended);
        })?;

        let dropped = session.history().dropped_bytes();
        let is_due =
            |journal: &Journal| dropped - journal.pruned_bytes > LEAST_TO_PRUNE.max(session.state().bytes() / 4);
        if let Some(journal) = journal.filter(is_due) {
            journal.database.compact(journal.serial, &session)?;
            resident.lock().journal.iter_mut().for_each(|journal| journal.pruned_bytes = dropped);
        }
        Ok(())
    }
}

/// Reads a session from the database, and so finds out whether it is whole.
pub fn load(record: &Record, database: Option<&Arc<Database>>, registry: &Registry) -> Residence {
    let damaged = |cause: &str| {
        tracing::error!(id = %record.id, name = record.name, cause, "set a session aside");
        Residence::Damaged(cause.into())
    };
    let Some(database) = database else { return damaged("a fault of the daemon broke it, and it was never stored") };
    let read = || {
        let session = database.load(record.serial, registry.limits())?;
        let journal = Journal { database: database.clone(), serial: record.serial, pruned_bytes: 0 };
        Ok::<_, journal::Error>(Resident::new(record.clone(), session, Some(journal), registry.memory.record(0)))
    };
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(resident)) => Residence::Awake(Arc::new(resident)),
        Ok(Err(cause)) if cause.may_pass() => {
            tracing::error!(id = %record.id, name = record.name, %cause, "cannot read a session");
            Residence::Unreadable(cause.to_string().into())
        }
        Ok(Err(cause)) => damaged(&cause.to_string()),
        Err(_) => damaged("the daemon has a fault"),
    }
}
