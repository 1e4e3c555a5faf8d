//! What several answers show.

use std::{env, path::Path};

use stillframe_client::{
    proto::Range,
    questions::{At, Named, Statement},
};

use crate::{
    line::{Line, Tone},
    words::location,
};

const TAB: &str = "    ";

/// A column of positions, each with what follows it.
pub fn by_position(rows: Vec<(At, Line)>) -> Vec<Line> {
    let width = width_of(rows.iter().map(|(at, _)| *at));
    rows.into_iter().map(|(at, rest)| position(at, width).then(rest)).collect()
}

pub fn width_of(positions: impl Iterator<Item = At>) -> usize {
    positions.map(|at| at.to_string().len()).max().unwrap_or(0)
}

pub fn position(at: At, width: usize) -> Line {
    Line::of(Tone::Position, at.to_string()).then(" ".repeat(width.saturating_sub(at.to_string().len()) + 2))
}

/// `shop.py:7`, or nothing outside any statement.
pub fn place(statement: &Statement) -> String {
    location(&nearby(statement.file.as_deref().unwrap_or_default()), statement.line.map(Range::from))
        .unwrap_or_default()
}

/// A path from the working folder, if it is in that.
pub fn nearby(file: &str) -> String {
    let within = env::current_dir().ok().and_then(|folder| Path::new(file).strip_prefix(folder).ok());
    within.map_or(file.into(), |path| path.display().to_string())
}

/// A statement's text, without its indentation.
pub fn source(statement: &Statement) -> Option<String> {
    statement.source.as_deref().map(|text| without_tabs(text.trim()))
}

/// The terminal would escape them.
pub fn without_tabs(text: &str) -> String {
    text.replace('\t', TAB)
}

/// `name = value`.
pub fn assignment(named: &Named) -> Line {
    Line::from(format!("{} = ", named.name))
        .and(if named.value.is_some() { Tone::Value } else { Tone::Fault }, named.text())
}

pub fn joined(parts: impl IntoIterator<Item = Line>) -> Line {
    parts.into_iter().reduce(|line, part| line.then(", ").then(part)).unwrap_or_default()
}

/// The daemon's notice, or else the sentence for an answer that is empty.
pub fn notice(notice: &Option<String>, otherwise: Option<&str>) -> Option<Line> {
    notice.as_deref().or(otherwise).map(|notice| Line::of(Tone::Notice, notice))
}
