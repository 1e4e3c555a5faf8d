//! A session as a sequence of checksummed blocks, and back.

use stillframe_engine::{Commit, Effect, Limits, Position, Session, State};

use super::{
    Error, Key, Result,
    codec::{MALFORMED, NOTHING, Reader, Stored, Writer},
};

/// A base is cut into blocks of about this many bytes, so that storing it holds up no other session for long.
const BASE_BLOCK_BYTES: usize = 64 << 10;

/// A block's first byte. The profile and revision come first, then the base's effects, then commits.
const START: u8 = 0;
const BASE: u8 = 1;
const COMMIT: u8 = 2;

pub struct Block {
    /// The revision of its base or commit.
    pub revision: u64,
    pub is_commit: bool,
    /// A kind, the contents, then the CRC-32 of both.
    pub bytes: Vec<u8>,
}

fn block(kind: u8, revision: u64, state: &State, write: impl FnOnce(&mut Writer)) -> Block {
    let mut writer = Writer::new(state);
    kind.write(&mut writer);
    write(&mut writer);
    Block { revision, is_commit: kind == COMMIT, bytes: with_checksum(writer.bytes) }
}

pub(super) fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The bytes before their checksum.
pub(super) fn checked(bytes: &[u8]) -> Result<&[u8]> {
    let checked = bytes.split_last_chunk().filter(|(rest, sum)| crc32fast::hash(rest).to_le_bytes() == **sum);
    checked.map(|(rest, _)| rest).ok_or(Error::Damaged("a block fails its checksum"))
}

/// `state` is the one after the commit.
pub fn commit_block(commit: &Commit, state: &State) -> Block {
    block(COMMIT, commit.revision, state, |writer| {
        (commit.revision, commit.gap).write(writer);
        commit.steps.write(writer);
        commit.effects.iter().for_each(|effect| writer.effect(effect));
    })
}

/// Gives each block of a session: its oldest kept state, then, if asked, the commits since.
pub fn blocks_of<E>(
    session: &Session,
    with_commits: bool,
    mut take: impl FnMut(Block) -> Result<(), E>,
) -> Result<(), E>
where
    E: From<Error>,
{
    let revision = session.oldest_revision();
    let mut state = session.state_at(Position { revision, step: None }).map_err(|_| MALFORMED)?;
    take(block(START, revision, &state, |writer| (state.profile(), revision).write(writer)))?;
    {
        let mut effects = state.effects().peekable();
        while effects.peek().is_some() {
            take(block(BASE, revision, &state, |writer| {
                while let Some(effect) = effects.next_if(|_| writer.bytes.len() < BASE_BLOCK_BYTES) {
                    writer.effect(&effect);
                }
            }))?;
        }
    }
    for commit in session.history().commits().filter(|_| with_commits) {
        commit.replay(&mut state).ok_or(MALFORMED)?;
        take(commit_block(commit, &state))?;
    }
    Ok(())
}

/// A state that was read without its program's key, with the secrets that the key opens.
pub fn unsealed(state: &State, key: Key) -> Result<State> {
    let limits = *state.limits();
    let mut restorer = Restorer { key: Some(key), ..Restorer::new(limits) };
    blocks_of(&Session::starting_from(state.clone(), limits), false, |block| restorer.take(&block.bytes))?;
    Ok(restorer.finish()?.state().clone())
}

/// Builds a session from its blocks, in order.
pub struct Restorer {
    limits: Limits,
    /// It opens what the base withholds.
    key: Option<Key>,
    stage: Stage,
}

enum Stage {
    Empty,
    Base(State),
    Commits(Session),
}

impl Restorer {
    pub fn new(limits: Limits) -> Self {
        Self { limits, key: None, stage: Stage::Empty }
    }

    pub fn take(&mut self, block: &[u8]) -> Result<()> {
        const MISFIT: Error = Error::Damaged("a block does not fit those before it");
        let (kind, contents) = checked(block)?.split_first().ok_or(MALFORMED)?;
        if let (COMMIT, Stage::Base(state)) = (*kind, &self.stage) {
            self.stage = Stage::Commits(Session::starting_from(state.clone(), self.limits));
        }
        match (*kind, &mut self.stage) {
            (START, Stage::Empty) => {
                let (profile, revision) = Reader::new(contents, &NOTHING).read()?;
                self.stage = Stage::Base(State::at_revision(profile, revision));
                Some(()).filter(|()| revision < u64::MAX / 2)
            }
            (BASE, Stage::Base(state)) => {
                let effects = effects(Reader::new(contents, state).unsealing(&|sealed| self.key?.open(sealed)))?;
                effects.into_iter().try_for_each(|effect| state.restore(effect))
            }
            (COMMIT, Stage::Commits(session)) => {
                let mut reader = Reader::new(contents, session.state());
                let ((revision, gap), steps) = reader.read()?;
                let commit = Commit::new(revision, effects(reader)?, steps, gap);
                session.replay(commit)
            }
            _ => None,
        }
        .ok_or(MISFIT)
    }

    /// The memory that the session takes so far.
    pub fn bytes(&self) -> u64 {
        match &self.stage {
            Stage::Empty => 0,
            Stage::Base(state) => state.bytes(),
            Stage::Commits(session) => session.state().bytes(),
        }
    }

    pub fn finish(self) -> Result<Session> {
        match self.stage {
            Stage::Empty => Err(Error::Damaged("it has no blocks")),
            Stage::Base(state) => Ok(Session::starting_from(state, self.limits)),
            Stage::Commits(session) => Ok(session),
        }
    }
}

fn effects(mut reader: Reader) -> Result<Vec<Effect>> {
    std::iter::from_fn(|| (!reader.bytes.is_empty()).then(|| reader.read())).collect()
}
