//! The sessions that a daemon hosts.

mod entry;
mod index;
#[cfg(test)]
mod tests;
mod upkeep;
mod usage;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use parking_lot::{Mutex, RwLock};
use stillframe_engine::{self as engine, Session};
use stillframe_proto::{self as pb, Reason};
use tokio::sync::Notify;
pub use upkeep::Retention;
use uuid::Uuid;

use self::{
    entry::{Entry, Residence},
    index::Index,
    upkeep::Census,
    usage::Usage,
};
use crate::{
    failure::{Failure, Result},
    journal::{self, Database, Record, Times},
    limits::{Limits, Patience},
    node::Node,
    quota::Quota,
    resident::{Journal, Live, Resident},
};

/// Recovery reads every session, but leaves in memory only the newest, up to this much.
const RECOVERED_BYTES: u64 = 1 << 30;
/// Each takes a thread for as long as its client does.
const MOST_TRANSFERS: u32 = 64;

pub struct Registry {
    pub patience: Patience,
    pub sessions: Arc<Quota>,
    pub memory: Arc<Quota>,
    pub transfers: Arc<Quota>,
    limits: engine::Limits,
    retention: Retention,
    /// The most history that a session may keep while the others keep theirs.
    history_share: AtomicU64,
    census: Mutex<Census>,
    node: Node,
    /// `None` keeps every session in memory only.
    database: Option<Arc<Database>>,
    index: RwLock<Index>,
    last_serial: AtomicU64,
    created: Notify,
}

/// How a session comes to be.
pub struct Birth {
    pub name: String,
    pub take_name: bool,
    pub ephemeral: bool,
    /// An import or a fork.
    pub is_copy: bool,
}

impl Registry {
    pub fn new(
        database: Option<Database>,
        node: Node,
        limits: &Limits,
        patience: Patience,
        retention: Retention,
    ) -> Self {
        Self {
            patience,
            sessions: Quota::new(limits.max_sessions, "sessions; close one, or raise --max-sessions"),
            memory: Quota::new(limits.max_memory_bytes, "bytes in all; close a session, or raise --max-memory-bytes"),
            transfers: Quota::new(MOST_TRANSFERS, "exports and imports at once; try again"),
            limits: limits.of_session(),
            retention,
            history_share: AtomicU64::new(limits.max_memory_bytes / 2),
            census: Mutex::default(),
            node,
            database: database.map(Arc::new),
            index: RwLock::default(),
            last_serial: AtomicU64::default(),
            created: Notify::new(),
        }
    }

    /// Those of each session, for now.
    pub fn limits(&self) -> engine::Limits {
        let history_bytes = self.limits.history_bytes.min(self.history_share.load(Ordering::Relaxed));
        engine::Limits { history_bytes, ..self.limits }
    }

    /// Reads the stored sessions. One that is damaged is set aside, and the others serve.
    pub fn recover(&self) -> journal::Result<()> {
        let Some(database) = &self.database else { return Ok(()) };
        self.last_serial.store(database.last_serial()?, Ordering::Relaxed);
        for (record, times) in database.sessions(&self.node)?.into_iter().rev() {
            let residence = entry::load(&record, Some(database), self);
            let usage = Usage::new(times, self.patience.rejoin);
            let entry = Entry::new(record, usage, Some(database.clone()), residence, self.sessions.record(1));
            if self.memory.used() > RECOVERED_BYTES.min(self.memory.most / 2) {
                entry.sleep_after(Duration::ZERO);
            }
            self.index.write().insert(Arc::new(entry));
        }
        Ok(())
    }

    /// Stores a session and lists it. No one else can use it until `prepare` has run.
    pub fn add<T>(
        &self,
        birth: Birth,
        session: Session,
        prepare: impl FnOnce(&Record, &mut Live) -> Result<T>,
    ) -> Result<(Arc<Resident>, T)> {
        let birth = Birth { name: self.node.local(&birth.name)?.into(), ..birth };
        self.index.read().check_name(&birth)?;
        let (counted, memory) = (self.sessions.claim(1)?, self.memory.claim(session.state().bytes())?);
        let (serial, id) = (self.last_serial.fetch_add(1, Ordering::Relaxed) + 1, Uuid::new_v4());
        let (handle, name) = (self.node.handle(id), birth.name.clone());
        let record = Record { serial, id, handle, name, created_ms: now_ms(), is_copy: birth.is_copy };
        let database = self.database.clone().filter(|_| !birth.ephemeral);
        database.iter().try_for_each(|database| database.add(&record, &session)).map_err(Failure::storage)?;

        let pruned_bytes = session.history().dropped_bytes();
        let journal = database.clone().map(|database| Journal { database, serial, pruned_bytes });
        let resident = Arc::new(Resident::new(record.clone(), session, journal, memory));
        let usage = Usage::new(Times { ended_ms: None, used_ms: record.created_ms }, self.patience.rejoin);
        let entry = Arc::new(Entry::new(record, usage, database, Residence::Awake(resident.clone()), counted));
        let mut live = resident.lock();
        let listed = {
            let mut index = self.index.write();
            // Another may have taken the name meanwhile.
            index.check_name(&birth).map(|()| index.insert(entry.clone()))
        };
        let prepared = listed.and_then(|()| prepare(&resident.record, &mut live));
        drop(live);
        let prepared = prepared.inspect_err(|_| _ = self.close_entry(&entry))?;
        self.created.notify_waiters();
        tracing::info!(%id, name = birth.name, "created a session");
        Ok((resident, prepared))
    }

    /// By id or by name.
    pub fn find(&self, session: &str) -> Result<Arc<Resident>> {
        self.entry(session)?.resident(self)
    }

    /// The same, once a long write to it has ended. Calls that crowd one session then leave threads for the others.
    pub async fn find_free(&self, session: &str) -> Result<Arc<Resident>> {
        let resident = self.find(session)?;
        resident.until_free().await;
        Ok(resident)
    }

    pub async fn wait_for(&self, session: &str) -> Result<Arc<Resident>> {
        loop {
            let created = self.created.notified();
            match self.find(session) {
                Err(failure) if failure.reason == Reason::SessionNotFound => created.await,
                found => return found,
            }
        }
    }

    pub fn describe(&self, session: &str) -> Result<pb::Session> {
        Ok(self.entry(session)?.describe(self))
    }

    /// Newest first, from a serial number down, each with its own.
    pub fn list(&self, first: u64, most: usize) -> impl Iterator<Item = (u64, pb::Session)> {
        let entries: Vec<_> =
            self.index.read().by_serial.range(..=first).rev().take(most).map(|(_, it)| it.clone()).collect();
        entries.into_iter().map(|entry| (entry.record.serial, entry.describe(self)))
    }

    pub fn close(&self, session: &str) -> Result<()> {
        self.close_entry(&*self.entry(session)?).map_err(Failure::storage)
    }

    fn close_entry(&self, entry: &Entry) -> journal::Result<()> {
        entry.close()?;
        self.index.write().remove(&entry.record);
        tracing::info!(id = %entry.record.id, "closed a session");
        Ok(())
    }

    fn entry(&self, session: &str) -> Result<Arc<Entry>> {
        if session.is_empty() {
            return Err(Failure::bad_request("set `session` to a session's name or id"));
        }
        let found = self.index.read().find(self.node.local(session)?).cloned();
        found.ok_or_else(|| Failure::new(Reason::SessionNotFound, format!("no session has the name or id `{session}`")))
    }
}

fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

fn since(then_ms: u64) -> Duration {
    Duration::from_millis(now_ms().saturating_sub(then_ms))
}
