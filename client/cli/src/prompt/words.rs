//! Taking apart what follows a command, whose expressions need no quotes around them.

use super::{Result, refusal};

/// One, if none is given.
pub fn count(text: &str) -> Result<u32> {
    if text.is_empty() { Ok(1) } else { number(text) }
}

pub fn number(text: &str) -> Result<u32> {
    text.trim().parse().map_err(|_| refusal(format!("`{text}` is not a number. To see its value, write `p {text}`.")))
}

/// Splits at the first marker that is outside all brackets and quotes.
pub fn split_once<'a>(text: &'a str, markers: &[&str]) -> (&'a str, Option<&'a str>) {
    let (mut depth, mut quote, mut is_escaped) = (0_u32, None, false);
    for (index, character) in text.char_indices() {
        let after = markers.iter().find_map(|marker| text[index..].strip_prefix(marker));
        match (quote, character) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = Some(open).filter(|open| *open != character),
            _ if depth == 0 && after.is_some() => return (text[..index].trim(), after.map(str::trim)),
            (_, '"' | '\'') => quote = Some(character),
            (_, '(' | '[' | '{') => depth += 1,
            (_, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (text.trim(), None)
}

pub fn split<'a>(text: &'a str, marker: &str) -> Vec<&'a str> {
    let (mut pieces, mut rest) = (Vec::new(), Some(text));
    while let Some((piece, after)) = rest.map(|rest| split_once(rest, &[marker])) {
        pieces.extend(Some(piece).filter(|piece| !piece.is_empty()));
        rest = after;
    }
    pieces
}

/// Without the quotes that a shell would need around all of it.
pub fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    inside('\'').or_else(|| inside('"')).unwrap_or(text)
}

/// Commas part them. With no comma and no operator that stands alone, spaces do, as in a shell.
pub fn expressions(text: &str) -> Vec<&str> {
    let words = split(text, " ");
    let has_operator = words.iter().any(|word| word.chars().all(|it| "+-*/%<>=!&|^".contains(it)));
    if has_operator || split_once(text, &[","]).1.is_some() { split(text, ",") } else { words }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_keep_an_expression_whole() {
        assert_eq!(expressions(r#"a  b["x y"] f(1, 2)"#), ["a", r#"b["x y"]"#, "f(1, 2)"]);
        assert_eq!(expressions("a + b"), ["a + b"]);
        assert_eq!(expressions(r"not a, 'é\', ', b"), ["not a", r"'é\', '", "b"]);
        assert_eq!(split_once("7 (a if b else c) if d", &[" if "]), ("7 (a if b else c)", Some("d")));
    }
}
