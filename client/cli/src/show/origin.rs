//! The way that a value came.

use stillframe_client::questions::{Operand, Origin, OriginStep, Passage};

use super::parts::{notice, place, position, source, width_of};
use crate::line::{Line, Tone};

/// `command` gives what a person types to go on from an operand.
pub fn origin(origin: &Origin, mut command: impl FnMut(&Operand) -> String) -> Vec<Line> {
    let width = width_of(origin.steps.iter().map(|step| step.spot.at));
    let mut lines = Vec::from_iter(origin.steps.iter().flat_map(|it| step(it, width)));
    lines.extend(notice(&origin.notice, None));
    for operand in &origin.operands {
        lines.push(Line::from("  ").then(held(&operand.name, &operand.value)));
        lines.push(Line::of(Tone::Faint, format!("      {}", command(operand))));
    }
    lines
}

fn step(OriginStep { spot, name, value, passage }: &OriginStep, width: usize) -> Vec<Line> {
    let verb = match passage {
        Passage::Stored => "stored",
        Passage::Passed => "passed",
        Passage::Returned => "returned",
        Passage::Seen => "seen",
    };
    let statement = &spot.statement;
    let within = statement.procedure.as_ref().map(|procedure| format!(" in {procedure}")).unwrap_or_default();
    let whence = format!("  {verb}{within}  {}", place(statement));
    let mut lines = vec![position(spot.at, width).then(held(name, value)).and(Tone::Faint, whence)];
    // The statement that was running when a value was seen need not be the one that wrote it.
    let text = source(statement).filter(|_| *passage != Passage::Seen);
    lines.extend(text.map(|text| format!("{:width$}  > {text}", "").into()));
    lines
}

fn held(name: &str, value: &Option<String>) -> Line {
    value.iter().fold(Line::of(Tone::Heading, name), |name, value| name.then(" = ").and(Tone::Value, value))
}
