//! Values in the forms that a batch has words for.

use std::mem;

use stillframe_proto::{Marker, Opaque, Value, value::Kind};

use crate::Batch;

/// The number of a name on one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// What a batch can store.
pub trait Pack {
    fn pack(self, batch: &mut Batch) -> Packed;
}

impl Pack for Packed {
    #[inline]
    fn pack(self, _: &mut Batch) -> Packed {
        self
    }
}

impl<T: Into<Value>> Pack for T {
    #[inline]
    fn pack(self, batch: &mut Batch) -> Packed {
        let mut value = self.into();
        let is_plain = value.shown.is_none() && !value.partial;
        let packed = match value.kind.as_mut().filter(|_| is_plain) {
            Some(Kind::Int64(integer)) => Some(Packed::Integer(*integer)),
            Some(Kind::Boolean(truth)) => Some(Packed::Boolean(*truth)),
            Some(Kind::Marker(marker)) => Marker::try_from(*marker).ok().map(Packed::Marker),
            Some(Kind::Object(object)) => Some(Packed::Object(object.id)),
            Some(Kind::Float64(number)) => Some(Packed::Float(*number)),
            Some(Kind::Text(text)) => Some(Packed::Text(mem::take(text))),
            Some(Kind::Opaque(Opaque { type_name, text })) => {
                Some(Packed::Opaque(batch.name(type_name), mem::take(text)))
            }
            _ => None,
        };
        packed.unwrap_or_else(|| Packed::Whole(value.into()))
    }
}
