//! What is known of a stored session without reading its history.
//!
//! It is written over in place after each commit. So it says how far the history should reach, and needs no new room.

use stillframe_engine::{Exit, Profile, Settings, State};

use super::{
    Error, FORMAT, Result,
    block::{Block, CUT_SHORT, Kind},
    codec::{Decoded, Decoder, Encoder, Fault, Stored, records, variants},
};
use crate::text::prefix;

/// With these, a head still fits one sector of a disk, unless its texts are very long.
const MOST_GAPS: usize = 64;
const LONGEST_LANGUAGE: usize = 24;
const LONGEST_CAUSE: usize = 120;

#[derive(Clone)]
pub struct Head {
    pub name: String,
    pub created_ms: u64,
    /// It never expires, and loses no history.
    pub is_kept: bool,
    pub times: Times,
    /// The revision up to which it is safe from a power cut.
    pub flushed: u64,
    pub ledger: Ledger,
    /// The id of the session whose program started this one's, or empty.
    pub parent: String,
    /// What its runtime calls its program, or empty.
    pub program: String,
    /// A head from an earlier release has none, even if its session has had a runtime.
    pub run: Option<Run>,
}

/// What a list of sessions says of the latest runtime.
#[derive(Clone)]
pub struct Run {
    pub language: String,
    pub is_recorded: bool,
    pub exit: Option<Exit>,
}

/// What decides when a session expires, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    /// When its runtime was first found gone.
    pub ended_ms: Option<u64>,
    /// It has not been used since.
    pub used_ms: u64,
}

/// The part of a head that its journal keeps.
#[derive(Clone, Default)]
pub struct Ledger {
    /// `None` if it is not known.
    pub outline: Option<Outline>,
    pub oldest_revision: u64,
    /// Counts the times that its history was rewritten. Only the volumes of this edition are its own.
    pub edition: u64,
    /// The revision that its last volume begins at.
    pub last_volume: u64,
    pub stored_bytes: u64,
    /// The latest revisions that follow a gap.
    pub gaps: Vec<u64>,
    /// The revision at which its history was last searched for secrets.
    pub searched: u64,
    /// Why it has lost its start.
    pub dropped: Option<Bound>,
    pub loss: Option<Loss>,
    pub void: Option<Void>,
    /// Tells one run of the machine from the next.
    pub boot: u32,
    /// Its history has a secret that is yet to be erased.
    pub is_tainted: bool,
}

/// The present, in figures.
#[derive(Clone, Copy)]
pub struct Outline {
    pub revision: u64,
    pub profile: Profile,
    pub settings: Settings,
    pub symbols: usize,
    pub frames: usize,
    pub objects: usize,
    pub bytes: u64,
    pub is_mirror: bool,
    pub has_had_runtime: bool,
    /// It is a recording whose program has not said that it has ended.
    pub is_unfinished: bool,
}

/// What history had to give way to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Session,
    Disk,
    Memory,
}

/// Its history ends at `reached`, though it had come further.
#[derive(Clone, Copy)]
pub enum Loss {
    /// It goes on from there.
    PowerCut { reached: u64, had: u64 },
    /// Only its past can be read.
    Damage { reached: u64 },
    /// After damage, its program has joined again and is to send the rest.
    Rejoined { reached: u64 },
}

/// Why it has no volumes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Void {
    /// It gave way to the bound on the disk.
    Dropped,
    /// It was damaged in format 1.
    Unmigrated,
}

records! {
    Times { ended_ms, used_ms }
    Run { language, is_recorded, exit }
    Ledger {
        outline, oldest_revision, edition, last_volume, stored_bytes, gaps, searched, dropped, loss, void, boot,
        is_tainted,
    }
    Outline { revision, profile, settings, symbols, frames, objects, bytes, is_mirror, has_had_runtime, is_unfinished }
}

variants! {
    Bound { 0 Session, 1 Disk, 2 Memory }
    Loss { 0 PowerCut { reached, had }, 1 Damage { reached }, 2 Rejoined { reached } }
    Void { 0 Dropped, 1 Unmigrated }
}

