use std::sync::Arc;

use stillframe_engine::*;
use stillframe_expr::Scalar;
use stillframe_proto::{self as pb, callable, value::Kind};

use super::{nonzero, symbol};
use crate::{
    failure::{Failure, Result},
    vocabulary::known,
};

/// Its recursion is bounded by the protobuf decoder's own limit.
pub fn value(state: &State, value: pb::Value) -> Result<Value> {
    if value.partial {
        return Err(Failure::bad_request("a partial value cannot be stored; give its place instead"));
    }
    let meaning = value.kind.map_or(Ok(Value::EMPTY), |kind| meaning(state, kind))?;
    // Anyone but a mirror is handing back a reply, and the words for an object would go out of date.
    let has_own_words =
        matches!(meaning, Value::Object(_) | Value::Opaque(_) | Value::NotCaptured | Value::Withheld(_));
    Ok(match value.shown.filter(|_| state.mirror().is_some() && !has_own_words) {
        Some(shown) => Value::shown(meaning, Opaque { type_name: shown.type_name, text: shown.text }),
        None => meaning,
    })
}

fn meaning(state: &State, kind: Kind) -> Result<Value> {
    Ok(match kind {
        Kind::Marker(marker) => self::marker(known(marker)?)?,
        Kind::Boolean(boolean) => Scalar::Boolean(boolean).into(),
        Kind::Uint8(number) => Scalar::Byte(narrow(number, "uint8")?).into(),
        Kind::Int16(number) => Scalar::Integer(narrow(number, "int16")?).into(),
        Kind::Int32(number) => Scalar::Long(number).into(),
        Kind::Int64(number) => Scalar::LongLong(number).into(),
        Kind::Float32(number) => Scalar::Single(number).into(),
        Kind::Float64(number) => Scalar::Double(number).into(),
        Kind::Currency(amount) => Scalar::Currency(amount).into(),
        Kind::Date(days) => Scalar::Date(days).into(),
        Kind::Text(text) => Scalar::String(text.into()).into(),
        Kind::ErrorCode(code) => Value::ErrorCode(code),
        Kind::Decimal(text) => Value::Decimal(digits(text, 2)?),
        Kind::BigInteger(text) => Value::BigInteger(digits(text, 1)?),
        Kind::Binary(bytes) => Value::Bytes(Arc::new(bytes)),
        Kind::Opaque(pb::Opaque { type_name, text }) => Value::Opaque(Arc::new(Opaque { type_name, text })),
        Kind::Object(reference) => Value::Object(state.referable(reference.id)?),
        Kind::Symbol(reference) => Value::Symbol(state.module(symbol(state, Some(reference))?)?.id),
        Kind::Callable(given) => Value::Callable(Arc::new(callable(state, *given)?)),
        Kind::Array(array) => {
            let untyped = Compound::array(bounds(&array.bounds), values(state, array.elements)?)?;
            state.conform(untyped.into(), &Shape::array(state.find_type(&array.element_type), [], false))?
        }
        Kind::Record(record) => {
            let field = |it: pb::Field| Ok((it.name.into(), self::value(state, it.value.unwrap_or_default())?));
            let untyped = Compound::record(record.fields.into_iter().map(field).collect::<Result<_>>()?);
            state.conform(untyped.into(), &state.find_type(&record.r#type))?
        }
    })
}

#[inline]
pub fn marker(marker: pb::Marker) -> Result<Value> {
    Ok(match marker {
        pb::Marker::Unspecified => return Err(Failure::bad_request("the value's marker is unspecified")),
        pb::Marker::Empty => Value::EMPTY,
        pb::Marker::Null => Scalar::Null.into(),
        pb::Marker::Nothing => Value::Nothing,
        pb::Marker::Missing => Value::Missing,
        pb::Marker::NotCaptured => Value::NotCaptured,
        pb::Marker::Withheld => Value::Withheld(Arc::default()),
    })
}

pub fn values(state: &State, values: Vec<pb::Value>) -> Result<Vec<Value>> {
    values.into_iter().map(|given| value(state, given)).collect()
}

pub fn bounds(dimensions: &[pb::Bounds]) -> Vec<Bounds> {
    dimensions.iter().map(|&pb::Bounds { lower, upper }| Bounds { lower, upper }).collect()
}

fn callable(state: &State, callable: pb::Callable) -> Result<Callable> {
    Ok(Callable {
        procedure: state.runnable(symbol(state, callable.procedure)?)?.id,
        environment: nonzero(callable.environment).map(|id| state.referable(id)).transpose()?,
        shown: callable.shown.map(|pb::Opaque { type_name, text }| Opaque { type_name, text }),
        context: match callable.context {
            None => None,
            Some(callable::Context::Owner(class)) => {
                Some(CallContext::Owner(state.class(symbol(state, Some(class))?)?.id))
            }
            Some(callable::Context::Receiver(receiver)) => Some(CallContext::Receiver(state.referable(receiver.id)?)),
        },
    })
}

fn narrow<Wide: Copy + std::fmt::Display, Narrow: TryFrom<Wide>>(number: Wide, name: &str) -> Result<Narrow> {
    number.try_into().map_err(|_| Failure::new(pb::Reason::Overflow, format!("{number} does not fit in {name}")))
}

/// A signed number, as at most this many groups of digits with a point between them.
fn digits(text: String, groups: usize) -> Result<arcstr::ArcStr> {
    let is_digits = |group: &str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    if text.strip_prefix('-').unwrap_or(&text).splitn(groups, '.').all(is_digits) {
        Ok(text.into())
    } else {
        Err(Failure::bad_request(format!("`{text}` is not a number in decimal digits")))
    }
}
