//! Values that have no parts, and their types.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use arcstr::ArcStr;

/// Currency counts ten-thousandths.
pub(crate) const CURRENCY_SCALE: i128 = 10_000;

/// A value with no parts. Two are equal when they have the same variant and bits, so NaN equals itself.
///
/// It displays as a literal on one line, which evaluates to the same value.
#[derive(Clone, Debug)]
pub enum Scalar {
    Empty,
    Null,
    Boolean(bool),
    Byte(u8),
    Integer(i16),
    Long(i32),
    LongLong(i64),
    Single(f32),
    Double(f64),
    /// In ten-thousandths.
    Currency(i64),
    /// In days from 30 December 1899.
    Date(f64),
    String(ArcStr),
}

impl Scalar {
    /// None for Empty and Null.
    pub fn scalar_type(&self) -> Option<ScalarType> {
        Some(match self {
            Scalar::Empty | Scalar::Null => return None,
            Scalar::Boolean(_) => ScalarType::Boolean,
            Scalar::Byte(_) => ScalarType::Byte,
            Scalar::Integer(_) => ScalarType::Integer,
            Scalar::Long(_) => ScalarType::Long,
            Scalar::LongLong(_) => ScalarType::LongLong,
            Scalar::Single(_) => ScalarType::Single,
            Scalar::Double(_) => ScalarType::Double,
            Scalar::Currency(_) => ScalarType::Currency,
            Scalar::Date(_) => ScalarType::Date,
            Scalar::String(_) => ScalarType::String,
        })
    }

    /// What VBA's `TypeName` says.
    pub fn type_name(&self) -> &'static str {
        match self {
            Scalar::Null => "Null",
            _ => self.scalar_type().map_or("Empty", ScalarType::name),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Scalar::Null)
    }

    /// What tells two values of one variant apart.
    fn payload(&self) -> (u64, &str) {
        match *self {
            Scalar::Empty | Scalar::Null => (0, ""),
            Scalar::Boolean(value) => (value.into(), ""),
            Scalar::Byte(value) => (value.into(), ""),
            Scalar::Integer(value) => (value as u64, ""),
            Scalar::Long(value) => (value as u64, ""),
            Scalar::LongLong(value) | Scalar::Currency(value) => (value as u64, ""),
            Scalar::Single(value) => (value.to_bits().into(), ""),
            Scalar::Double(value) | Scalar::Date(value) => (value.to_bits(), ""),
            Scalar::String(ref text) => (0, text),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && self.payload() == other.payload()
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (discriminant(self), self.payload()).hash(state);
    }
}

/// An intrinsic type other than Variant and Object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarType {
    Boolean,
    Byte,
    Integer,
    Long,
    LongLong,
    Single,
    Double,
    Currency,
    Date,
    String,
}

impl ScalarType {
    /// The type with this name, in any case. `LongPtr` is LongLong, as in 64-bit Office.
    pub fn from_name(name: &str) -> Option<Self> {
        use ScalarType::*;
        if name.eq_ignore_ascii_case("LongPtr") {
            return Some(LongLong);
        }
        [Long, String, Boolean, Integer, Double, Byte, LongLong, Single, Currency, Date]
            .into_iter()
            .find(|candidate| candidate.name().eq_ignore_ascii_case(name))
    }

    /// The type that a suffix gives a name or a number, as in `count&`.
    pub fn from_suffix(suffix: char) -> Option<Self> {
        Some(match suffix {
            '%' => ScalarType::Integer,
            '&' => ScalarType::Long,
            '^' => ScalarType::LongLong,
            '!' => ScalarType::Single,
            '#' => ScalarType::Double,
            '@' => ScalarType::Currency,
            '$' => ScalarType::String,
            _ => return None,
        })
    }

    /// Its name in a declaration.
    pub fn name(self) -> &'static str {
        match self {
            ScalarType::Boolean => "Boolean",
            ScalarType::Byte => "Byte",
            ScalarType::Integer => "Integer",
            ScalarType::Long => "Long",
            ScalarType::LongLong => "LongLong",
            ScalarType::Single => "Single",
            ScalarType::Double => "Double",
            ScalarType::Currency => "Currency",
            ScalarType::Date => "Date",
            ScalarType::String => "String",
        }
    }

    /// What a variable of this type starts with.
    pub fn zero(self) -> Scalar {
        match self {
            ScalarType::Boolean => Scalar::Boolean(false),
            ScalarType::Byte => Scalar::Byte(0),
            ScalarType::Integer => Scalar::Integer(0),
            ScalarType::Long => Scalar::Long(0),
            ScalarType::LongLong => Scalar::LongLong(0),
            ScalarType::Single => Scalar::Single(0.0),
            ScalarType::Double => Scalar::Double(0.0),
            ScalarType::Currency => Scalar::Currency(0),
            ScalarType::Date => Scalar::Date(0.0),
            ScalarType::String => Scalar::String(ArcStr::new()),
        }
    }
}
