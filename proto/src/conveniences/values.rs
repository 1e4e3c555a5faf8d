//! Values from Rust's own types.

use crate::{ObjectRef, Value, value::Kind};

macro_rules! into_value {
    ($($native:ty => $variant:ident,)*) => {$(
        impl From<$native> for Value {
            fn from(native: $native) -> Self {
                Kind::$variant(native.into()).into()
            }
        }
    )*};
}

into_value! {
    bool => Boolean,
    u8 => Uint8,
    i16 => Int16,
    i32 => Int32,
    i64 => Int64,
    f32 => Float32,
    f64 => Float64,
    &str => Text,
    String => Text,
    ObjectRef => Object,
    crate::Array => Array,
    crate::Record => Record,
    crate::Callable => Callable,
    crate::Opaque => Opaque,
}

impl Value {
    /// A reference to the object with this id.
    pub fn object(id: u64) -> Self {
        ObjectRef { id, ..Default::default() }.into()
    }

    /// The object that this value refers to, if it is a reference.
    pub fn as_object(&self) -> Option<&ObjectRef> {
        match &self.kind {
            Some(Kind::Object(object)) => Some(object),
            _ => None,
        }
    }
}
