//! The frame that a step stays in. It is followed across its suspensions, and gives way to its caller when it ends.

use super::{Motion, Past, Seek, Summary, commit::Stride};
use crate::{Result, model::*, state::State};

#[derive(Clone, Copy)]
pub(super) enum Home {
    /// A frame, as it is seated where the search has come to.
    Frame(FrameId, Seat),
    /// The search has passed the bottom frame of this stack, so the next one there will do.
    Bottom(StackId),
}

impl Home {
    /// `None` for a step that no frame bounds.
    pub fn of(seek: &Seek, state: &State) -> Option<Self> {
        let mut frames = state.frames(state.stack(seek.stack).ok()?);
        let top = frames.next()?;
        let (id, frame) = match seek.motion {
            Motion::Continue | Motion::StepIn => return None,
            Motion::Next => top,
            Motion::StepOut => frames.next().unwrap_or(top),
        };
        Some(Self::Frame(id, frame.seat()))
    }

    pub fn frame(self) -> Option<FrameId> {
        if let Self::Frame(id, _) = self { Some(id) } else { None }
    }

    /// Whether a segment may hold one of its statements, or may move it.
    pub fn may_be_in(self, summary: &Summary) -> bool {
        match self {
            Self::Frame(_, seat) if seat.is_on_stack() => summary.reaches(seat.stack, seat.depth),
            Self::Frame(id, _) => summary.may_seat(id),
            Self::Bottom(stack) => summary.reaches(stack, 1),
        }
    }

    /// As far as can be told without the state of the time.
    pub fn may_be(self, id: FrameId) -> bool {
        !matches!(self, Self::Frame(home, _) if home != id)
    }

    pub fn is(self, id: FrameId, frame: &Frame) -> bool {
        match self {
            Self::Frame(home, _) => home == id,
            Self::Bottom(stack) => frame.stack == stack && frame.depth == 1,
        }
    }

    /// What it is on the other side of a stride.
    pub fn across(self, stride: Stride, backwards: bool, past: Past) -> Result<Self> {
        let Self::Frame(id, _) = self else { return Ok(self) };
        let leave = |home, (frame, seat): (FrameId, Seat)| match home {
            Self::Frame(home, _) if home == frame => Self::below(seat, stride),
            _ => home,
        };
        Ok(match stride.seats(id) {
            None if backwards => stride.begun().map(|(id, frame)| (id, frame.seat())).fold(self, leave),
            None => stride.ended().fold(self, leave),
            Some((before, _)) if backwards => Self::Frame(id, before),
            Some((_, after)) if after.is_on_stack() || past.resumes(id, stride)? => Self::Frame(id, after),
            // Its last suspension is its end.
            Some((before, _)) => Self::below(before, stride),
        })
    }

    /// Its own caller matters only once it ends, and the stride that ends it tells that.
    fn below(Seat { stack, depth, caller }: Seat, stride: Stride) -> Self {
        match caller.filter(|_| !stride.borders_empty(stack)) {
            Some(caller) => Self::Frame(caller, Seat { stack, depth: depth.saturating_sub(1), caller: None }),
            None => Self::Bottom(stack),
        }
    }
}

impl Past<'_> {
    fn resumes(self, frame: FrameId, suspension: Stride) -> Result<bool> {
        Ok(self.later(suspension.to).find(|it| it.may_seat(frame), |it| it.seats(frame))?.is_some())
    }
}
