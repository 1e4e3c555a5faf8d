//! The calls of a procedure, or a tree of calls, each with its arguments and what came of it.

use std::cell::Cell;

use arcstr::ArcStr;
use foldhash::HashMap;

use super::{Reader, Sink, Spot};
use crate::{
    Result,
    history::{
        Past, Position, Summary,
        commit::{Mark, Stride},
    },
    model::*,
    state::{Effect, State},
    view::Origin,
};

const MOST_ARGUMENTS: usize = 255;

/// Which calls to list.
#[derive(Debug)]
pub enum Calls {
    /// Those of the procedures whose paths end in these names, after a position if there is one.
    Of(String, Option<Position>),
    /// Those under one frame, or else all.
    Tree { root: Option<FrameId>, levels: u32 },
}

#[derive(Debug)]
pub struct Call {
    /// Just before its first statement.
    pub spot: Spot,
    pub level: u32,
    /// `None` if it was under way when the recording met it.
    pub arguments: Option<Vec<(ArcStr, Value)>>,
    /// How many of them are left out.
    pub more_arguments: usize,
    pub time: u64,
    pub end: CallEnd,
    pub end_time: u64,
}

#[derive(Debug)]
pub enum CallEnd {
    Open,
    Unread,
    /// Each of these has the spot just before the end.
    Ended(Spot, Option<Value>),
    Raised(Spot, Exception),
}

/// One page, while it is read.
struct Gathering<'a> {
    reader: Reader<'a>,
    which: &'a Calls,
    /// Where the tree's root is, while it is there.
    root_seat: Option<Seat>,
    /// Each with the mark just before it began.
    calls: Vec<(Mark, Call)>,
    /// The frames that have run no statement yet, each with its call's index and the variables that are no arguments.
    starting: HashMap<FrameId, (usize, Vec<SymbolId>)>,
    /// The frames that end further on, each with its call's index.
    ending: HashMap<FrameId, usize>,
    /// Up to which mark frames are only sighted, and whether those are a traceback's.
    sighted: Option<(Mark, bool)>,
    time: Cell<u64>,
}

impl Past<'_> {
    pub fn calls(self, which: &Calls, start: Option<Position>, page: &mut dyn Sink<Call>) -> Result<Option<Position>> {
        let start = start.or(which.after());
        let first = match (start, which.root()) {
            (None, Some(root)) => self.birth(root)?.unwrap_or(self.beginning()),
            _ => self.mark_or(start, self.beginning())?,
        };
        let (calls, starting, ending, root_seat, sighted) = Default::default();
        let (reader, time) = (Reader::new(self), self.time_at(first)?.into());
        let mut gathering = Gathering { reader, which, root_seat, calls, starting, ending, sighted, time };
        gathering.begin_at(first, start.is_none())?;
        let next = gathering.gather(first, page)?;
        for (mark, call) in gathering.finish()? {
            if page.room() == 0 && mark > first {
                return Ok(Some(mark.position()));
            }
            page.add(call);
        }
        Ok(next.map(Mark::position))
    }

    /// The mark just before a frame began.
    fn birth(self, id: FrameId) -> Result<Option<Mark>> {
        let begins = |stride: Stride| stride.begun().any(|it| it.0 == id).then_some(stride.from);
        self.later(self.beginning()).find(|it| it.has_born(id.0), begins)
    }

    /// The exception that a frame was in the midst of at a mark, if no statement has run since that was raised.
    fn throwing(self, mark: Mark, frame: FrameId) -> Result<Option<Exception>> {
        let last = |it: Stride| it.advance().map(|_| None).or_else(|| it.exception().cloned().map(Some));
        let found = self.earlier(mark).find(|it| it.has_statement() || it.has_exception, last)?;
        Ok(found.flatten().filter(|it| it.frame >= frame))
    }

    fn has_ended_in(self, id: Option<FrameId>) -> bool {
        let is_alone = self.present.current_frame().ok() == id
            && id.is_some_and(|id| self.present.frame(id).is_ok_and(|it| it.depth == 1));
        is_alone && self.exit().is_some_and(|exit| exit.code == 0)
    }
}

impl Calls {
    pub fn after(&self) -> Option<Position> {
        if let Self::Of(_, after) = self { *after } else { None }
    }

    fn root(&self) -> Option<FrameId> {
        if let Self::Tree { root, .. } = self { *root } else { None }
    }
}

