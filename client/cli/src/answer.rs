//! What a command has to say, for people and for scripts.

use std::{array, io, process::ExitCode};

use crate::{
    line::Line,
    terminal::{self, printable},
};

pub struct Answer {
    pub lines: Vec<Line>,
    pub json: serde_json::Value,
    /// A negative answer is printed like any other, and exits with 1.
    pub positive: bool,
}

impl Answer {
    pub fn new(lines: impl IntoIterator<Item = impl Into<Line>>, json: impl Into<serde_json::Value>) -> Self {
        Self { lines: lines.into_iter().map(Into::into).collect(), json: json.into(), positive: true }
    }

    pub fn positive_if(self, positive: bool) -> Self {
        Self { positive, ..self }
    }

    pub fn print(&self, as_json: bool) -> io::Result<ExitCode> {
        if as_json {
            terminal::print([self.json.to_string()])?;
        } else {
            terminal::print(self.lines.iter().cloned())?;
        }
        Ok(if self.positive { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Lines up rows in columns.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    /// A longer cell sticks out, and does not widen every row.
    const WIDEST: usize = 48;

    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| printable(&cell))).collect();
    let widths: [usize; N] =
        array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST));
    let line = |row: &[String; N]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
