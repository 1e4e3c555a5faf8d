//! The runs of one line.

use super::{Reader, Sink, Spot};
use crate::{
    Error, Result,
    history::{Past, Position, Summary, Trap, editions::Editions},
    model::*,
    view::{Expression, Origin},
};

#[derive(Debug)]
pub struct Trace {
    pub module: SymbolId,
    /// In its present text.
    pub line: u32,
    pub condition: Option<Expression>,
    pub frame: Option<FrameId>,
    pub backwards: bool,
    /// Only the runs beyond this.
    pub beyond: Option<Position>,
}

impl Past<'_> {
    /// Each run comes with why it is not known whether it belongs, if that is so.
    pub fn trace(
        self,
        trace: &Trace,
        start: Option<Position>,
        page: &mut dyn Sink<(Spot, Option<Error>)>,
    ) -> Result<Option<Position>> {
        let traps = [Trap::Statement(trace.module, Range { line: trace.line, ..Range::default() })];
        let ([trap], mut editions, mut reader) = (&traps, Editions::new(self), Reader::new(self));
        let beyond = trace.beyond.map(|it| self.mark(it)).transpose()?;
        let start =
            self.mark_or(start, beyond.unwrap_or(if trace.backwards { self.end() } else { self.beginning() }))?;
        let mut walk = if trace.backwards { self.earlier(start) } else { self.later(start) };
        // The search ends with the frame.
        let may_end = |it: &Summary| trace.frame.is_some_and(|id| it.has_born(id.0) || it.events.ended.contains(&id));
        while let Some(stride) = walk.next_where(|it| editions.may_catch_in(trap, it) || may_end(it))? {
            let advance = stride.run().filter(|it| trace.frame.is_none_or(|frame| frame == it.frame));
            if let Some(advance) = advance.filter(|_| Some(stride.to) != beyond)
                && (trap.may_catch(advance) || editions.may_catch_at(&traps, stride.to.position().revision)?)
            {
                let state = reader.state(stride.to)?;
                let mut belongs = state.frame(advance.frame).and_then(|it| editions.catches(trap, advance, it, state));
                if let (Ok(true), Some(condition)) = (&belongs, &trace.condition) {
                    belongs = reader.read(stride.to, |state| state.holds(condition, Origin::Frame(advance.frame)))?;
                    self.patience.check(0)?;
                }
                if belongs != Ok(false) {
                    if page.room() == 0 {
                        return Ok(Some(if trace.backwards { stride.to } else { stride.from }.position()));
                    }
                    page.add((reader.spot_in(stride.to, Some(advance.frame))?, belongs.err()));
                }
            }
            let leaves = |id| match trace.backwards {
                true => stride.begun().any(|it| it.0 == id),
                false => stride.removed().any(|it| it.0 == id),
            };
            if trace.frame.is_some_and(leaves) {
                break;
            }
            if page.is_due() {
                return Ok(Some(walk.mark.position()));
            }
        }
        Ok(None)
    }
}
