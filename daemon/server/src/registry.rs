//! The sessions that a daemon hosts.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use parking_lot::RwLock;
use stillframe_engine::{Limits, Profile, Session, Settings};
use stillframe_proto::Reason;
use tokio::sync::Notify;
use uuid::Uuid;

use crate::{
    debug::Patience,
    failure::{Failure, Result},
    hosted::Hosted,
};

const LONGEST_NAME: usize = 256;

pub struct Registry {
    pub patience: Patience,
    limits: Limits,
    index: RwLock<Index>,
    created: Notify,
}

#[derive(Default)]
struct Index {
    by_id: HashMap<Uuid, Arc<Hosted>>,
    by_name: HashMap<String, Uuid>,
    by_serial: BTreeMap<u64, Arc<Hosted>>,
    last_serial: u64,
}

impl Registry {
    pub fn new(limits: Limits, patience: Patience) -> Self {
        Self { patience, limits, index: RwLock::default(), created: Notify::new() }
    }

    /// No one else can find the session until `prepare` has run.
    pub fn create<T>(
        &self,
        name: String,
        take_name: bool,
        (profile, settings): (Profile, Settings),
        prepare: impl FnOnce(&Hosted) -> Result<T>,
    ) -> Result<(Arc<Hosted>, T)> {
        if name.len() > LONGEST_NAME || name.contains(char::is_control) || Uuid::try_parse(&name).is_ok() {
            let rule = format!("has at most {LONGEST_NAME} bytes and no control characters, and is not a UUID");
            return Err(Failure::bad_request(format!("a session's name {rule}")));
        }
        let mut index = self.index.write();
        if !take_name && index.by_name.contains_key(&name) {
            return Err(Failure::new(
                Reason::NameTaken,
                format!("a session is named `{name}` already; close it first"),
            ));
        }
        index.last_serial += 1;
        let hosted = Arc::new(Hosted::new(name, index.last_serial, Session::new(profile, settings, self.limits)));
        let prepared = prepare(&hosted)?;
        if !hosted.name.is_empty() {
            index.by_name.insert(hosted.name.clone(), hosted.id);
        }
        index.by_id.insert(hosted.id, hosted.clone());
        index.by_serial.insert(hosted.serial, hosted.clone());
        self.created.notify_waiters();
        Ok((hosted, prepared))
    }

    /// By id or by name.
    pub fn find(&self, session: &str) -> Result<Arc<Hosted>> {
        if session.is_empty() {
            return Err(Failure::bad_request("set `session` to a session's name or id"));
        }
        let index = self.index.read();
        let id = Uuid::try_parse(session).ok().or_else(|| index.by_name.get(session).copied());
        let found = id.and_then(|id| index.by_id.get(&id)).cloned();
        found.ok_or_else(|| Failure::new(Reason::SessionNotFound, format!("no session has the name or id `{session}`")))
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

    /// Newest first, from a serial number down.
    pub fn list(&self, first: u64, most: usize) -> Vec<Arc<Hosted>> {
        self.index.read().by_serial.range(..=first).rev().take(most).map(|(_, hosted)| hosted.clone()).collect()
    }

    pub fn remove(&self, hosted: &Hosted) {
        let mut index = self.index.write();
        index.by_id.remove(&hosted.id);
        index.by_serial.remove(&hosted.serial);
        if index.by_name.get(&hosted.name) == Some(&hosted.id) {
            index.by_name.remove(&hosted.name);
        }
    }
}
