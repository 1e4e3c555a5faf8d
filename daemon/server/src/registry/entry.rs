//! One session of the registry, which may be in memory or only on disk.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use stillframe_engine::Limits;
use stillframe_proto::{self as pb, Reason};
use tokio::task::block_in_place;

use super::now_ms;
use crate::{
    encode,
    failure::{Failure, Result},
    hosted::{Hosted, Journal, lock},
    journal::{self, Database, Record},
};

/// A base is written again once the journal could drop a quarter of the session's size, or this much if that is more.
const LEAST_TO_PRUNE: u64 = 4 << 20;

pub struct Entry {
    pub record: Record,
    residence: Mutex<Residence>,
    /// When its runtime was first found gone. Whoever holds this lock may rewrite or delete what is stored.
    ended_ms: Mutex<Option<u64>>,
}

enum Residence {
    Awake {
        hosted: Arc<Hosted>,
        used: Instant,
    },
    Asleep(Arc<Database>, Box<pb::Session>),
    /// What is stored is left as it is, until the session is closed.
    Damaged(Arc<Database>, String),
    Closed,
}

impl Entry {
    pub fn awake(hosted: Arc<Hosted>) -> Self {
        let record = hosted.record.clone();
        Self {
            record,
            residence: Mutex::new(Residence::Awake { hosted, used: Instant::now() }),
            ended_ms: Mutex::default(),
        }
    }

    /// Reads a session from the database, and so finds out whether it is whole.
    pub fn recover(record: Record, ended_ms: Option<u64>, database: &Arc<Database>, limits: Limits) -> Self {
        let residence = Mutex::new(load(&record, database, limits));
        Self { record, residence, ended_ms: Mutex::new(ended_ms) }
    }

    /// Brings it into memory if it has left.
    pub fn hosted(&self, limits: Limits) -> Result<Arc<Hosted>> {
        let mut residence = lock(&self.residence);
        if let Residence::Asleep(database, _) = &*residence {
            *residence = block_in_place(|| load(&self.record, database, limits));
        }
        match &mut *residence {
            Residence::Awake { hosted, used } => {
                *used = Instant::now();
                Ok(hosted.clone())
            }
            Residence::Damaged(_, cause) => Err(Failure::new(
                Reason::Damaged,
                format!("the session cannot be read, as {cause}; close it to delete it"),
            )),
            Residence::Asleep(..) | Residence::Closed => {
                Err(Failure::new(Reason::SessionNotFound, "the session was closed"))
            }
        }
    }

    /// Leaves it where it is.
    pub fn describe(&self) -> pb::Session {
        let hosted = match &*lock(&self.residence) {
            Residence::Awake { hosted, .. } => hosted.clone(),
            Residence::Asleep(_, session) => return pb::Session { asleep: true, ..pb::Session::clone(session) },
            Residence::Damaged(_, cause) => {
                return pb::Session { damage: cause.clone(), ..encode::session(&self.record, None) };
            }
            Residence::Closed => return encode::session(&self.record, None),
        };
        hosted.describe()
    }

    pub fn close(&self) -> journal::Result<()> {
        let _chores = lock(&self.ended_ms);
        let mut residence = lock(&self.residence);
        let database = match &*residence {
            Residence::Awake { hosted, .. } => hosted.lock().journal.as_ref().map(|journal| journal.database.clone()),
            Residence::Asleep(database, _) | Residence::Damaged(database, _) => Some(database.clone()),
            Residence::Closed => None,
        };
        database.iter().try_for_each(|database| database.forget(self.record.serial))?;
        if let Residence::Awake { hosted, .. } = std::mem::replace(&mut *residence, Residence::Closed) {
            hosted.lock().close();
        }
        database.iter().try_for_each(|database| database.delete(self.record.serial))
    }

    /// Takes a stored session out of memory, if no one has used it for so long and no stream is open on it.
    pub fn sleep_after(&self, idle: Duration) {
        let mut residence = self.residence.lock();
        if let Residence::Awake { hosted, used } = &*residence
            && used.elapsed() >= idle
            && Arc::strong_count(hosted) == 1
            && let Some(Journal { database, .. }) = { hosted.lock().journal.clone() }
        {
            *residence = Residence::Asleep(database, Box::new(hosted.describe()));
        }
    }

    /// Prunes what is stored, and says when a mirror's runtime left.
    pub fn tend(&self) -> journal::Result<Option<u64>> {
        let mut ended_ms = self.ended_ms.lock();
        let hosted = match &*self.residence.lock() {
            Residence::Awake { hosted, .. } => hosted.clone(),
            _ => return Ok(*ended_ms),
        };
        hosted.forget_cursors();
        let (session, journal, has_ended) = {
            let live = hosted.lock();
            (
                live.session.clone(),
                live.journal.clone(),
                live.session.state().mirror().is_some() && live.control.has_ended(),
            )
        };
        // A runtime that was lost may have joined again.
        if has_ended != ended_ms.is_some() {
            let now = has_ended.then(now_ms);
            journal.iter().try_for_each(|journal| journal.database.mark_ended(journal.serial, now))?;
            *ended_ms = now;
        }
        let dropped = session.history().dropped_bytes();
        let is_due =
            |journal: &Journal| dropped - journal.pruned_bytes > LEAST_TO_PRUNE.max(session.state().bytes() / 4);
        if let Some(journal) = journal.filter(is_due) {
            journal.database.compact(journal.serial, &session)?;
            hosted.lock().journal = Some(Journal { pruned_bytes: dropped, ..journal });
        }
        Ok(*ended_ms)
    }
}

fn load(record: &Record, database: &Arc<Database>, limits: Limits) -> Residence {
    match database.load(record.serial, limits) {
        Ok(session) => {
            let journal = Journal { database: database.clone(), serial: record.serial, pruned_bytes: 0 };
            Residence::Awake {
                hosted: Arc::new(Hosted::new(record.clone(), session, Some(journal))),
                used: Instant::now(),
            }
        }
        Err(cause) => {
            tracing::error!(id = %record.id, name = ?record.name, %cause, "set a session aside");
            Residence::Damaged(database.clone(), cause.to_string())
        }
    }
}
