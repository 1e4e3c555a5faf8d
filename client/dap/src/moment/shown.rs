//! A value as the editor shows it.

use serde::Serialize;
use stillframe_client::{
    Literal,
    proto::{Bounds, ObjectRef, Opaque, Place, Value, value::Kind},
};

use super::{Moment, container::Container};
use crate::protocol::LARGEST_NUMBER;

/// What variables, results and assigned values have in common.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    pub value: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub r#type: String,
    pub variables_reference: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub named_variables: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub indexed_variables: Option<u32>,
}

/// Where a value was found, which matters only if it has parts.
pub struct Found<'a, P> {
    pub frame: u64,
    pub expression: Option<&'a str>,
    pub place: P,
}

impl Moment {
    /// An empty `declared` type gives way to the value's own.
    pub(super) fn show(&self, value: Value, declared: String, found: Found<impl FnOnce() -> Place>) -> Shown {
        let mut shown = Shown::default();
        let parts = match &value.kind {
            Some(Kind::Object(object)) if !object.freed => Some((Place::object(object.id), object.length)),
            Some(Kind::Array(array)) => Some(((found.place)(), Some(element_count(&array.bounds)))),
            Some(Kind::Record(_)) => Some(((found.place)(), None)),
            Some(Kind::Symbol(symbol)) => Some((Place::scope(symbol.clone()), None)),
            _ => None,
        };
        if let Some((place, length)) = parts {
            let container = Container::new(place.into(), found.frame, found.expression, length.unwrap_or(0));
            shown.variables_reference = self.container_handle(container);
            shown.indexed_variables = length.map(|length| length.min(LARGEST_NUMBER.into()) as u32);
            // An editor that pages asks for fields only if there are said to be some, and only a listing can tell.
            shown.named_variables = length.filter(|_| matches!(value.kind, Some(Kind::Object(_)))).and(Some(1));
        }
        let (value, own) = text_and_type(value);
        Shown { value, r#type: if declared.is_empty() { own } else { declared }, ..shown }
    }
}

fn text_and_type(value: Value) -> (String, String) {
    match value.kind {
        Some(Kind::Opaque(Opaque { text, type_name }) | Kind::Object(ObjectRef { text, type_name, .. }))
            if !text.is_empty() =>
        {
            (if value.partial { text + "…" } else { text }, type_name)
        }
        _ => (Literal(&value).to_string(), type_name(&value).into()),
    }
}

fn type_name(value: &Value) -> &str {
    match &value.kind {
        Some(Kind::Opaque(Opaque { type_name, .. }) | Kind::Object(ObjectRef { type_name, .. })) => type_name,
        Some(Kind::Record(record)) => &record.r#type,
        Some(Kind::Boolean(_)) => "boolean",
        Some(Kind::Uint8(_) | Kind::Int16(_) | Kind::Int32(_) | Kind::Int64(_) | Kind::BigInteger(_)) => "integer",
        Some(Kind::Float32(_) | Kind::Float64(_)) => "float",
        Some(Kind::Currency(_)) => "currency",
        Some(Kind::Decimal(_)) => "decimal",
        Some(Kind::Date(_)) => "date",
        Some(Kind::Text(_)) => "string",
        Some(Kind::Binary(_)) => "bytes",
        Some(Kind::Array(_)) => "array",
        Some(Kind::Callable(_)) => "callable",
        Some(Kind::ErrorCode(_)) => "error",
        Some(Kind::Marker(_) | Kind::Symbol(_)) | None => "",
    }
}

fn element_count(dimensions: &[Bounds]) -> u64 {
    let length = |bounds: &Bounds| (i64::from(bounds.upper) - i64::from(bounds.lower) + 1).max(0).unsigned_abs();
    dimensions.iter().map(length).reduce(u64::saturating_mul).unwrap_or(0)
}
