//! Values in a runtime's own words.

use stillframe_proto::{Opaque, Value};

use crate::{Handle, Routine};

/// A value, as a person sees it at a stop.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub type_name: String,
    pub text: String,
    /// How to ask for its parts, if it has any.
    pub handle: Option<Handle>,
    /// How many items it has, if it is a collection.
    pub length: Option<u64>,
    /// The object or class that a recording has for it.
    pub recorded: Option<u64>,
    pub callable: Option<Callable>,
}

/// What a value is, if it can be called.
#[derive(Clone, Debug)]
pub enum Callable {
    /// The identity tells it from others of that name.
    Class { name: String, identity: u64 },
    /// A bound method expands to its receiver.
    Function { name: String, routine: Option<Routine>, receiver: Option<Box<Description>> },
}

/// A variable, field, item or entry.
#[derive(Clone, Debug)]
pub struct Part {
    /// An item's extends its owner's expression, as `['key']` does. Empty means its index in brackets.
    pub name: String,
    /// For an entry of a recorded map, its key there.
    pub key: Option<Value>,
    pub value: Description,
}

impl Description {
    /// A value with no parts.
    pub fn new(type_name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { type_name: type_name.into(), text: text.into(), ..Default::default() }
    }

    pub(crate) fn shown(&self) -> Opaque {
        Opaque { type_name: self.type_name.clone(), text: self.text.clone() }
    }
}

impl Part {
    pub fn new(name: String, value: Description) -> Self {
        Self { name, key: None, value }
    }
}
