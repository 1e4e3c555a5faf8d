//! Numbers apart from their types: the middle of every conversion and calculation.

use std::fmt;

use crate::scalar::CURRENCY_SCALE;
use crate::{Error, Scalar, ScalarType, date};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    /// In ten-thousandths, which holds every integer type and Currency without loss.
    Exact(i128),
    Float(f64),
}

impl Number {
    pub fn whole(value: impl Into<i128>) -> Self {
        Number::Exact(value.into().saturating_mul(CURRENCY_SCALE))
    }

    /// Reads decimal digits with an optional sign, point and exponent, exactly where that is possible.
    pub fn from_decimal(text: &str) -> Option<Self> {
        // Rust would also read words such as "inf".
        if !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eEdD".contains(&byte)) {
            return None;
        }
        let float = text.replace(['d', 'D'], "e").parse().ok()?;
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let exact = format!("{whole}{fraction:0<4}").parse().ok().filter(|_| fraction.len() <= 4);
        Some(exact.map_or(Number::Float(float), Number::Exact))
    }

    pub fn float(self) -> f64 {
        match self {
            Number::Float(value) => value,
            Number::Exact(units) if units % CURRENCY_SCALE == 0 => (units / CURRENCY_SCALE) as f64,
            // Dividing would round twice.
            Number::Exact(_) => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    /// The nearest integer, with halves going to the even one. It saturates, and NaN has none.
    pub fn rounded(self) -> Option<i128> {
        match self {
            Number::Exact(units) => Some(unscale(units)),
            Number::Float(value) => (!value.is_nan()).then(|| value.round_ties_even() as i128),
        }
    }

    pub fn to_scalar(self, to: ScalarType) -> Result<Scalar, Error> {
        self.narrow(to).ok_or_else(|| Error::Overflow(format!("{self} is outside the range of {}", to.name())))
    }

    fn narrow(self, to: ScalarType) -> Option<Scalar> {
        Some(match to {
            ScalarType::Boolean => Scalar::Boolean(self.float() != 0.0),
            ScalarType::Byte => Scalar::Byte(self.rounded()?.try_into().ok()?),
            ScalarType::Integer => Scalar::Integer(self.rounded()?.try_into().ok()?),
            ScalarType::Long => Scalar::Long(self.rounded()?.try_into().ok()?),
            ScalarType::LongLong => Scalar::LongLong(self.rounded()?.try_into().ok()?),
            ScalarType::Single => {
                let double = self.float();
                Scalar::Single(Some(double as f32).filter(|single| single.is_finite() == double.is_finite())?)
            }
            ScalarType::Double => Scalar::Double(self.float()),
            ScalarType::Currency => Scalar::Currency(self.ten_thousandths()?.try_into().ok()?),
            ScalarType::Date => Scalar::Date(Some(self.float()).filter(|&serial| date::in_range(serial))?),
            ScalarType::String => Scalar::String(self.to_string().into()),
        })
    }

    pub fn ten_thousandths(self) -> Option<i128> {
        match self {
            Number::Exact(units) => Some(units),
            Number::Float(value) => Number::Float(value * CURRENCY_SCALE as f64).rounded(),
        }
    }
}

/// Divides by ten thousand, with halves going to the even result.
pub(crate) fn unscale(units: i128) -> i128 {
    let (floor, rest) = (units.div_euclid(CURRENCY_SCALE), units.rem_euclid(CURRENCY_SCALE));
    floor + i128::from(rest + (floor & 1) > CURRENCY_SCALE / 2)
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Number::Exact(units) => {
                let (size, scale) = (units.unsigned_abs(), CURRENCY_SCALE.unsigned_abs());
                let digits = format!("{}.{:04}", size / scale, size % scale);
                write!(f, "{}{}", if units < 0 { "-" } else { "" }, digits.trim_end_matches('0').trim_end_matches('.'))
            }
            Number::Float(value) if value.is_infinite() => {
                f.write_str(if value < 0.0 { "-Infinity" } else { "Infinity" })
            }
            Number::Float(value) if value == 0.0 || value.is_nan() || (1e-5..1e15).contains(&value.abs()) => {
                write!(f, "{value}")
            }
            Number::Float(value) if value.abs() < 1.0 => write!(f, "{value:E}"),
            Number::Float(value) => f.write_str(&format!("{value:E}").replace('E', "E+")),
        }
    }
}
