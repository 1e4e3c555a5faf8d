//! What was last read of one session's past. Any of it can be forgotten, and read again.

use std::{
    collections::VecDeque,
    mem::take,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use stillframe_engine::{self as engine, Cursor, Doubts, Past, Segment, State};

use super::{Result, codec::Fault};
use crate::quota::{Claim, Quota};

/// A debugger reads again where it last did, and then steps close by.
const MOST_CURSORS: usize = 4;
/// A step often crosses from one into the next.
pub(super) const LEAST_SEGMENTS: usize = 2;
const MOST_SEGMENT_BYTES: u64 = 256 << 20;
/// About the most that the cursors around a state come to copy of it.
const MOST_CURSOR_BYTES: u64 = 128 << 20;
/// Long enough for a person to look before the next step.
const KEPT_FOR: Duration = Duration::from_secs(60);

pub struct Cache {
    pub(super) memory: Arc<Quota>,
    recent: Mutex<Recent>,
    /// Whoever replays holds it, so that a session has one such state however many read it.
    replay: Mutex<Replay>,
}

struct Recent {
    /// The latest last, each with its bytes.
    segments: VecDeque<(Segment, u64)>,
    cursors: Vec<Cursor>,
    doubts: Doubts,
    claim: Claim,
    used: Instant,
}

pub(super) struct Replay {
    /// Where the last one ended, as the next may go on from there.
    pub state: Option<State>,
    /// How much of its weight it shares with the present.
    pub shared: u64,
    claim: Claim,
}

impl Cache {
    pub(super) fn new(memory: &Arc<Quota>) -> Arc<Self> {
        let recent = Recent {
            segments: VecDeque::new(),
            cursors: Vec::new(),
            doubts: Doubts::default(),
            claim: memory.record(0),
            used: Instant::now(),
        };
        let replay = Replay { state: None, shared: 0, claim: memory.record(0) };
        Arc::new(Self { memory: memory.clone(), recent: Mutex::new(recent), replay: Mutex::new(replay) })
    }

    pub fn cursors(&self) -> Vec<Cursor> {
        self.using().cursors.clone()
    }

    pub fn remember(&self, cursor: Cursor) {
        let cursors = &mut self.using().cursors;
        cursors.retain(|other| other.position() != cursor.position());
        cursors.truncate(MOST_CURSORS - 1);
        cursors.insert(0, cursor);
    }

    /// A cursor's state, as a reader must see it.
    pub fn view(&self, past: Past, cursor: &Cursor) -> engine::Result<State> {
        let mut doubts = take(&mut self.using().doubts);
        past.view(cursor, &mut doubts).inspect(|_| self.using().doubts = doubts)
    }

    pub fn bytes(&self) -> u64 {
        self.recent.lock().claim.amount() + self.replay.try_lock().map_or(0, |replay| replay.claim.amount())
    }

    /// Forgets what is no longer worth its memory. An old state shares less and less with a present that moves on.
    pub fn tidy(&self, has_moved: bool) {
        let mut recent = self.recent.lock();
        let is_idle = recent.used.elapsed() > if self.memory.is_crowded() { Duration::from_secs(1) } else { KEPT_FOR };
        if is_idle {
            recent.segments = VecDeque::new();
            recent.claim.set(0);
        }
        if let Some(mut replay) = self.replay.try_lock().filter(|_| is_idle || has_moved) {
            (recent.cursors, replay.state) = Default::default();
            replay.claim.set(0);
        }
    }

    pub(super) fn segment(&self, revision: u64) -> Option<Segment> {
        let segments = &mut self.using().segments;
        let has_it = |it: &Segment| {
            it.front().zip(it.back()).is_some_and(|(a, z)| (a.revision..=z.revision).contains(&revision))
        };
        let found = segments.remove(segments.iter().rposition(|(segment, _)| has_it(segment))?)?;
        segments.push_back(found.clone());
        Some(found.0)
    }

    pub(super) fn add(&self, segment: Segment) {
        if segment.front().is_some_and(|first| self.segment(first.revision).is_some()) {
            return;
        }
        let (bytes, most) =
            (segment.iter().map(|commit| commit.bytes()).sum(), MOST_SEGMENT_BYTES.min(self.memory.most / 16));
        let Recent { segments, claim, .. } = &mut *self.using();
        segments.push_back((segment, bytes));
        claim.set(claim.amount() + bytes);
        while segments.len() > LEAST_SEGMENTS && (claim.amount() > most || self.memory.is_crowded()) {
            claim.set(claim.amount() - segments.pop_front().map_or(0, |(_, bytes)| bytes));
        }
    }

    pub(super) fn replay(&self) -> MutexGuard<'_, Replay> {
        self.replay.lock()
    }

    fn using(&self) -> MutexGuard<'_, Recent> {
        let mut recent = self.recent.lock();
        recent.used = Instant::now();
        recent
    }
}

impl Replay {
    /// Counts a state that has this much of its own. A full daemon can still be read, so it may overdraw a little.
    pub fn count(&mut self, own: u64) -> Result<()> {
        let bytes = own.saturating_add(own.min(MOST_CURSOR_BYTES));
        Ok(self.claim.overdraw_to(bytes).then_some(()).ok_or(Fault::NoMemory)?)
    }
}
