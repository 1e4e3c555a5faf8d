//! Values, and their way to and from the session's.

use std::sync::Arc;

use num_bigint::BigInt;

use super::{
    Result,
    evaluate::Scope,
    number::{self, MAX_SAFE_INTEGER},
    refused, show,
};
use crate::{Datum, Error, MAX_NESTING, Meaning, Shown};

/// In UTF-16, by which JavaScript counts, indexes and orders.
pub type Text = Arc<[u16]>;

#[derive(Clone, Debug)]
pub enum Value {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    BigInt(Arc<BigInt>),
    String(Text),
    /// One that the expression made.
    Array(Arc<Array>),
    /// An object that the expression made.
    Record(Arc<Record>),
    /// Such as `Math` or `Math.abs`.
    Builtin(&'static str),
    /// Whatever else the session holds. What it lacks is an error only once it is used.
    Kept(Arc<Datum>),
}

#[derive(Debug)]
pub struct Array {
    pub items: Vec<Value>,
    pub form: Form,
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Ordered,
    /// Made from an object's properties, whose order the session does not keep.
    Unordered,
    /// No array, but the items that an iterator would give.
    Iterator,
}

#[derive(Debug)]
pub struct Record {
    pub properties: Vec<(Text, Value)>,
    depth: usize,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Value::Boolean(truth)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Value::Number(count as f64)
    }
}

impl From<BigInt> for Value {
    fn from(integer: BigInt) -> Self {
        Value::BigInt(integer.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::String(text.encode_utf16().collect())
    }
}

impl From<Vec<u16>> for Value {
    fn from(units: Vec<u16>) -> Self {
        Value::String(units.into())
    }
}

/// The type that the runtime gave a value that only it knows.
pub fn opaque_type(datum: &Datum) -> Option<&str> {
    datum.shown.as_ref().filter(|_| datum.meaning == Meaning::Opaque).map(|it| it.type_name.as_str())
}

pub fn opaque(type_name: &str, text: String) -> Datum {
    Datum { meaning: Meaning::Opaque, shown: Some(Shown { type_name: type_name.into(), text }) }
}

impl Value {
    pub fn array(items: Vec<Value>) -> Result<Value> {
        Self::array_in(Form::Ordered, items)
    }

    pub fn array_in(form: Form, items: Vec<Value>) -> Result<Value> {
        Ok(Value::Array(Array { depth: depth_around(items.iter())?, items, form }.into()))
    }

    pub fn record(properties: Vec<(Text, Value)>) -> Result<Value> {
        Ok(Value::Record(Record { depth: depth_around(properties.iter().map(|it| &it.1))?, properties }.into()))
    }

    pub fn type_of(&self) -> Result<&'static str> {
        self.known_type().ok_or_else(|| self.lacks("the type of"))
    }

    fn known_type(&self) -> Option<&'static str> {
        Some(match self {
            Value::Undefined => "undefined",
            Value::Boolean(_) => "boolean",
            Value::Number(_) => "number",
            Value::BigInt(_) => "bigint",
            Value::String(_) => "string",
            Value::Null | Value::Array(_) | Value::Record(_) | Value::Builtin("Math") => "object",
            Value::Builtin(_) => "function",
            Value::Kept(datum) => match (&datum.meaning, opaque_type(datum)) {
                (Meaning::Object(_) | Meaning::Sequence(_) | Meaning::Record(_) | Meaning::Bytes(_), _) => "object",
                (_, Some("object" | "Date" | "RegExp" | "Promise" | "Proxy")) => "object",
                (Meaning::Function { .. }, _) | (_, Some("function")) => "function",
                (_, Some("symbol")) => "symbol",
                (_, Some("string")) => "string",
                _ => return None,
            },
        })
    }

    pub fn is_nullish(&self) -> Result<bool> {
        self.type_of().map(|_| matches!(self, Value::Undefined | Value::Null))
    }

    pub fn is_object(&self) -> Result<bool> {
        Ok(matches!(self.type_of()?, "object" | "function") && !matches!(self, Value::Null))
    }

    pub fn truth(&self) -> Result<bool> {
        Ok(match self {
            Value::Boolean(truth) => *truth,
            Value::Number(number) => *number != 0.0 && !number.is_nan(),
            Value::BigInt(integer) => integer.bits() > 0,
            Value::String(text) => !text.is_empty(),
            Value::Kept(_) if self.type_of()? == "string" => return Err(self.lacks("the truth of")),
            _ => !self.is_nullish()?,
        })
    }

    /// Why something cannot be said of this value. `what` ends with a word such as "of".
    pub fn lacks(&self, what: impl std::fmt::Display) -> Error {
        match self {
            Value::Kept(datum) if datum.meaning == Meaning::NotCaptured => Error::NotCaptured,
            Value::Kept(datum) if datum.meaning == Meaning::Withheld => Error::Withheld,
            Value::Kept(datum) if datum.meaning == Meaning::Opaque => {
                let name = opaque_type(datum).filter(|it| !it.is_empty()).unwrap_or("value");
                refused(format_args!("{what} a {name:.40} that is recorded only as it is shown"))
            }
            Value::Array(array) if array.form == Form::Unordered => {
                refused("the order of an object's properties is not recorded, and so")
            }
            Value::Array(array) if array.form == Form::Iterator => refused("an iterator that is not spread"),
            Value::Builtin(name) => refused(format_args!("{what} `{name}`")),
            _ => refused(format_args!("{what} this {}", self.known_type().unwrap_or("value"))),
        }
    }
}

