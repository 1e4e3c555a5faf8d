//! One run of a statement: the lines that it passed, and the calls that it made.

use std::sync::Arc;

use super::super::{
    Reader,
    activation::{Activation, DeedKind},
};
use crate::{Result, history::commit::Mark, model::*};

const MOST_RUNS: usize = 64;
/// C code may call back any number of times.
const MOST_RETURNS: usize = 256;
const MOST_TERMS: usize = 10_000;

pub(super) struct Statement {
    pub frame: FrameId,
    pub reads: Arc<Reads>,
    /// Where it had come to.
    pub line: u32,
    pub end: Mark,
    /// Newest first.
    pub runs: Vec<Run>,
    /// Some of its start is not known.
    pub is_cut: bool,
}

/// A stay on one line.
pub(super) struct Run {
    pub line: u32,
    pub start: Mark,
    /// The frames that returned or yielded to it, each with the mark just before. Newest first.
    pub returns: Vec<(FrameId, Mark)>,
}

impl Statement {
    /// Where a frame came to the line that it is at.
    pub fn start(reader: &mut Reader, id: FrameId, mark: Mark) -> Result<Option<Mark>> {
        let (past, frame) = (reader.past, reader.state(mark)?.frame(id)?);
        let (mut walk, line, procedure) = (past.earlier(mark), frame.location.line, frame.procedure.id);
        let has_line =
            |it: &crate::Summary| it.statements.iter().any(|it| (it.procedure, it.line) == (procedure, line));
        walk.find(has_line, |stride| stride.advance().filter(|it| it.frame == id).map(|_| stride.to))
    }

    /// The one that a frame is in at a mark, as far back as some terms need. `None` if the frame has no reads.
    pub fn before(
        reader: &mut Reader,
        id: FrameId,
        end: Mark,
        terms: impl Iterator<Item = u32>,
    ) -> Result<Option<Self>> {
        let (past, frame) = (reader.past, reader.state(end)?.frame(id)?.clone());
        let Some(reads) = frame.reads().cloned() else { return Ok(None) };
        let (line, mut activation) = (frame.location.line, Activation::before(past, end, id, &frame));
        let lines = lines_of(&reads, terms, line);
        let (mut runs, mut returns) = (Vec::new(), Vec::new());
        let is_cut = loop {
            let Some(deed) = activation.next()?.filter(|_| runs.len() < MOST_RUNS) else { break true };
            match deed.kind {
                DeedKind::Beginning => break false,
                DeedKind::Return(callee) if returns.len() < MOST_RETURNS => returns.push((callee, deed.from)),
                DeedKind::Return(_) => {
                    runs.extend(Self::start(reader, id, deed.from)?.map(|start| Run { line, start, returns }));
                    break true;
                }
                DeedKind::Statement(advance) => {
                    runs.push(Run { line: advance.to.line, start: deed.to, returns: std::mem::take(&mut returns) });
                    if advance.from.line == advance.to.line || !lines.contains(&advance.from.line) {
                        break false;
                    }
                }
            }
        };
        Ok(Some(Self { frame: id, reads, line, end, runs, is_cut }))
    }

    /// Where a term's operands are as it read them, as nearly as history has that.
    pub fn start_of(&self, term: &Term) -> Mark {
        let run = self.runs.iter().find(|it| it.line == term.line).or(self.runs.first());
        run.map_or(self.end, |it| it.start)
    }
}

fn lines_of(reads: &Reads, terms: impl Iterator<Item = u32>, line: u32) -> std::ops::RangeInclusive<u32> {
    let (mut waiting, mut first, mut last) = (Vec::from_iter(terms), line, line);
    for _ in 0..MOST_TERMS {
        let Some(term) = waiting.pop().map(|index| reads.term(index)) else { break };
        if term.line > 0 {
            (first, last) = (first.min(term.line), last.max(term.line));
        }
        waiting.extend(term.operands.iter().map(|it| it.1).take(MOST_TERMS.saturating_sub(waiting.len())));
    }
    first..=last
}
