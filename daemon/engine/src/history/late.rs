//! Changes that a recording found only some statements after they were made.

use std::cell::Cell;

use super::{
    Cursor, Past, Position, Summary,
    commit::{Mark, Stride},
};
use crate::{Result, model::*, state::Effect};

/// The two points that a change lies between.
#[derive(Clone, Debug)]
pub struct Late {
    /// The start of the first statement that may have made it, or else of what history has.
    pub since: Landmark,
    pub found: Landmark,
}

#[derive(Clone, Debug)]
pub struct Landmark {
    pub position: Position,
    /// The frame that was running, as it was then.
    pub frame: Option<SharedFrame>,
}

impl Stride<'_> {
    /// How many statements may have made its change, if it was found late.
    pub(super) fn lateness(&self) -> Option<u64> {
        self.effects.iter().find_map(|it| if let Effect::Late { statements } = it { Some(*statements) } else { None })
    }
}

impl Past<'_> {
    /// `after` is the cursor just after the stride.
    pub(super) fn late(self, stride: Stride, after: &Cursor) -> Result<Option<Late>> {
        let Some(statements) = stride.lateness() else { return Ok(None) };
        let (mut since, (mark, frame)) = (after.clone(), self.statements_back(stride, statements)?);
        self.bring(&mut since, mark)?;
        Ok(Some(Late { since: landmark(&since, frame), found: landmark(after, self.running_frame(after)?) }))
    }

    /// The start of the statement so many before a stride, and its frame. A gap, or the start of history, has no frame.
    fn statements_back(self, stride: Stride, count: u64) -> Result<(Mark, Option<FrameId>)> {
        let (mut walk, left) = (self.earlier(stride.to), Cell::new(count.max(1)));
        // This has the walk read the stride's own segment, whose summary also counts the statements after it.
        if walk.next()?.is_none_or(|own| own.follows_gap) {
            return Ok((stride.from, None));
        }
        let is_wanted = |summary: &Summary| {
            let passed = summary.statement_count();
            let is_wanted = summary.has_gap || passed >= left.get();
            left.update(|left| if is_wanted { left } else { left - passed });
            is_wanted
        };
        let found = walk.find(is_wanted, |stride| match stride.advance() {
            Some(advance) if left.replace(left.get() - 1) == 1 => Some((stride.to, Some(advance.frame))),
            _ => stride.follows_gap.then_some((stride.from, None)),
        })?;
        Ok(found.unwrap_or((walk.mark, None)))
    }
}

fn landmark(cursor: &Cursor, frame: Option<FrameId>) -> Landmark {
    Landmark { position: cursor.position(), frame: frame.and_then(|id| cursor.state.frames.get(&id).cloned()) }
}
