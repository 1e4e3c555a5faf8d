//! A list or a tree of calls.

use stillframe_client::questions::{Call, CallEnd, Calls};

use super::parts::{by_position, joined, notice, place};
use crate::line::{Line, Tone};

/// A deeper call gives its level as a number.
const MOST_INDENTS: u32 = 20;
/// Of each value, since a call has several on one line.
const MOST_CHARACTERS: usize = 60;

pub fn calls(Calls { calls, rest }: &Calls) -> Vec<Line> {
    let mut lines = by_position(calls.iter().map(|it| (it.spot.at, call(it))).collect());
    lines.extend(notice(&rest.notice, calls.is_empty().then_some("There are no such calls.")));
    lines
}

fn call(call: &Call) -> Line {
    let statement = &call.spot.statement;
    let level = if call.level > MOST_INDENTS { format!("[{}] ", call.level) } else { String::new() };
    let arguments = match call.began_earlier {
        true => Line::of(Tone::Faint, "began before the recording"),
        false => joined(call.arguments.iter().map(|it| Line::from(format!("{}=", it.name)).then(brief(&it.text())))),
    };
    Line::from("  ".repeat(call.level.min(MOST_INDENTS) as usize) + &level)
        .and(
            if statement.library { Tone::Faint } else { Tone::Heading },
            statement.procedure.clone().unwrap_or_default(),
        )
        .then("(")
        .then(arguments)
        .and(
            Tone::Notice,
            if call.more_arguments > 0 { format!(", and {} more", call.more_arguments) } else { "".into() },
        )
        .then(")")
        .then(outcome(call))
        .and(Tone::Faint, format!("  {}", place(statement)))
}

fn outcome(call: &Call) -> Line {
    match (call.end, &call.result) {
        (CallEnd::Ended, Some(result)) => Line::from(" -> ").then(brief(result)),
        (CallEnd::Ended, None) => Line::default(),
        (CallEnd::Raised, _) => {
            Line::of(Tone::Fault, format!(" raised {}", call.exception.as_deref().unwrap_or("an exception")))
        }
        (CallEnd::Open, _) => Line::of(Tone::Notice, " has not returned"),
        (CallEnd::Unread, _) => Line::of(Tone::Notice, " goes on beyond what was read"),
    }
}

fn brief(value: &str) -> Line {
    let cut = value.char_indices().nth(MOST_CHARACTERS).map(|(end, _)| format!("{}…", &value[..end]));
    Line::of(Tone::Value, cut.unwrap_or_else(|| value.into()))
}
