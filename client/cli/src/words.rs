//! Small pieces of wording that the commands share.

use stillframe_client::proto::Range;

/// The word for a value of one of the contract's enums: `SYMBOL_KIND_PROPERTY_GET` is `property_get`.
pub fn word(name: &str, prefix: &str) -> String {
    name.trim_start_matches(prefix).to_ascii_lowercase()
}

/// `1 module`, `2 modules`.
pub fn counted<N: std::fmt::Display + From<u8> + PartialEq>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// The first few of `total` names, and how many more there are.
pub fn briefly(names: impl IntoIterator<Item = impl Into<String>>, total: usize) -> String {
    const SHOWN: usize = 10;

    let shown: Vec<String> = names.into_iter().take(SHOWN).map(Into::into).collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// ` As Long`, or nothing where there is no type.
pub fn as_type(declared: &str) -> String {
    if declared.is_empty() { String::new() } else { format!(" As {declared}") }
}

/// `Ledger.bas:16`, or `line 16` where there is no file.
pub fn location(file: &str, range: Option<Range>) -> Option<String> {
    let line = range.map(|range| range.line).filter(|line| *line > 0)?;
    Some(if file.is_empty() { format!("line {line}") } else { format!("{file}:{line}") })
}

/// One word of a POSIX shell's command.
pub fn quoted(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_-./:".contains(it));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
