//! Showing a value on one line.

use std::fmt::{self, Display, Formatter};

use stillframe_expr::Scalar;

use crate::proto::{
    Array, Bounds, Callable, Marker, ObjectRef, Record, SymbolRef, Value, callable::Context, symbol_ref::By,
    value::Kind,
};

/// Displays a value on one line, with no control characters.
///
/// One that the daemon has spelled in its program's language reads that way. Otherwise a scalar is a VBA literal:
/// `42`, `"text"`. The rest look like `Account#12`, `Long(1 To 2) {7, 0}` and
/// `Total {count: 3}`. An ellipsis stands for what a partial value left out. The alternate form, `{:#}`,
/// leaves out the ids of objects.
#[derive(Clone, Copy, Debug)]
pub struct Literal<'a>(pub &'a Value);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Value { kind, partial, shown } = self.0;
        if let Some(shown) = shown {
            return Plain(&shown.text).fmt(f);
        }
        match kind {
            None => Scalar::Empty.fmt(f),
            Some(Kind::Marker(marker)) => f.write_str(marker_name(*marker)),
            Some(Kind::Boolean(truth)) => Scalar::Boolean(*truth).fmt(f),
            Some(Kind::Uint8(number)) => number.fmt(f),
            Some(Kind::Int16(number) | Kind::Int32(number)) => number.fmt(f),
            Some(Kind::Int64(number)) => number.fmt(f),
            Some(Kind::Float32(number)) => Scalar::Single(*number).fmt(f),
            Some(Kind::Float64(number)) => Scalar::Double(*number).fmt(f),
            Some(Kind::Currency(units)) => Scalar::Currency(*units).fmt(f),
            Some(Kind::Date(serial)) => Scalar::Date(*serial).fmt(f),
            Some(Kind::Text(text)) => Scalar::String(text.into()).fmt(f),
            Some(Kind::Decimal(digits) | Kind::BigInteger(digits)) => Plain(digits).fmt(f),
            Some(Kind::Binary(bytes)) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Some(Kind::ErrorCode(code)) => write!(f, "CVErr({code})"),
            Some(Kind::Object(sketch)) if !sketch.text.is_empty() => Plain(&sketch.text).fmt(f),
            Some(Kind::Object(object)) => write_object(f, object),
            Some(Kind::Symbol(symbol)) => write_symbol(f, symbol),
            Some(Kind::Callable(callable)) => write_callable(f, callable),
            Some(Kind::Opaque(opaque)) if opaque.text.is_empty() => write!(f, "<{}>", Plain(&opaque.type_name)),
            Some(Kind::Opaque(opaque)) => Plain(&opaque.text).fmt(f),
            // These two put the ellipsis inside their braces.
            Some(Kind::Array(array)) => return write_array(f, array, *partial),
            Some(Kind::Record(record)) => return write_record(f, record, *partial),
        }?;
        if *partial { f.write_str(ELLIPSIS) } else { Ok(()) }
    }
}

const ELLIPSIS: &str = "…";

fn marker_name(marker: i32) -> &'static str {
    match Marker::try_from(marker) {
        Ok(Marker::Empty) => "Empty",
        Ok(Marker::Null) => "Null",
        Ok(Marker::Nothing) => "Nothing",
        Ok(Marker::Missing) => "Missing",
        Ok(Marker::NotCaptured) => "<not captured>",
        Ok(Marker::Withheld) => "<withheld>",
        Ok(Marker::Unspecified) | Err(_) => "<unknown>",
    }
}

fn write_object(f: &mut Formatter, object: &ObjectRef) -> fmt::Result {
    Plain(&object.type_name).fmt(f)?;
    if !f.alternate() || object.type_name.is_empty() {
        write!(f, "#{}", object.id)?;
    }
    match object.length {
        _ if object.freed => f.write_str(" (freed)"),
        Some(length) => write!(f, " (length {length})"),
        None => Ok(()),
    }
}

fn write_symbol(f: &mut Formatter, symbol: &SymbolRef) -> fmt::Result {
    match &symbol.by {
        Some(By::Path(path)) => Plain(path).fmt(f),
        Some(By::Id(id)) => write!(f, "<symbol {id}>"),
        None => f.write_str("<unknown>"),
    }
}

