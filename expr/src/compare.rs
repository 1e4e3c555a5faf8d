//! `=`, `<` and their kin.

use std::cmp::Ordering;

use crate::number::Number;
use crate::{Comparison, Error, Scalar, ScalarType};

pub(crate) fn apply(operator: Comparison, left: &Scalar, right: &Scalar, ignore_case: bool) -> Result<Scalar, Error> {
    if left.is_null() || right.is_null() {
        return Ok(Scalar::Null);
    }
    let holds = match operator {
        Comparison::Equal => Ordering::is_eq,
        Comparison::NotEqual => Ordering::is_ne,
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    };
    Ok(Scalar::Boolean(order(left, right, ignore_case)?.map_or(operator == Comparison::NotEqual, holds)))
}

/// None when either side is NaN.
fn order(left: &Scalar, right: &Scalar, ignore_case: bool) -> Result<Option<Ordering>, Error> {
    if let (Scalar::String(_), Scalar::String(_) | Scalar::Empty) | (Scalar::Empty, Scalar::String(_)) = (left, right) {
        let (left, right) = (left.text()?, right.text()?);
        return Ok(Some(if ignore_case {
            left.to_lowercase().cmp(&right.to_lowercase())
        } else {
            left.encode_utf16().cmp(right.encode_utf16())
        }));
    }
    Ok(match (number_beside(left, right)?, number_beside(right, left)?) {
        (Number::Exact(left), Number::Exact(right)) => Some(left.cmp(&right)),
        (left, right) => left.float().partial_cmp(&right.float()),
    })
}

/// The number that a value stands for when it is compared with `other`.
fn number_beside(value: &Scalar, other: &Scalar) -> Result<Number, Error> {
    match (value, other) {
        (Scalar::String(_), Scalar::Date(_)) => value.coerce(ScalarType::Date)?.number(),
        (Scalar::String(_), Scalar::Boolean(_)) => value.coerce(ScalarType::Boolean)?.number(),
        (Scalar::Double(_), Scalar::Single(_)) => value.coerce(ScalarType::Single).as_ref().unwrap_or(value).number(),
        _ => value.number(),
    }
}
