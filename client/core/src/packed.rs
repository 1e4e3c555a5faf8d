//! Values in the forms that a batch has words for.

use std::{
    mem,
    sync::{Arc, atomic::AtomicU64},
};

use stillframe_proto::{Marker, Opaque, Value, value::Kind};

/// The number of a name on one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub(crate) u32);

/// Far cheaper to make than a [`Value`].
#[derive(Clone, Debug, PartialEq)]
pub enum Packed {
    Integer(i64),
    Boolean(bool),
    Marker(Marker),
    Object(u64),
    Float(f64),
    Text(String),
    /// The name of a type, and a text.
    Opaque(Name, String),
    /// The first item of this list.
    Kept(u64),
    /// The text that is the first item of this list, and then more.
    Extended(u64, String),
    Whole(Box<Value>),
    /// It travels once in each batch, however often it is stored there.
    Repeated(Arc<Repeated>),
}

/// A text or a value that is likely to be stored again, on one stream.
#[derive(Debug)]
pub struct Repeated {
    pub(crate) value: Value,
    /// The serial of the last batch that took it, above its index there.
    pub(crate) place: AtomicU64,
}

impl PartialEq for Repeated {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Repeated {
    pub fn value(&self) -> &Value {
        &self.value
    }
}

impl Packed {
    /// A text, or a value that has no shorter form.
    pub fn repeated(value: impl Into<Value>) -> Self {
        Self::Repeated(Arc::new(Repeated { value: value.into(), place: AtomicU64::new(0) }))
    }
    /// `name` gives the number of a type's name.
    #[inline]
    pub(crate) fn of(mut value: Value, name: impl FnOnce(&str) -> Name) -> Self {
        let is_plain = value.shown.is_none() && !value.partial;
        let packed = match value.kind.as_mut().filter(|_| is_plain) {
            Some(Kind::Int64(integer)) => Some(Self::Integer(*integer)),
            Some(Kind::Boolean(truth)) => Some(Self::Boolean(*truth)),
            Some(Kind::Marker(marker)) => Marker::try_from(*marker).ok().map(Self::Marker),
            Some(Kind::Object(object)) => Some(Self::Object(object.id)),
            Some(Kind::Float64(number)) => Some(Self::Float(*number)),
            Some(Kind::Text(text)) => Some(Self::Text(mem::take(text))),
            Some(Kind::Opaque(Opaque { type_name, text })) => Some(Self::Opaque(name(type_name), mem::take(text))),
            _ => None,
        };
        packed.unwrap_or_else(|| Self::Whole(value.into()))
    }
}
