//! What a program wrote.

use stillframe_client::questions::{Channel, Output, Piece};

use super::parts::{by_position, notice, place, without_tabs};
use crate::line::{Line, Tone};

/// Each line that was written, with the position and the statement at which it began.
pub fn output(Output { output, rest }: &Output) -> Vec<Line> {
    let mut written = Vec::<(&Piece, String)>::new();
    for piece in output {
        for part in piece.text.split_inclusive('\n') {
            match written.last_mut() {
                Some((first, text)) if first.channel == piece.channel && !text.ends_with('\n') => *text += part,
                _ => written.push((piece, part.into())),
            }
        }
    }
    let places = Vec::from_iter(written.iter().map(|(first, _)| place(&first.spot.statement)));
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    let rows = written.iter().zip(places).map(|((first, text), place)| {
        let tone = if first.channel == Channel::Stderr { Tone::Fault } else { Tone::Plain };
        let text = without_tabs(text.lines().next().unwrap_or_default());
        (first.spot.at, Line::of(Tone::Faint, format!("{place:width$}  ")).and(tone, text))
    });
    let mut lines = by_position(rows.collect());
    lines.extend(notice(&rest.notice, output.is_empty().then_some("The recording has no such output.")));
    lines
}
