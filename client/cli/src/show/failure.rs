//! How a program ended.

use stillframe_client::questions::{Failure, Frame, Frames, ProgramEnd};

use super::parts::{assignment, place, source, without_tabs};
use crate::{
    line::{Line, Tone},
    words::counted,
};

pub fn failure(Failure { cause, end, exception, at, stack, .. }: &Failure) -> Vec<Line> {
    let tone = if matches!(end, ProgramEnd::Failed | ProgramEnd::Lost) { Tone::Fault } else { Tone::Heading };
    let mut lines = Vec::from_iter(cause.lines().map(|line| Line::of(tone, without_tabs(line))));
    let event = if exception.is_some() { "It was raised at " } else { "The recording ends at " };
    lines.extend(at.map(|at| Line::from(event).and(Tone::Position, at.to_string()).then(".")));
    lines.extend(frames(stack));
    lines
}

/// Top first, each after an empty line.
fn frames(Frames { frames, .. }: &Frames) -> Vec<Line> {
    let depths_below = frames.iter().skip(1).map(|below| below.depth).chain([0]);
    let mut lines = Vec::new();
    for (shown, below) in frames.iter().zip(depths_below) {
        lines.extend(frame(shown));
        if let left_out @ 1.. = shown.depth.saturating_sub(below + 1) {
            lines.extend([Line::default(), Line::of(Tone::Faint, format!("… {}", counted(left_out, "more frame")))]);
        }
    }
    lines
}

fn frame(Frame { statement, depth, variables, variables_left_out }: &Frame) -> Vec<Line> {
    let (tone, procedure) = (if statement.library { Tone::Faint } else { Tone::Heading }, statement.procedure.clone());
    let title = Line::from(format!("#{depth} ")).and(tone, procedure.unwrap_or_default());
    let mut lines = vec![Line::default(), title.and(Tone::Faint, format!("  {}", place(statement)))];
    lines.extend(source(statement).map(|text| format!("  > {text}").into()));
    lines.extend(variables.iter().map(|variable| Line::from("    ").then(assignment(variable))));
    if *variables_left_out > 0 {
        lines.push(Line::of(Tone::Faint, format!("    … {}", counted(*variables_left_out, "more variable"))));
    }
    lines
}
