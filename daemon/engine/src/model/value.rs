use std::sync::Arc;

use arcstr::ArcStr;
use stillframe_expr::Scalar;

use super::{
    weight::{allocated, shared},
    *,
};

/// Cheap to clone, whatever its size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Scalar(Scalar),
    Nothing,
    Missing,
    NotCaptured,
    ErrorCode(i32),
    Decimal(ArcStr),
    BigInteger(ArcStr),
    Bytes(Arc<Vec<u8>>),
    Compound(Arc<Compound>),
    Object(ObjectId),
    Callable(Arc<Callable>),
    Opaque(Arc<Opaque>),
    /// A class or a module.
    Symbol(SymbolId),
    Shown(Arc<Shown>),
    Withheld(Arc<Withheld>),
    /// What a stop showed. It is stored as not captured.
    Fleeting(Arc<Value>),
    /// A long text or string of bytes, which a list holds once for all its copies. That has the whole as its one item,
    /// or else is a link: a shorter kept text, the piece that follows it, and how many more links may come.
    Kept(ObjectId),
}

/// A value that never changes, with its runtime's words for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shown {
    pub meaning: Value,
    pub words: Opaque,
}

/// Whether a reference is there when its session is read back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hold {
    Stored,
    /// It is in a secret, or in what only a stop showed.
    Unstored,
}

