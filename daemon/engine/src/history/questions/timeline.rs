//! Time in a recording, which is the number of statements so far.

use super::{Reader, Spot};
use crate::{
    Result,
    history::{
        Past, Position, Summary,
        commit::{Mark, Stride},
    },
    model::*,
};

/// A longer recording is outlined from its summaries alone.
const MOST_READ_EFFECTS: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub statements: u64,
    pub calls: u64,
    pub outputs: u64,
    pub exceptions: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Output,
    Exception,
}

#[derive(Debug)]
pub struct Located {
    pub spot: Spot,
    pub time: u64,
    pub output: Option<Value>,
    pub exception: Option<Exception>,
}

impl Span {
    fn of_summary(summary: &Summary) -> Self {
        let calls = summary.calls.iter().fold(0, |sum, (_, count)| count.saturating_add(sum));
        let (outputs, exceptions) = (summary.events.outputs, summary.events.exceptions);
        Self { statements: summary.statement_count(), calls, outputs, exceptions }
    }

    fn of_stride(stride: Stride) -> Self {
        Self {
            statements: stride.advance().is_some().into(),
            calls: if stride.is_sighting() { 0 } else { stride.begun().count() as u64 },
            outputs: stride.output().is_some().into(),
            exceptions: stride.exception().is_some_and(|it| it.course.is_new()).into(),
        }
    }

    fn add(&mut self, other: Self) {
        self.statements = self.statements.saturating_add(other.statements);
        self.calls = self.calls.saturating_add(other.calls);
        self.outputs = self.outputs.saturating_add(other.outputs);
        self.exceptions = self.exceptions.saturating_add(other.exceptions);
    }

    fn has(self, event: Event) -> bool {
        0 < if event == Event::Output { self.outputs } else { self.exceptions }
    }
}

impl Past<'_> {
    /// At most so many spans, which together are all of history.
    pub fn timeline(self, most: u64) -> Result<Vec<Span>> {
        let (mut pieces, mut whole, mut effects) = (Vec::new(), Span::default(), 0_u64);
        for found in self.summaries() {
            let (_, summary, _) = found?;
            effects = effects.saturating_add(summary.effects);
            whole.add(*pieces.push_mut(Span::of_summary(&summary)));
        }
        let (length, mut spans) = (whole.statements.div_ceil(most.max(1)).max(1), Vec::<Span>::new());
        let mut add = |piece: Span| match spans.last_mut() {
            Some(last) if last.statements < length || piece.statements == 0 => last.add(piece),
            _ => spans.push(piece),
        };
        if effects > MOST_READ_EFFECTS {
            pieces.into_iter().for_each(add);
        } else {
            let mut walk = self.later(self.beginning());
            while let Some(stride) = walk.next()? {
                add(Span::of_stride(stride));
            }
        }
        Ok(spans)
    }

    /// The start of the statement that has a time, or of the last if history is shorter.
    pub fn position_of_time(self, time: u64) -> Result<Position> {
        let (mut passed, mut before, mut start) = (0_u64, 0, self.beginning());
        for found in self.summaries() {
            let (first, summary, _) = found?;
            if summary.has_statement() {
                (before, start) = (passed, first);
            }
            passed = passed.saturating_add(summary.statement_count());
            if passed >= time {
                break;
            }
        }
        let (mut walk, mut found) = (self.later(start), self.end());
        for _ in before..time.min(passed) {
            let Some(next) = walk.find(|_| true, |it| it.advance().map(|_| it.to))? else { break };
            found = next;
        }
        Ok(found.position())
    }

    /// A position, or else the first such event after it.
    pub fn locate(self, at: Option<Position>, event: Option<Event>) -> Result<Option<Located>> {
        let mark = self.mark_or(at, self.end())?;
        let found = match event {
            None => Some((mark, None, None)),
            Some(event) => self.later(mark).find(
                |it| Span::of_summary(it).has(event),
                |it| {
                    Span::of_stride(it)
                        .has(event)
                        .then(|| (it.to, it.output().map(|it| it.1.clone()), it.exception().cloned()))
                },
            )?,
        };
        let Some((mark, output, exception)) = found else { return Ok(None) };
        Ok(Some(Located { spot: Reader::new(self).spot(mark)?, time: self.time_at(mark)?, output, exception }))
    }

    pub(super) fn time_at(self, mark: Mark) -> Result<u64> {
        let mut time = 0_u64;
        for found in self.summaries() {
            let (first, summary, last) = found?;
            if last > mark {
                let mut walk = self.later(first);
                while walk.mark < mark
                    && let Some(stride) = walk.next()?
                {
                    time = time.saturating_add(stride.advance().is_some().into());
                }
                break;
            }
            time = time.saturating_add(summary.statement_count());
        }
        Ok(time)
    }
}
