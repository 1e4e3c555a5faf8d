//! The sessions that a daemon hosts. Each has its own lock.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::SystemTime,
};

use parking_lot::{Mutex, RwLock};
use stillframe_engine::{Limits, Profile, Session, Settings, WriterId};
use stillframe_proto::{self as pb, Reason};
use uuid::Uuid;

use crate::failure::{Failure, Result};

const LONGEST_NAME: usize = 256;

pub struct Registry {
    limits: Limits,
    index: RwLock<Index>,
}

#[derive(Default)]
struct Index {
    by_id: HashMap<Uuid, Arc<Hosted>>,
    by_name: HashMap<String, Uuid>,
    by_serial: BTreeMap<u64, Arc<Hosted>>,
    last_serial: u64,
}

/// A session, with what only the daemon knows of it.
pub struct Hosted {
    pub id: Uuid,
    pub name: String,
    /// Counts sessions from 1, in the order of creation.
    pub serial: u64,
    pub created: SystemTime,
    pub live: Mutex<Live>,
}

pub struct Live {
    pub session: Session,
    /// Each writer's latest sequence number and answer, for a retry.
    pub answers: HashMap<WriterId, (u64, pb::ApplyResponse)>,
}

impl Registry {
    pub fn new(limits: Limits) -> Self {
        Self { limits, index: RwLock::default() }
    }

    pub fn create(&self, name: String, take_name: bool, profile: Profile, settings: Settings) -> Result<Arc<Hosted>> {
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
        let live = Live { session: Session::new(profile, settings, self.limits), answers: HashMap::new() };
        let (id, serial) = (Uuid::new_v4(), index.last_serial);
        let hosted = Arc::new(Hosted { id, name, serial, created: SystemTime::now(), live: Mutex::new(live) });
        if !hosted.name.is_empty() {
            index.by_name.insert(hosted.name.clone(), id);
        }
        index.by_id.insert(id, hosted.clone());
        index.by_serial.insert(serial, hosted.clone());
        Ok(hosted)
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
