//! The objects that a recording has put in the session.

use std::{
    any::Any,
    collections::HashMap,
    rc::{Rc, Weak},
};

use super::Batch;
use crate::proto::{DefineRequest, Definition, ObjectKind};

/// The module that holds a class for each of the runtime's types.
const TYPES: &str = "<types>";
const FIRST_SWEEP: usize = 1024;

/// Tells one object from all others.
#[derive(Clone, Debug)]
pub struct Identity {
    key: Key,
    /// Keeps the address from being used again, and shows when the object has gone.
    allocation: Option<Weak<dyn Any>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Key {
    Address(usize),
    Number(u64),
}

impl Identity {
    /// That of a counted object. The debugger does not keep it alive, and notices by itself when it has gone.
    pub fn of<T: 'static>(object: &Rc<T>) -> Self {
        let allocation: Weak<T> = Rc::downgrade(object);
        Self { key: Key::Address(Rc::as_ptr(object).addr()), allocation: Some(allocation) }
    }

    /// The runtime's own number for an object. Call [`Debugger::freed`](super::Debugger::freed) when it has gone.
    pub fn numbered(number: u64) -> Self {
        Self { key: Key::Number(number), allocation: None }
    }
}

#[derive(Default)]
pub(super) struct Objects {
    ids: HashMap<Key, (u64, Identity)>,
    /// How many the last sweep left.
    survivors: usize,
    types: Option<u64>,
    classes: HashMap<String, u64>,
}

impl Objects {
    pub fn id_of(&self, identity: &Identity) -> Option<u64> {
        self.ids.get(&identity.key).map(|(id, _)| *id)
    }

    /// Creates an empty object.
    pub fn create(&mut self, identity: Identity, kind: ObjectKind, type_name: String, batch: &mut Batch) -> u64 {
        let class = self.class(type_name, batch);
        let id = batch.create(kind, class);
        self.ids.insert(identity.key, (id, identity));
        id
    }

    pub fn free(&mut self, identity: &Identity, batch: &mut Batch) {
        if let Some((id, _)) = self.ids.remove(&identity.key) {
            batch.destroy(id);
        }
    }

    /// Frees the counted objects that have gone, each time that there are twice as many.
    pub fn sweep(&mut self, batch: &mut Batch) {
        if self.ids.len() >= FIRST_SWEEP.max(2 * self.survivors) {
            let has_gone = |identity: &Identity| identity.allocation.as_ref().is_some_and(|it| it.strong_count() == 0);
            self.ids.extract_if(|_, (_, identity)| has_gone(identity)).for_each(|(_, (id, _))| batch.destroy(id));
            self.survivors = self.ids.len();
        }
    }

    fn class(&mut self, name: String, batch: &mut Batch) -> u64 {
        let mut define = |parent: Option<u64>, definition| {
            let id = batch.new_id();
            let (parent, definition) = (parent.map(Into::into), Some(Definition { id, ..definition }));
            batch.add(DefineRequest { parent, definition, ..Default::default() });
            id
        };
        let types = *self.types.get_or_insert_with(|| define(None, Definition::module(TYPES)));
        let name = if name.is_empty() { "object".into() } else { name };
        *self.classes.entry(name).or_insert_with_key(|name| define(Some(types), Definition::class(name)))
    }
}
