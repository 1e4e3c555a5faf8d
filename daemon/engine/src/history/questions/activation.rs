//! Going back through what one frame did, and passing over all that ran above it or elsewhere.

use crate::{
    Result,
    history::{
        Past, Summary,
        commit::{Advance, Mark, Stride},
        walk::Walk,
    },
    model::*,
    state::Effect,
};

pub(super) struct Activation<'a> {
    walk: Walk<'a>,
    id: FrameId,
    seat: Seat,
    /// A frame that it called, or itself, whose coming to the stack is next to matter.
    awaited: Option<FrameId>,
}

/// Something that a frame did, between two marks.
pub(super) struct Deed {
    pub from: Mark,
    pub to: Mark,
    pub kind: DeedKind,
}

pub(super) enum DeedKind {
    Statement(Advance),
    /// A frame above it has ended, or yielded.
    Return(FrameId),
    Beginning,
}

impl<'a> Activation<'a> {
    /// `frame` is as it was at the mark.
    pub fn before(past: Past<'a>, mark: Mark, id: FrameId, frame: &Frame) -> Self {
        Self { walk: past.earlier(mark), id, seat: frame.seat(), awaited: (!frame.is_pushed()).then_some(id) }
    }

    /// `None` where history begins.
    pub fn next(&mut self) -> Result<Option<Deed>> {
        loop {
            let (awaited, Seat { stack, depth, .. }) = (self.awaited, self.seat);
            let is_wanted = |it: &Summary| {
                it.has_gap || awaited.map_or_else(|| it.reaches(stack, depth.saturating_add(1)), |id| it.may_seat(id))
            };
            let Some(stride) = self.walk.next_where(is_wanted)?.filter(|it| !it.follows_gap) else { return Ok(None) };
            let kind = match awaited {
                Some(id) => {
                    let seats = stride.seats(id).filter(|(before, after)| before.is_on_stack() != after.is_on_stack());
                    self.awaited.take_if(|_| seats.is_some() || begins(stride, id));
                    self.seat = seats.filter(|_| id == self.id).map_or(self.seat, |(before, _)| before);
                    None
                }
                None if begins(stride, self.id) => Some(DeedKind::Beginning),
                None if stride.seats(self.id).is_some_and(|(before, _)| !before.is_on_stack()) => {
                    self.awaited = Some(self.id);
                    None
                }
                None => {
                    self.awaited = leaver_above(stride, self.id);
                    let advance = stride.advance().filter(|it| it.frame == self.id);
                    self.awaited.map(DeedKind::Return).or(advance.map(DeedKind::Statement))
                }
            };
            if let Some(kind) = kind {
                return Ok(Some(Deed { from: stride.from, to: stride.to, kind }));
            }
        }
    }
}

fn begins(stride: Stride, frame: FrameId) -> bool {
    stride.begun().any(|(begun, _)| begun == frame)
}

/// The frame that a stride takes off the top of another.
fn leaver_above(stride: Stride, below: FrameId) -> Option<FrameId> {
    stride.effects.iter().zip(stride.inverses).find_map(|pair| {
        let (id, before) = match pair {
            (Effect::Frame(id, None), Effect::Frame(_, Some(frame))) => (id, frame.seat()),
            (Effect::Seat(id, after), Effect::Seat(_, before)) if !after.is_on_stack() => (id, *before),
            _ => return None,
        };
        (before.is_on_stack() && before.caller == Some(below)).then_some(*id)
    })
}
