//! Where VBA's words and literals end. Expressions and whole source files follow the same rules.
//!
//! Each function looks at the start of its text, and gives a length in bytes.

use crate::{ScalarType, date};

/// Whether a character only separates tokens.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\r' | '\n')
}

/// The length of a name or keyword, without any type suffix.
#[inline]
pub fn name_len(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut len = bytes.iter().take_while(|&&byte| IN_ASCII_NAME[usize::from(byte)]).count();
    if bytes.get(len).is_some_and(|byte| !byte.is_ascii()) {
        len = text.find(|c| !is_in_name(c)).unwrap_or(text.len());
    }
    (len > 0 && !bytes[0].is_ascii_digit()).then_some(len)
}

/// Most of a source file is names, and a table scans them without a branch for each kind of character.
const IN_ASCII_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// Which characters beyond ASCII are letters depends on the code page, so all that print are.
fn is_in_name(c: char) -> bool {
    if c.is_ascii() { IN_ASCII_NAME[c as usize] } else { !c.is_whitespace() && !c.is_control() }
}

/// The length of a name such as `[_Last]`, with its brackets.
pub fn bracketed_name_len(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let end = inside.find(['[', ']', '\r', '\n'])?;
    (end > 0 && inside[end..].starts_with(']')).then_some(end + 2)
}

/// The length of a string literal, with its quotes. It must end on its own line.
pub fn string_len(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut len = 0;
    // A doubled quote reads the same as two literals side by side.
    while bytes.get(len) == Some(&b'"') {
        len += 1 + bytes[len + 1..].iter().position(|byte| matches!(byte, b'"' | b'\r' | b'\n'))?;
        if bytes[len] != b'"' {
            return None;
        }
        len += 1;
    }
    (len > 0).then_some(len)
}

/// The text that a string literal stands for.
pub fn unquote(literal: &str) -> String {
    let inside = literal.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.unwrap_or(literal).replace("\"\"", "\"")
}

/// The length of a date literal, with its `#` signs, and its serial.
pub fn date_literal(text: &str) -> Option<(usize, f64)> {
    let inside = text.strip_prefix('#')?;
    let end = inside.find(['#', '\r', '\n']).filter(|&end| inside[end..].starts_with('#'))?;
    Some((end + 2, date::parse(&inside[..end])?))
}

/// The type that is given by the one-byte suffix at the start of the text, which follows a name or a number.
pub fn type_suffix(text: &str) -> Option<ScalarType> {
    let mut characters = text.chars();
    let suffix = characters.next()?;
    let suffix_type = ScalarType::from_suffix(suffix)?;
    let rest = characters.as_str();
    let is_operator = match suffix {
        '!' => rest.starts_with('=') || name_len(rest).is_some(),
        '&' => starts_operand(rest),
        '^' => rest.starts_with('-') || starts_operand(rest),
        _ => false,
    };
    (!is_operator).then_some(suffix_type)
}

fn starts_operand(text: &str) -> bool {
    const FOLLOW_AN_OPERAND: [&str; 13] =
        ["And", "As", "Eqv", "Imp", "Is", "Lib", "Like", "Mod", "Or", "Then", "To", "Xor", "_"];
    let text = text.trim_start_matches(is_blank);
    match name_len(text) {
        Some(len) => !FOLLOW_AN_OPERAND.iter().any(|word| word.eq_ignore_ascii_case(&text[..len])),
        None => text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '"' | '(' | '[' | '#' | '.')),
    }
}
