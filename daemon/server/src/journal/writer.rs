//! Appending to a session's history.

use std::sync::{Arc, LazyLock};

use foldhash::HashSet;
use stillframe_engine::{Commit, Page, Session, State, Summary};

use super::{
    Allowance, Bound, Cache, Durability, Folder, Loss, Reader, Result,
    block::{Block, Kind, MISFIT},
    checkpoint::{Checkpoint, Relative},
    head::{Ledger, Run},
    volume::Volume,
};

/// Replaying this many effects takes a millisecond or two.
const SEGMENT_EFFECTS: u64 = 1 << 14;
/// The memory for the open segment. It has less as the daemon fills.
const SEGMENT_BYTES: std::ops::RangeInclusive<u64> = 16 << 10..=4 << 20;
/// History is dropped a volume at a time, so the bounds on it hold this many.
const VOLUMES_IN_A_BOUND: u64 = 8;
const VOLUME_BYTES: std::ops::RangeInclusive<u64> = 64 << 10..=16 << 20;
/// A volume is at least so many times as long as the checkpoint that would start the next.
const CHECKPOINTS_IN_A_VOLUME: u64 = 4;
/// How much of a mirror may wait in memory for room on the disk.
const MOST_BACKLOG: usize = 64 << 20;

/// Linux names each run of the machine. Elsewhere, a power cut cannot be told from damage.
pub(super) static BOOT: LazyLock<u32> =
    LazyLock::new(|| crc32fast::hash(&std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default()));

/// Where one session's commits go. Its methods take that session.
pub struct Journal {
    pub folder: Arc<Folder>,
    pub cache: Arc<Cache>,
    pub(super) allowance: Allowance,
    pub(super) ledger: Ledger,
    pub(super) run: Option<Run>,
    /// Oldest first, and never none.
    pub(super) volumes: Vec<Arc<Volume>>,
    /// The latest, and what has come since.
    pub(super) checkpoint: Arc<Checkpoint>,
    pub(super) since: Since,
    /// Where the open segment starts in the last volume.
    pub(super) segment_start: u64,
    /// Its head does not know of it yet.
    pub(super) is_draft: bool,
}

#[derive(Default)]
pub(super) struct Since {
    pub commits: u64,
    /// Their bytes before compression.
    pub size: u64,
    /// The pages that the ended segments have changed.
    pub changed: HashSet<Page>,
}

impl Journal {
    /// A draft that starts with a session's present.
    pub fn begin(folder: Arc<Folder>, allowance: Allowance, session: &mut Session) -> Result<Self> {
        let state = session.state();
        let mut journal = Self {
            folder,
            cache: Cache::new(&allowance.memory),
            allowance,
            ledger: Ledger { oldest_revision: state.revision(), ..Ledger::default() },
            run: Run::of(state),
            volumes: Vec::new(),
            checkpoint: Checkpoint::before(state).into(),
            since: Since { changed: state.pages().into_iter().collect(), ..Since::default() },
            segment_start: 0,
            is_draft: true,
        };
        journal.ledger.describe(state, state.revision());
        journal.begin_volume(state)?;
        journal.show(session);
        Ok(journal)
    }

    /// Applies a commit that was made elsewhere, and adds it to a draft.
    pub fn adopt(&mut self, commit: Commit, session: &mut Session) -> Result<()> {
        session.replay(commit).ok_or(MISFIT)?;
        self.append(session.history.open_segment().back().ok_or(MISFIT)?, session.state())?;
        if self.is_segment_due(session) {
            self.end_segment(session);
        }
        Ok(())
    }

    /// Has a draft's session exist.
    pub fn publish(&mut self) -> Result<()> {
        self.last().write_out(false)?;
        self.is_draft = false;
        self.write_head();
        Ok(self.folder.publish()?)
    }

