//! One seek, under way. It reads the effects alone, and brings its cursor along only where it might stop.

use super::{
    Cause, Cursor, Doubts, Hit, Landing, Motion, Past, Printed, Seek, Summary, Trap,
    breakpoint::{Catch, Tally},
    commit::{Advance, Mark, Stride},
    editions::Editions,
    home::Home,
    writes::Touch,
};
use crate::{Result, model::*, state::State, view::Origin};

type Found = (StackId, Cause);

pub(super) struct Search<'a> {
    past: Past<'a>,
    seek: &'a Seek,
    cursor: Cursor,
    /// The state that it began in, and the top of the stack that steps.
    origin: State,
    top: Option<FrameId>,
    home: Option<Home>,
    /// One for each breakpoint.
    tallies: Vec<Tally>,
    /// Likewise. A data breakpoint's follows its field from one class to the next.
    traps: Vec<Trap>,
    editions: Editions<'a>,
    printed: Printed,
    doubts: Doubts,
}

impl<'a> Search<'a> {
    pub fn new(past: Past<'a>, cursor: Cursor, seek: &'a Seek) -> Self {
        let origin = cursor.state.clone();
        let top = origin.stack(seek.stack).ok().and_then(|stack| stack.top);
        let (tallies, printed) = (vec![Tally::default(); seek.breakpoints.len()], Printed::default());
        Self {
            traps: traps_in(&origin, past, seek),
            editions: Editions::new(past),
            past,
            seek,
            cursor,
            home: Home::of(seek, &origin),
            origin,
            top,
            tallies,
            printed,
            doubts: Doubts::default(),
        }
    }

    pub fn run(mut self) -> Result<Landing> {
        let start = self.cursor.mark;
        self.count_hits_until(start)?;
        let (stack, cause) = if self.seek.backwards { self.backwards(start) } else { self.forwards(start) }?;
        // A condition that was given up on has passed for one that failed.
        self.past.patience.check(0)?;
        self.cursor.state.patience = Default::default();
        Ok(Landing { cursor: self.cursor, is_present: false, stack, cause, printed: self.printed })
    }

    fn forwards(&mut self, start: Mark) -> Result<Found> {
        let (mut walk, mut written) = (self.past.later(start), Vec::new());
        while let Some(stride) =
            walk.next_where(|it| self.may_stop_in(it) || !written.is_empty() && it.has_statement())?
        {
            self.pass(stride)?;
            let hits = self.data_hits(stride)?;
            if written.is_empty() {
                written = hits;
            }
            if let Some(advance) = stride.advance()
                && let Some(found) = self.stop_at(stride.to, advance, &mut written)?
            {
                return Ok(found);
            }
            if let Some(found) = self.exception_at(stride)? {
                return Ok(found);
            }
        }
        self.cursor = self.past.present();
        Ok((self.seek.stack, if written.is_empty() { Cause::HistoryEnds } else { Cause::Breakpoints(written) }))
    }

    fn backwards(&mut self, start: Mark) -> Result<Found> {
        let (mut walk, own) = (self.past.earlier(start), self.seek.stack);
        let (mut has_seen_any, mut has_seen_own) = (false, self.top.is_none());
        while let Some(stride) = walk.next_where(|it| {
            self.may_stop_in(it) || !has_seen_any && it.has_statement() || !has_seen_own && it.reaches(own, u32::MAX)
        })? {
            self.pass(stride)?;
            if let Some(advance) = stride.advance() {
                // The statement that the seek starts in is no step back, unless the program has run on from it unseen.
                let is_own = !has_seen_own && self.stack_at(stride.to, advance)? == Some(own);
                let is_current = (!has_seen_any || is_own) && self.was_on_top(advance.frame);
                (has_seen_any, has_seen_own) = (true, has_seen_own || is_own);
                if (!is_current || self.origin.lapse.is_some())
                    && let Some(found) = self.stop_at(stride.to, advance, &mut Vec::new())?
                {
                    return Ok(found);
                }
            }
            // Nor is the exception that it starts at.
            let is_current = stride.to == start || self.seek.starts_at_exception && !has_seen_any;
            if !is_current && let Some(found) = self.exception_at(stride)? {
                return Ok(found);
            }
            if stride.follows_gap {
                break;
            }
            if let Some(cause) = self.data_cause(stride)? {
                return Ok((self.rewind_statement(stride.from)?, cause));
            }
        }
        let stack =
            if has_seen_any { self.first_statement_after(walk.mark)? } else { self.bring(start).map(|()| None)? };
        Ok((stack.unwrap_or(own), Cause::HistoryBegins))
    }

