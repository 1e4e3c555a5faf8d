//! One seek, under way. It reads the effects alone, and brings its cursor along only where it might stop.

use super::cursor::{Advance, Cursor, Mark, Stride};
use crate::*;

type Found = (StackId, Cause);

pub(super) struct Search<'a> {
    session: &'a Session,
    seek: &'a Seek,
    cursor: Cursor,
    /// The state that it began in, and the top of the stack that steps.
    origin: State,
    top: Option<FrameId>,
    /// It has passed the bottom frame of that stack, so the next may be another.
    has_left_stack: bool,
}

impl<'a> Search<'a> {
    pub fn new(session: &'a Session, cursor: Cursor, seek: &'a Seek) -> Self {
        let origin = cursor.state.clone();
        let top = origin.stack(seek.stack).ok().and_then(|stack| stack.top);
        Self { session, seek, cursor, origin, top, has_left_stack: false }
    }

    pub fn run(mut self) -> (Cursor, StackId, Cause) {
        let (stack, cause) = if self.seek.backwards { self.backwards() } else { self.forwards() };
        (self.cursor, stack, cause)
    }

    fn forwards(&mut self) -> Found {
        let (session, mut written) = (self.session, Vec::new());
        for stride in session.history.later(self.cursor.mark) {
            self.pass(stride);
            if written.is_empty() {
                written = self.data_hits(stride);
            }
            if let Some(found) = stride.advance().and_then(|advance| self.stop_at(stride.to, advance, &mut written)) {
                return found;
            }
        }
        self.cursor = session.present();
        (self.seek.stack, if written.is_empty() { Cause::HistoryEnds } else { Cause::Breakpoints(written) })
    }

    fn backwards(&mut self) -> Found {
        let (session, start) = (self.session, self.cursor.mark);
        let (mut earliest, mut has_seen_own) = (None, self.top.is_none());
        for stride in session.history.earlier(start) {
            self.pass(stride);
            if let Some(advance) = stride.advance() {
                // The statement that the seek starts in is no step back.
                let is_own = !has_seen_own && self.stack_at(stride.to, advance) == Some(self.seek.stack);
                let is_current = (earliest.is_none() || is_own) && self.was_on_top(advance.frame);
                (earliest, has_seen_own) = (Some((stride.to, advance)), has_seen_own || is_own);
                if !is_current && let Some(found) = self.stop_at(stride.to, advance, &mut Vec::new()) {
                    return found;
                }
            }
            if stride.follows_gap {
                break;
            }
            let written = self.data_hits(stride);
            if !written.is_empty() {
                return (self.rewind_statement(stride.from), Cause::Breakpoints(written));
            }
        }
        let stack = earliest.and_then(|(mark, advance)| self.stack_at(mark, advance));
        session.bring(&mut self.cursor, earliest.map_or(start, |(mark, _)| mark));
        (stack.unwrap_or(self.seek.stack), Cause::HistoryBegins)
    }

    fn pass(&mut self, stride: Stride) {
        self.has_left_stack |= self.seek.motion != Motion::Continue && stride.borders_empty(self.seek.stack);
    }

    fn was_on_top(&self, id: FrameId) -> bool {
        self.origin.frame(id).and_then(|frame| self.origin.stack(frame.stack)).is_ok_and(|stack| stack.top == Some(id))
    }

    fn stack_at(&mut self, mark: Mark, advance: Advance) -> Option<StackId> {
        self.session.bring(&mut self.cursor, mark);
        Some(self.cursor.state.frame(advance.frame).ok()?.stack)
    }

    /// Goes to the start of the statement that was running at a mark, if history has it.
    fn rewind_statement(&mut self, mark: Mark) -> StackId {
        let session = self.session;
        session.bring(&mut self.cursor, mark);
        let Some(stack) = session.running_stack(&self.cursor) else { return StackId::MAIN };
        let is_running = |it: Advance| self.cursor.state.frame(it.frame).is_ok_and(|frame| frame.stack == stack);
        let start = session.history.earlier(mark).find(|stride| stride.advance().is_some_and(is_running));
        session.bring(&mut self.cursor, start.map_or(mark, |stride| stride.to));
        stack
    }

    /// Whether to stop just after an advance. `written` are the data breakpoints that wait for a statement.
    fn stop_at(&mut self, mark: Mark, advance: Advance, written: &mut Vec<Hit>) -> Option<Found> {
        let breakpoints = self.seek.breakpoints.iter();
        let may_hit = !written.is_empty() || breakpoints.clone().any(|it| it.trap.may_catch(advance));
        if !may_hit && !self.may_end_in(advance.frame) {
            return None;
        }
        self.session.bring(&mut self.cursor, mark);
        let (then, present) = (&self.cursor.state, &self.session.state);
        let frame = then.frame(advance.frame).ok()?;
        let reached = breakpoints.filter(|it| it.trap.catches(advance, frame, then, present));
        written.extend(reached.filter_map(|it| it.check(then, Origin::Frame(advance.frame))));
        match written.is_empty() {
            true => self.ends_in(advance.frame, frame).then_some((frame.stack, Cause::Step)),
            false => Some((frame.stack, Cause::Breakpoints(std::mem::take(written)))),
        }
    }

    fn may_end_in(&self, id: FrameId) -> bool {
        match self.seek.motion {
            Motion::Continue => false,
            Motion::StepIn => true,
            Motion::Next | Motion::StepOut => self.top.is_none() || self.has_left_stack || self.is_around(id),
        }
    }

    fn ends_in(&self, id: FrameId, frame: &Frame) -> bool {
        match self.seek.motion {
            Motion::Continue => false,
            _ if self.top.is_none() => true,
            _ if frame.stack != self.seek.stack => false,
            Motion::StepIn => true,
            Motion::Next => self.is_around(id) || frame.depth == 1,
            Motion::StepOut => (self.is_around(id) || frame.depth == 1) && self.top != Some(id),
        }
    }

    /// Ids never repeat, so a frame that the origin had is the same activation or one of its callers.
    fn is_around(&self, id: FrameId) -> bool {
        self.origin.frames.contains_key(&id)
    }

    /// The data breakpoints that an operation hit.
    fn data_hits(&mut self, stride: Stride) -> Vec<Hit> {
        let (session, mut hits) = (self.session, Vec::new());
        for breakpoint in &self.seek.breakpoints {
            if matches!(&breakpoint.trap, Trap::Data(place) if stride.writes(place)) {
                session.bring(&mut self.cursor, stride.to);
                let top = session.running_stack(&self.cursor).and_then(|it| self.cursor.state.stack(it).ok()?.top);
                hits.extend(breakpoint.check(&self.cursor.state, top.map_or(Origin::Debugger, Origin::Frame)));
            }
        }
        hits
    }
}
