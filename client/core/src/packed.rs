//! Values in the forms that a batch has words for.

use std::mem;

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
}

impl Packed {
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
