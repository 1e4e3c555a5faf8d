//! The arguments of the interpreter itself.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

#[derive(Default)]
pub struct Invocation {
    /// The interpreter's name and its own options.
    pub start: Vec<OsString>,
    /// The letters of those options.
    pub letters: Vec<u8>,
    /// The program and its arguments. Any `-m` or `-c` stands alone.
    pub program: Vec<OsString>,
}

impl Invocation {
    pub fn parse(arguments: &[OsString]) -> Self {
        let (mut parsed, mut rest) = (Self::default(), arguments.iter().cloned().peekable());
        parsed.start.extend(rest.next());
        while let Some(option) = rest.next_if(|it| it.len() > 1 && it.as_bytes().starts_with(b"-")) {
            let bytes = option.as_bytes();
            let valued = bytes.iter().position(|it| b"cmWX".contains(it)).filter(|_| !bytes.starts_with(b"--"));
            let (switches, value) = bytes.split_at(valued.unwrap_or(bytes.len()));
            parsed.letters.extend(switches.iter().filter(|_| !bytes.starts_with(b"--")));
            if let [letter @ (b'c' | b'm'), attached @ ..] = value {
                let word = |bytes: &[u8]| OsStr::from_bytes(bytes).to_owned();
                parsed.start.extend((switches.len() > 1).then(|| word(switches)));
                parsed.program.extend([word(&[b'-', *letter]), word(attached)].into_iter().filter(|it| !it.is_empty()));
                break;
            } else if bytes == b"--" {
                break;
            }
            let takes_next = value.len() == 1 || bytes == b"--check-hash-based-pycs";
            parsed.start.push(option);
            parsed.start.extend(rest.next_if(|_| takes_next));
        }
        parsed.program.extend(rest);
        parsed
    }

    /// Whether the program begins with these words, the last of which may go on.
    pub fn runs(&self, form: &str, start: &str) -> bool {
        matches!(&self.program[..], [first, second, ..] if first == form && second.as_bytes().starts_with(start.as_bytes()))
    }
}
