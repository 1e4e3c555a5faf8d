//! Writes a scalar as a person would write it in VBA.

use std::fmt::{self, Write};

use crate::intrinsics::CHARACTER_CONSTANTS;
use crate::number::Number;
use crate::{Scalar, ScalarType, date};

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Scalar::Empty | Scalar::Null => f.write_str(self.type_name()),
            Scalar::Boolean(value) => f.write_str(if value { "True" } else { "False" }),
            Scalar::Byte(value) => write!(f, "{value}"),
            Scalar::Integer(value) => write!(f, "{value}"),
            Scalar::Long(value) => write!(f, "{value}"),
            Scalar::LongLong(value) => write!(f, "{value}"),
            // Going through text gives 0.1 where widening would give 0.10000000149011612.
            Scalar::Single(value) => write_float(f, value.to_string().parse().unwrap_or(value.into())),
            Scalar::Double(value) => write_float(f, value),
            Scalar::Currency(units) => write_currency(f, units),
            Scalar::Date(serial) => match date::format(serial).filter(|text| date::parse(text) == Some(serial)) {
                Some(text) => write!(f, "#{text}#"),
                None => write!(f, "CDate({})", Number::Float(serial)),
            },
            Scalar::String(ref text) => write_string(f, text),
        }
    }
}

fn write_float(f: &mut fmt::Formatter, value: f64) -> fmt::Result {
    // Without its suffix, `-0` is an Integer, which has no sign.
    write!(f, "{}{}", Number::Float(value), if value == 0.0 && value.is_sign_negative() { "#" } else { "" })
}

fn write_currency(f: &mut fmt::Formatter, units: i64) -> fmt::Result {
    if units == i64::MIN {
        // Its size is one more than a literal can have.
        return write!(f, "{} - 0.0001", Scalar::Currency(units + 1));
    }
    let amount = Number::Exact(units.into());
    let survives_as_double =
        Number::Float(amount.float()).to_scalar(ScalarType::Currency) == Ok(Scalar::Currency(units));
    write!(f, "{amount}{}", if survives_as_double { "" } else { "@" })
}

fn write_string(f: &mut fmt::Formatter, mut text: &str) -> fmt::Result {
    let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    loop {
        let constant = CHARACTER_CONSTANTS.iter().find(|(_, characters)| text.starts_with(characters));
        let written = match (constant, text.chars().next()) {
            (Some((name, characters)), _) => f.write_str(name).map(|()| characters.len()),
            (_, Some(c)) if is_unprintable(c) => {
                write!(f, "{}({})", if c.is_ascii() { "Chr" } else { "ChrW" }, u32::from(c)).map(|()| c.len_utf8())
            }
            _ => {
                let run = text.split(is_unprintable).next().unwrap_or_default();
                write!(f, "\"{}", run.replace('"', "\"\"")).and_then(|()| f.write_char('"')).map(|()| run.len())
            }
        };
        text = &text[written?..];
        if text.is_empty() {
            return Ok(());
        }
        f.write_str(" & ")?;
    }
}
