//! What the editor says of itself, and positions as it counts them.

use serde::Deserialize;
use serde_json::Value;
use stillframe_client::proto::Range;

use super::object;

/// The arguments of `initialize`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Editor {
    #[serde(rename = "clientID")]
    make: Option<Make>,
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
    path_format: PathFormat,
    pub supports_variable_type: bool,
    pub supports_variable_paging: bool,
    pub supports_run_in_terminal_request: bool,
    pub supports_invalidated_event: bool,
    pub supports_start_debugging_request: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PathFormat {
    Uri,
    #[default]
    #[serde(other)]
    Path,
}

/// The editors that need something other than what the protocol says.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Make {
    VsCode,
    Neovim,
    Stillframe,
    #[serde(other)]
    Other,
}

impl Editor {
    /// Both count it from 0, and nvim-dap in bytes. Without it, each replaces the word before the cursor.
    pub fn misreads_completion_start(self) -> bool {
        matches!(self.make, Some(Make::VsCode | Make::Neovim))
    }

    /// It then moves the keyboard to the stopped line, even while a person types elsewhere.
    pub fn takes_invalid_stacks_for_a_stop(self) -> bool {
        self.make == Some(Make::VsCode)
    }

    /// It is `stillframe debug` or `stillframe mcp`, which are also told the daemon's ids of frames, and when a launched
    /// command exits while debugging goes on.
    pub fn is_driver(self) -> bool {
        self.make == Some(Make::Stillframe)
    }

    pub fn wants_uris(self) -> bool {
        self.path_format == PathFormat::Uri
    }

    pub fn read_line(self, line: u32) -> u32 {
        line.saturating_add(shift(self.lines_start_at1))
    }

    pub fn read_column(self, column: u32) -> u32 {
        column.saturating_add(shift(self.columns_start_at1))
    }

    /// None for the contract's zero, which means unknown.
    pub fn write_line(self, line: u32) -> Option<u32> {
        (line > 0).then(|| line - shift(self.lines_start_at1))
    }

    /// None for the contract's zero, which means unknown.
    pub fn write_column(self, column: u32) -> Option<u32> {
        (column > 0).then(|| column - shift(self.columns_start_at1))
    }

    /// Gives a frame, breakpoint or location what is known of a range.
    pub fn place(self, mut subject: Value, range: Range) -> Value {
        let known = object! {
            "line": self.write_line(range.line),
            "column": self.write_column(range.column),
            "endLine": self.write_line(range.end_line),
            "endColumn": self.write_column(range.end_column),
        };
        if let (Some(subject), Value::Object(known)) = (subject.as_object_mut(), known) {
            subject.extend(known);
        }
        subject
    }
}

/// The contract counts from 1, and so does an editor that does not say.
fn shift(starts_at_1: Option<bool>) -> u32 {
    (starts_at_1 == Some(false)).into()
}