    /// `state` is the one after the commit. If it fails, nothing has changed.
    ///
    /// A mirror's program cannot be made to wait or to try again, so its commits wait in memory while the disk is full.
    pub fn append(&mut self, commit: &Commit, state: &State) -> Result<()> {
        // A draft's commits were made before, and were in memory just now.
        let most = if self.is_draft { u64::MAX } else { Block::largest(&self.allowance.memory) };
        let (block, volume) = (Block::of_commit(commit, state, most)?, self.last());
        let (start, was_behind) = (volume.length(), !self.is_draft && volume.backlog() > 0);
        let written = match self.is_draft {
            true => volume.pour(&block),
            false => {
                volume.push(&block);
                volume.write_out(self.folder.durability == Durability::Full)
            }
        };
        if let Err(cause) = written {
            let has_room = volume.backlog() <= MOST_BACKLOG.min(self.allowance.memory.most as usize / 8);
            if self.is_draft || state.mirror().is_none() || !has_room {
                volume.cut(start);
                return Err(cause.into());
            } else if !was_behind {
                tracing::error!(%cause, "cannot write the journal, so a mirror waits in memory until there is room");
            }
        }
        self.since.commits += 1;
        self.since.size += block.size();
        self.ledger.describe(state, commit.revision);
        self.run = Run::of(state);
        // Bookkeeping has no steps, and makes up for no loss.
        self.ledger.loss.take_if(|_| !commit.steps.is_empty());
        if commit.gap {
            self.ledger.add_gap(commit.revision);
        }
        self.write_head();
        Ok(())
    }

    pub fn is_segment_due(&self, session: &Session) -> bool {
        let (history, memory) = (&session.history, &self.allowance.memory);
        let most_bytes = (memory.room() / 64).clamp(*SEGMENT_BYTES.start(), *SEGMENT_BYTES.end());
        let is_long = self.last().length() - self.segment_start > self.share_of_bound();
        (history.open_effects() >= SEGMENT_EFFECTS || history.bytes() >= most_bytes || is_long)
            && self.damage().is_none()
    }

    /// Stores a summary of the open segment, and a checkpoint if one is due, and lets go of its commits.
    pub fn end_segment(&mut self, session: &mut Session) {
        let (state, history, volume) = (session.state(), &session.history, self.last().clone());
        let has_room = self.is_draft || volume.backlog() == 0;
        let summary = volume.push(&Block::of(Kind::Summary, &Summary::of(history.open_segment(), state)));
        self.since.changed.extend(history.changed_pages());
        // So checkpoints cost about half of what commits do, and no replay is much longer than reading one.
        let is_due =
            has_room && self.since.commits > 1 && self.since.size / 2 >= self.checkpoint.cost_of(&self.since.changed);
        let is_full = is_due && volume.length() >= self.volume_bytes();
        let table = (is_due && !is_full).then(|| self.add_checkpoint(state, &volume, None).ok()).flatten();
        volume.end_segment(state.revision(), summary, table);
        self.segment_start = volume.length();
        if is_full && let Err(cause) = self.begin_volume(state) {
            tracing::warn!(%cause, "cannot begin a volume");
        }
        if is_due {
            // After a failure too, or each segment would try again.
            (self.since.commits, self.since.size) = (0, 0);
        }
        session.history.end_segment();
        if !self.is_draft {
            // The next write tries again.
            _ = self.last().write_out(false);
            self.write_head();
        }
        self.show(session);
    }

    /// Adds a checkpoint, or else nothing.
    fn add_checkpoint(&mut self, state: &State, volume: &Volume, previous: Option<&Volume>) -> Result<u64> {
        let (start, relative) =
            (volume.length(), Relative { state, checkpoint: &self.checkpoint, changed: &self.since.changed });
        let (checkpoint, table) = relative.write(volume, previous).inspect_err(|_| volume.cut(start))?;
        (self.checkpoint, self.since.changed) = (checkpoint.into(), HashSet::default());
        Ok(table)
    }