/// How much a caller may see of what is not stored. Each level has those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clearance {
    Public,
    /// The text and parts of the objects that a runtime has shown, which can hold any secret.
    Sketches,
    /// Whether a map has a given key, even one that is withheld. A mirror's own batches need that.
    Keys,
    Secrets,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Withheld {
    /// It is never stored as it is.
    pub secret: Option<Value>,
    /// The secret as its censor sealed it, if one did.
    pub sealed: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callable {
    pub procedure: SymbolId,
    pub environment: Option<ObjectId>,
    pub context: Option<CallContext>,
    /// How its runtime shows it.
    pub shown: Option<Opaque>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallContext {
    Owner(SymbolId),
    Receiver(ObjectId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    pub type_name: String,
    pub text: String,
}

impl Opaque {
    pub(crate) fn weight(&self) -> u64 {
        shared(size_of::<Self>()) + allocated(self.type_name.len()) + allocated(self.text.len())
    }
}

impl Value {
    pub const EMPTY: Self = Self::Scalar(Scalar::Empty);

    pub fn shown(meaning: Self, words: Opaque) -> Self {
        Self::Shown(Arc::new(Shown { meaning, words }))
    }

    /// The value itself, however it is shown and kept.
    pub fn meaning(&self) -> &Self {
        match self {
            Self::Shown(shown) => shown.meaning.meaning(),
            Self::Fleeting(value) => value.meaning(),
            _ => self,
        }
    }

    /// It is no function, class or module.
    pub fn is_data(&self) -> bool {
        match self.meaning() {
            Self::Opaque(opaque) => opaque.type_name != "module",
            other => !matches!(other, Self::Callable(_) | Self::Symbol(_)),
        }
    }

    /// What tells a map's keys apart.
    #[inline]
    pub(crate) fn as_key(&self) -> &Self {
        match if let Self::Scalar(_) = self { self } else { self.meaning() } {
            withheld @ Self::Withheld(it) => it.secret.as_ref().map_or(withheld, Self::as_key),
            key => key,
        }
    }

    /// A withheld key as the history from before a restart has it.
    pub(crate) fn only_sealed(&self) -> Option<Self> {
        let Self::Withheld(withheld) = self else { return None };
        let sealed = Some(withheld.sealed.clone()).filter(|sealed| !sealed.is_empty())?;
        Some(Self::Withheld(Arc::new(Withheld { secret: None, sealed })))
    }

    /// What a wrapper holds.
    #[inline]
    fn inner(&self) -> Option<&Self> {
        match self {
            Self::Shown(shown) => Some(&shown.meaning),
            Self::Withheld(withheld) => withheld.secret.as_ref(),
            Self::Fleeting(value) => Some(value),
            _ => None,
        }
    }

    /// It has no other value in it.
    #[inline]
    pub(crate) fn is_simple(&self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Object(_))
    }

    #[inline]
    pub(crate) fn has_text(&self) -> bool {
        match self {
            Self::Scalar(scalar) => matches!(scalar, Scalar::String(_)),
            _ => !matches!(self, Self::Object(_) | Self::NotCaptured),
        }
    }

    #[inline]
    pub(crate) fn kept_list(&self) -> Option<ObjectId> {
        match self {
            Self::Kept(list) => Some(*list),
            _ => self.inner()?.kept_list(),
        }
    }

    pub(crate) fn is_withheld(&self) -> bool {
        matches!(self.meaning(), Self::Withheld(_))
    }

    /// The text that it is, even if that is withheld.
    pub(crate) fn bare_text(&self) -> Option<&str> {
        if let Self::Scalar(Scalar::String(text)) = self.as_key() { Some(text) } else { None }
    }

    /// Withheld, and known only for as long as it is in memory.
    pub(crate) fn unsealed_secret(self) -> Self {
        Self::Withheld(Arc::new(Withheld { secret: Some(self), sealed: Vec::new() }))
    }

    pub fn as_object(&self) -> Option<ObjectId> {
        if let Self::Object(object) = self { Some(*object) } else { None }
    }

    pub fn as_compound(&self) -> Option<&Compound> {
        if let Self::Compound(compound) = self { Some(compound) } else { None }
    }

    pub(crate) fn context(&self) -> Option<CallContext> {
        if let Self::Callable(callable) = self { callable.context } else { None }
    }

    /// The class that is its context, if it is a method that is not bound.
    pub(crate) fn method_of(&self) -> Option<SymbolId> {
        if let Some(CallContext::Owner(class)) = self.context() { Some(class) } else { None }
    }

    /// Only a callable takes a context.
    pub(crate) fn in_context(mut self, context: CallContext) -> Self {
        if let Self::Callable(callable) = &mut self {
            *callable = Arc::new(Callable { context: Some(context), shown: None, ..**callable });
        }
        self
    }

    /// Visits each object that it holds, once for each reference.
    #[inline]
    pub(crate) fn held(&self, visit: &mut impl FnMut(ObjectId, Hold)) {
        self.held_as(Hold::Stored, visit);
    }

    /// The same, for a value that may itself not be stored.
    #[inline(always)]
    pub(crate) fn held_as(&self, hold: Hold, visit: &mut impl FnMut(ObjectId, Hold)) {
        match self {
            Self::Scalar(_) | Self::Nothing | Self::Opaque(_) | Self::Symbol(_) => {}
            Self::Object(object) => visit(*object, hold),
            _ => self.held_within(hold, visit),
        }
    }

    fn held_within(&self, hold: Hold, visit: &mut dyn FnMut(ObjectId, Hold)) {
        match self {
            Self::Object(object) | Self::Kept(object) => visit(*object, hold),
            Self::Compound(compound) => compound.stored().for_each(|(_, part)| part.held_within(hold, visit)),
            Self::Callable(callable) => {
                callable.environment.into_iter().for_each(|environment| visit(environment, hold));
                if let Some(CallContext::Receiver(receiver)) = callable.context {
                    visit(receiver, hold);
                }
            }
            Self::Shown(shown) => shown.meaning.held_within(hold, visit),
            _ => self.inner().into_iter().for_each(|inner| inner.held_within(Hold::Unstored, visit)),
        }
    }

    /// The bytes that it takes in a slot. Copies share memory until written to, but each counts in full.
    #[inline(always)]
    pub(crate) fn weight(&self) -> u64 {
        size_of::<Self>() as u64
            + match self {
                Self::Scalar(Scalar::String(text)) | Self::Decimal(text) | Self::BigInteger(text) => shared(text.len()),
                Self::Scalar(_) | Self::Object(_) => 0,
                _ => self.weight_within(),
            }
    }

    fn weight_within(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => shared(size_of::<Vec<u8>>()) + allocated(bytes.len()),
            Self::Compound(compound) => compound.weight(),
            Self::Callable(callable) => {
                shared(size_of::<Callable>()) + callable.shown.as_ref().map_or(0, Opaque::weight)
            }
            Self::Opaque(opaque) => opaque.weight(),
            Self::Shown(shown) => shown.words.weight() + shown.meaning.weight(),
            Self::Withheld(it) => {
                shared(size_of::<Withheld>()) + allocated(it.sealed.len()) + self.inner().map_or(0, Self::weight)
            }
            _ => self.inner().map_or(0, |inner| shared(0) + inner.weight()),
        }
    }

    pub(crate) fn depth(&self) -> usize {
        let Self::Compound(compound) = self else { return self.inner().map_or(0, Self::depth) };
        let stored = compound.stored().map(|(_, part)| 1 + part.depth());
        stored.fold(compound.shape().depth(), usize::max)
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<Compound> for Value {
    fn from(compound: Compound) -> Self {
        Self::Compound(Arc::new(compound))
    }
}
