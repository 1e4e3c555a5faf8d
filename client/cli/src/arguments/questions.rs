//! The commands that ask about a recording. The comments here are their help text.

use std::num::NonZeroU32;

use clap::{Args, Subcommand, builder::NonEmptyStringValueParser};
use stillframe_client::questions::{Extent, Id};

use super::{At, Standpoint};

#[derive(Subcommand)]
pub enum Question {
    /// Say how a recorded program ended, with the frames where it failed
    Failure,
    /// Print values before each run of a line, as a print statement there would have
    Trace(Trace),
    /// List the calls of a procedure, or else the call tree, with arguments and results
    Calls(Calls),
    /// Follow a value back to the statement that made it, from where the program failed unless --at is given
    #[command(name = "origin")]
    FindOrigin {
        /// A variable, field or item, such as 'order.total'
        #[arg(value_name = "EXPR")]
        expression: String,
        /// Look names up in this frame, whose id an earlier answer gave
        #[arg(long, value_name = "ID", conflicts_with = "from")]
        frame: Option<Id>,
        #[command(flatten)]
        standpoint: Standpoint,
    },
    /// Print a source, with how often each line ran
    Lines {
        /// Its path, or its last names
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        file: String,
    },
    /// Print what a recorded program wrote, and when
    #[command(mut_arg("position", |at| at.help("List only what came after this position")))]
    Output {
        #[command(flatten)]
        at: At,
        #[command(flatten)]
        part: Part,
    },
}

#[derive(Args)]
#[command(mut_arg("position", |at| at.help("List only the runs after this position, or with --backwards before it")))]
pub struct Trace {
    /// Such as shop.py:12
    #[arg(value_name = "FILE:LINE", value_parser = file_and_line)]
    pub line: (String, u32),
    /// What to print [default: the frame's variables]
    #[arg(value_name = "EXPR", allow_negative_numbers = true)]
    pub expressions: Vec<String>,
    /// List only the runs before which this is true
    #[arg(long = "if", value_name = "COND", allow_hyphen_values = true)]
    pub condition: Option<String>,
    /// Newest first
    #[arg(long)]
    pub backwards: bool,
    #[command(flatten)]
    pub at: At,
    #[command(flatten)]
    pub part: Part,
}

#[derive(Args)]
#[command(mut_arg("position", |at| {
    at.help("List the tree of the call that is running at this position, or a procedure's calls after it")
}))]
pub struct Calls {
    /// The last names of its path, such as post or Ledger.post
    pub procedure: Option<String>,
    /// List the tree of this frame, whose id an earlier answer gave
    #[arg(long, value_name = "ID", conflicts_with = "procedure")]
    pub frame: Option<Id>,
    /// How many levels of the tree to list below its top [default: all]
    #[arg(long, value_name = "N", conflicts_with = "procedure")]
    pub depth: Option<u32>,
    #[command(flatten)]
    pub at: At,
    #[command(flatten)]
    pub part: Part,
}

#[derive(Args, Clone, Copy)]
pub struct Part {
    /// The most entries to list
    #[arg(long, value_name = "N", default_value = "100")]
    pub limit: NonZeroU32,
    /// Go on where the same command left off, as its last line says
    #[arg(long, value_name = "NEXT")]
    pub start: Option<Id>,
}

impl Part {
    pub fn extent(self) -> Extent {
        Extent::up_to(self.start, self.limit.get())
    }
}

pub fn file_and_line(text: &str) -> Result<(String, u32), &'static str> {
    match text.rsplit_once(':').map(|(file, line)| (file, line.parse())) {
        Some((file, Ok(line @ 1..))) if !file.is_empty() => Ok((file.into(), line)),
        _ => Err("write a file, then `:`, then the number of a line, as in shop.py:12"),
    }
}
