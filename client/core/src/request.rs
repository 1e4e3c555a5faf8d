//! What a stopped program is asked, and what it answers.

use stillframe_proto::{Purpose, Value, value::Kind};

use crate::{Description, Handle, Part, SourceId, Stack};

/// A question for a binding. Where it has a frame, `None` means that none was chosen.
#[derive(Clone, Debug)]
pub enum Request {
    /// Answer with [`Answer::Stacks`], and run none of the program's code. Earlier handles are no longer needed.
    Stacks,
    /// Answer with [`Answer::Parts`]: any variables or fields if `named`, and some items.
    Parts { of: Subject, named: bool, start: u64, count: u64 },
    /// The same for a frame's variables, before the stop is reported. Fail if that might take long.
    TopVariables(Handle),
    /// Answer with [`Answer::Value`].
    Evaluate { frame: Option<Handle>, expression: String, purpose: Purpose },
    /// Store the value of an expression, and answer with what the slot then holds.
    Assign { frame: Option<Handle>, slot: Slot, value: String },
    /// Answer with [`Answer::Names`]: those that can replace the part of one that the text ends in.
    Complete { frame: Option<Handle>, text: String },
    /// Make another statement the next to run in this frame, and answer with [`Answer::Done`].
    Jump { frame: Handle, line: u32, column: u32 },
    /// Run this text from now on, [define](crate::Mirror::define) the source again, and answer with
    /// [`Answer::Report`]. Or else fail, and change nothing.
    Edit { source: SourceId, text: String },
}

/// Something that has parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Frame(Handle),
    /// The variables that a frame has of the functions around it.
    Closure(Handle),
    Module(SourceId),
    /// The variables that every module sees.
    Globals,
    Value(Handle),
    /// An object or class of a recording, by its id in the session.
    Recorded(u64),
}

/// What a debugger assigns to.
#[derive(Clone, Debug)]
pub enum Slot {
    Expression(String),
    Member(Subject, String),
    /// An item or an entry, by its position.
    Item(Subject, u64),
    /// An entry of a recorded map. [`is_same_key`] finds it.
    Entry(Subject, Value),
}

/// A binding's answer. A failure is a sentence for people.
#[derive(Debug)]
pub enum Answer {
    /// A pause that finds the program blocked is reported on the first.
    Stacks(Vec<Stack>),
    Parts(Parts),
    /// `None` after a statement.
    Value(Option<Description>),
    Names(Vec<String>),
    /// What an edit changed, for people.
    Report(String),
    Done,
}

/// Those that were asked for.
#[derive(Debug, Default)]
pub struct Parts {
    pub named: Vec<Part>,
    pub items: Vec<Part>,
    /// How many items there are in all, if it is a collection.
    pub length: Option<u64>,
}

/// Whether the key that a debugger names is one that a recording sent, whatever words each comes in.
pub fn is_same_key(one: &Value, other: &Value) -> bool {
    match (&one.kind, &other.kind) {
        (Some(Kind::Object(one)), Some(Kind::Object(other))) => one.id == other.id,
        // A class is sent by id, and comes back by path.
        (Some(Kind::Symbol(_)), Some(Kind::Symbol(_))) => one.shown == other.shown,
        (Some(Kind::Array(one)), Some(Kind::Array(other))) => {
            one.elements.len() == other.elements.len()
                && one.elements.iter().zip(&other.elements).all(|(one, other)| is_same_key(one, other))
        }
        (one, other) => one == other,
    }
}
