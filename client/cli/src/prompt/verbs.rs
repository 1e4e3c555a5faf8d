//! The prompt's commands: their names, and their help.

use stillframe_client::proto::Motion;
use stillframe_dap::driver::Move::{self, Backwards, Forwards};

use super::{Result, refusal};
use crate::{answer::table, failure::Failure};

#[derive(Clone, Copy)]
pub enum Verb {
    Move(Move),
    Until,
    Goto,
    Restart,
    Break {
        is_temporary: bool,
    },
    Watch,
    Delete,
    Catch,
    Print,
    Expand,
    List,
    Where,
    Up,
    Down,
    Frame,
    Arguments,
    Locals,
    Globals,
    Threads,
    /// The command of this name.
    Question(&'static str),
    Help,
    Quit,
    /// No command, and so the program's own code.
    Other,
}

/// Its names with the full one first, what it takes, what it does, and its meaning.
type Entry = (&'static str, &'static str, &'static str, Verb);

#[rustfmt::skip]
const GROUPS: &[(&str, &[Entry])] = &[
    ("Running", &[
        ("continue c cont run", "", "Run to the next breakpoint. Ctrl-C pauses",
            Verb::Move(Forwards(Motion::Continue))),
        ("next n", "[COUNT]", "Run one statement, passing over calls", Verb::Move(Forwards(Motion::Next))),
        ("step s", "[COUNT]", "Run one statement, entering calls", Verb::Move(Forwards(Motion::StepIn))),
        ("finish fin return r", "[COUNT]", "Run until this call returns", Verb::Move(Forwards(Motion::StepOut))),
        ("until unt", "[LINE]", "Run this call to that line or beyond, as to leave a loop", Verb::Until),
        ("restart", "", "Launch the program again, with the same breakpoints", Verb::Restart),
    ]),
    ("Going back", &[
        ("reverse-continue rc", "", "Go back to the last breakpoint", Verb::Move(Backwards(Motion::Continue))),
        ("reverse-next rn", "[COUNT]", "Go back one statement, passing over calls",
            Verb::Move(Backwards(Motion::Next))),
        ("reverse-step rs", "[COUNT]", "Go back one statement, entering calls", Verb::Move(Backwards(Motion::StepIn))),
        ("reverse-finish rf", "[COUNT]", "Go back to where this call was made", Verb::Move(Backwards(Motion::StepOut))),
        ("goto", "POSITION", "Go to a position that an answer gave, such as 12.340", Verb::Goto),
        ("present", "", "Return from the past", Verb::Move(Move::Present)),
    ]),
    ("Asking the past, with the same options as in a shell", &[
        ("failure", "", "How the program ended", Verb::Question("failure")),
        ("origin", "EXPR", "Where a value came from", Verb::Question("origin")),
        ("history", "EXPR", "The writes to a variable, field or item", Verb::Question("history")),
        ("trace", "[[FILE:]LINE] [EXPR, …] [if COND]", "Values before each run of a line", Verb::Question("trace")),
        ("calls", "[FUNCTION]", "Its calls with arguments and results, or else a tree", Verb::Question("calls")),
        ("lines", "[FILE]", "How often each line ran", Verb::Question("lines")),
        ("output", "", "What the program wrote, and when", Verb::Question("output")),
    ]),
    ("Stopping", &[
        ("break b breakpoints", "[PLACE [if COND]]", "Stop at [FILE:]LINE or in a function. Alone, list them",
            Verb::Break { is_temporary: false }),
        ("tbreak", "PLACE [if COND]", "The same, once", Verb::Break { is_temporary: true }),
        ("watch", "EXPR [if COND]", "Stop when a variable, field or item is written", Verb::Watch),
        ("delete clear cl", "[NUMBER… | PLACE]", "Remove those breakpoints, or else all", Verb::Delete),
        ("catch", "none|uncaught|escaping|raised", "Choose the exceptions to stop at", Verb::Catch),
    ]),
    ("Looking", &[
        ("print p", "EXPR", "Show a value. A line that is no command does too, and so does !CODE", Verb::Print),
        ("pp", "EXPR", "Show a value with its parts", Verb::Expand),
        ("list l ll", "[[FILE:]LINE [, LINE]]", "Show source. Again, show more", Verb::List),
        ("where w bt backtrace", "[COUNT]", "Show the frames, top first", Verb::Where),
        ("up u", "[COUNT]", "Select the caller's frame", Verb::Up),
        ("down d", "[COUNT]", "Select the callee's frame", Verb::Down),
        ("frame f", "[NUMBER]", "Select a frame, or show the selected one", Verb::Frame),
        ("args a", "", "Show what the frame's arguments hold now", Verb::Arguments),
        ("locals", "", "Show the frame's arguments and variables", Verb::Locals),
        ("globals", "", "Show the variables of the frame's module", Verb::Globals),
        ("threads thread", "[NUMBER]", "List the threads, or select one", Verb::Threads),
    ]),
    ("Other", &[
        ("help h ?", "[COMMAND]", "List the commands. An empty line repeats a move or a listing", Verb::Help),
        ("quit q exit", "", "End a launched program, or leave an attached one running", Verb::Quit),
    ]),
];

impl Verb {
    pub fn needs_past(self) -> bool {
        matches!(self, Self::Move(Backwards(_)) | Self::Goto | Self::Watch | Self::Question(_))
    }

    /// What an empty line does after this one.
    pub fn repetition(self, line: &str) -> Option<String> {
        match self {
            Self::Move(_) | Self::Until | Self::Up | Self::Down => Some(line.into()),
            Self::List => Some("list".into()),
            _ => None,
        }
    }
}

fn entries() -> impl Iterator<Item = &'static Entry> {
    GROUPS.iter().flat_map(|(_, entries)| *entries)
}

fn find(name: &str) -> Option<&'static Entry> {
    entries().find(|(names, ..)| names.split(' ').any(|it| it == name))
}

