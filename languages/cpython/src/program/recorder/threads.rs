//! Following the GIL from one thread to another.

use super::{Recorder, Track};
use crate::{
    interpreter::Thread,
    program::tasks::is_task,
    recording::{Cause, Scribe},
};

impl Recorder {
    #[cold]
    pub(super) fn switch(&mut self, scribe: &mut Scribe, thread: u64) {
        let index = self.tracks.iter().position(|it| it.thread == thread);
        if self.track().thread != thread {
            self.interrupt(scribe, index);
        }
        let track = index.map_or_else(|| Track::new(thread), |it| self.tracks.remove(it));
        if let Some((call, stack)) = track.calls.last().zip(track.stack) {
            scribe.moving().resume(call.id, stack);
        }
        self.tracks.push(track);
        if index.is_none() {
            self.keep_living_tracks(scribe);
        }
    }

    /// Sends what the thread that ran last has done in the middle of its statement.
    pub(super) fn interrupt(&mut self, scribe: &mut Scribe, next: Option<usize>) {
        let Some((track, others)) = self.tracks.split_last_mut() else { return };
        let Some(thread) = Thread::all(scribe.py).find(|it| it.id() == track.thread) else { return };
        let rivals = next.and_then(|it| others.get(it)).map_or(&[][..], |it| &it.marks);
        let top = thread.top();
        let since = Cause::Since(track.calls.last().map_or(0, |it| it.since));
        // The next thread has come back from an instruction too, so either may have changed what both had marked.
        let cause = if track.marks.iter().any(|own| rivals.iter().any(|it| it.mark.is_on_the_same(&own.mark))) {
            since
        } else {
            Cause::Write
        };
        let frame =
            track.calls.last().filter(|it| !it.has_left).and_then(|call| thread.frames().find(|&it| call.is(it)));
        top.into_iter().for_each(|top| scribe.because(cause, |it| self.check_marks(it, top.address(), top.offset())));
        frame.into_iter().for_each(|frame| self.read(scribe, frame));
    }

    pub(super) fn keep_living_tracks(&mut self, scribe: &mut Scribe) {
        let (living, running) = (Vec::from_iter(Thread::all(scribe.py).map(Thread::id)), self.track().thread);
        self.tracks.retain(|it| living.contains(&it.thread) || it.thread == running);
        let mirror = &mut **scribe.mirror;
        mirror.stacks.retain(|key| living.contains(&key) || key == running || is_task(key), &mut mirror.batch);
    }

    #[inline]
    pub(super) fn stack(&mut self, scribe: &mut Scribe) -> u64 {
        let (main, track) = (self.main, self.track());
        *track.stack.get_or_insert_with(|| {
            let name = Thread::all(scribe.py).find(|it| it.id() == track.thread).map(Thread::name).unwrap_or_default();
            let mirror = &mut **scribe.mirror;
            mirror.stacks.ensure(track.thread, &name, track.thread == main, &mut mirror.batch)
        })
    }
}
