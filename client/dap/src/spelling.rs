//! Values as the program's language writes them.

use std::mem::take;

use stillframe_client::{
    Literal,
    proto::{Marker, ObjectKind, ObjectRef, Step, SymbolRef, Value, step, symbol_ref::By, value::Kind},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Vba,
}

use Language::*;

impl Language {
    pub fn named(name: &str) -> Self {
        match name {
            "python" => Python,
            "javascript" | "typescript" => JavaScript,
            _ => Vba,
        }
    }

    pub fn text_and_type(self, mut value: Value) -> (String, String) {
        let own_words = match &mut value.kind {
            Some(Kind::Opaque(opaque)) => Some((&mut opaque.text, &mut opaque.type_name)),
            Some(Kind::Object(object)) => Some((&mut object.text, &mut object.type_name)),
            Some(Kind::Callable(callable)) => callable.shown.as_mut().map(|it| (&mut it.text, &mut it.type_name)),
            _ => None,
        };
        match own_words.filter(|(text, _)| !text.is_empty()) {
            Some((text, type_name)) => (take(text) + if value.partial { "…" } else { "" }, take(type_name)),
            None => (self.text(&value), self.type_name(&value).into()),
        }
    }

    /// The daemon names a map's entries as VBA would.
    pub fn entry_name(self, step: &Step) -> Option<String> {
        let Some(step::Into::Key(key)) = step.into.as_ref().filter(|_| self != Vba) else { return None };
        Some(format!("[{}]", self.text(key)))
    }

    fn text(self, value: &Value) -> String {
        let text = match (self, value.kind.as_ref().unwrap_or(&Kind::Marker(Marker::Empty as i32))) {
            (_, Kind::Callable(callable)) if callable.shown.is_some() => {
                callable.shown.iter().map(|it| &*it.text).collect()
            }
            (Python | JavaScript, Kind::Marker(_)) if is_null(value) => self.either("None", "null").into(),
            (JavaScript, Kind::Marker(marker)) if *marker == Marker::Empty as i32 => "undefined".into(),
            (JavaScript, Kind::Boolean(truth)) => truth.to_string(),
            (JavaScript, Kind::BigInteger(digits)) => format!("{digits}n"),
            (Python | JavaScript, Kind::Float64(number)) => self.float(*number),
            (Python | JavaScript, Kind::Text(text)) => quoted(text.chars(), |c| c.is_control() || c.is_whitespace()),
            (Python, Kind::Symbol(SymbolRef { by: Some(By::Path(path)) })) => format!("<class '{}'>", last_name(path)),
            (Python, Kind::Binary(bytes)) => {
                format!("b{}", quoted(bytes.iter().copied().map(char::from), |c| !c.is_ascii_graphic()))
            }
            (Python | JavaScript, Kind::Object(object)) if !object.freed && object.text.is_empty() => {
                return self.object(object, value.partial);
            }
            _ => return Literal(value).to_string(),
        };
        if value.partial { text + "…" } else { text }
    }

    fn float(self, number: f64) -> String {
        if number.is_nan() {
            return self.either("nan", "NaN").into();
        }
        if number.is_infinite() {
            return number.to_string().replace("inf", self.either("inf", "Infinity"));
        }
        let scientific = format!("{number:e}");
        let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
        match (self, exponent.parse::<i32>().unwrap_or(0)) {
            (Python, -4..16) => format!("{number:?}"),
            (Python, exponent) => format!("{digits}e{exponent:+03}"),
            (_, -6..21) => number.to_string(),
            (_, exponent) => format!("{digits}e{exponent:+}"),
        }
    }

