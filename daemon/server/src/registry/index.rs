//! Sessions by serial number, by id and by name.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use stillframe_proto::Reason;
use uuid::Uuid;

use super::{Birth, entry::Entry};
use crate::{
    failure::{Failure, Result},
    node::is_id_of_test,
    resident::Record,
};

const LONGEST_NAME: usize = 256;

#[derive(Default)]
pub struct Index {
    pub by_serial: BTreeMap<u64, Arc<Entry>>,
    by_id: HashMap<Uuid, u64>,
    /// A name means the newest session that has it.
    by_name: HashMap<String, BTreeSet<u64>>,
}

impl Index {
    pub fn insert(&mut self, entry: Arc<Entry>) {
        let Record { serial, id, name, .. } = &entry.record;
        self.by_id.insert(*id, *serial);
        if !name.is_empty() {
            self.by_name.entry(name.clone()).or_default().insert(*serial);
        }
        self.by_serial.insert(*serial, entry);
    }

    pub fn remove(&mut self, Record { serial, id, name, .. }: &Record) {
        self.by_serial.remove(serial);
        self.by_id.remove(id);
        if self.by_name.get_mut(name).is_some_and(|serials| serials.remove(serial) && serials.is_empty()) {
            self.by_name.remove(name);
        }
    }

    /// By id or by name.
    pub fn find(&self, session: &str) -> Option<&Arc<Entry>> {
        self.by_serial.get(match Uuid::try_parse(session) {
            Ok(id) => self.by_id.get(&id)?,
            Err(_) => self.by_name.get(session)?.last()?,
        })
    }

    pub fn check_name(&self, Birth { name, take_name, .. }: &Birth) -> Result<()> {
        if name.len() > LONGEST_NAME
            || name.contains(|it: char| it.is_control() || it == '/' && !is_id_of_test(name))
            || Uuid::try_parse(name).is_ok()
        {
            let rule = format!(
                "has at most {LONGEST_NAME} bytes, no control characters and no `/` without `::`, and is not a UUID"
            );
            return Err(Failure::bad_request(format!("a session's name {rule}")));
        }
        if !take_name && self.by_name.contains_key(name) {
            let message = format!("a session is named `{name}` already; close it, or choose another name");
            return Err(Failure::new(Reason::NameTaken, message));
        }
        Ok(())
    }
}
