//! What an interpreter tells a recording about its values.

use std::{
    any::Any,
    rc::{Rc, Weak},
};

use crate::proto::Value;

/// How a value is kept in history.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Recorded {
    /// Something that never changes: a number, a text, or an `Opaque`. Expressions about the past see this meaning, and
    /// people see its [description](super::Inspector::describe).
    Value(Value),
    /// An object with [fields](super::Inspector::fields).
    Instance(Identity),
    /// An object with [items](super::Inspector::items), and perhaps fields.
    List(Identity),
    /// An object with [entries](super::Inspector::entries), and perhaps fields.
    Map(Identity),
}

/// What the program has just done. A value of `None` says that the variable, field or entry was removed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Mutation<'a, S, V> {
    /// It stored to a scope's variable.
    Variable(&'a S, &'a str, Option<&'a V>),
    /// It stored to an object's field.
    Field(&'a V, &'a str, Option<&'a V>),
    /// It stored to a list's item.
    Item(&'a V, usize, &'a V),
    /// It removed some of a list's items, and inserted others there.
    Splice { list: &'a V, start: usize, remove: usize, insert: &'a [V] },
    /// It stored to a map under a key.
    Entry(&'a V, &'a V, Option<&'a V>),
}

/// Tells one object from all others.
#[derive(Clone, Debug)]
pub struct Identity {
    pub(super) key: Key,
    /// Keeps the address from being used again, and shows when the object has gone.
    allocation: Option<Weak<dyn Any>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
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

    pub(super) fn has_gone(&self) -> bool {
        self.allocation.as_ref().is_some_and(|it| it.strong_count() == 0)
    }
}
