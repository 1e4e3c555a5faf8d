//! Recording a program's threads, calls and statements.
//!
//! Each change is sent while the frame that made it is on top of the stack that runs, which is how history knows who
//! wrote it.

mod aligning;
mod parking;
mod threads;

use std::rc::Rc;

use foldhash::HashMap;
use stillframe_core::Course;

use self::parking::Berth;
use super::{
    calls::{Call, Changed},
    code::{Code, Codes},
    effects::Expected,
    files::Recording,
};
use crate::{
    interpreter::{Entry, Exit, Frame, Obj, Thread},
    recording::{Cause, Change, Mark, Scribe},
};

/// At a stop, so many parts are looked at for the sake of history. The stop itself shows the program's own.
const PARTS_AT_A_STOP: usize = 20_000;

/// The stacks that the session has.
pub struct Recorder {
    /// The one that runs is last.
    tracks: Vec<Track>,
    main: u64,
    /// Other stacks may have moved, as at a stop, so the session no longer knows which one runs.
    has_moved_others: bool,
    /// The instruction whose marks are checked next has failed.
    is_throwing: bool,
    /// The statement in which an exception was last kept.
    thrown_at: u64,
    /// The generators that wait, by their slots in the heap. Each is with that of its task's coroutine, if it is parked.
    suspended: HashMap<usize, (Call, Option<usize>)>,
    /// A statement, and the slots of those that have yielded in it one after another.
    yielded: (u64, Vec<usize>),
    /// By the slot of a task's coroutine.
    berths: HashMap<usize, Berth>,
    /// The frames of the greenlets that wait, by their addresses.
    switched_away: HashMap<usize, Call>,
}

struct Track {
    thread: u64,
    /// Its id in the session, from its first frame on.
    stack: Option<u64>,
    calls: Vec<Call>,
    /// Those of the innermost frame are last.
    marks: Vec<Pending>,
}

/// A mark, until its instruction has ended.
struct Pending {
    frame: usize,
    offset: usize,
    mark: Mark,
    /// The statement that it was made in.
    since: u64,
    /// The code, if its instruction calls C code that is not known.
    suspect: Option<Rc<Code>>,
}

/// A frame at a stop, with its line.
pub type Place<'py> = (Frame<'py>, u32);

impl Recorder {
    pub fn new(main: u64) -> Self {
        let (has_moved_others, is_throwing, suspended, yielded, berths, switched_away) = Default::default();
        Self {
            tracks: vec![Track::new(main)],
            main,
            has_moved_others,
            is_throwing,
            thrown_at: 0,
            suspended,
            yielded,
            berths,
            switched_away,
        }
    }

