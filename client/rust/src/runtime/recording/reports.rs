//! Recording an interpreter that reports its stores: keeping the session's variables and objects equal to the program's.

use std::collections::VecDeque;

use foldhash::HashSet;
use stillframe_core::{
    Mirror,
    text::{LONGEST_NAME, clip},
};

use super::{
    ledger::{Cause, Tape, Unsent},
    picture::in_own_words,
};
use crate::{
    proto::{ObjectKind, Value},
    runtime::{Batch, Inspector, Mutation, Recorded},
};

/// A long list is read and sent in stretches of this many items.
const STRETCH: usize = 1024;

/// The interpreter may report from inside its inspector, and so make another of these.
pub(super) struct Reporter<'a, I: Inspector> {
    tape: &'a Tape<'a, I::Scope>,
    inspector: &'a mut I,
    cause: Cause,
    /// Objects that were created empty. They are filled in a loop, as a chain of them can be long.
    unfilled: Vec<I::Value>,
}

impl<'a, I: Inspector<Scope: Clone>> Reporter<'a, I> {
    pub fn new(tape: &'a Tape<'a, I::Scope>, inspector: &'a mut I, cause: Cause) -> Self {
        Self { tape, inspector, cause, unfilled: Vec::new() }
    }

    /// Sends the variables of the frames and modules that are new to the session.
    pub fn catch_up(&mut self) -> Option<()> {
        let tape = self.tape;
        let next = || tape.ledger.borrow_mut().unsent.pop_front();
        while let Some(Unsent { owner, scope, cause, replaces }) = next() {
            if replaces.is_some_and(|old| self.inspector.is_same_scope(&old, &scope)) {
                continue;
            }
            self.cause = cause;
            let variables = self.inspector.variables(&scope);
            if cause == Cause::Sighting {
                self.forget_others(owner, &variables)?;
            }
            self.store_all(owner, variables)?;
        }
        self.fill_all()
    }

    /// A module that runs again in another scope has only that scope's variables.
    fn forget_others(&mut self, owner: u64, variables: &[(String, I::Value)]) -> Option<()> {
        let names: HashSet<_> = variables.iter().map(|(name, _)| clip(name.clone(), LONGEST_NAME)).collect();
        let old = self.tape.with(|_, ledger| {
            let is_module = ledger.modules.values().any(|&module| module == owner);
            is_module.then(|| ledger.globals.insert(owner, names.clone()))?
        })?;
        old.unwrap_or_default().difference(&names).try_for_each(|name| self.store(owner, name, None))
    }

    /// A change to an object that the session lacks is passed over: it is sent whole once something reaches it.
    pub fn report(&mut self, mutation: Mutation<I::Scope, I::Value>) -> Option<()> {
        match mutation {
            Mutation::Variable(scope, name, value) => {
                for owner in self.owners(scope) {
                    self.store(owner, name, value)?;
                }
            }
            Mutation::Field(object, name, value) => {
                let owner = self.id_of(object)?;
                self.store(owner, name, value)?;
            }
            Mutation::Item(list, index, value) => {
                let (list, value) = (self.id_of(list)?, self.value(value)?);
                self.write(list, "", |batch| batch.store_item(list, index, value))?;
            }
            Mutation::Splice { list, start, remove, insert } => {
                let list = self.id_of(list)?;
                let items: Vec<_> = insert.iter().map(|item| self.value(item)).collect::<Option<_>>()?;
                self.write(list, "", |batch| batch.splice(list, start, remove, items))?;
            }
            Mutation::Entry(map, key, value) => {
                let (map, key) = (self.id_of(map)?, self.value(key)?);
                match value.map(|value| self.value(value)) {
                    Some(value) => value.and_then(|it| self.write(map, "", |batch| batch.store_entry(map, key, it)))?,
                    None => self.write(map, "", |batch| batch.delete_entry(map, key))?,
                }
            }
        }
        Some(())
    }

    /// The session's form of a value, once it has all that the value reaches.
    pub fn value(&mut self, value: &I::Value) -> Option<Value> {
        let (recorded, is_new) = self.enter(value)?;
        if is_new {
            self.fill(value)?;
            self.fill_all()?;
        }
        Some(recorded)
    }

    /// The program's value for one of the session's objects, if a variable reaches it.
    pub fn find(&mut self, wanted: u64) -> Option<I::Value> {
        let variables = self.tape.owners().into_iter().flat_map(|(_, scope)| self.inspector.variables(&scope));
        let mut queue = VecDeque::from_iter(variables.map(|(_, value)| value));
        let mut seen = HashSet::default();
        while let Some(value) = queue.pop_front() {
            match self.id_of(&value) {
                Some(id) if id == wanted => return Some(value),
                Some(id) if seen.insert(id) => {
                    let length = self.inspector.describe(&value).length.unwrap_or(0);
                    let parts =
                        self.inspector.fields(&value).into_iter().chain(self.inspector.items(&value, 0..length));
                    queue.extend(parts.map(|(_, part)| part));
                    queue.extend(self.inspector.entries(&value).into_iter().flat_map(<[_; 2]>::from));
                }
                _ => {}
            }
        }
        None
    }

