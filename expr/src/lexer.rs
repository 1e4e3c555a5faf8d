//! Splits an expression into tokens, and gives each literal its type.

use crate::number::Number;
use crate::{Error, Scalar, ScalarType, lexical};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Literal(Scalar),
    /// A name or keyword, without its type suffix.
    Word(&'a str),
    Symbol(&'a str),
    End,
}

/// Reads the token at the start of `text`, and gives its length. `offset` is where the text is in the expression.
pub(crate) fn token(text: &str, offset: usize) -> Result<(Token<'_>, usize), Error> {
    if let Some(len) = lexical::name_len(text) {
        return Ok((Token::Word(&text[..len]), len + usize::from(lexical::type_suffix(&text[len..]).is_some())));
    }
    if let Some((value, len)) = literal(text, offset)? {
        return Ok((Token::Literal(value), len));
    }
    let Some(first) = text.chars().next() else { return Ok((Token::End, 0)) };
    let is_pair = matches!(text.get(..2), Some("<>" | "><" | "<=" | "=<" | ">=" | "=>" | "==" | "!="));
    let len = if is_pair { 2 } else { first.len_utf8() };
    Ok((Token::Symbol(&text[..len]), len))
}

/// The value of text that is exactly one hexadecimal or octal literal.
pub(crate) fn radix_literal(text: &str) -> Option<Scalar> {
    radix_number(text).ok()?.filter(|&(_, len)| len == text.len()).map(|(value, _)| value)
}

fn literal(text: &str, offset: usize) -> Result<Option<(Scalar, usize)>, Error> {
    match text.as_bytes() {
        [b'"', ..] => {
            let len =
                lexical::string_len(text).ok_or_else(|| Error::syntax(offset, "the string has no closing quote"))?;
            Ok(Some((Scalar::String(lexical::unquote(&text[..len]).into()), len)))
        }
        [b'\'', ..] => match escaped_string(text) {
            Some((string, len)) => Ok(Some((Scalar::String(string.into()), len))),
            None => Err(Error::syntax(offset, "the string has no closing quote, or an unknown escape")),
        },
        [b'#', ..] => match lexical::date_literal(text) {
            Some((len, serial)) => Ok(Some((Scalar::Date(serial), len))),
            None => Err(Error::syntax(offset, "expected a date such as #2020-01-31# or #1/31/2020 3:04 PM#")),
        },
        [b'&', ..] => radix_number(text),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => decimal_number(text).map(Some),
        _ => Ok(None),
    }
}

/// A string in single quotes, as Python and JavaScript write it.
fn escaped_string(text: &str) -> Option<(String, usize)> {
    let (mut letters, mut string) = (text.char_indices().skip(1), String::new());
    loop {
        string.push(match letters.next()? {
            (end, '\'') => return Some((string, end + 1)),
            (_, '\\') => match letters.next()?.1 {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                letter @ ('\\' | '\'' | '"') => letter,
                _ => return None,
            },
            (_, letter) => letter,
        });
    }
}

fn digits_end(text: &str, start: usize, radix: u32) -> usize {
    start + text[start..].bytes().take_while(|&byte| char::from(byte).is_digit(radix)).count()
}

fn number_suffix(text: &str) -> Option<ScalarType> {
    lexical::type_suffix(text).filter(|&suffix| suffix != ScalarType::String)
}

fn out_of_range(literal: &str) -> Error {
    Error::Overflow(format!("the number {literal:.40} does not fit its type"))
}

/// `&H8000` and `&O17` give the bits of the smallest type that holds them, so they may be negative.
fn radix_number(text: &str) -> Result<Option<(Scalar, usize)>, Error> {
    let radix = match text.as_bytes().get(1) {
        Some(b'h' | b'H') => 16,
        Some(b'o' | b'O') => 8,
        _ => return Ok(None),
    };
    let end = digits_end(text, 2, radix);
    // In `a &Head`, the ampersand is an operator.
    if end == 2 || lexical::name_len(&text[end..]).is_some() {
        return Ok(None);
    }
    let bits = u64::from_str_radix(&text[2..end], radix).map_err(|_| out_of_range(&text[..end]))?;
    let suffix = number_suffix(&text[end..]);
    let value = match suffix {
        None | Some(ScalarType::Integer) if bits <= u16::MAX.into() => Scalar::Integer(bits as i16),
        None | Some(ScalarType::Long) if bits <= u32::MAX.into() => Scalar::Long(bits as i32),
        None | Some(ScalarType::LongLong) => Scalar::LongLong(bits as i64),
        Some(_) => return Err(out_of_range(&text[..=end])),
    };
    Ok(Some((value, end + usize::from(suffix.is_some()))))
}

fn decimal_number(text: &str) -> Result<(Scalar, usize), Error> {
    let whole_end = digits_end(text, 0, 10);
    let fraction_end = if text[whole_end..].starts_with('.') { digits_end(text, whole_end + 1, 10) } else { whole_end };
    let end = match text.as_bytes()[fraction_end..] {
        [b'e' | b'E' | b'd' | b'D', b'0'..=b'9', ..] | [b'e' | b'E' | b'd' | b'D', b'+' | b'-', b'0'..=b'9', ..] => {
            digits_end(text, fraction_end + 2, 10)
        }
        _ => fraction_end,
    };
    let digits = &text[..end];
    let number = Number::from_decimal(digits).filter(|number| number.float().is_finite());
    let number = number.ok_or_else(|| out_of_range(digits))?;
    let suffix = number_suffix(&text[end..]);
    let unmarked = if end == whole_end { whole_number_type(digits) } else { ScalarType::Double };
    Ok((number.to_scalar(suffix.unwrap_or(unmarked))?, end + usize::from(suffix.is_some())))
}

fn whole_number_type(digits: &str) -> ScalarType {
    match digits.parse::<i64>() {
        Ok(..=0x7FFF) => ScalarType::Integer,
        Ok(..=0x7FFF_FFFF) => ScalarType::Long,
        // VBA would make this a Double too, and lose its last digits.
        Ok(value) if value > 1 << f64::MANTISSA_DIGITS => ScalarType::LongLong,
        _ => ScalarType::Double,
    }
}
