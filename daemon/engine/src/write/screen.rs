//! A quick first look at a batch's effects. It clears most of them, so that the censor need judge only the rest.

use std::sync::Arc;

use foldhash::HashSet;
use stillframe_expr::Scalar;

use super::{Censor, rewriter::name_of};
use crate::{
    model::*,
    state::{Effect, State},
};

/// What it clears has nothing to teach the censor, and holds no secret that the censor knows so far.
pub(super) struct Screen<'a> {
    state: &'a State,
    censor: &'a dyn Censor,
    /// The addresses of the values that it has cleared. Their effects outlive it, so no other can come to have one.
    cleared: HashSet<usize>,
}

impl<'a> Screen<'a> {
    pub fn new(state: &'a State, censor: &'a dyn Censor) -> Self {
        Self { state, censor, cleared: HashSet::default() }
    }

    pub fn clears(&mut self, effect: &'a Effect) -> bool {
        match effect {
            Effect::Store(Place { cell: Cell::Entry(_, key), .. }, Some(value)) => self.clears_entry(key, value),
            Effect::Entry { entry: Some(entry), .. } => self.clears_entry(&entry.key, &entry.value),
            Effect::Store(place, Some(value)) => self.clears_named(&self.state.last_name(place), value),
            Effect::Local(_, _, Some(Local { symbol, binding: Binding::Own(value) })) => {
                self.clears_named(&symbol.name, value)
            }
            Effect::Entry { entry: None, .. } => true,
            Effect::Output { text, .. } => self.clears_value(text),
            // An item can name the one after it.
            Effect::Splice { insert, .. } => insert.iter().all(|item| self.clears_named(name_of(item), item)),
            _ => false,
        }
    }

    fn clears_entry(&mut self, key: &'a Value, value: &'a Value) -> bool {
        self.clears_value(key) && self.clears_named(name_of(key), value)
    }

    fn clears_named(&mut self, name: &str, value: &'a Value) -> bool {
        !value.has_text() || self.clears_value(value) && self.censor.is_plain_name(name)
    }

    fn clears_value(&mut self, value: &'a Value) -> bool {
        let address = match value {
            Value::Scalar(Scalar::String(text)) => text.as_ptr().addr(),
            Value::Bytes(bytes) => Arc::as_ptr(bytes).addr(),
            Value::Callable(callable) => Arc::as_ptr(callable).addr(),
            Value::Opaque(opaque) => Arc::as_ptr(opaque).addr(),
            Value::Shown(shown) => Arc::as_ptr(shown).addr(),
            Value::Scalar(_) | Value::Nothing | Value::Object(_) | Value::Symbol(_) => return true,
            _ => return false,
        };
        let is_plain = || value.kept_list().is_none() && self.censor.is_plain(value);
        self.cleared.contains(&address) || is_plain() && self.cleared.insert(address)
    }
}
