//! The part of the Debug Adapter Protocol that the adapter speaks.

pub mod arguments;
mod editor;
mod incoming;
mod json;
mod outbox;
pub mod questions;

pub use self::{
    editor::Editor,
    incoming::{Message, Request, read_framed, read_message},
    json::{Json, List},
    outbox::{Outbox, Ticket},
};

/// Editors hold ids and counts in 32 bits, with a sign.
pub const LARGEST_NUMBER: u32 = i32::MAX as u32;

/// A JSON object without the fields that are `None`, since the protocol allows no null.
macro_rules! object {
    ($($fields:tt)*) => { $crate::protocol::without_nulls(serde_json::json!({ $($fields)* })) };
}
pub(crate) use object;

pub fn without_nulls(mut object: serde_json::Value) -> serde_json::Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// The contract says "none" with an empty string, and the protocol by leaving the field out.
pub fn nonempty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
