use std::sync::Arc;

use arcstr::ArcStr;

use crate::model::{weight::ENTRY, *};

/// A primitive change: it puts something in one place, where `None` removes what is there.
///
/// Applying an effect returns the effect that undoes it. Rollback and history are made of nothing else.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Settings(Settings),
    Writer(WriterId, Option<Writer>),
    Runtime(Option<Box<Runtime>>),
    Symbol(SymbolId, Option<Arc<Symbol>>),
    /// Only a static, a field or a temporary can be created or removed this way.
    Store(Place, Option<Value>),
    Stack(StackId, Option<Stack>),
    Frame(FrameId, Option<SharedFrame>),
    Local(FrameId, SymbolId, Option<Local>),
    Location(FrameId, Range),
    Object(ObjectId, Option<Box<Object>>),
    Life(ObjectId, Life),
    Splice {
        list: ObjectId,
        start: usize,
        remove: usize,
        insert: Box<[Value]>,
    },
    Entry {
        map: ObjectId,
        ticket: u64,
        entry: Option<Box<Entry>>,
    },
    /// Handlers run in the order of these numbers.
    Subscription(Subscription, Option<u64>),
    Language(Option<Box<Language>>),
    /// Where and why a recording stopped following its program.
    Lapse(Option<ArcStr>),
    /// Its operation is no write of the program's. It changes nothing, and is there for history to find.
    Sighting {
        is_fleeting: bool,
    },
    /// Likewise, it changes nothing.
    Raise(Box<Exception>),
    /// What the session's censor had newly learned by a revision, as it sealed that.
    Lessons(u64, Option<Arc<Vec<u8>>>),
    /// It suspends or resumes a frame, and leaves its variables alone.
    Seat(FrameId, Seat),
    Class(ObjectId, SymbolId),
    /// Its operation is a change that one of so many statements before it made. It changes nothing itself.
    Late {
        statements: u64,
    },
    /// No change so far was found more statements late than this, so a read need look no further ahead.
    Lateness(u64),
    /// What the program wrote: a string, unless it is withheld. It changes nothing.
    Output {
        is_error: bool,
        text: Value,
    },
    /// Its operation stores what a place held already. It changes nothing itself.
    Repeat,
}

/// History is mostly effects, so a larger variant would slow every write.
const _: () = assert!(size_of::<Effect>() <= 48);

impl Effect {
    /// Visits the values that it puts in place.
    #[inline(always)]
    pub(crate) fn values(&self, visit: &mut impl FnMut(&Value)) {
        match self {
            Self::Store(_, Some(value)) => visit(value),
            Self::Frame(_, Some(frame)) => frame.values(visit),
            Self::Local(_, _, Some(local)) => local.values(visit),
            Self::Object(_, Some(object)) => object.values(visit),
            Self::Splice { insert, .. } => insert.iter().for_each(visit),
            Self::Entry { entry: Some(entry), .. } => [&entry.key, &entry.value].into_iter().for_each(visit),
            _ => {}
        }
    }

    /// Visits the objects that those values hold.
    #[inline]
    pub(crate) fn held(&self, visit: &mut impl FnMut(ObjectId, Hold)) {
        let hold = self.hold();
        self.values(&mut |value| value.held_as(hold, visit));
    }

    /// Whether its values are stored.
    #[inline(always)]
    pub(crate) fn hold(&self) -> Hold {
        if let Self::Object(_, Some(object)) = self { object.hold() } else { Hold::Stored }
    }

    /// The id of the object that it stores in.
    pub(crate) fn stored_object(&self) -> Option<u64> {
        let Self::Store(Place { cell: Cell::Field(id, _) | Cell::Item(id, _) | Cell::Entry(id, _), .. }, _) = self
        else {
            return None;
        };
        Some(id.0)
    }

    /// The stack that it leaves empty, or removes.
    pub(crate) fn emptied_stack(&self) -> Option<StackId> {
        let Self::Stack(id, stack) = self else { return None };
        stack.as_ref().is_none_or(|stack| stack.top.is_none()).then_some(*id)
    }

    /// Most effects move a frame or store a number.
    #[inline]
    pub(crate) fn may_hold_text(&self) -> bool {
        match self {
            Self::Store(Place { cell: Cell::Entry(_, key), .. }, value) => {
                key.has_text() || value.iter().any(Value::has_text)
            }
            Self::Store(_, value) => value.as_ref().is_some_and(Value::has_text),
            Self::Local(_, _, local) => local.as_ref().and_then(Local::value).is_some_and(Value::has_text),
            Self::Frame(_, Some(frame)) => frame.receiver.is_some() || frame.locals.count() > 0,
            Self::Object(_, Some(object)) => object.sketch().is_some(),
            Self::Splice { .. } | Self::Entry { .. } | Self::Raise(_) | Self::Output { .. } => true,
            _ => false,
        }
    }

    /// The bytes of what it puts in place.
    pub fn weight(&self) -> u64 {
        let mut weight = self.overhead();
        self.values(&mut |value| weight += value.weight());
        weight
    }

    /// The same, beside its values.
    #[inline(always)]
    pub(crate) fn overhead(&self) -> u64 {
        const LOCAL: usize = 24;
        let own = match self {
            Self::Symbol(_, Some(symbol)) => return symbol.weight(),
            Self::Object(_, Some(object)) => return object.overhead(),
            Self::Runtime(Some(runtime)) => runtime.weight(),
            Self::Language(Some(language)) => language.weight(),
            Self::Lapse(Some(lapse)) => lapse.len(),
            Self::Lessons(_, Some(sealed)) => ENTRY + sealed.len(),
            Self::Raise(exception) => {
                size_of::<Exception>() + exception.type_name.len() + exception.message.weight() as usize
            }
            Self::Output { text, .. } => text.weight() as usize,
            Self::Stack(_, Some(stack)) => ENTRY + stack.name.len(),
            Self::Frame(_, Some(frame)) => 4 * ENTRY + size_of::<Frame>() + LOCAL * frame.locals.count(),
            Self::Local(_, _, Some(_)) => LOCAL,
            Self::Store(Place { cell: Cell::Static(_) | Cell::Temporary(_), .. }, Some(_)) => ENTRY,
            Self::Writer(_, Some(_)) | Self::Subscription(_, Some(_)) => ENTRY,
            _ => 0,
        };
        own as u64
    }
}
