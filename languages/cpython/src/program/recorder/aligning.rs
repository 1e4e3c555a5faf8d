//! Making a recorded stack what its thread really has, after events that were not heard.

use std::iter;

use foldhash::HashSet;

use super::{Place, Recorder, Track, may_be_recorded, push_late, resume};
use crate::{
    interpreter::{Builtins, Frame, Thread},
    program::{
        calls::Call,
        code::{Codes, Role},
        files::Recording,
    },
    recording::{Cause, Scribe},
};

impl Recorder {
    /// Makes a thread's stack what it is at a stop, given outermost first. Returns the id of each frame that it has.
    pub fn show<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        codes: &Codes,
        thread: u64,
        places: &[Place<'py>],
    ) -> Vec<Option<u64>> {
        // Showing a stack that is as it should be must not make it the one that runs.
        let running = self.tracks.len() - 1;
        let index = self.tracks.iter().position(|it| it.thread == thread);
        let ids = index.map(|it| self.tracks[it].ids(places)).filter(|ids| {
            let calls = &self.tracks[index.unwrap_or(running)].calls;
            let top = ids.iter().rposition(Option::is_some);
            let above = &recorded(codes, places)[top.map_or(0, |it| it + 1)..];
            ids.iter().flatten().count() == calls.len()
                && !above.contains(&true)
                && top.zip(calls.last()).is_none_or(|(top, call)| call.line == places[top].1)
        });
        ids.unwrap_or_else(|| {
            if self.track().thread != thread {
                self.switch(scribe, thread);
            }
            self.rebuild(scribe, codes, places, true);
            self.track().ids(places)
        })
    }

    /// After the frames of a traceback were shown, of which those have ended that are not on the thread.
    pub fn mark_as_left(&mut self, thread: Thread) {
        let living = HashSet::from_iter(thread.frames().map(Frame::address));
        self.track().calls.iter_mut().for_each(|call| call.has_left |= !living.contains(&call.frame));
    }

    /// Pops the frames that have ended.
    pub fn drop_last_state(&mut self, scribe: &mut Scribe) {
        while let Some(call) = self.track().calls.pop_if(|it| it.has_left) {
            scribe.moving().pop(call.id);
        }
    }

    /// Makes the nearest recorded frame from this one down the top of its stack, and returns it.
    #[inline(always)]
    pub(super) fn align<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        codes: &Codes,
        frame: Option<Frame<'py>>,
    ) -> Option<Frame<'py>> {
        match self.track().calls.last() {
            Some(top) if !top.has_left && Some(top.frame) == frame.map(Frame::address) => frame,
            _ => self.realign(scribe, codes, frame),
        }
    }

    #[inline(never)]
    fn realign<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        codes: &Codes,
        frame: Option<Frame<'py>>,
    ) -> Option<Frame<'py>> {
        self.drop_last_state(scribe);
        let track = self.track();
        let (top, frames) = (track.calls.last().map(|it| it.frame), || iter::successors(frame, |it| it.caller()));
        let is_new = |it: &Frame| Some(it.address()) != top;
        // Code that is never recorded often lies between.
        let nearest = frames().find(|it| !is_new(it) || may_be_recorded(&codes.of(*it), *it));
        if nearest.map(Frame::address) == top {
            return nearest;
        }
        let mut places = Vec::from_iter(frames().map(|it| (it, 0)));
        places.reverse();
        self.rebuild(scribe, codes, &places, false);
        let top = self.track().calls.last()?.frame;
        frames().find(|it| it.address() == top)
    }

    /// After events that were missed, as when the session starts afresh or greenlets switch. A line of zero is looked up.
    #[cold]
    fn rebuild<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, codes: &Codes, places: &[Place<'py>], moves_top: bool) {
        let ids = self.track().ids(places);
        let (kept, top) = (ids.iter().flatten().count(), ids.iter().rposition(Option::is_some));
        // A greenlet that has switched away will come back with the same frames.
        let may_return = kept < self.track().calls.len() && Builtins::module(scribe.py, "greenlet").is_some();
        while let Some(frame) = self.track().marks.last().map(|it| it.frame).filter(|_| may_return) {
            let since = self.track().calls.last().map_or(0, |it| it.since);
            scribe.because(Cause::Since(since), |it| self.check_marks(it, frame, None));
        }
        for call in self.track().calls.split_off(kept).into_iter().rev() {
            if may_return && !call.has_left {
                scribe.moving().suspend(call.id);
                self.switched_away.insert(call.frame, call).into_iter().for_each(|it| scribe.batch().discard(it.id));
            } else {
                scribe.moving().pop(call.id);
            }
        }
        let with_line = |(frame, line): Place<'py>| (frame, if line == 0 { frame.line() } else { line });
        if let Some((call, top)) =
            self.track().calls.last_mut().zip(top).filter(|(call, top)| moves_top && call.line != places[*top].1)
        {
            call.line = places[top].1;
            scribe.because(Cause::Sighting, |it| call.read(it, places[top].0));
            scribe.meet_line(call.id, call.line);
        }
        let above = places.iter().zip(recorded(codes, places)).skip(top.map_or(0, |it| it + 1));
        for (&place, _) in above.filter(|(_, is_recorded)| *is_recorded) {
            let stack = self.stack(scribe);
            let call = match self.switched_away.remove(&place.0.address()) {
                Some(call) if call.is(place.0) => resume(scribe, place.0, call, stack),
                other => {
                    other.into_iter().for_each(|it| scribe.batch().discard(it.id));
                    push_late(scribe, with_line(place), codes.of(place.0), stack)
                }
            };
            self.track().calls.push(call);
        }
    }
}

impl Track {
    /// The id of each of these frames, for as long as its calls agree with them.
    fn ids(&self, places: &[Place]) -> Vec<Option<u64>> {
        let mut calls = self.calls.iter().peekable();
        // A frame that has ended has moved into its frame object.
        let is_it = |call: &Call, frame: Frame| if call.has_left { call.runs(frame) } else { call.is(frame) };
        places.iter().map(|&(frame, _)| calls.next_if(|it| is_it(it, frame)).map(|it| it.id)).collect()
    }
}

/// Which of a stack's frames are recorded, from the outermost on.
fn recorded(codes: &Codes, places: &[Place]) -> Vec<bool> {
    // What runs a test is passed over as an import is.
    let mut is_importing = codes.files.is_testing.get();
    let is_recorded = |&(frame, _): &Place| {
        let code = codes.of(frame);
        is_importing = (is_importing || code.role == Role::Import) && code.file.recording.get() != Recording::Always;
        !is_importing && may_be_recorded(&code, frame)
    };
    places.iter().map(is_recorded).collect()
}