    /// It counts from when the head names it, by which time no power cut can lose it or the one before.
    fn begin_volume(&mut self, state: &State) -> Result<()> {
        let (revision, previous) = (state.revision(), self.volumes.last().map(Arc::as_ref));
        let volume = Volume::new(revision, self.folder.volume_file(self.ledger.edition, revision));
        let write = || -> Result<Checkpoint> {
            previous.map_or(Ok(()), Volume::close)?;
            let relative = Relative { state, checkpoint: &self.checkpoint, changed: &self.since.changed };
            let (checkpoint, table) = relative.write(&volume, previous)?;
            volume.end_segment(revision, table, Some(table));
            if !self.is_draft {
                volume.sync()?;
                self.folder.update_durably(|head| head.ledger.last_volume = revision)?;
            }
            Ok(checkpoint)
        };
        (self.checkpoint, self.since) = (write().inspect_err(|_| volume.discard())?.into(), Since::default());
        self.segment_start = volume.length();
        self.volumes.push(volume.into());
        Ok(())
    }

    pub(super) fn most_bytes(&self) -> (u64, Bound) {
        match (self.allowance.history_bytes, self.allowance.memory.most / 4) {
            (history, memory) if !self.folder.is_stored() && memory < history => (memory, Bound::Memory),
            (history, _) => (history, Bound::Session),
        }
    }

    fn share_of_bound(&self) -> u64 {
        self.most_bytes().0.min(self.allowance.disk_bytes) / VOLUMES_IN_A_BOUND
    }

    fn volume_bytes(&self) -> u64 {
        self.share_of_bound()
            .clamp(*VOLUME_BYTES.start(), *VOLUME_BYTES.end())
            .max(self.checkpoint.length().saturating_mul(CHECKPOINTS_IN_A_VOLUME))
    }

    /// Writes what has waited for room on the disk, and says whether that is all.
    pub fn catch_up(&self) -> bool {
        self.last().backlog() == 0 || self.last().write_out(false).inspect(|()| self.folder.note_commit()).is_ok()
    }

    /// If its end is lost to damage, the revision that it reaches.
    pub fn damage(&self) -> Option<u64> {
        if let Some(Loss::Damage { reached }) = self.ledger.loss { Some(reached) } else { None }
    }

    /// Goes on from what is left, for a mirror's runtime, which sends the rest again or leaves a gap.
    pub fn accept_loss(&mut self) -> Result<()> {
        if let Some(reached) = self.damage() {
            self.folder.renew_head()?;
            self.go_on_after(Some(Loss::Rejoined { reached }));
        }
        Ok(())
    }

    pub(super) fn go_on_after(&mut self, loss: Option<Loss>) {
        self.ledger.loss = loss;
        self.write_head();
        _ = self.folder.sweep();
    }

    pub fn stored_bytes(&self) -> u64 {
        self.volumes.iter().map(|volume| volume.length()).sum()
    }

    /// The memory that it takes, beside its cache.
    pub fn bytes(&self) -> u64 {
        if self.folder.is_stored() {
            self.last().bytes()
        } else {
            self.volumes.iter().map(|volume| volume.bytes()).sum()
        }
    }

    pub fn reader(&self) -> Reader {
        let (folder, ledger, volumes) = (self.folder.clone(), self.ledger.clone(), self.volumes.clone());
        let (checkpoint, changed, cache) = (self.checkpoint.clone(), self.since.changed.clone(), self.cache.clone());
        Reader { folder, ledger, volumes, checkpoint, changed, cache }
    }

    /// Has a session read its ended segments from here.
    pub(super) fn show(&self, session: &mut Session) {
        session.history.rest_on(Arc::new(self.reader()), self.ledger.oldest_revision);
    }

    pub(super) fn last(&self) -> &Arc<Volume> {
        &self.volumes[self.volumes.len() - 1]
    }

    pub(super) fn bring_ledger_up_to_date(&mut self) {
        (self.ledger.last_volume, self.ledger.stored_bytes, self.ledger.boot) =
            (self.last().revision, self.stored_bytes(), *BOOT);
    }

    /// A head that falls behind loses nothing, as a volume is read to its end.
    pub(super) fn write_head(&mut self) {
        if !self.is_draft {
            self.bring_ledger_up_to_date();
            _ = self.folder.update(|head| (head.ledger, head.run) = (self.ledger.clone(), self.run.clone()));
            self.folder.note_commit();
        }
    }
}
