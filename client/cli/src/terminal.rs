//! The writer of standard output and standard error, apart from the prompt's line and a launched program's own output.
//!
//! Names and values come from programs and files, so none of their characters that would move the cursor, reorder text
//! or go unseen reaches the terminal.

use std::{
    env,
    io::{self, ErrorKind, IsTerminal, Write},
};

use stillframe_client::reveal;

use crate::line::{Line, Tone};

/// Writes lines to standard output. A reader that has left, as `head` does, is no failure.
pub fn print(lines: impl IntoIterator<Item = impl Into<Line>>) -> io::Result<()> {
    let is_coloured = is_coloured();
    let part = |(tone, text): (Tone, String)| {
        let style = if is_coloured { tone.style() } else { Tone::Plain.style() };
        format!("{style}{}{style:#}", printable(&text))
    };
    let text: String =
        lines.into_iter().map(|line| String::from_iter(line.into().0.into_iter().map(part)) + "\n").collect();
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn is_coloured() -> bool {
    let is_refused = env::var_os("NO_COLOR").is_some_and(|it| !it.is_empty());
    io::stdout().is_terminal() && !is_refused && env::var_os("TERM").is_none_or(|it| it != "dumb")
}

/// Writes a line to standard error.
pub fn note(line: &str) {
    if crate::logging::is_json() {
        return tracing::warn!("{line}");
    }
    // There is nowhere left to report a failure.
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Standard error, for the log. Each write is one whole entry.
pub struct Log;

impl Write for Log {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let line = printable(String::from_utf8_lossy(entry).trim_end_matches('\n')) + "\n";
        io::stderr().write_all(line.as_bytes()).map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

/// Escapes in JSON's way, so that compact JSON keeps its meaning.
pub fn printable(text: &str) -> String {
    let escape = |unit: &u16| format!("\\u{unit:04x}");
    reveal(text, |character| character.encode_utf16(&mut [0; 2]).iter().map(escape).collect())
}
