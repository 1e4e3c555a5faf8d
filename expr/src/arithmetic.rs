//! Arithmetic and concatenation, with VBA's result types. A result that does not fit its type is an error.

use crate::number::{Number, unscale};
use crate::{Arithmetic, Error, Scalar, ScalarType};

const MAX_STRING_BYTES: usize = 1 << 20;

pub(crate) fn apply(operator: Arithmetic, left: &Scalar, right: &Scalar) -> Result<Scalar, Error> {
    match (operator, left, right) {
        (_, Scalar::Null, _) | (_, _, Scalar::Null) => return Ok(Scalar::Null),
        (Arithmetic::Add, Scalar::String(_), Scalar::String(_) | Scalar::Empty)
        | (Arithmetic::Add, Scalar::Empty, Scalar::String(_)) => return concatenate(&[left.clone(), right.clone()]),
        _ => {}
    }
    let result_type = result_type(operator, left, right);
    let result = match operator {
        Arithmetic::IntegerDivide | Arithmetic::Modulo => {
            let divide = if operator == Arithmetic::Modulo { i128::checked_rem } else { i128::checked_div };
            Number::whole(divide(left.integer(result_type)?, right.integer(result_type)?).ok_or(Error::DivisionByZero)?)
        }
        _ => calculate(operator, left.number()?, right.number()?, result_type)?,
    };
    result.to_scalar(result_type)
}

pub(crate) fn negate(value: &Scalar) -> Result<Scalar, Error> {
    if value.is_null() {
        return Ok(Scalar::Null);
    }
    let negated = match value.number()? {
        Number::Exact(units) => Number::Exact(units.saturating_neg()),
        Number::Float(value) => Number::Float(-value),
    };
    negated.to_scalar(wider(numeric_type(value), ScalarType::Integer))
}

/// `&` takes Null as an empty string, unless there is nothing else.
pub(crate) fn concatenate(parts: &[Scalar]) -> Result<Scalar, Error> {
    if parts.iter().all(Scalar::is_null) {
        return Ok(Scalar::Null);
    }
    let mut joined = String::new();
    for part in parts.iter().filter(|part| !part.is_null()) {
        let text = part.text()?;
        if joined.len() + text.len() > MAX_STRING_BYTES {
            return Err(Error::TooLarge(format!("a computed string may have at most {MAX_STRING_BYTES} bytes")));
        }
        joined.push_str(&text);
    }
    Ok(Scalar::String(joined.into()))
}

/// The type that a value takes when it is used as a number.
pub(crate) fn numeric_type(value: &Scalar) -> ScalarType {
    match value.scalar_type() {
        None | Some(ScalarType::Boolean) => ScalarType::Integer,
        Some(ScalarType::String) => ScalarType::Double,
        Some(other) => other,
    }
}

/// The type that two values take for an operator that needs integers.
pub(crate) fn integer_type(left: &Scalar, right: &Scalar) -> ScalarType {
    let of = |value| match numeric_type(value) {
        integer @ (ScalarType::Byte | ScalarType::Integer | ScalarType::LongLong) => integer,
        _ => ScalarType::Long,
    };
    wider(of(left), of(right))
}

fn wider(left: ScalarType, right: ScalarType) -> ScalarType {
    use ScalarType::*;
    let either = |wanted| left == wanted || right == wanted;
    match [Date, Currency, Double, Single, LongLong, Long, Integer].into_iter().find(|&wanted| either(wanted)) {
        Some(Single) if either(Long) || either(LongLong) => Double,
        widest => widest.unwrap_or(Byte),
    }
}

fn result_type(operator: Arithmetic, left: &Scalar, right: &Scalar) -> ScalarType {
    use ScalarType::*;
    let types = [numeric_type(left), numeric_type(right)];
    match (operator, wider(types[0], types[1])) {
        (Arithmetic::IntegerDivide | Arithmetic::Modulo, _) => integer_type(left, right),
        (Arithmetic::Divide, Single) => Single,
        (Arithmetic::Divide | Arithmetic::Power, _) | (Arithmetic::Multiply, Date) => Double,
        (Arithmetic::Multiply, Currency) if types.contains(&Single) || types.contains(&Double) => Double,
        (Arithmetic::Subtract, _) if types == [Date, Date] => Double,
        (_, widest) => widest,
    }
}

fn calculate(operator: Arithmetic, left: Number, right: Number, result_type: ScalarType) -> Result<Number, Error> {
    let exactly = |number: Number| match (number, result_type) {
        (_, ScalarType::Single | ScalarType::Double | ScalarType::Date) => None,
        (Number::Exact(units), _) => Some(units),
        (Number::Float(_), _) => number.ten_thousandths(),
    };
    let (Some(left_units), Some(right_units)) = (exactly(left), exactly(right)) else {
        return calculate_float(operator, left.float(), right.float()).map(Number::Float);
    };
    let units = match operator {
        Arithmetic::Add => left_units.checked_add(right_units),
        Arithmetic::Subtract => left_units.checked_sub(right_units),
        _ => left_units.checked_mul(right_units).map(unscale),
    };
    units.map(Number::Exact).ok_or_else(|| too_big(result_type))
}

fn calculate_float(operator: Arithmetic, left: f64, right: f64) -> Result<f64, Error> {
    let result = match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Power if left == 0.0 && right < 0.0 => return Err(Error::DivisionByZero),
        Arithmetic::Power if left < 0.0 && right.fract() != 0.0 => {
            return Err(Error::TypeMismatch("a negative number can only be raised to a whole power".into()));
        }
        Arithmetic::Power => left.powf(right),
        _ if right == 0.0 => return Err(Error::DivisionByZero),
        _ => left / right,
    };
    // Other languages keep infinities and NaN in a session, and those pass through.
    if left.is_finite() && right.is_finite() && !result.is_finite() {
        return Err(too_big(ScalarType::Double));
    }
    Ok(result)
}

fn too_big(result_type: ScalarType) -> Error {
    Error::Overflow(format!("the result is outside the range of {}", result_type.name()))
}
