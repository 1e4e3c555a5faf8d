//! One session of the registry, which may be in memory or only on disk.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use stillframe_proto::{self as pb, Reason};
use tokio::task::block_in_place;

use super::{Registry, Retention, now_ms, since};
use crate::{
    encode,
    failure::{Failure, Result},
    hosted::{Hosted, Journal},
    journal::{self, Database, Record, Times},
    lock::lock,
    quota::Claim,
};

/// A base is written again once the journal could drop a quarter of the session's size, or this much if that is more.
const LEAST_TO_PRUNE: u64 = 4 << 20;
/// The stored time of use runs up to this far ahead, so that it is seldom written and never too early.
const USE_AHEAD: Duration = Duration::from_secs(3600);

pub struct Entry {
    pub record: Record,
    /// `None` for an ephemeral session.
    database: Option<Arc<Database>>,
    /// As they are stored. Whoever holds this lock may rewrite or delete what is stored. It comes before `residence`.
    times: Mutex<Times>,
    residence: Mutex<Residence>,
    used_ms: AtomicU64,
    _counted: Claim,
}

#[derive(Clone)]
pub enum Residence {
    Awake(Arc<Hosted>),
    Asleep(Arc<pb::Session>),
    /// What is stored is left as it is, until the session is closed.
    Damaged(Arc<str>),
    /// The system would not read it, and the next use tries again.
    Unreadable(Arc<str>),
    Closed,
}

impl Entry {
    pub fn new(record: Record, times: Times, database: Option<Arc<Database>>, at: Residence, counted: Claim) -> Self {
        let (used_ms, residence) = (times.used_ms.into(), Mutex::new(at));
        Self { record, database, times: Mutex::new(times), residence, used_ms, _counted: counted }
    }

    /// Brings it into memory if it has left.
    pub fn hosted(&self, registry: &Registry) -> Result<Arc<Hosted>> {
        self.used_ms.store(now_ms(), Relaxed);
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
            Residence::Awake(hosted) => Ok(hosted),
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
        let is_broken = |residence: &Residence| matches!(residence, Residence::Awake(hosted) if hosted.is_broken());
        let residence = lock(&self.residence).clone();
        if is_broken(&residence) { self.load_if(registry, is_broken) } else { residence }
    }

    fn load_if(&self, registry: &Registry, is_due: impl Fn(&Residence) -> bool) -> Residence {
        block_in_place(|| {
            let (_stored, mut residence) = (self.times.lock(), self.residence.lock());
            if is_due(&residence) {
                *residence = load(&self.record, self.database.as_ref(), registry);
            }
            residence.clone()
        })
    }

    /// Leaves it where it is.
    pub fn describe(&self, registry: &Registry) -> pb::Session {
        match self.residence(registry) {
            Residence::Awake(hosted) => hosted.describe(),
            Residence::Asleep(session) => pb::Session { asleep: true, ..pb::Session::clone(&session) },
            Residence::Damaged(cause) | Residence::Unreadable(cause) => {
                pb::Session { damage: (*cause).into(), ..encode::session(&self.record, None) }
            }
            Residence::Closed => encode::session(&self.record, None),
        }
    }

    pub fn close(&self) -> journal::Result<()> {
        let (_stored, mut residence) = (lock(&self.times), lock(&self.residence));
        self.database.iter().try_for_each(|database| database.forget(self.record.serial))?;
        if let Residence::Awake(hosted) = std::mem::replace(&mut *residence, Residence::Closed) {
            hosted.lock().close();
        }
        self.database.iter().try_for_each(|database| database.delete(self.record.serial))
    }

    /// Takes a stored session out of memory, if no one has used it for so long. An open stream counts as use.
    pub fn sleep_after(&self, idle: Duration) {
        let mut residence = self.residence.lock();
        let Residence::Awake(hosted) = &*residence else { return };
        if Arc::strong_count(hosted) > 1 {
            self.used_ms.store(now_ms(), Relaxed);
        } else if self.database.is_some() && !hosted.is_broken() && since(self.used_ms.load(Relaxed)) >= idle {
            *residence = Residence::Asleep(Arc::new(hosted.describe()));
        }
    }

    pub fn has_expired(&self, retention: Retention) -> bool {
        let has_ended = self.times.lock().ended_ms.is_some_and(|ended_ms| since(ended_ms) >= retention.ended);
        has_ended || since(self.used_ms.load(Relaxed)) >= retention.unused
    }

    /// Trims its history to its share, prunes what is stored, and notes when it ended and was used.
    pub fn tend(&self, registry: &Registry, retention: Retention) -> journal::Result<()> {
        let Residence::Awake(hosted) = self.residence(registry) else { return Ok(()) };
        let mut times = self.times.lock();
        hosted.forget_cursors();
        let (session, journal, has_ended) = {
            let mut live = hosted.lock();
            live.limit_history(registry.limits().history_bytes);
            let has_ended = live.session.state().mirror().is_some() && live.control.has_ended();
            (live.session.clone(), live.journal.clone(), has_ended)
        };

        // A runtime that was lost may have joined again.
        let ended_ms = has_ended.then(|| times.ended_ms.unwrap_or_else(now_ms));
        let (used_ms, ahead) = (self.used_ms.load(Relaxed), USE_AHEAD.min(retention.unused / 16));
        let used_ms = if used_ms > times.used_ms { used_ms + ahead.as_millis() as u64 } else { times.used_ms };
        if *times != (Times { ended_ms, used_ms }) {
            journal.iter().try_for_each(|it| it.database.set_times(it.serial, Times { ended_ms, used_ms }))?;
            *times = Times { ended_ms, used_ms };
        }

        let dropped = session.history().dropped_bytes();
        let is_due =
            |journal: &Journal| dropped - journal.pruned_bytes > LEAST_TO_PRUNE.max(session.state().bytes() / 4);
        if let Some(journal) = journal.filter(is_due) {
            journal.database.compact(journal.serial, &session)?;
            hosted.lock().journal.iter_mut().for_each(|journal| journal.pruned_bytes = dropped);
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
        Ok::<_, journal::Error>(Hosted::new(record.clone(), session, Some(journal), registry.memory.record(0)))
    };
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(hosted)) => Residence::Awake(Arc::new(hosted)),
        Ok(Err(cause)) if cause.may_pass() => {
            tracing::error!(id = %record.id, name = record.name, %cause, "cannot read a session");
            Residence::Unreadable(cause.to_string().into())
        }
        Ok(Err(cause)) => damaged(&cause.to_string()),
        Err(_) => damaged("the daemon has a fault"),
    }
}
