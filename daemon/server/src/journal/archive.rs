//! An export file: a signature, the format, the session's title, its oldest state, its commits, and an empty frame.
//!
//! The format is 4 bytes, and each frame's length 8, little-endian.

use std::{
    io::{Read, Write},
    sync::Arc,
};

use stillframe_engine::{Commit, Session, State};

use super::{
    Allowance, Cut, Error, FORMAT, Folder, Journal, Reader, Result,
    block::{Block, Kind, MISFIT, read_array, read_frame},
    codec::Decoder,
};

const SIGNATURE: &[u8; 12] = b"Stillframe\r\n";

/// What a list calls a session. It is stored as two lines, since a name has no line break. The second may be missing.
#[derive(Default)]
pub struct Title {
    pub name: String,
    pub program: String,
}

/// `oldest` is the state that the history begins with.
pub fn write(file: &mut impl Write, title: &Title, oldest: &State, history: &Reader, cut: &Cut) -> Result<()> {
    write_start(file, FORMAT, &format!("{}\n{}", title.name, title.program))?;
    blocks(oldest, history, cut, |block| Ok(file.write_all(block.frame())?))?;
    write_frame(file, &[])?;
    Ok(file.flush()?)
}

/// What a [`Restorer`] makes a session of.
pub(super) fn blocks(
    oldest: &State,
    history: &Reader,
    cut: &Cut,
    mut take: impl FnMut(&Block) -> Result<()>,
) -> Result<()> {
    take(&Block::of(Kind::Start, &(oldest.profile(), oldest.revision())))?;
    Block::each_of(Kind::Effects, oldest.effects(), oldest, |block| take(&block))?;
    history.commits(oldest.revision()..cut.revision, |block| take(&block))?;
    cut.coda.iter().try_for_each(take)
}

pub(super) fn write_start(file: &mut impl Write, format: u32, title: &str) -> Result<()> {
    file.write_all(SIGNATURE)?;
    file.write_all(&format.to_le_bytes())?;
    write_frame(file, title.as_bytes())
}

pub(super) fn write_frame(file: &mut impl Write, bytes: &[u8]) -> Result<()> {
    file.write_all(&(bytes.len() as u64).to_le_bytes())?;
    Ok(file.write_all(bytes)?)
}

/// An export whose start has been read.
pub struct Archive {
    /// The one that it was exported with.
    pub title: Title,
    format: u32,
}

impl Archive {
    pub fn open(file: &mut impl Read) -> Result<Self> {
        const LONGEST_TITLE: u64 = 64 << 10;
        let format = read_start(file, SIGNATURE, "it does not start as an export of Stillframe does")?;
        let title = String::from_utf8_lossy(&read_frame(file, LONGEST_TITLE)?[size_of::<u64>()..]).into_owned();
        let (name, program) = title.split_once('\n').unwrap_or((&title, ""));
        Ok(Self { title: Title { name: name.into(), program: program.into() }, format })
    }

    /// Reads the rest, and gives a draft. `admit` hears how much memory and disk the session takes so far.
    pub fn read(
        self,
        file: &mut impl Read,
        folder: Arc<Folder>,
        allowance: Allowance,
        mut admit: impl FnMut(u64, u64) -> Result<()>,
    ) -> Result<(Session, Journal)> {
        let (most, memory) = (allowance.limits.session_bytes, allowance.memory.clone());
        let mut restorer = Restorer::new(folder, allowance, self.format);
        while let Some(block) = Block::read(file, most)? {
            (block.size() <= most).then_some(()).ok_or(Error::TooLarge(most))?;
            let (state, journal, stored) = restorer.bytes();
            admit(state + journal + block.size(), stored)?;
            // A commit is held beside its inverse.
            restorer.take(&block, memory.room() / 2)?;
            (restorer.bytes().0 <= most).then_some(()).ok_or(Error::TooLarge(most))?;
        }
        restorer.finish()
    }
}

/// Reads the signature, and gives the format. `foreign` is what to say of another signature.
pub(super) fn read_start(file: &mut impl Read, signature: &[u8; 12], foreign: &'static str) -> Result<u32> {
    if !read_array(file).is_ok_and(|found| found == *signature) {
        return Err(Error::Foreign(foreign));
    }
    match u32::from_le_bytes(read_array(file)?) {
        0 => Err(Error::Damaged("it names no format")),
        known @ ..=FORMAT => Ok(known),
        newer => Err(Error::Newer(newer)),
    }
}

/// Builds a session and its journal from blocks that may have come from anywhere.
pub(super) struct Restorer {
    folder: Arc<Folder>,
    allowance: Allowance,
    format: u32,
    stage: Stage,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each import")]
enum Stage {
    Empty,
    State(State),
    Commits(Session, Journal),
}

impl Restorer {
    pub fn new(folder: Arc<Folder>, allowance: Allowance, format: u32) -> Self {
        Self { folder, allowance, format, stage: Stage::Empty }
    }

    /// `room` is the memory that the block may take once it is decoded.
    pub fn take(&mut self, block: &Block, room: u64) -> Result<()> {
        match &mut self.stage {
            Stage::Empty => {
                let (profile, revision) = block.value(Kind::Start)?;
                self.stage = Stage::State(State::at_revision(profile, revision));
                (revision <= Commit::LAST_REVISION).then_some(()).ok_or(MISFIT)
            }
            Stage::State(state) if block.is(Kind::Effects) => {
                let effects =
                    Decoder::new(&block.contents(Kind::Effects)?, state, self.format).within(room).effects(0)?;
                effects.into_iter().try_for_each(|effect| state.restore(effect)).ok_or(MISFIT)
            }
            Stage::State(state) => {
                let (session, journal) = begin(state, &self.folder, &self.allowance)?;
                self.stage = Stage::Commits(session, journal);
                self.take(block, room)
            }
            Stage::Commits(session, journal) => {
                journal.adopt(block.commit(session.state(), self.format, room)?, session)
            }
        }
    }

    /// The memory of the state, that of its history, and the bytes on disk.
    fn bytes(&self) -> (u64, u64, u64) {
        match &self.stage {
            Stage::Empty => (0, 0, 0),
            Stage::State(state) => (state.bytes(), 0, 0),
            Stage::Commits(session, journal) => (session.state().bytes(), journal.bytes(), journal.stored_bytes()),
        }
    }

    pub fn finish(self) -> Result<(Session, Journal)> {
        match self.stage {
            Stage::Empty => Err(Error::Damaged("it has no blocks")),
            Stage::State(state) => begin(&state, &self.folder, &self.allowance),
            Stage::Commits(session, journal) => Ok((session, journal)),
        }
    }
}

fn begin(state: &State, folder: &Arc<Folder>, allowance: &Allowance) -> Result<(Session, Journal)> {
    let mut session = Session::starting_from(state.clone(), allowance.limits);
    let journal = Journal::begin(folder.clone(), allowance.clone(), &mut session)?;
    Ok((session, journal))
}
