//! Reading the segments that have ended. Only effects are stored, so their inverses are found by replaying them.

use std::{
    fmt,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use foldhash::HashSet;
use stillframe_engine::{self as engine, Commit, Page, Past, Reason, Segment, State, Summary};

use super::{
    Cache, Error, FORMAT, Folder, Result,
    block::{Block, Kind, MISFIT},
    cache::LEAST_SEGMENTS,
    checkpoint::{Checkpoint, Relative},
    codec::Fault,
    head::Ledger,
    volume::{End, MISSING, Volume},
};

const CHANGED: Error = Error::Foreign("it was changed meanwhile; try again");

/// A journal as it was at one moment. Its volumes may have grown since, and stay for as long as it does.
pub struct Reader {
    pub(super) folder: Arc<Folder>,
    pub(super) ledger: Ledger,
    pub(super) volumes: Vec<Arc<Volume>>,
    /// The latest, and the pages that the ended segments since have changed.
    pub(super) checkpoint: Arc<Checkpoint>,
    pub(super) changed: HashSet<Page>,
    pub(super) cache: Arc<Cache>,
}

impl engine::Journal for Reader {
    fn revisions(&self, revision: u64) -> engine::Result<RangeInclusive<u64>> {
        self.reporting(revision, || self.locate(revision).map(|(_, before, end)| before.revision + 1..=end.revision))
    }

    fn summary(&self, revision: u64, past: Past) -> engine::Result<Summary> {
        self.reporting(revision, || {
            let (volume, _, end) = self.locate(revision)?;
            // It only repeats its segment, so one of another layout is made again.
            let remade = |_| self.replay(revision, past, true).map(|(segment, after)| Summary::of(&segment, &after));
            volume.block_in(end.summary..end.next)?.value(Kind::Summary).or_else(remade)
        })
    }

    fn segment(&self, revision: u64, past: Past) -> engine::Result<Segment> {
        let replayed = || self.reporting(revision, || Ok(self.replay(revision, past, true)?.0));
        self.cache.segment(revision).map_or_else(replayed, Ok)
    }

    fn state_after(&self, revision: u64, past: Past) -> engine::Result<State> {
        self.reporting(revision, || Ok(self.replay(revision, past, false)?.1))
    }
}

impl Reader {
    pub fn stored_bytes(&self) -> u64 {
        self.ledger.stored_bytes
    }

    /// Gives the block of each commit after one revision, through another.
    pub(super) fn commits(&self, revisions: Range<u64>, mut take: impl FnMut(Block) -> Result<()>) -> Result<()> {
        let mut reached = revisions.start;
        while reached < revisions.end {
            let before = reached;
            let mut through_a_volume = || {
                let volume = self.volume_after(before)?;
                let commits = volume.commits(self.offset_after(volume, before)?..volume.length())?;
                for commit in commits.take((revisions.end - before).try_into().unwrap_or(usize::MAX)) {
                    take(commit?.0)?;
                    reached += 1;
                }
                (reached > before).then_some(()).ok_or(MISSING)
            };
            through_a_volume().map_err(|cause| self.blame(reached + 1, cause))?;
        }
        Ok(())
    }

    /// The one that has what comes after a revision.
    pub(super) fn volume_after(&self, revision: u64) -> Result<&Arc<Volume>> {
        self.volumes[..self.volumes.partition_point(|volume| volume.revision <= revision)].last().ok_or(MISSING)
    }

    /// Where in its volume a revision is complete.
    pub(super) fn offset_after(&self, volume: &Volume, revision: u64) -> Result<u64> {
        let end = volume.ends(|ends| ends.iter().rfind(|end| end.revision <= revision).copied())?.ok_or(MISSING)?;
        let mut commits = volume.commits(end.next..volume.length())?;
        (end.revision..revision).try_fold(end.next, |_, _| Ok(commits.next().ok_or(MISSING)??.1))
    }

    /// A revision's volume, the end before its segment, and that segment's own.
    fn locate(&self, revision: u64) -> Result<(&Volume, End, End)> {
        let volume = self.volume_after(revision.checked_sub(1).ok_or(MISSING)?)?;
        let pair = volume.ends(|ends| {
            let index = ends.partition_point(|end| end.revision < revision);
            Some((&**volume, *ends.get(index.checked_sub(1)?)?, *ends.get(index)?))
        });
        pair?.ok_or(MISSING)
    }

    /// Gives a revision's segment and the state after it. Unless the segment is needed, it may be left empty.
    fn replay(&self, revision: u64, past: Past, needs_segment: bool) -> Result<(Segment, State)> {
        let (volume, _, last) = self.locate(revision)?;
        let span: Vec<End> = volume.ends(|ends| {
            let through = ends.partition_point(|end| end.revision <= last.revision);
            let checkpoint = ends[..through.saturating_sub(1)].iter().rposition(|end| end.table.is_some());
            ends[checkpoint.unwrap_or(0)..through].into()
        })?;
        let mut replay = self.cache.replay();
        let is_on_the_way = |state: &State| {
            span.iter().any(|end| end.revision == state.revision())
                && !(needs_segment && state.revision() == last.revision)
        };
        let mut state = match replay.state.take().filter(is_on_the_way) {
            Some(state) => state,
            None => {
                let mut own = 0;
                let state = self.load(volume, span[0], past, |weight| replay.count(weight).map(|()| own = weight))?;
                replay.shared = state.bytes().saturating_sub(own);
                state
            }
        };
        let (mut segment, start) = (Segment::new(), state.revision());
        let ahead = Vec::from_iter(span.iter().zip(&span[1..]).filter(|(before, _)| before.revision >= start));
        for ((before, end), left) in ahead.iter().zip((0..ahead.len()).rev()) {
            past.patience.check(0).map_err(engine::Error::from)?;
            // A walk backwards will want them all, and a jump only the last.
            let is_wanted = needs_segment || left < LEAST_SEGMENTS;
            segment = Segment::new();
            self.each_commit(volume, [before, end], &mut state, |commit, state| match is_wanted {
                true => commit.replayed(state).map(|commit| segment.push_back(Arc::new(commit))),
                false => commit.pass(state),
            })?;
            let own = state.bytes().saturating_sub(replay.shared);
            replay.count(own)?;
            if is_wanted {
                self.cache.add(segment.clone());
            }
        }
        replay.state = Some(state.clone());
        Ok((segment, state))
    }

    /// Has each commit of the segment between two ends applied.
    fn each_commit(
        &self,
        volume: &Volume,
        [before, end]: [&End; 2],
        state: &mut State,
        mut apply: impl FnMut(Commit, &mut State) -> Option<()>,
    ) -> Result<()> {
        let largest = Block::largest(&self.cache.memory);
        for block in volume.blocks(before.next..end.summary)? {
            let block = Some(block?.0).filter(|block| block.size() <= largest).ok_or(Fault::NoMemory)?;
            apply(block.commit(state, FORMAT, u64::MAX)?, state).ok_or(MISFIT)?;
        }
        (state.revision() == end.revision).then_some(()).ok_or(MISFIT)
    }

    /// The state at a checkpoint. It shares with the present each page that has not changed since.
    fn load(&self, volume: &Volume, end: End, past: Past, admit: impl FnOnce(u64) -> Result<()>) -> Result<State> {
        let mut changed = past.history.changed_pages();
        changed.extend(&self.changed);
        let present = Relative { state: past.present, checkpoint: &self.checkpoint, changed: &changed };
        Checkpoint::read(volume, end)?.state_from(present, volume, admit)
    }

    fn reporting<T>(&self, revision: u64, read: impl FnOnce() -> Result<T>) -> engine::Result<T> {
        read().map_err(|cause| self.report(revision, cause))
    }

    /// The same for work that also writes, and so may fail for reasons of its own.
    pub(super) fn blame(&self, revision: u64, cause: Error) -> Error {
        if cause.may_pass() { cause } else { self.report(revision, cause).into() }
    }

    /// Notes damage, and tells it from a session that has changed under the reader.
    fn report(&self, revision: u64, cause: Error) -> engine::Error {
        let (reason, cause) = match cause {
            Error::Engine(error) => return error,
            Error::NoRoom(_) => (Reason::LimitExceeded, cause),
            _ if !self.folder.has_edition(self.ledger.edition) => (Reason::StorageFailed, CHANGED),
            _ if cause.may_pass() => (Reason::StorageFailed, cause),
            _ => return engine::Error::new(Reason::Damaged, self.folder.note_damage(revision, &cause)),
        };
        engine::Error::new(reason, cause.at(revision))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader of {} volumes", self.volumes.len())
    }
}
