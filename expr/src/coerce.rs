//! VBA's Let-coercion: what happens to a value that is assigned to a variable of another type.

use arcstr::ArcStr;

use crate::number::Number;
use crate::{Error, Scalar, ScalarType, date, lexer};

impl Scalar {
    /// Converts as an assignment does. Halves round to even, a string may spell a number or a date, and Null and
    /// values outside the type's range are refused.
    pub fn coerce(&self, to: ScalarType) -> Result<Scalar, Error> {
        match (self, to) {
            _ if self.scalar_type() == Some(to) => Ok(self.clone()),
            (Scalar::Null, _) => Err(self.mismatch(to.name())),
            (_, ScalarType::String) => self.text().map(Scalar::String),
            (Scalar::Boolean(true), ScalarType::Byte) => Ok(Scalar::Byte(u8::MAX)),
            (Scalar::String(text), _) => match spelled(text, to) {
                Some(value) => Ok(value),
                None => number_in(text).ok_or_else(|| self.mismatch(to.name()))?.to_scalar(to),
            },
            _ => self.number()?.to_scalar(to),
        }
    }

    /// Whether `If` would take its branch. Null does not.
    pub fn is_true(&self) -> Result<bool, Error> {
        Ok(!self.is_null() && self.coerce(ScalarType::Boolean)? == Scalar::Boolean(true))
    }

    pub(crate) fn number(&self) -> Result<Number, Error> {
        Ok(match *self {
            Scalar::Empty => Number::whole(0),
            Scalar::Null => return Err(self.mismatch("a number")),
            Scalar::Boolean(value) => Number::whole(-i8::from(value)),
            Scalar::Byte(value) => Number::whole(value),
            Scalar::Integer(value) => Number::whole(value),
            Scalar::Long(value) => Number::whole(value),
            Scalar::LongLong(value) => Number::whole(value),
            Scalar::Currency(units) => Number::Exact(units.into()),
            Scalar::Single(value) => Number::Float(value.into()),
            Scalar::Double(value) | Scalar::Date(value) => Number::Float(value),
            Scalar::String(ref text) => number_in(text).ok_or_else(|| self.mismatch("a number"))?,
        })
    }

    /// The value as an integer of the given type, widened so that calculating with it cannot overflow.
    pub(crate) fn integer(&self, of: ScalarType) -> Result<i128, Error> {
        Ok(self.coerce(of)?.number()?.rounded().unwrap_or_default())
    }

    /// What `CStr` gives.
    pub(crate) fn text(&self) -> Result<ArcStr, Error> {
        Ok(match *self {
            Scalar::Empty => ArcStr::new(),
            Scalar::Null => return Err(self.mismatch("String")),
            Scalar::String(ref text) => text.clone(),
            Scalar::Boolean(_) => self.to_string().into(),
            Scalar::Single(value) => to_significant_digits(value.into(), 7),
            Scalar::Double(value) => to_significant_digits(value, 15),
            Scalar::Date(serial) => date::format(serial).ok_or_else(|| self.mismatch("String"))?.into(),
            _ => self.number()?.to_string().into(),
        })
    }

    fn mismatch(&self, wanted: &str) -> Error {
        const SHOWN: usize = 40;
        let shown = match self {
            Scalar::String(text) if text.chars().nth(SHOWN).is_some() => {
                Scalar::String(text.chars().take(SHOWN).chain(['…']).collect::<String>().into())
            }
            _ => self.clone(),
        };
        Error::TypeMismatch(format!("{shown} cannot be converted to {wanted}"))
    }
}

/// A Boolean or a Date that a string spells in some other way than as a number.
fn spelled(text: &str, to: ScalarType) -> Option<Scalar> {
    match to {
        ScalarType::Boolean => text.trim().to_ascii_lowercase().parse().ok().map(Scalar::Boolean),
        ScalarType::Date => date::parse(text).map(Scalar::Date),
        _ => None,
    }
}

fn number_in(text: &str) -> Option<Number> {
    let text = text.trim();
    if text.starts_with('&') {
        return lexer::radix_literal(text)?.number().ok();
    }
    let is_finite = |number: &Number| !matches!(number, Number::Float(value) if value.is_infinite());
    Number::from_decimal(text).filter(is_finite)
}

fn to_significant_digits(value: f64, digits: usize) -> ArcStr {
    let rounded = format!("{value:.*e}", digits - 1).parse().ok().filter(|rounded: &f64| rounded.is_finite());
    Number::Float(rounded.unwrap_or(value)).to_string().into()
}
