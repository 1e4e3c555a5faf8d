use crate::*;

/// A state and its history. A clone takes constant time, and can be read while the original moves on.
#[derive(Clone, Debug)]
pub struct Session {
    pub(crate) state: State,
    pub(crate) history: History,
}

impl Session {
    pub fn new(profile: Profile, settings: Settings, limits: Limits) -> Self {
        Self::starting_from(State::new(profile, settings), limits)
    }

    /// A session with no history yet.
    pub fn starting_from(state: State, limits: Limits) -> Self {
        Self { state: State { limits, ..state }, history: History::default() }
    }

    /// Applies a commit that was stored. After `None`, the session is of no further use.
    pub fn replay(&mut self, mut commit: Commit) -> Option<()> {
        commit.inverses = commit.replay(&mut self.state)?;
        let contents = commit.effects.iter().chain(&commit.inverses).map(Effect::weight).sum();
        self.history.push(commit, contents, &self.state);
        Some(())
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// Keeps at most this much history, now and from now on.
    pub fn limit_history(&mut self, bytes: u64) {
        self.state.limits.history_bytes = bytes;
        self.history.trim(bytes);
    }

    /// The oldest revision that can still be read.
    pub fn oldest_revision(&self) -> u64 {
        self.history.oldest_revision(&self.state)
    }

    /// The state at a position in its history.
    pub fn state_at(&self, position: Position) -> Result<State> {
        Ok(self.cursor_at(position, &[])?.state().clone())
    }

    /// The session as it was at a revision, with the history that it had by then.
    pub fn until(mut self, revision: u64) -> Result<Self> {
        self.state = self.state_at(Position { revision, step: None })?;
        self.history.truncate(revision);
        Ok(self)
    }

    /// Whether this batch is a retry of one that was accepted.
    pub fn has_applied(&self, terms: &Terms) -> bool {
        let writer = self.state.writers.get(&terms.writer).filter(|_| terms.writer != WriterId::DAEMON);
        writer.is_some_and(|writer| (1..=writer.sequence).contains(&terms.sequence))
    }

    /// Starts a batch. Dropping the transaction undoes it.
    pub fn begin(&mut self, terms: Terms) -> Result<Transaction<'_>> {
        Transaction::begin(self, terms)
    }
}
