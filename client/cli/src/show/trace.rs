//! The runs of a line.

use stillframe_client::questions::{Hit, Trace};

use super::parts::{assignment, by_position, joined, nearby, notice, source};
use crate::line::{Line, Tone};

pub fn trace(Trace { file, line, hits, rest }: &Trace) -> Vec<Line> {
    let mut lines = Vec::from_iter(hits.first().map(|first| {
        let text = source(&first.spot.statement).map(|text| format!("  {text}"));
        Line::of(Tone::Heading, format!("{}:{line}", nearby(file))).then(text.unwrap_or_default())
    }));
    lines.extend(by_position(hits.iter().map(|hit| (hit.spot.at, values(hit))).collect()));
    lines.extend(notice(&rest.notice, hits.is_empty().then_some("The line has no such runs.")));
    lines
}

fn values(hit: &Hit) -> Line {
    let values = joined(hit.values.iter().map(assignment));
    hit.problem.iter().fold(values, |values, problem| values.and(Tone::Notice, format!("  ({problem})")))
}
