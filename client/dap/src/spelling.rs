//! The text of values and names.

use stillframe_client::{
    Literal,
    proto::{Opaque, Value, value::Kind},
};

/// In the words of the daemon or the runtime, and else as a plain literal. An editor has no use for an object's id.
pub fn text_and_type(value: Value) -> (String, String) {
    if let Some(shown) = value.shown {
        return (shown.text, shown.type_name);
    }
    let own_words = match &value.kind {
        Some(Kind::Opaque(Opaque { text, type_name })) => Some((text, type_name)),
        Some(Kind::Object(object)) => Some((&object.text, &object.type_name)),
        Some(Kind::Callable(callable)) => callable.shown.as_ref().map(|it| (&it.text, &it.type_name)),
        _ => None,
    };
    match own_words.filter(|(text, _)| !text.is_empty()) {
        Some((text, type_name)) => (text.clone() + if value.partial { "…" } else { "" }, type_name.clone()),
        None => (format!("{:#}", Literal(&value)), type_name(&value).into()),
    }
}

fn type_name(value: &Value) -> &str {
    match &value.kind {
        Some(Kind::Object(object)) => &object.type_name,
        Some(Kind::Opaque(opaque)) => &opaque.type_name,
        Some(Kind::Record(record)) => &record.r#type,
        Some(Kind::Boolean(_)) => "boolean",
        Some(Kind::Uint8(_) | Kind::Int16(_) | Kind::Int32(_) | Kind::Int64(_) | Kind::BigInteger(_)) => "integer",
        Some(Kind::Float32(_) | Kind::Float64(_)) => "float",
        Some(Kind::Text(_)) => "string",
        Some(Kind::Callable(_)) => "callable",
        Some(Kind::Currency(_)) => "currency",
        Some(Kind::Decimal(_)) => "decimal",
        Some(Kind::Date(_)) => "date",
        Some(Kind::Binary(_)) => "bytes",
        Some(Kind::Array(_)) => "array",
        Some(Kind::ErrorCode(_)) => "error",
        Some(Kind::Marker(_) | Kind::Symbol(_)) | None => "",
    }
}

/// The last name of a path, without the ` (2)` that tells repeats apart.
pub fn last_name(path: &str) -> &str {
    let name = match path.strip_suffix(']') {
        Some(open) => open.rsplit_once(".[").map_or(open.trim_start_matches('['), |(_, name)| name),
        None => path.rsplit('.').next().unwrap_or(path),
    };
    let tail = name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
    tail.filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(name, _)| name)
}