/// Bounded, since values are dropped, joined and shown by recursion.
fn depth_around<'a>(parts: impl Iterator<Item = &'a Value>) -> Result<usize> {
    let depths = parts.map(|part| match part {
        Value::Array(array) => array.depth,
        Value::Record(record) => record.depth,
        _ => 0,
    });
    Some(depths.max().unwrap_or(0) + 1).filter(|depth| *depth <= MAX_NESTING).ok_or(Error::TooDeep(MAX_NESTING))
}

impl Scope<'_> {
    pub fn pay_for_text(self, units: usize) -> Result<()> {
        self.budget.bytes(units.saturating_mul(size_of::<u16>()))
    }

    /// Multiplying, dividing, reading and writing one each take about the square of its size.
    pub fn pay_for_big(self, bits: u64) -> Result<()> {
        number::check_bits(bits)?;
        self.budget.bytes((bits as usize / 32 + 8).pow(2))
    }

    pub fn import(self, datum: Datum) -> Result<Value> {
        self.budget.operations(1)?;
        Ok(match &datum.meaning {
            Meaning::Empty => Value::Undefined,
            Meaning::Null => Value::Null,
            Meaning::Boolean(truth) => Value::Boolean(*truth),
            Meaning::Integer(number) if (*number as f64).abs() <= MAX_SAFE_INTEGER => Value::Number(*number as f64),
            Meaning::Float(number) => Value::Number(*number),
            Meaning::BigInteger(digits) => {
                self.pay_for_big(digits.len() as u64 * 3)?;
                number::read_big(digits)?.map_or_else(|| Value::Kept(datum.into()), Value::from)
            }
            Meaning::Text(text) => self.pay_for_text(text.len()).map(|()| text.as_str().into())?,
            _ if opaque_type(&datum) == Some("getter") => return Err(refused("a getter")),
            _ => Value::Kept(datum.into()),
        })
    }

    pub fn export(self, value: &Value) -> Result<Datum> {
        self.budget.bytes(size_of::<Datum>())?;
        let well_formed = |text: &Text| self.pay_for_text(text.len()).map(|()| String::from_utf16(text).ok());
        let meaning = match value {
            Value::Undefined => Meaning::Empty,
            Value::Null => Meaning::Null,
            Value::Boolean(truth) => Meaning::Boolean(*truth),
            Value::Number(number) => Meaning::Float(*number),
            Value::BigInt(integer) => {
                self.pay_for_big(integer.bits())?;
                Meaning::BigInteger(integer.to_string().into())
            }
            Value::String(text) => match well_formed(text)? {
                Some(text) => Meaning::Text(text.into()),
                None => return self.pay_for_text(3 * text.len()).map(|()| opaque("string", show::quoted(text))),
            },
            Value::Array(array) if array.form == Form::Ordered => {
                Meaning::Sequence(array.items.iter().map(|item| self.export(item)).collect::<Result<_>>()?)
            }
            Value::Record(record) => {
                let properties = record.properties.iter().map(|(key, value)| {
                    let key = well_formed(key)?.ok_or_else(|| refused("a key with half a surrogate pair"))?;
                    Ok((key.into(), self.export(value)?))
                });
                Meaning::Record(properties.collect::<Result<_>>()?)
            }
            Value::Kept(datum) => {
                self.budget.bytes(datum.shown.as_ref().map_or(0, |it| it.text.len()))?;
                return Ok(Datum::clone(datum));
            }
            Value::Array(_) | Value::Builtin(_) => return Err(value.lacks("showing")),
        };
        Ok(meaning.into())
    }
}
