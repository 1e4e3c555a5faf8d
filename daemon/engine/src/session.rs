use crate::*;

/// A state, its history and its limits.
#[derive(Debug)]
pub struct Session {
    pub(crate) state: State,
    pub(crate) history: History,
    pub(crate) limits: Limits,
}

/// A session as it stood, to be read at leisure while it moves on. Taking one costs constant time.
#[derive(Clone, Debug)]
pub struct Snapshot {
    state: State,
    history: History,
}

impl Session {
    pub fn new(profile: Profile, settings: Settings, limits: Limits) -> Self {
        Self { state: State::new(profile, settings), history: History::default(), limits }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// The oldest revision that can still be read.
    pub fn oldest_revision(&self) -> u64 {
        self.history.oldest_revision(&self.state)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { state: self.state.clone(), history: self.history.clone() }
    }

    /// Whether this batch is a retry of one that was accepted.
    pub fn has_applied(&self, batch: &Batch) -> bool {
        let writer = self.state.writers.get(&batch.writer).filter(|_| batch.writer != WriterId::DAEMON);
        writer.is_some_and(|writer| (1..=writer.sequence).contains(&batch.sequence))
    }

    /// Starts a batch. Dropping the transaction undoes it.
    pub fn begin(&mut self, batch: Batch) -> Result<Transaction<'_>> {
        Transaction::begin(self, batch)
    }
}

impl Snapshot {
    /// The state at a position, or as it stood.
    pub fn at(self, position: Option<Position>) -> Result<State> {
        match position {
            Some(position) => self.history.rewind(self.state, position),
            None => Ok(self.state),
        }
    }
}