fn write_callable(f: &mut Formatter, callable: &Callable) -> fmt::Result {
    f.write_str("AddressOf ")?;
    write_symbol(f, callable.procedure.as_ref().unwrap_or(&SymbolRef::default()))?;
    if let Some(Context::Receiver(receiver)) = &callable.context {
        f.write_str(" on ")?;
        write_object(f, receiver)?;
    }
    Ok(())
}

fn write_array(f: &mut Formatter, array: &Array, partial: bool) -> fmt::Result {
    let element_type = if array.element_type.is_empty() { "Variant" } else { &array.element_type };
    let bounds: Vec<_> = array.bounds.iter().map(|Bounds { lower, upper }| format!("{lower} To {upper}")).collect();
    write!(f, "{}({}) ", Plain(element_type), bounds.join(", "))?;
    write_parts(f, array.elements.iter().map(|element| (None, element)), partial)
}

fn write_record(f: &mut Formatter, record: &Record, partial: bool) -> fmt::Result {
    let empty = Value::default();
    let fields = record.fields.iter().map(|field| (Some(&*field.name), field.value.as_ref().unwrap_or(&empty)));
    write!(f, "{} ", Plain(&record.r#type))?;
    write_parts(f, fields, partial)
}

fn write_parts<'a>(
    f: &mut Formatter,
    parts: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
    partial: bool,
) -> fmt::Result {
    let part = |(name, value): (Option<&str>, _)| {
        let (name, value) = (name.map(|name| format!("{}: ", Plain(name))).unwrap_or_default(), Literal(value));
        if f.alternate() { format!("{name}{value:#}") } else { format!("{name}{value}") }
    };
    let parts: Vec<_> = parts.map(part).chain(partial.then(|| ELLIPSIS.into())).collect();
    write!(f, "{{{}}}", parts.join(", "))
}

/// A runtime's own text, with what would not show escaped.
struct Plain<'a>(&'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&crate::reveal(self.0, |character| character.escape_default().to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::{Field, Opaque};

    fn show(value: impl Into<Value>) -> String {
        Literal(&value.into()).to_string()
    }

    fn account() -> ObjectRef {
        ObjectRef { id: 12, type_name: "Account".into(), ..Default::default() }
    }

    #[test]
    fn scalars_are_vba_literals() {
        assert_eq!(show(Value::default()), "Empty");
        assert_eq!(show(Marker::Nothing), "Nothing");
        assert_eq!(show(-42), "-42");
        assert_eq!(show(Kind::Currency(125_000)), "12.5");
        assert_eq!(show("say \"hi\""), r#""say ""hi""""#);
    }

    #[test]
    fn objects_show_their_type_and_id() {
        assert_eq!(show(account()), "Account#12");
        assert_eq!(show(ObjectRef { freed: true, ..account() }), "Account#12 (freed)");
        let context = Some(Context::Receiver(account()));
        let method = Callable { procedure: Some("Account.Deposit".into()), context, ..Default::default() };
        assert_eq!(show(method), "AddressOf Account.Deposit on Account#12");
        let accounts = Array { element_type: "Account".into(), elements: vec![account().into()], bounds: vec![] };
        assert_eq!(format!("{:#}", Literal(&accounts.into())), "Account() {Account}");
    }

    #[test]
    fn arrays_and_records_show_their_parts_and_what_is_left_out() {
        let fields = vec![Field { name: "count".into(), value: Some(3.into()) }];
        let elements = vec![Record { r#type: "Total".into(), fields }.into()];
        let array = Array { element_type: "Total".into(), bounds: vec![Bounds { lower: 1, upper: 9 }], elements };
        assert_eq!(show(Value { partial: true, ..array.into() }), "Total(1 To 9) {Total {count: 3}, …}");
        assert_eq!(show(Array::default()), "Variant() {}");
        assert_eq!(show(Value { partial: true, .."long".into() }), "\"long\"…");
    }

    #[test]
    fn a_runtimes_text_stays_on_one_line() {
        assert_eq!(show(Opaque { type_name: "Frame".into(), text: "a\n\u{1b}[2J".into() }), r"a\n\u{1b}[2J");
        assert_eq!(show(ObjectRef { text: "[1,\n2]".into(), ..account() }), r"[1,\n2]");
        assert_eq!(show(Kind::Binary(vec![b'a', 0, 255])), r#"b"a\x00\xff""#);
    }
}
