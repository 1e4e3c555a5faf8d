use stillframe_expr::Patience;

use crate::{
    Result,
    history::{Commit, History, Past},
    model::*,
    state::State,
    write::{Terms, Transaction},
};

/// A state and its history. A clone takes constant time, and can be read while the original moves on.
#[derive(Clone, Debug)]
pub struct Session {
    pub(crate) state: State,
    pub history: History,
}

impl Session {
    pub fn new(profile: Profile, settings: Settings, limits: Limits) -> Self {
        Self::starting_from(State::new(profile, settings), limits)
    }

    /// A session with no history yet.
    pub fn starting_from(state: State, limits: Limits) -> Self {
        Self { history: History::starting_at(state.revision), state: State { limits, ..state } }
    }

    /// Applies a commit that was stored. After `None`, the session is of no further use.
    pub fn replay(&mut self, commit: Commit) -> Option<()> {
        commit.replayed(&mut self.state).map(|commit| self.history.push(commit))
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// Its history, for a caller who may give up.
    pub fn past<'a>(&'a self, patience: &'a Patience) -> Past<'a> {
        Past { present: &self.state, history: &self.history, patience }
    }

    /// Takes its own present back, with secrets that it had only sealed. The past needs none, as it never shows them.
    pub fn reveal(&mut self, present: State) {
        self.state = present;
    }

    /// Whether this batch is a retry of one that was accepted.
    pub fn has_applied(&self, terms: &Terms) -> bool {
        let writer = self.state.writers.get(&terms.writer).filter(|_| terms.writer != WriterId::DAEMON);
        writer.is_some_and(|writer| (1..=writer.sequence).contains(&terms.sequence))
    }

    /// Starts a batch. Dropping the transaction undoes it.
    pub fn begin(&mut self, terms: Terms) -> Result<Transaction<'_>> {
        Transaction::begin(&mut self.state, &mut self.history, terms)
    }
}
