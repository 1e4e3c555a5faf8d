//! The only writer of standard output and standard error.
//!
//! Names and values come from programs and files, so no control character in them reaches the terminal.

use std::io::{self, ErrorKind, Write};

/// Writes lines to standard output. A reader that has left, as `head` does, is no failure.
pub fn print(lines: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
    let text: String = lines.into_iter().map(|line| printable(line.as_ref()) + "\n").collect();
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Writes a line to standard error.
pub fn note(line: &str) {
    if crate::logging::is_json() {
        return tracing::warn!("{line}");
    }
    // There is nowhere left to report a failure.
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Escapes control characters in JSON's way, so that compact JSON keeps its meaning.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            printable += &format!("\\u{:04x}", u32::from(character));
        } else {
            printable.push(character);
        }
    }
    printable
}
