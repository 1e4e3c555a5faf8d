//! The sessions that a daemon hosts.

mod entry;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use parking_lot::RwLock;
use stillframe_engine::{Limits, Session};
use stillframe_proto::{self as pb, Reason};
use tokio::sync::Notify;
use uuid::Uuid;

use self::entry::Entry;
use crate::{
    debug::Patience,
    failure::{Failure, Result},
    hosted::{Hosted, Journal, Live},
    journal::{self, Database, Record},
};

const LONGEST_NAME: usize = 256;
/// Recovery reads every session, but leaves in memory only the newest, up to this much.
const RECOVERED_BYTES: u64 = 1 << 30;

pub struct Registry {
    pub patience: Patience,
    pub limits: Limits,
    /// `None` keeps every session in memory only.
    database: Option<Arc<Database>>,
    index: RwLock<Index>,
    last_serial: AtomicU64,
    created: Notify,
}

#[derive(Default)]
struct Index {
    by_serial: BTreeMap<u64, Arc<Entry>>,
    by_id: HashMap<Uuid, u64>,
    /// A name means the newest session that has it.
    by_name: HashMap<String, BTreeSet<u64>>,
}

/// How a session comes to be.
pub struct Birth {
    pub name: String,
    pub take_name: bool,
    pub ephemeral: bool,
}

/// How long unused sessions stay.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub in_memory: Duration,
    /// A mirror whose runtime has gone.
    pub ended: Duration,
}

impl Index {
    fn insert(&mut self, entry: Arc<Entry>) {
        let Record { serial, id, name, .. } = &entry.record;
        self.by_id.insert(*id, *serial);
        if !name.is_empty() {
            self.by_name.entry(name.clone()).or_default().insert(*serial);
        }
        self.by_serial.insert(*serial, entry);
    }

    fn remove(&mut self, Record { serial, id, name, .. }: &Record) {
        self.by_serial.remove(serial);
        self.by_id.remove(id);
        if self.by_name.get_mut(name).is_some_and(|serials| serials.remove(serial) && serials.is_empty()) {
            self.by_name.remove(name);
        }
    }

    fn check_name(&self, Birth { name, take_name, .. }: &Birth) -> Result<()> {
        if name.len() > LONGEST_NAME || name.contains(char::is_control) || Uuid::try_parse(name).is_ok() {
            let rule = format!("has at most {LONGEST_NAME} bytes and no control characters, and is not a UUID");
            return Err(Failure::bad_request(format!("a session's name {rule}")));
        }
        if !take_name && self.by_name.contains_key(name) {
            let message = format!("a session is named `{name}` already; close it, or choose another name");
            return Err(Failure::new(Reason::NameTaken, message));
        }
        Ok(())
    }
}

impl Registry {
    pub fn new(database: Option<Database>, limits: Limits, patience: Patience) -> Self {
        let (index, last_serial) = Default::default();
        Self { patience, limits, database: database.map(Arc::new), index, last_serial, created: Notify::new() }
    }

    /// Reads the stored sessions. One that is damaged is set aside, and the others serve.
    pub fn recover(&self) -> journal::Result<()> {
        let Some(database) = &self.database else { return Ok(()) };
        let mut bytes = 0;
        for (record, ended_ms) in database.sessions()?.into_iter().rev() {
            self.last_serial.fetch_max(record.serial, Ordering::Relaxed);
            let entry = Entry::recover(record, ended_ms, database, self.limits);
            bytes += entry.describe().bytes;
            if bytes > RECOVERED_BYTES {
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
    ) -> Result<(Arc<Hosted>, T)> {
        self.index.read().check_name(&birth)?;
        let serial = self.last_serial.fetch_add(1, Ordering::Relaxed) + 1;
        let record = Record { serial, id: Uuid::new_v4(), name: birth.name.clone(), created_ms: now_ms() };
        let database = self.database.clone().filter(|_| !birth.ephemeral);
        database.iter().try_for_each(|database| database.add(&record, &session)).map_err(Failure::storage)?;

        let journal =
            database.map(|database| Journal { database, serial, pruned_bytes: session.history().dropped_bytes() });
        let hosted = Arc::new(Hosted::new(record, session, journal));
        let (entry, mut live) = (Arc::new(Entry::awake(hosted.clone())), hosted.lock());
        let listed = {
            let mut index = self.index.write();
            // Another may have taken the name meanwhile.
            index.check_name(&birth).map(|()| index.insert(entry.clone()))
        };
        let prepared = listed.and_then(|()| prepare(&hosted.record, &mut live));
        drop(live);
        let prepared = prepared.inspect_err(|_| _ = self.close_entry(&entry))?;
        self.created.notify_waiters();
        tracing::info!(id = %hosted.record.id, name = ?hosted.record.name, "created a session");
        Ok((hosted, prepared))
    }

    /// By id or by name.
    pub fn find(&self, session: &str) -> Result<Arc<Hosted>> {
        self.entry(session)?.hosted(self.limits)
    }

    pub async fn wait_for(&self, session: &str) -> Result<Arc<Hosted>> {
        loop {
            let created = self.created.notified();
            match self.find(session) {
                Err(failure) if failure.reason == Reason::SessionNotFound => created.await,
                found => return found,
            }
        }
    }

    pub fn describe(&self, session: &str) -> Result<pb::Session> {
        Ok(self.entry(session)?.describe())
    }

    /// Newest first, from a serial number down, each with its own.
    pub fn list(&self, first: u64, most: usize) -> impl Iterator<Item = (u64, pb::Session)> + use<> {
        let entries: Vec<_> =
            self.index.read().by_serial.range(..=first).rev().take(most).map(|(_, it)| it.clone()).collect();
        entries.into_iter().map(|entry| (entry.record.serial, entry.describe()))
    }

    pub fn close(&self, session: &str) -> Result<()> {
        self.close_entry(&*self.entry(session)?).map_err(Failure::storage)
    }

    /// One round of upkeep: prunes journals, takes idle sessions out of memory, and deletes those that ended long ago.
    pub fn tend(&self, retention: Retention) {
        let entries: Vec<_> = self.index.read().by_serial.values().cloned().collect();
        for entry in entries {
            let has_expired =
                |ended_ms: u64| Duration::from_millis(now_ms().saturating_sub(ended_ms)) >= retention.ended;
            let outcome = entry.tend().and_then(|ended_ms| match ended_ms.is_some_and(has_expired) {
                true => self.close_entry(&entry),
                false => Ok(()),
            });
            if let Err(cause) = outcome {
                tracing::warn!(id = %entry.record.id, %cause, "cannot tidy a session's journal");
            }
            entry.sleep_after(retention.in_memory);
        }
    }

    /// Makes all that was written so far survive a power cut.
    pub fn flush(&self) {
        if let Some(Err(cause)) = self.database.as_ref().map(|database| database.flush()) {
            tracing::warn!(%cause, "cannot flush the journal");
        }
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
        let index = self.index.read();
        let serial = match Uuid::try_parse(session) {
            Ok(id) => index.by_id.get(&id),
            Err(_) => index.by_name.get(session).and_then(BTreeSet::last),
        };
        let found = serial.and_then(|serial| index.by_serial.get(serial)).cloned();
        found.ok_or_else(|| Failure::new(Reason::SessionNotFound, format!("no session has the name or id `{session}`")))
    }
}

fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
