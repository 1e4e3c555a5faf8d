//! `Not`, `And` and their kin. They work on bits, and True is all ones.

use crate::arithmetic::integer_type;
use crate::number::Number;
use crate::{Error, Logic, Scalar, ScalarType};

pub(crate) fn not(value: &Scalar) -> Result<Scalar, Error> {
    if value.is_null() {
        return Ok(Scalar::Null);
    }
    let result_type = result_type(value, value);
    from_bits(!value.integer(result_type)?, result_type)
}

pub(crate) fn apply(operator: Logic, left: &Scalar, right: &Scalar) -> Result<Scalar, Error> {
    let result_type =
        result_type(if left.is_null() { right } else { left }, if right.is_null() { left } else { right });
    let with_null_as = |null: i128| {
        let bits = |value: &Scalar| if value.is_null() { Ok(null) } else { value.integer(result_type) };
        let (left, right) = (bits(left)?, bits(right)?);
        let result = match operator {
            Logic::And => left & right,
            Logic::Or => left | right,
            Logic::Xor => left ^ right,
            Logic::Eqv => !(left ^ right),
            Logic::Imp => !left | right,
        };
        from_bits(result, result_type)
    };
    if left.is_null() && right.is_null() {
        return Ok(Scalar::Null);
    }
    // Null is unknown, so there is a result only where its bits do not matter. VBA also lets any bit that is
    // certainly set decide `Or` and `Imp`.
    let (with_false, with_true) = (with_null_as(0)?, with_null_as(-1)?);
    Ok(match operator {
        _ if with_false == with_true => with_false,
        Logic::Or | Logic::Imp if right.is_null() && with_false.is_true()? => with_false,
        Logic::Or | Logic::Imp if left.is_null() && right.is_true()? => right.coerce(result_type)?,
        _ => Scalar::Null,
    })
}

fn result_type(left: &Scalar, right: &Scalar) -> ScalarType {
    match (left, right) {
        (Scalar::Boolean(_), Scalar::Boolean(_)) => ScalarType::Boolean,
        _ => integer_type(left, right),
    }
}

fn from_bits(bits: i128, result_type: ScalarType) -> Result<Scalar, Error> {
    match result_type {
        ScalarType::Byte => Ok(Scalar::Byte(bits as u8)),
        _ => Number::whole(bits).to_scalar(result_type),
    }
}