impl Gathering<'_> {
    /// The first page also has the calls that were under way where history begins.
    fn begin_at(&mut self, mark: Mark, is_first_page: bool) -> Result<()> {
        let state = self.reader.state(mark)?.clone();
        self.root_seat = self.which.root().and_then(|root| state.frame(root).ok()).map(|it| it.seat());
        if is_first_page && mark == self.reader.past.beginning() {
            for (_, stack) in state.stacks(StackId::MIN) {
                for (id, frame) in Vec::from_iter(state.frames(stack)).into_iter().rev() {
                    self.level(id, frame).map(|level| self.add(id, level, [mark; 2], false)).transpose()?;
                }
            }
        }
        Ok(())
    }

    /// Gives the mark that the next page starts from.
    fn gather(&mut self, first: Mark, page: &dyn Sink<Call>) -> Result<Option<Mark>> {
        let (mut walk, mut next, mut is_taking) = (self.reader.past.later(first), None, true);
        // The first segment is read whatever it holds, as its summary also counts the statements before the mark.
        let mut stride = walk.next()?;
        while let Some(taken) = stride {
            self.time.update(|time| time.saturating_add(taken.advance().is_some().into()));
            self.follow(taken)?;
            if let Some((id, level)) = self.begun(taken).filter(|_| is_taking)
                && !self.is_within_library(taken, id)?
                && !self.is_put_back(taken, id)?
            {
                if self.calls.len() < page.room() {
                    self.add(id, level, [taken.from, taken.to], !taken.is_sighting())?;
                } else {
                    (is_taking, next) = (false, Some(taken.from));
                }
            }
            is_taking &= taken.removed().all(|(id, _)| Some(id) != self.which.root());
            if is_taking && page.is_due() {
                (is_taking, next) = (false, Some(taken.to));
            }
            if !is_taking && self.starting.is_empty() && (self.ending.is_empty() || page.is_overdue()) {
                break;
            }
            stride = walk.next_where(|summary| {
                let is_wanted = self.may_go_on_in(summary) || is_taking && self.may_begin_in(summary);
                self.time.update(|time| time.saturating_add(if is_wanted { 0 } else { summary.statement_count() }));
                is_wanted
            })?;
        }
        Ok(next)
    }

    fn may_go_on_in(&self, summary: &Summary) -> bool {
        !self.starting.is_empty() || summary.events.ended.iter().any(|id| self.ending.contains_key(id))
    }

    fn may_begin_in(&self, summary: &Summary) -> bool {
        let present = self.reader.past.present;
        let has_call_within = |depth| summary.events.shallowest_call.is_some_and(|least| least <= depth);
        match *self.which {
            Calls::Of(ref names, _) => {
                let is_it = |id| present.symbols.get(id).is_none_or(|it| present.path_ends_with(it, names));
                summary.calls.iter().any(|(procedure, _)| is_it(*procedure))
            }
            Calls::Tree { root: None, levels } => has_call_within(levels.saturating_add(1)),
            Calls::Tree { root: Some(root), levels } => {
                let is_near = |it: Seat| it.is_on_stack() && has_call_within(it.depth.saturating_add(levels));
                summary.may_seat(root) || summary.events.ended.contains(&root) || self.root_seat.is_some_and(is_near)
            }
        }
    }

    /// The call that a stride begins, with its level, if it is one to list.
    fn begun(&mut self, stride: Stride) -> Option<(FrameId, u32)> {
        let (id, frame) = stride.begun().next()?;
        if self.which.root() == Some(id) {
            self.root_seat = Some(frame.seat());
        }
        Some((id, self.level(id, frame)?))
    }

    /// A tree leaves out what libraries call of libraries, unless that is what it is about.
    fn is_within_library(&mut self, stride: Stride, id: FrameId) -> Result<bool> {
        let Calls::Tree { root, .. } = *self.which else { return Ok(false) };
        let state = self.reader.state(stride.to)?;
        let is_library =
            |id: Option<FrameId>| id.and_then(|id| state.frame(id).ok()).is_some_and(|it| it.is_in(Modifiers::LIBRARY));
        Ok(is_library(Some(id)) && is_library(state.frame(id)?.caller) && !is_library(root))
    }

    /// A traceback's frames are pushed again before its exception is reported as a failure. They are no new calls.
    fn is_put_back(&mut self, stride: Stride, id: FrameId) -> Result<bool> {
        if !stride.is_sighting() || self.which.root() == Some(id) {
            return Ok(false);
        }
        if self.sighted.is_none_or(|(end, _)| end <= stride.from) {
            let ends = |it: Stride| match it.exception() {
                Some(exception) => Some((it.to, !exception.course.is_new())),
                None => it.advance().filter(|_| !it.is_sighting()).map(|_| (it.to, false)),
            };
            let past = self.reader.past;
            self.sighted = past.later(stride.to).find(|_| true, ends)?.or(Some((past.end(), false)));
        }
        Ok(self.sighted.is_some_and(|(_, is_traceback)| is_traceback))
    }

    fn level(&self, id: FrameId, frame: &Frame) -> Option<u32> {
        match *self.which {
            Calls::Of(ref names, _) => self.reader.past.present.path_ends_with(&frame.procedure, names).then_some(0),
            Calls::Tree { root: None, levels } => frame.depth.checked_sub(1).filter(|level| *level <= levels),
            Calls::Tree { root, .. } if root == Some(id) => Some(0),
            Calls::Tree { levels, .. } => {
                let root = self.root_seat.filter(|it| it.is_on_stack() && it.stack == frame.stack)?;
                frame.depth.checked_sub(root.depth).filter(|level| (1..=levels).contains(level))
            }
        }
    }

    fn add(&mut self, id: FrameId, level: u32, [from, to]: [Mark; 2], is_whole: bool) -> Result<()> {
        let (spot, time, index) = (self.reader.spot_in(to, Some(id))?, self.time.get(), self.calls.len());
        let lasts = self.reader.past.present.frame(id).is_ok();
        self.ending.extend((!lasts).then_some((id, index)));
        self.starting.extend(is_whole.then(|| (id, (index, Vec::new()))));
        let end = if lasts { CallEnd::Open } else { CallEnd::Unread };
        self.calls.push((from, Call { spot, level, arguments: None, more_arguments: 0, time, end, end_time: 0 }));
        Ok(())
    }

    /// Notes what a stride does to the root, and to the calls so far.
    fn follow(&mut self, stride: Stride) -> Result<()> {
        if let Some((_, seat)) = self.which.root().and_then(|root| stride.seats(root)) {
            self.root_seat = Some(seat);
        }
        if !self.starting.is_empty() {
            for effect in stride.effects {
                match effect {
                    Effect::Location(id, _) => self.start(*id, stride.to)?,
                    Effect::Frame(id, None) | Effect::Seat(id, Seat { depth: 0, .. }) => {
                        self.start(*id, stride.from)?
                    }
                    Effect::Local(id, variable, _) if stride.is_sighting() => {
                        self.starting.get_mut(id).into_iter().for_each(|(_, inherited)| inherited.push(*variable))
                    }
                    _ => {}
                }
            }
        }
        for (id, frame) in stride.removed() {
            let Some(index) = self.ending.remove(&id) else { continue };
            let (spot, result) = (self.reader.spot_in(stride.from, Some(id))?, frame.result().cloned());
            let may_throw = result.is_none() && frame.is_pushed();
            let exception = if may_throw { self.reader.past.throwing(stride.from, id)? } else { None };
            let call = &mut self.calls[index].1;
            call.end_time = self.time.get();
            call.end = match exception {
                Some(exception) => CallEnd::Raised(spot, exception),
                None => CallEnd::Ended(spot, result),
            };
        }
        Ok(())
    }

    /// A frame has its arguments by its first statement.
    fn start(&mut self, id: FrameId, mark: Mark) -> Result<()> {
        let Some((index, inherited)) = self.starting.remove(&id) else { return Ok(()) };
        let (spot, call) = (self.reader.spot_in(mark, Some(id))?, &mut self.calls[index].1);
        let mut arguments = arguments(&spot.state, id, &inherited)?;
        call.more_arguments = arguments.len().saturating_sub(MOST_ARGUMENTS);
        call.arguments = Some(arguments.drain(..).take(MOST_ARGUMENTS).collect());
        (call.spot, call.time) = (spot, self.time.get());
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<(Mark, Call)>> {
        let (past, end) = (self.reader.past, self.reader.past.end());
        Vec::from_iter(self.starting.keys().copied()).into_iter().try_for_each(|id| self.start(id, end))?;
        let mut unended = self
            .calls
            .iter_mut()
            .map(|it| &mut it.1)
            .filter(|it| matches!(it.end, CallEnd::Open | CallEnd::Unread))
            .peekable();
        if unended.peek().is_some() {
            // A program that has died of an exception keeps the frames that this passed through.
            let (end_time, fatal) =
                (past.time_at(end)?, past.throwing(end, FrameId::MIN)?.filter(|it| it.course.may_be_failure()));
            let stack_of = |id: Option<FrameId>| Some(past.present.frame(id?).ok().filter(|it| it.is_pushed())?.stack);
            for call in unended {
                call.end_time = end_time;
                let stack = stack_of(call.spot.frame);
                // One that has ended well may keep its top level, to be seen in.
                if past.has_ended_in(call.spot.frame) {
                    call.end = CallEnd::Ended(self.reader.spot_in(end, call.spot.frame)?, None);
                }
                if let Some(fatal) = fatal.as_ref().filter(|it| stack.is_some() && stack == stack_of(Some(it.frame))) {
                    call.end = CallEnd::Raised(self.reader.spot_in(end, call.spot.frame)?, fatal.clone());
                }
            }
        }
        Ok(self.calls)
    }
}

/// Where variables are not declared, they are those that a frame has before its first statement.
fn arguments(state: &State, id: FrameId, inherited: &[SymbolId]) -> Result<Vec<(ArcStr, Value)>> {
    let Origin::Frame(_) = state.variables_origin(id)? else { return Ok(Vec::new()) };
    let frame = state.frame(id)?;
    let is_argument = |it: &Symbol| {
        (it.kind == Kind::Parameter || it.implicit) && it.id != frame.procedure.id && !inherited.contains(&it.id)
    };
    let mut symbols = Vec::from_iter(frame.locals.iter().map(|it| &it.symbol).filter(|it| is_argument(it)));
    symbols.sort_by_key(|it| it.order);
    let value = |it: &Symbol| state.slot(crate::Cell::Local(id, it.id).into()).ok()?.value;
    Ok(symbols.into_iter().filter_map(|it| Some((it.name.clone(), value(it)?))).collect())
}