    /// Goes there, and gives its stack.
    fn first_statement_after(&mut self, mark: Mark) -> Result<Option<StackId>> {
        let first = self.past.later(mark).find(Summary::has_statement, |it| Some((it.to, it.advance()?)))?;
        first.map_or(Ok(None), |(mark, advance)| self.stack_at(mark, advance))
    }

    fn may_stop_in(&self, summary: &Summary) -> bool {
        let Seek { motion, stack, filters, .. } = *self.seek;
        summary.has_gap
            || summary.has_exception && filters.has_any()
            || match motion {
                Motion::Continue => false,
                _ if self.top.is_none() => summary.has_statement(),
                _ => self.home.map_or_else(|| summary.reaches(stack, u32::MAX), |home| home.may_be_in(summary)),
            }
            || (0..self.traps.len()).any(|index| self.may_catch_in(index, summary))
    }

    fn may_catch_in(&self, index: usize, summary: &Summary) -> bool {
        self.editions.may_catch_in(&self.traps[index], summary)
    }

    /// A hit's number is known only from all that came before it.
    fn count_hits_until(&mut self, end: Mark) -> Result<()> {
        let (past, oldest) = (self.past, self.past.history.oldest);
        let counted: Vec<_> =
            self.seek.breakpoints.iter().enumerate().filter(|(_, it)| it.hit_test.is_some()).collect();
        if counted.is_empty() {
            return Ok(());
        }
        if oldest > 0 {
            self.doubt(Mark::after(oldest));
        }
        let mut walk = past.later(Mark::after(oldest));
        let is_wanted =
            |this: &Self, it: &Summary| it.has_gap || counted.iter().any(|(index, _)| this.may_catch_in(*index, it));
        while let Some(stride) = walk.next_where(|it| is_wanted(self, it))?.filter(|stride| stride.to <= end) {
            // What its field had under the class before was not counted.
            if self.follow(stride, true) {
                self.doubt(stride.from);
            }
            if stride.follows_gap {
                self.doubt(stride.from);
            }
            for (index, breakpoint) in &counted {
                let catch = match stride.advance() {
                    Some(advance) => self.catch(*index, stride.to, advance)?,
                    None => self.catch_write(*index, stride)?,
                };
                if let Some(catch) = catch {
                    let count = |then: &State| _ = breakpoint.count(then, &catch, stride.to, &mut self.tallies[*index]);
                    past.reading(&mut self.cursor, &mut self.doubts, count)?;
                }
            }
        }
        self.traps = traps_in(&self.origin, past, self.seek);
        Ok(())
    }

    /// Moves the data breakpoints on an object that a stride gives another class, and says whether there are any.
    fn follow(&mut self, stride: Stride, forwards: bool) -> bool {
        let mut is_watched = false;
        for trap in &mut self.traps {
            if let Trap::Data(place) = trap
                && let Some((object, new, old)) = stride.recast().filter(|it| it.0.0 == place.cell.owner())
            {
                let class = |id| (id == object).then_some(if forwards { new } else { old });
                *place = self.past.present.in_class(place, class).unwrap_or_else(|| place.clone());
                is_watched = true;
            }
        }
        is_watched
    }

    fn doubt(&mut self, mark: Mark) {
        self.tallies.iter_mut().for_each(|tally| tally.doubt(mark));
    }