/// The full ones.
pub fn names() -> impl Iterator<Item = &'static str> {
    entries().filter_map(|(names, ..)| names.split(' ').next())
}

/// Also gives the rest of the line.
pub fn parse(line: &str) -> (Verb, &str) {
    let line = line.trim();
    if let Some(code) = line.strip_prefix('!') {
        return (Verb::Print, code.trim_start());
    }
    let (name, rest) =
        line.split_once(char::is_whitespace).map_or((line, ""), |(name, rest)| (name, rest.trim_start()));
    match (name, find(name)) {
        // gdb's way to list things.
        ("info" | "i", _) => match find(rest) {
            Some((
                ..,
                verb @ (Verb::Break { .. }
                | Verb::Arguments
                | Verb::Locals
                | Verb::Globals
                | Verb::Threads
                | Verb::Frame),
            )) => (*verb, ""),
            _ => (Verb::Other, line),
        },
        // An assignment to a variable that has a command's name.
        _ if rest.starts_with('=') => (Verb::Other, line),
        (_, Some((_, "", ..))) if !rest.is_empty() && !rest.starts_with("--") => (Verb::Other, line),
        (_, Some((.., verb))) => (*verb, rest),
        (_, None) => (Verb::Other, line),
    }
}

/// For a line that has failed as code, and may have been meant as a command.
pub fn not_a_command(line: &str, failure: Failure) -> Failure {
    let name = line.split_whitespace().next().unwrap_or_default();
    match find(name) {
        Some((_, "", ..)) => refusal(format!("`{name}` takes nothing after it, and as code the line fails: {failure}")),
        None if name.chars().all(|it| it.is_ascii_lowercase() || it == '-') => {
            refusal(format!("{failure}\nNor is `{line}` a command. `help` lists them."))
        }
        _ => failure,
    }
}

pub fn help(name: &str) -> Result<Vec<String>> {
    let usage = |(names, takes, does, _): &Entry| [format!("  {} {takes}", names.replace(' ', ", ")), (*does).into()];
    if !name.is_empty() {
        let entry = find(name).ok_or_else(|| refusal(format!("`{name}` is no command. `help` lists them.")))?;
        return Ok(table([usage(entry)]));
    }
    let group =
        |(title, entries): &(&str, &[Entry])| [vec![format!("{title}:")], table(entries.iter().map(usage))].concat();
    Ok(GROUPS.iter().flat_map(group).collect())
}
