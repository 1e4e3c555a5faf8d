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
use stillframe_engine::Session;
use stillframe_proto::{self as pb, Reason};
use tokio::sync::Notify;
pub use upkeep::Retention;
use uuid::Uuid;

use self::{
    entry::{Entry, Residence},
    index::Index,
    upkeep::Census,
};
use crate::{
    failure::{Failure, Result},
    journal::{self, Allowance, Folder, Found, Head, Journal, Store},
    limits::{Limits, Patience},
    node::Node,
    quota::Quota,
    resident::{Live, Record, Resident},
    text::prefix,
};

/// Each takes a thread for as long as its client does.
const MOST_TRANSFERS: u32 = 64;
const LONGEST_PROGRAM: usize = 64;

pub struct Registry {
    pub patience: Patience,
    pub sessions: Arc<Quota>,
    pub memory: Arc<Quota>,
    pub transfers: Arc<Quota>,
    pub allowance: Allowance,
    retention: Retention,
    census: Mutex<Census>,
    node: Node,
    /// `None` keeps every session in memory only.
    store: Option<Store>,
    index: RwLock<Index>,
    last_serial: AtomicU64,
    created: Notify,
}

/// How a session comes to be.
#[derive(Default)]
pub struct Birth {
    pub name: String,
    pub take_name: bool,
    pub ephemeral: bool,
    /// Someone asked for it, as for an import or a fork, so it never expires.
    pub is_kept: bool,
    /// The id of the session whose program has started this one's, or empty.
    pub parent: String,
    pub program: String,
}

impl Registry {
    pub fn new(store: Option<Store>, node: Node, limits: &Limits, patience: Patience, retention: Retention) -> Self {
        let allowance = limits.allowance();
        Self {
            patience,
            sessions: Quota::new(limits.max_sessions, "sessions; close one, or raise --max-sessions"),
            memory: allowance.memory.clone(),
            transfers: Quota::new(MOST_TRANSFERS, "exports and imports at once; try again"),
            allowance,
            retention,
            census: Mutex::default(),
            node,
            store,
            index: RwLock::default(),
            last_serial: AtomicU64::default(),
            created: Notify::new(),
        }
    }

    /// Lists the stored sessions. Each is read when it is first used.
    pub fn recover(&self) -> journal::Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let (sessions, mut last) = (store.open(&self.allowance)?, 0);
        let mut index = self.index.write();
        for Found { serial, id, folder } in sessions {
            // Folders that were brought from another home may repeat a number.
            last = serial.max(last + 1);
            let record = Record { serial: last, id, handle: self.node.handle(id), name: folder.head().name };
            index.insert(Entry::new(record, folder.into(), Residence::Asleep, self, self.sessions.record(1)).into());
        }
        self.last_serial.store(last, Ordering::Relaxed);
        Ok(())
    }

    /// Has `fill` put a session in a new folder, and lists it. No one else can use it until `prepare` has run.
    pub fn add<T>(
        &self,
        birth: Birth,
        fill: impl FnOnce(Arc<Folder>) -> Result<(Session, Journal)>,
        prepare: impl FnOnce(&Record, &mut Live) -> Result<T>,
    ) -> Result<(Arc<Resident>, T)> {
        let birth = Birth { name: self.node.local(&birth.name)?.into(), ..birth };
        self.index.read().check_name(&birth)?;
        let counted = self.sessions.claim(1)?;
        let (serial, id) = (self.last_serial.fetch_add(1, Ordering::Relaxed) + 1, Uuid::new_v4());
        let (parent, program) = (birth.parent.clone(), prefix(&birth.program, LONGEST_PROGRAM).into());
        let head = Head { parent, program, ..Head::new(birth.name.clone(), now_ms(), birth.is_kept) };
        let folder = Arc::new(match self.store.as_ref().filter(|_| !birth.ephemeral) {
            Some(store) => store.draft(serial, id, head).map_err(Failure::storage)?,
            None => Folder::in_memory(head),
        });
        let (session, mut journal) = fill(folder.clone())?;
        if birth.is_kept && folder.is_stored() && journal.stored_bytes() > self.room_to_keep() {
            return Err(Failure::storage(journal::Error::NoRoom("--max-disk-bytes")));
        }
        let memory = self.memory.claim(session.state().bytes())?;
        journal
            .publish()
            .map_err(Failure::storage)
            .inspect_err(|_| _ = folder.forget().and_then(|()| folder.erase()))?;

        let record = Record { serial, id, handle: self.node.handle(id), name: birth.name.clone() };
        let resident = Arc::new(Resident::new(record.clone(), session, journal, memory));
        let entry = Arc::new(Entry::new(record, folder, Residence::Awake(resident.clone()), self, counted));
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

    pub fn keep(&self, session: &str, is_kept: bool) -> Result<pb::Session> {
        let entry = self.entry(session)?;
        entry.keep(is_kept).map_err(Failure::storage)?;
        Ok(entry.describe(self))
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
