//! A source, with how often each line ran.

use std::collections::HashSet;

use stillframe_client::questions::Lines;

use super::parts::{nearby, notice, without_tabs};
use crate::line::{Line, Tone};

/// Without the source's text, it lists only the lines that have a count.
pub fn lines(counts: &Lines, text: &str) -> Vec<Line> {
    let (texts, never_ran) = (Vec::from_iter(text.lines()), HashSet::<&u32>::from_iter(&counts.never_ran));
    let mut numbers =
        Vec::from_iter((1..).take(texts.len()).chain(counts.lines.keys().chain(&counts.never_ran).copied()));
    numbers.sort_unstable();
    numbers.dedup();
    let digits = |most: u64| most.to_string().len();
    let count_width = digits(counts.lines.values().copied().max().unwrap_or(0));
    let number_width = digits(numbers.last().copied().unwrap_or(0).into());

    let mut lines = vec![Line::of(Tone::Heading, nearby(&counts.file))];
    lines.extend(numbers.into_iter().map(|number| {
        let (tone, count) = match counts.lines.get(&number) {
            Some(runs) => (Tone::Value, runs.to_string()),
            None if never_ran.contains(&number) => (Tone::Fault, "0".into()),
            None => (Tone::Plain, String::new()),
        };
        let text = texts.get((number as usize).wrapping_sub(1)).map(|text| format!(" {}", without_tabs(text)));
        Line::of(tone, format!("{count:>count_width$}"))
            .and(Tone::Faint, format!("  {number:>number_width$} |"))
            .then(text.unwrap_or_default().trim_end())
    }));
    lines.extend(notice(&counts.notice, None));
    lines
}