    /// Before any event: makes its thread the one that runs.
    #[inline(always)]
    pub fn turn_to<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, thread: Thread<'py>) {
        while let Some(slot) = scribe.heap.departed.pop() {
            self.discard(scribe, slot);
        }
        if std::mem::take(&mut self.has_moved_others) || self.track().thread != thread.id() {
            self.switch(scribe, thread.id());
        }
    }

    #[cold]
    fn discard(&mut self, scribe: &mut Scribe, generator: usize) {
        self.unpark(scribe, generator);
        self.close_berth(scribe, generator);
        self.suspended.remove(&generator).into_iter().for_each(|(call, _)| scribe.batch().discard(call.id));
    }

    /// After any event.
    #[inline(always)]
    pub fn repair(&mut self, scribe: &mut Scribe) {
        if scribe.repair() {
            self.read_all(scribe);
        }
    }

    pub fn enter<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        codes: &Codes,
        frame: Frame<'py>,
        code: Rc<Code>,
        how: Entry,
    ) {
        self.lend(scribe, codes, frame);
        let generator = frame.generator().filter(|_| how == Entry::Resumption).and_then(|it| scribe.heap.slot_of(it));
        generator.into_iter().for_each(|it| self.unpark(scribe, it));
        self.yielded.1.clear();
        let stack = self.stack(scribe);
        let call = match generator.and_then(|it| self.suspended.remove(&it)) {
            Some((call, _)) => resume(scribe, frame, call, stack),
            None if how == Entry::Resumption => push_late(scribe, (frame, frame.line()), code, stack),
            None => {
                let mut call = Call::push(scribe, frame, code, stack, false);
                call.read_inherited(scribe, frame);
                call.read(scribe, frame);
                call
            }
        };
        self.track().calls.push(call);
    }

    /// Whether an instruction under way may have changed something.
    #[inline]
    pub fn has_marks(&self) -> bool {
        self.tracks.iter().any(|it| !it.marks.is_empty())
    }

    /// Sends what a frame's caller has done so far, as this frame may see it.
    #[inline]
    pub fn lend<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, codes: &Codes, frame: Frame<'py>) {
        let caller = frame.caller();
        let below = self.align(scribe, codes, caller);
        if let Some(caller) = caller {
            self.check_marks(scribe, caller.address(), caller.offset());
        }
        below.into_iter().for_each(|it| self.read(scribe, it));
    }

    /// Sends what a frame is known to have changed, and says whether it is on top of its stack.
    #[inline(always)]
    pub fn settle<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, codes: &Codes, frame: Frame<'py>) -> bool {
        let is_on_top = self.align(scribe, codes, Some(frame)) == Some(frame);
        if is_on_top {
            self.check_marks(scribe, frame.address(), None);
            self.repair(scribe);
            self.read(scribe, frame);
        }
        is_on_top
    }

    /// Says that a statement of the top frame is next.
    #[inline(always)]
    pub fn advance<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>, line: u32) {
        scribe.audit_a_little();
        self.repair(scribe);
        if let Some(call) = self.track().calls.last_mut() {
            call.come_home(scribe, frame);
            match call.code.comprehension_at(frame) {
                Some(first_line) => scribe.advancing().turn(call.id, line, line != first_line),
                None => scribe.advance(call.id, line, 0),
            }
            (call.line, call.since) = (line, scribe.now());
        }
    }

    /// Marks what an instruction is about to change.
    #[inline]
    pub fn expect<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        codes: &Codes,
        (frame, offset): (Frame<'py>, usize),
        code: &Rc<Code>,
        expected: Expected<'py>,
    ) {
        if self.track().calls.last().is_some_and(|it| it.has_left) {
            self.align(scribe, codes, Some(frame));
        }
        self.check_marks(scribe, frame.address(), None);
        let (marks, since) = (&mut self.track().marks, scribe.now());
        for (target, change) in expected {
            let suspect = matches!(change, Change::Perhaps(_)).then_some(code);
            scribe.expect(target, change, &mut |mark| {
                marks.push(Pending { frame: frame.address(), offset, mark, since, suspect: suspect.cloned() })
            });
        }
    }

    /// For a frame that may not be recorded.
    #[inline]
    pub fn exit<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        codes: &Codes,
        frame: Frame<'py>,
        how: Exit,
        result: Option<Obj<'py>>,
    ) {
        let track = self.track();
        if how == Exit::Throw
            && let Some(depth) = track.calls.iter().rposition(|it| !it.has_left)
            && depth + 1 < track.calls.len()
        {
            // The frames that it was thrown from are on top, and must not be named for what this one did.
            let cause = Cause::Since(track.calls[depth].since);
            scribe.because(cause, |it| self.check_marks(it, frame.address(), None));
            if let Some(call) = Some(&mut self.track().calls[depth]).filter(|it| it.frame == frame.address()) {
                scribe.because(cause, |it| call.read(it, frame));
                call.has_left = true;
            }
            return;
        }
        let is_recorded =
            track.calls.iter().rev().find(|it| !it.has_left).is_some_and(|it| it.frame == frame.address());
        if is_recorded {
            self.align(scribe, codes, Some(frame));
        }
        self.check_marks(scribe, frame.address(), None);
        if is_recorded {
            self.leave(scribe, frame, how, result);
        }
    }

    fn leave<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>, how: Exit, result: Option<Obj<'py>>) {
        let (main, track) = (self.main, self.track());
        // The main stack's last frame is what a program that has ended is seen in.
        let stays = how == Exit::Throw || (how == Exit::Return && track.thread == main && track.calls.len() == 1);
        let Some(call) = track.calls.last_mut() else { return };
        let is_seen_again = stays || how == Exit::Yield || scribe.is_watching() || !call.code.is_function();
        let changed = if is_seen_again { call.read(scribe, frame) } else { call.read_shared(scribe, frame) };
        call.has_left = stays;
        self.share(scribe, &changed);
        let Some(call) = self.track().calls.pop_if(|_| !stays) else { return };
        match frame.generator().filter(|_| how == Exit::Yield) {
            Some(generator) => {
                scribe.moving().suspend(call.id);
                let slot = scribe.heap.await_death(generator);
                self.suspended.insert(slot, (call, None));
                if std::mem::replace(&mut self.yielded.0, scribe.now()) != scribe.now() {
                    self.yielded.1.clear();
                }
                self.yielded.1.push(slot);
            }
            None => {
                // A comprehension's list is then first seen where it is from 3.12, when that has no frame.
                if let Some(result) = result.filter(|_| call.code.is_function() && !call.code.is_comprehension) {
                    scribe.result(call.id, result);
                }
                scribe.moving().pop(call.id)
            }
        }
    }

    /// Keeps an exception in the frame that has raised it.
    pub fn raise<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, codes: &Codes, frame: Frame<'py>, error: Obj) {
        self.is_throwing = true;
        let is_on_top = self.settle(scribe, codes, frame);
        self.is_throwing = false;
        is_on_top.then(|| self.throw(scribe, error, Course::Raised));
    }

    /// Keeps an exception in the top frame.
    pub fn throw(&mut self, scribe: &mut Scribe, error: Obj, course: Course) {
        if let Some(call) = self.track().calls.last() {
            scribe.raise(call.id, error, course);
            self.thrown_at = scribe.now();
        }
    }

    /// Keeps it again in a frame that it has just ended, if a `finally` or the like has run since it was raised.
    pub fn pass_on(&mut self, scribe: &mut Scribe, error: Obj) {
        if self.thrown_at != scribe.now() && self.track().calls.last().is_some_and(|it| it.has_left) {
            self.throw(scribe, error, Course::Passing);
        }
    }

    /// Keeps it in the innermost frame that has not ended, with that on top for a moment.
    pub fn throw_below(&mut self, scribe: &mut Scribe, error: Obj, course: Course) {
        let (stack, calls) = (self.stack(scribe), &self.track().calls);
        let Some(depth) = calls.iter().rposition(|it| !it.has_left) else { return };
        calls[depth + 1..].iter().rev().for_each(|call| scribe.moving().suspend(call.id));
        scribe.raise(calls[depth].id, error, course);
        calls[depth + 1..].iter().for_each(|call| scribe.moving().resume(call.id, stack));
    }

    /// Sends what the thread that ran last has done so far, and what else has changed.
    pub fn catch_up(&mut self, scribe: &mut Scribe) {
        self.interrupt(scribe, None);
        scribe.audit(PARTS_AT_A_STOP, false);
        self.keep_living_tracks(scribe);
        self.has_moved_others = true;
    }

    /// Sends what the debugger may have changed.
    pub fn look_again(&mut self, scribe: &mut Scribe) {
        scribe.because(Cause::Sighting, |it| it.audit(PARTS_AT_A_STOP, false));
        self.read_all(scribe);
    }

    #[inline(always)]
    fn track(&mut self) -> &mut Track {
        self.tracks.last_mut().expect("the main thread has a track")
    }

    /// Sends what a frame's instructions have changed. The one that it is still in may change more.
    #[inline(always)]
    fn check_marks(&mut self, scribe: &mut Scribe, frame: usize, within: Option<usize>) {
        if self.track().marks.last().is_some_and(|it| it.frame == frame) {
            self.check_last_marks(scribe, frame, within);
        }
    }

    fn check_last_marks(&mut self, scribe: &mut Scribe, frame: usize, within: Option<usize>) {
        let (is_throwing, marks) = (self.is_throwing, &mut self.track().marks);
        let first = marks.iter().rposition(|it| it.frame != frame).map_or(0, |it| it + 1);
        if marks.get(first).is_some_and(|it| Some(it.offset) == within) {
            return marks[first..].iter_mut().for_each(|it| scribe.glance(&mut it.mark));
        }
        for Pending { offset, mark, suspect, since, .. } in marks.drain(first..) {
            // Python code that has run meanwhile is a setter, which has made any store itself.
            if scribe.check(mark, since == scribe.now() && !is_throwing)
                && let Some(step) = suspect.as_ref().and_then(|it| it.step(offset))
            {
                step.idle_calls.set(0);
            }
        }
    }

    #[inline(always)]
    fn read<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) {
        let changed = self.track().calls.last_mut().map(|call| call.read(scribe, frame)).unwrap_or_default();
        self.share(scribe, &changed);
    }

    #[inline]
    fn share<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, changed: &Changed<'py>) {
        if !changed.is_empty() {
            self.tracks.iter_mut().flat_map(|it| &mut it.calls).for_each(|call| call.share(scribe, changed));
        }
    }

    /// Only a frame that is found on its thread is read.
    #[cold]
    fn read_all(&mut self, scribe: &mut Scribe) {
        for thread in Thread::all(scribe.py) {
            let Some(track) = self.tracks.iter_mut().find(|it| it.thread == thread.id()) else { continue };
            let mut calls = track.calls.iter_mut().rev().filter(|it| !it.has_left).peekable();
            for frame in thread.frames() {
                calls
                    .next_if(|it| it.is(frame))
                    .into_iter()
                    .for_each(|call| _ = scribe.because(Cause::Sighting, |it| call.read(it, frame)));
            }
        }
    }
}

impl Track {
    fn new(thread: u64) -> Self {
        Self { thread, stack: None, calls: Vec::new(), marks: Vec::new() }
    }
}

#[inline]
fn resume<'py>(scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>, mut call: Call, stack: u64) -> Call {
    call.come_home(scribe, frame);
    scribe.moving().resume(call.id, stack);
    (call.frame, call.since) = (frame.address(), scribe.now());
    // Others may have changed what it shares.
    scribe.because(Cause::Sighting, |it| call.read(it, frame));
    call
}

/// For a frame that has come to a statement unseen.
fn push_late<'py>(scribe: &mut Scribe<'_, 'py>, (frame, line): Place<'py>, code: Rc<Code>, stack: u64) -> Call {
    let mut call = Call::push(scribe, frame, code, stack, true);
    scribe.because(Cause::Sighting, |it| call.read(it, frame));
    call.line = line;
    (line > 0).then(|| scribe.meet_line(call.id, line));
    call
}

#[inline]
pub fn may_be_recorded(code: &Code, frame: Frame) -> bool {
    code.file.recording.get() != Recording::Never && !code.implements_environ(frame)
}