    fn pass(&mut self, stride: Stride) -> Result<()> {
        self.follow(stride, !self.seek.backwards);
        let before = self.home.and_then(Home::frame);
        self.home = self.home.map(|home| home.across(stride, self.seek.backwards, self.past)).transpose()?;
        if self.seek.just_my_code
            && self.seek.motion == Motion::Next
            && let Some(caller) = self.home.and_then(Home::frame).filter(|frame| Some(*frame) != before)
        {
            // A library may call back many times before it returns, so the step ends in whichever own code is next.
            self.bring(stride.to)?;
            let is_passed = self.cursor.state.frame(caller).is_ok_and(|frame| self.passes_over(frame));
            self.home.take_if(|_| is_passed);
        }
        if stride.follows_gap {
            self.doubt(stride.from);
        }
        Ok(())
    }

    fn bring(&mut self, mark: Mark) -> Result<()> {
        self.past.bring(&mut self.cursor, mark)?;
        self.cursor.state.patience = self.past.patience.clone();
        Ok(())
    }

    fn was_on_top(&self, id: FrameId) -> bool {
        self.origin.frame(id).and_then(|frame| self.origin.stack(frame.stack)).is_ok_and(|stack| stack.top == Some(id))
    }

    fn stack_at(&mut self, mark: Mark, advance: Advance) -> Result<Option<StackId>> {
        self.bring(mark)?;
        Ok(self.cursor.state.frame(advance.frame).ok().map(|frame| frame.stack))
    }

    /// Goes to the start of the statement that was running at a mark, if history has it.
    fn rewind_statement(&mut self, mark: Mark) -> Result<StackId> {
        self.bring(mark)?;
        let Some(stack) = self.past.running_stack(&self.cursor)? else { return Ok(StackId::MAIN) };
        let start = self.past.statement_start(&self.cursor, stack)?;
        self.bring(start.unwrap_or(mark))?;
        Ok(stack)
    }

    /// Whether to stop just after an advance. `written` are the data breakpoints that wait for a statement.
    fn stop_at(&mut self, mark: Mark, advance: Advance, written: &mut Vec<Hit>) -> Result<Option<Found>> {
        written.extend(self.hits(mark, |this, index| this.catch(index, mark, advance))?);
        if written.is_empty() && !self.may_end_in(advance.frame) {
            return Ok(None);
        }
        self.bring(mark)?;
        Ok(self.cursor.state.frame(advance.frame).ok().and_then(|frame| match written.is_empty() {
            true => self.ends_in(advance.frame, frame).then_some((frame.stack, Cause::Step)),
            false => Some((frame.stack, Cause::Breakpoints(std::mem::take(written)))),
        }))
    }

    fn exception_at(&mut self, stride: Stride) -> Result<Option<Found>> {
        let filters = self.seek.filters;
        let Some(exception) = stride.exception().filter(|it| filters.stop(it.course, false)) else { return Ok(None) };
        self.bring(stride.to)?;
        let frame = self.cursor.state.frame(exception.frame).ok();
        let frame = frame.filter(|it| filters.stop(exception.course, it.is_in(Modifiers::LIBRARY)));
        Ok(frame.map(|it| (it.stack, Cause::Exception(exception.clone()))))
    }

    fn may_end_in(&self, id: FrameId) -> bool {
        match self.seek.motion {
            Motion::Continue => false,
            Motion::StepOut if self.top == Some(id) => false,
            _ => self.home.is_none_or(|home| home.may_be(id)),
        }
    }

    fn ends_in(&self, id: FrameId, frame: &Frame) -> bool {
        let is_own = self.top.is_none() || frame.stack == self.seek.stack;
        self.may_end_in(id)
            && !self.passes_over(frame)
            && !self.passes_turn(frame)
            && self.home.map_or(is_own, |home| home.is(id, frame))
    }

