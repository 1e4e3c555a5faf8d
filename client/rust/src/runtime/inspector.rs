//! How a debugger looks at an interpreter's values.

use std::ops::Range;

use stillframe_core::text::{LONGEST_NAME, LONGEST_TEXT, clip};

use super::Recorded;
use crate::proto::{Opaque, Purpose, Value};

/// Reads and changes an interpreter's values. It is called on the interpreter's own thread, inside
/// [`Debugger::at`](super::Debugger::at), and nothing stops while it runs. Errors are sentences for people.
pub trait Inspector {
    /// Finds one frame's variables: an `Rc` of its environment, say, or an index.
    type Scope;
    /// A value, or a way to find one. The debugger keeps some until the program resumes.
    type Value;

    /// A scope's own variables. Like all that only looks, this should run none of the program's code.
    fn variables(&mut self, scope: &Self::Scope) -> Vec<(String, Self::Value)>;

    /// How a value is shown, and whether it has parts.
    fn describe(&mut self, value: &Self::Value) -> Description;

    /// The named parts of a value.
    fn fields(&mut self, _owner: &Self::Value) -> Vec<(String, Self::Value)> {
        Vec::new()
    }

    /// Some of a collection's items, within its length. Each name extends the owner's expression, as `[3]` and
    /// `["key"]` do.
    fn items(&mut self, _owner: &Self::Value, _range: Range<usize>) -> Vec<(String, Self::Value)> {
        Vec::new()
    }

    /// The value of an expression, or `None` after a statement. With no scope, only global names are in sight.
    fn evaluate(
        &mut self,
        _scope: Option<&Self::Scope>,
        _expression: &str,
        _purpose: Purpose,
    ) -> Result<Option<Self::Value>, String> {
        Err("this runtime evaluates no expressions".into())
    }

    /// Whether a breakpoint's condition holds. By default, if it is shown as `true`, in any case.
    fn is_true(&mut self, value: &Self::Value) -> bool {
        self.describe(value).text.eq_ignore_ascii_case("true")
    }

    /// Stores a value that [`evaluate`](Self::evaluate) gave, and returns what the slot then holds.
    fn assign(&mut self, _slot: Slot<Self::Scope, Self::Value>, _value: Self::Value) -> Result<Self::Value, String> {
        Err("this runtime assigns to no variables".into())
    }

    /// How a recording keeps a value. By default it keeps only the description, which under reports must then not
    /// change, and which no expression about the past can compare.
    fn record(&mut self, value: &Self::Value) -> Recorded {
        Recorded::Value(self.describe(value).into())
    }

    /// The keys and values of what is recorded as a map, in the order of its items.
    fn entries(&mut self, _map: &Self::Value) -> Vec<(Self::Value, Self::Value)> {
        Vec::new()
    }

    /// Whether two scopes are one. A runtime that reports changes to variables must implement this.
    fn is_same_scope(&self, _one: &Self::Scope, _other: &Self::Scope) -> bool {
        false
    }
}

/// A value in the runtime's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// The name of its type.
    pub type_name: String,
    /// How it is shown, in a line.
    pub text: String,
    /// How many [items](Inspector::items) it has, if it is a collection.
    pub length: Option<usize>,
    /// Whether it has [fields](Inspector::fields).
    pub has_fields: bool,
}

impl Description {
    /// A value with no parts.
    pub fn new(type_name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { type_name: type_name.into(), text: text.into(), ..Default::default() }
    }

    pub(super) fn expands(&self) -> bool {
        self.has_fields || self.length.is_some()
    }

    /// Cut so that a page of values fits in a message.
    pub(super) fn clipped(self) -> Self {
        Self { type_name: clip(self.type_name, LONGEST_NAME), text: clip(self.text, LONGEST_TEXT), ..self }
    }
}

/// A value that is only its type's name and its text.
impl From<Description> for Value {
    fn from(Description { type_name, text, .. }: Description) -> Self {
        Opaque { type_name, text }.into()
    }
}

/// What a debugger assigns to.
#[derive(Debug)]
#[non_exhaustive]
pub enum Slot<'a, S, V> {
    /// One of a scope's variables.
    Variable(&'a S, &'a str),
    /// One of a value's fields.
    Field(&'a V, &'a str),
    /// One of a collection's items, by its position.
    Item(&'a V, usize),
    /// Whatever an expression names, such as `rows[2].total`.
    Expression(Option<&'a S>, &'a str),
}