impl Stored for Head {
    fn write(&self, encoder: &mut Encoder) {
        let Self { name, created_ms, is_kept, times, flushed, ledger, parent, program, run } = self.clone();
        (((name, created_ms), (is_kept, times)), (flushed, ledger)).write(encoder);
        (parent, (program, run)).write(encoder);
    }

    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        let (((name, created_ms), (is_kept, times)), (flushed, ledger)) = decoder.read()?;
        // Earlier releases wrote less.
        let parent = if decoder.bytes.is_empty() { String::new() } else { decoder.read()? };
        let (program, run) = if decoder.bytes.is_empty() { Default::default() } else { decoder.read()? };
        Ok(Self { name, created_ms, is_kept, times, flushed, ledger, parent, program, run })
    }
}

impl Head {
    pub fn new(name: String, created_ms: u64, is_kept: bool) -> Self {
        let times = Times { ended_ms: None, used_ms: created_ms };
        let (ledger, parent, program, run) = Default::default();
        Self { name, created_ms, is_kept, times, flushed: 0, ledger, parent, program, run }
    }

    /// Only opening its session can tell how that has run.
    pub fn lacks_run(&self) -> bool {
        self.run.is_none() && self.ledger.void.is_none() && self.ledger.outline.is_some_and(|it| it.has_had_runtime)
    }

    pub(super) fn block(&self) -> Block {
        Block::of(Kind::Head, &(FORMAT, self.clone()))
    }

    /// A longer one may have left bytes after it.
    pub(super) fn parse(mut bytes: &[u8]) -> Result<Self> {
        let block = Block::read(&mut bytes, u64::MAX)?.ok_or(CUT_SHORT)?;
        match block.value(Kind::Head)? {
            FORMAT => Ok(block.value::<(u32, Self)>(Kind::Head)?.1),
            newer @ FORMAT.. => Err(Error::Newer(newer)),
            _ => Err(Fault::Malformed.into()),
        }
    }
}

impl Run {
    pub(super) fn of(state: &State) -> Option<Self> {
        let runtime = state.runtime()?;
        let exit = runtime.exit.as_ref().map(|Exit { code, cause }| {
            let ellipsis = if cause.len() > LONGEST_CAUSE { "…" } else { "" };
            Exit { code: *code, cause: [prefix(cause, LONGEST_CAUSE), ellipsis].concat() }
        });
        Some(Self { language: prefix(&runtime.language, LONGEST_LANGUAGE).into(), is_recorded: runtime.records, exit })
    }
}

impl Times {
    /// The `used_ms` of a session that has an open stream.
    pub const IN_USE: u64 = i64::MAX as u64;
}

impl Ledger {
    pub(super) fn describe(&mut self, state: &State, revision: u64) {
        self.outline = Some(Outline {
            revision,
            profile: state.profile(),
            settings: state.settings(),
            symbols: state.symbol_count(),
            frames: state.frame_count(),
            objects: state.object_count(),
            bytes: state.bytes(),
            is_mirror: state.mirror().is_some(),
            has_had_runtime: state.runtime().is_some(),
            is_unfinished: state.runtime().is_some_and(|runtime| runtime.records && runtime.exit.is_none()),
        });
    }

    /// Its own among some volumes, which are editions and first revisions in order.
    pub(super) fn claimed(&self, mut volumes: Vec<(u64, u64)>) -> Vec<(u64, u64)> {
        volumes.retain(|it| self.void.is_none() && it.0 == self.edition && it.1 <= self.last_volume);
        volumes.split_off(volumes.partition_point(|it| it.1 <= self.oldest_revision).saturating_sub(1))
    }

    pub(super) fn add_gap(&mut self, revision: u64) {
        self.gaps.drain(..self.gaps.len().saturating_sub(MOST_GAPS - 1));
        self.gaps.push(revision);
    }
}

impl Bound {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Session => "--max-history-bytes",
            Self::Disk => "--max-disk-bytes",
            Self::Memory => "--max-memory-bytes",
        }
    }
}