    fn object(self, object: &ObjectRef, partial: bool) -> String {
        let name = self.class_name(object);
        let is_set = matches!(name, "set" | "frozenset" | "Set");
        let items = if is_set && object.kind() == ObjectKind::Map { &object.keys } else { &object.items };
        let mut parts: Vec<_> = items.iter().map(|item| self.text(item)).collect();
        if !is_set {
            let arrow = if name == "Map" { " => " } else { ": " };
            parts
                .iter_mut()
                .zip(&object.keys)
                .for_each(|(part, key)| *part = format!("{}{arrow}{part}", self.text(key)));
        }
        let fields = object.fields.iter().filter(|_| object.length.is_none());
        parts.extend(
            fields.filter_map(|it| Some([&it.name, self.either("=", ": "), &self.text(it.value.as_ref()?)].concat())),
        );
        if object.length.map_or(partial || parts.is_empty(), |length| length > items.len() as u64) {
            parts.push("…".into());
        }
        let (parts, is_list) = (parts.join(", "), object.kind() == ObjectKind::List && !is_set);
        match (self, name) {
            (Python, "tuple") if object.length == Some(1) && items.len() == 1 => format!("({parts},)"),
            (Python, "tuple") => format!("({parts})"),
            (Python, "list") | (JavaScript, "Array") => format!("[{parts}]"),
            (Python, _) if object.length.is_none() || (is_set && parts.is_empty()) => format!("{name}({parts})"),
            (Python, "dict" | "set") | (JavaScript, "Object") => format!("{{{parts}}}"),
            (Python, _) if is_list => format!("{name}([{parts}])"),
            (Python, _) => format!("{name}({{{parts}}})"),
            _ if is_list => format!("{name} [{parts}]"),
            _ => format!("{name} {{{parts}}}"),
        }
    }

    fn class_name(self, object: &ObjectRef) -> &str {
        match (self, object.type_name.as_str()) {
            (Python, "map") if object.kind() == ObjectKind::Map => "dict",
            (JavaScript, "map") => "Map",
            (JavaScript, "list") => "Array",
            (_, name) => name,
        }
    }

    fn type_name(self, value: &Value) -> &str {
        let [python, javascript, vba] = match &value.kind {
            Some(Kind::Object(object)) => return self.class_name(object),
            Some(Kind::Opaque(opaque)) => return &opaque.type_name,
            Some(Kind::Record(record)) => return &record.r#type,
            Some(Kind::Boolean(_)) => ["bool", "boolean", "boolean"],
            Some(Kind::Uint8(_) | Kind::Int16(_) | Kind::Int32(_) | Kind::Int64(_)) => ["int", "number", "integer"],
            Some(Kind::BigInteger(_)) => ["int", "bigint", "integer"],
            Some(Kind::Float32(_) | Kind::Float64(_)) => ["float", "number", "float"],
            Some(Kind::Text(_)) => ["str", "string", "string"],
            Some(Kind::Callable(_)) => ["function", "function", "callable"],
            Some(Kind::Currency(_)) => ["currency"; 3],
            Some(Kind::Decimal(_)) => ["decimal"; 3],
            Some(Kind::Date(_)) => ["date"; 3],
            Some(Kind::Binary(_)) => ["bytes"; 3],
            Some(Kind::Array(_)) => ["array"; 3],
            Some(Kind::ErrorCode(_)) => ["error"; 3],
            Some(Kind::Marker(_)) if is_null(value) => ["NoneType", "null", ""],
            Some(Kind::Symbol(_)) => ["type", "function", ""],
            Some(Kind::Marker(_)) | None => [""; 3],
        };
        if self == Vba { vba } else { self.either(python, javascript) }
    }

    fn either(self, python: &'static str, javascript: &'static str) -> &'static str {
        if self == Python { python } else { javascript }
    }
}

fn is_null(value: &Value) -> bool {
    value.kind == Some(Kind::Marker(Marker::Null as i32))
}

fn quoted(text: impl Iterator<Item = char> + Clone, is_unprintable: impl Fn(char) -> bool) -> String {
    let has = |quote| text.clone().any(|c| c == quote);
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    let mut quoted = String::from(quote);
    for character in text {
        match character {
            '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
            _ if character == quote => quoted.extend(['\\', quote]),
            _ if character == ' ' || !is_unprintable(character) => quoted.push(character),
            ..='\u{ff}' => quoted += &format!("\\x{:02x}", u32::from(character)),
            _ => quoted += &format!("\\u{:04x}", u32::from(character)),
        }
    }
    quoted.push(quote);
    quoted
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
