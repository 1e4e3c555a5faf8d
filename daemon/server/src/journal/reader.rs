//! Reading the segments that have ended. Only effects are stored, so their inverses are found by replaying them.

use std::{
    fmt,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use foldhash::HashSet;
use stillframe_engine::{self as engine, Page, Past, Reason, Segment, State, Summary};

use super::{
    Cache, Error, FORMAT, Folder, Result,
    block::{Block, Kind, MISFIT},
    checkpoint::{Checkpoint, Relative},
    head::Ledger,
    volume::{End, MISSING, Volume},
};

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

    fn summary(&self, revision: u64) -> engine::Result<Summary> {
        self.reporting(revision, || {
            let (volume, _, end) = self.locate(revision)?;
            volume.block_in(end.summary..end.next)?.value(Kind::Summary)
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
    /// Gives the block of each commit after one revision, through another.
    pub(super) fn commits(&self, revisions: Range<u64>, mut take: impl FnMut(Block) -> Result<()>) -> Result<()> {
        let mut reached = revisions.start;
        while reached < revisions.end {
            let volume = self.volume_after(reached)?;
            let before = reached;
            for block in volume.blocks(self.offset_after(volume, reached)?..volume.length())? {
                let (block, _) = block?;
                if block.is(Kind::Commit) {
                    take(block)?;
                    reached += 1;
                }
                if reached == revisions.end {
                    break;
                }
            }
            (reached > before).then_some(()).ok_or(MISSING)?;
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
        let Some(skipped) = (revision - end.revision).checked_sub(1) else { return Ok(end.next) };
        let blocks = volume.blocks(end.next..volume.length())?;
        let mut commits = blocks.filter(|block| block.as_ref().map_or(true, |(block, _)| block.is(Kind::Commit)));
        Ok(commits.nth(skipped as usize).ok_or(MISSING)??.1)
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
        for (before, end) in span.iter().zip(&span[1..]).filter(|(before, _)| before.revision >= start) {
            past.patience.check(0).map_err(engine::Error::from)?;
            segment = replay_segment(volume, before, end, &mut state)?;
            let own = state.bytes().saturating_sub(replay.shared);
            replay.count(own)?;
            self.cache.add(segment.clone());
        }
        replay.state = Some(state.clone());
        Ok((segment, state))
    }

    /// The state at a checkpoint. It shares with the present each page that has not changed since.
    fn load(&self, volume: &Volume, end: End, past: Past, admit: impl FnOnce(u64) -> Result<()>) -> Result<State> {
        let mut changed = past.history.changed_pages();
        changed.extend(&self.changed);
        let present = Relative { state: past.present, checkpoint: &self.checkpoint, changed: &changed };
        Checkpoint::read(volume, end)?.state_from(present, volume, admit)
    }

    fn reporting<T>(&self, revision: u64, read: impl FnOnce() -> Result<T>) -> engine::Result<T> {
        read().map_err(|cause| {
            let message = |cause: &dyn fmt::Display| format!("its history cannot be read at revision {revision}, as {cause}");
            match cause {
                Error::Engine(error) => error,
                Error::NoRoom(_) => engine::Error::new(Reason::LimitExceeded, message(&cause)),
                _ if !self.folder.has_edition(self.ledger.edition) => {
                    engine::Error::new(Reason::StorageFailed, message(&"it was changed meanwhile; try again"))
                }
                _ if cause.may_pass() => engine::Error::new(Reason::StorageFailed, message(&cause)),
                _ => {
                    if self.folder.note_damage(message(&cause)) {
                        tracing::error!(name = self.folder.head().name, revision, %cause, "found damage in a session's past");
                    }
                    engine::Error::new(Reason::Damaged, message(&cause))
                }
            }
        })
    }
}

fn replay_segment(volume: &Volume, before: &End, end: &End, state: &mut State) -> Result<Segment> {
    let mut segment = Segment::new();
    for block in volume.blocks(before.next..end.summary)? {
        let commit = block?.0.commit(state, FORMAT)?;
        segment.push_back(Arc::new(commit.replayed(state).ok_or(MISFIT)?));
    }
    (state.revision() == end.revision).then_some(segment).ok_or(MISFIT)
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader of {} volumes", self.volumes.len())
    }
}
