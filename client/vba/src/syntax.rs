//! Turns the text of one file into the definition of a module.
//!
//! The [`lexer`] yields a statement at a time, [`conditional`] drops those in dead `#If` branches, and the
//! [`parser`] reads the declarations among the rest. A procedure's [`body`] is only skimmed.

mod attributes;
mod body;
mod conditional;
mod designer;
mod lexer;
mod module;
mod parser;
mod procedures;
mod scope;
mod statement;
mod uses;
mod variables;

use std::path::Path;

use stillframe_proto::Range;

pub use self::conditional::Constants;
pub use self::module::Module;
pub use self::parser::parse;

/// What a file's extension says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Standard,
    Class,
    Form,
    Document,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "bas" => Self::Standard,
            "cls" => Self::Class,
            "frm" => Self::Form,
            "doccls" => Self::Document,
            _ => return None,
        })
    }
}

/// A line and a UTF-16 column, both from 1.
#[derive(Clone, Copy, Debug)]
struct Position {
    line: u32,
    column: u32,
}

impl Position {
    const START: Self = Self { line: 1, column: 1 };

    fn of(range: Option<Range>) -> Self {
        range.map_or(Self::START, |Range { line, column, .. }| Self { line, column })
    }

    fn to(self, end: Self) -> Option<Range> {
        Some(Range { line: self.line, column: self.column, end_line: end.line, end_column: end.column })
    }

    fn fault(self, message: impl Into<String>) -> Fault {
        Fault { at: self, message: message.into() }
    }
}

/// Why a module is broken. Reading stops at the first.
#[derive(Debug)]
struct Fault {
    at: Position,
    message: String,
}

type Result<T> = std::result::Result<T, Fault>;