    /// The keys of a recorded map, as the session has them. One that it lacks is `None`.
    pub fn keys(&mut self, map: &I::Value) -> Vec<Option<Value>> {
        let is_map = matches!(self.inspector.record(map), Recorded::Map(_));
        let entries = if is_map { self.inspector.entries(map) } else { Vec::new() };
        let key = |(key, _): (I::Value, _)| match self.inspector.record(&key) {
            Recorded::Value(plain) => Some(in_own_words(plain, || self.inspector.describe(&key))),
            _ => self.id_of(&key).map(Value::object),
        };
        entries.into_iter().map(key).collect()
    }

    /// The frames and modules that show a scope.
    fn owners(&self, scope: &I::Scope) -> Vec<u64> {
        let shows = |(id, own): (u64, I::Scope)| self.inspector.is_same_scope(&own, scope).then_some(id);
        match self.tape.top_owner().and_then(shows) {
            Some(frame) => vec![frame],
            None => self.tape.owners().into_iter().filter_map(shows).collect(),
        }
    }

    pub fn id_of(&mut self, value: &I::Value) -> Option<u64> {
        let (Recorded::Instance(identity) | Recorded::List(identity) | Recorded::Map(identity)) =
            self.inspector.record(value)
        else {
            return None;
        };
        self.tape.ledger.borrow().objects.id_of(&identity)
    }

    /// Also says whether it is an object that has just been created.
    fn enter(&mut self, value: &I::Value) -> Option<(Value, bool)> {
        let (kind, identity) = match self.inspector.record(value) {
            Recorded::Value(plain) => return Some((in_own_words(plain, || self.inspector.describe(value)), false)),
            Recorded::Instance(identity) => (ObjectKind::Instance, identity),
            Recorded::List(identity) => (ObjectKind::List, identity),
            Recorded::Map(identity) => (ObjectKind::Map, identity),
        };
        if let Some(id) = self.tape.ledger.borrow().objects.id_of(&identity) {
            return Some((Value::object(id), false));
        }
        let type_name = self.inspector.describe(value).type_name;
        self.tape.with(|mirror, ledger| {
            let Mirror { definitions, batch, .. } = &mut **mirror;
            let class = definitions.class(if type_name.is_empty() { "object" } else { &type_name }, 0, batch);
            let id = batch.create(kind, class);
            ledger.objects.insert(identity, id);
            (Value::object(id), true)
        })
    }

    fn part(&mut self, value: I::Value) -> Option<Value> {
        let (recorded, is_new) = self.enter(&value)?;
        self.unfilled.extend(is_new.then_some(value));
        Some(recorded)
    }

    fn fill_all(&mut self) -> Option<()> {
        while let Some(object) = self.unfilled.pop() {
            self.fill(&object)?;
        }
        Some(())
    }

    fn fill(&mut self, object: &I::Value) -> Option<()> {
        let (id, fields) = (self.id_of(object)?, self.inspector.fields(object));
        self.store_all(id, fields)?;
        match self.inspector.record(object) {
            Recorded::List(_) => {
                let length = self.inspector.describe(object).length.unwrap_or(0);
                for start in (0..length).step_by(STRETCH) {
                    let items = self.inspector.items(object, start..length.min(start + STRETCH));
                    let items: Vec<_> = items.into_iter().map(|(_, item)| self.part(item)).collect::<Option<_>>()?;
                    self.write(id, "", |batch| batch.splice(id, start, 0, items))?;
                }
            }
            Recorded::Map(_) => {
                for (key, value) in self.inspector.entries(object) {
                    let (key, value) = (self.part(key)?, self.part(value)?);
                    self.write(id, "", |batch| batch.store_entry(id, key, value))?;
                }
            }
            Recorded::Instance(_) | Recorded::Value(_) => {}
        }
        Some(())
    }

    fn store_all(&mut self, owner: u64, parts: Vec<(String, I::Value)>) -> Option<()> {
        parts.into_iter().try_for_each(|(name, value)| {
            let (name, value) = (clip(name, LONGEST_NAME), self.part(value)?);
            self.write(owner, &name, |batch| batch.store(owner, &name, value))
        })
    }

    fn store(&mut self, owner: u64, name: &str, value: Option<&I::Value>) -> Option<()> {
        let name = &clip(name.into(), LONGEST_NAME);
        match self.tape.ledger.borrow_mut().globals.get_mut(&owner) {
            Some(names) if value.is_none() => _ = names.remove(name),
            Some(names) if !names.contains(name) => _ = names.insert(name.clone()),
            _ => {}
        }
        let Some(value) = value else { return self.write(owner, name, |batch| batch.delete(owner, name)) };
        let value = self.value(value)?;
        self.write(owner, name, |batch| batch.store(owner, name, value))
    }

    fn write(&self, owner: u64, name: &str, operation: impl FnOnce(&mut Batch)) -> Option<()> {
        self.tape.write(owner, name, self.cause, operation)
    }
}