    /// A step that begins in a library stays in that call, as a live one does.
    fn passes_over(&self, frame: &Frame) -> bool {
        self.seek.just_my_code && frame.is_in(Modifiers::LIBRARY) && !self.has_begun(|it| it.is_in(Modifiers::LIBRARY))
    }

    /// The same holds for one that begins at a turn.
    fn passes_turn(&self, frame: &Frame) -> bool {
        self.seek.motion == Motion::Next && frame.location.is_turn() && !self.has_begun(|it| it.location.is_turn())
    }

    fn has_begun(&self, is_there: impl Fn(&Frame) -> bool) -> bool {
        self.top.and_then(|top| self.origin.frame(top).ok()).is_some_and(|frame| is_there(frame))
    }

    fn data_hits(&mut self, stride: Stride) -> Result<Vec<Hit>> {
        let mut hits = self.hits(stride.to, |this, index| this.catch_write(index, stride))?;
        for hit in &mut hits {
            let name = hit.trap.place().map(|place| self.cursor.state.place_name(place));
            hit.late = name.zip(self.past.late(stride, &self.cursor)?);
        }
        Ok(hits)
    }

    /// Going back, first sight ends the search too, as what came before it is not known.
    fn data_cause(&mut self, stride: Stride) -> Result<Option<Cause>> {
        let hits = self.data_hits(stride)?;
        if !hits.is_empty() {
            return Ok(Some(Cause::Breakpoints(hits)));
        }
        for place in self.traps.iter().filter_map(Trap::place) {
            if self.past.touch(stride, place)? == Some(Touch::FirstSight) {
                self.past.bring(&mut self.cursor, stride.to)?;
                return Ok(Some(Cause::FirstSight(self.cursor.state.place_name(place))));
            }
        }
        Ok(None)
    }

    /// The breakpoints that stop at a mark. `catch` brings the cursor there for those that are concerned.
    fn hits(&mut self, mark: Mark, catch: impl Fn(&mut Self, usize) -> Result<Option<Catch>>) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for (index, breakpoint) in self.seek.breakpoints.iter().enumerate() {
            if let Some(catch) = catch(self, index)? {
                let meet =
                    |then: &State| breakpoint.meet(then, &catch, mark, &mut self.tallies[index], &mut self.printed);
                let hit = self.past.reading(&mut self.cursor, &mut self.doubts, meet)?;
                hits.extend(hit.map(|hit| Hit { trap: self.traps[index].clone(), ..hit }));
            }
        }
        Ok(hits)
    }

    /// `None` unless a breakpoint may wait for this advance.
    fn catch(&mut self, index: usize, mark: Mark, advance: Advance) -> Result<Option<Catch>> {
        let revision = mark.position().revision;
        if !self.traps[index].may_catch(advance) && !self.editions.may_catch_at(&self.traps, revision)? {
            return Ok(None);
        }
        self.bring(mark)?;
        let then = &self.cursor.state;
        let Ok(frame) = then.frame(advance.frame) else { return Ok(None) };
        let catches = self.editions.catches(&self.traps[index], advance, frame, then);
        Ok(catches.map(|catches| catches.then_some(Origin::Frame(advance.frame))).transpose())
    }

    /// The same, if it waits for what this operation wrote.
    fn catch_write(&mut self, index: usize, stride: Stride) -> Result<Option<Catch>> {
        if self.traps[index].place().map_or(Ok(None), |place| self.past.touch(stride, place))? != Some(Touch::Write) {
            return Ok(None);
        }
        self.bring(stride.to)?;
        Ok(Some(Ok(self.past.running_frame(&self.cursor)?.map_or(Origin::Debugger, Origin::Frame))))
    }
}

fn traps_in(then: &State, past: Past, seek: &Seek) -> Vec<Trap> {
    let follow =
        |trap: &Trap| trap.place().map_or_else(|| trap.clone(), |it| Trap::Data(past.present.followed(it, then)));
    seek.breakpoints.iter().map(|it| follow(&it.trap)).collect()
}
