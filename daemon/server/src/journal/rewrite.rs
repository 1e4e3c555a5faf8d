//! Erasing from history what has only now turned out to be secret.
//!
//! A new edition of the volumes is written beside the old, the head turns to it, and the old one is deleted.

use stillframe_engine::{Censor, Session};
use stillframe_expr::Patience;

use super::{Journal, Result, block::MISFIT};

impl Journal {
    /// The revision at which its history was last searched for secrets.
    pub fn searched(&self) -> u64 {
        self.ledger.searched
    }

    /// Whether it may hold a secret, since erasing one has failed or was cut short.
    pub fn is_tainted(&self) -> bool {
        self.ledger.is_tainted
    }

    /// Says whether anything changed. If it fails, the session is left tainted.
    pub fn conceal(&mut self, session: &mut Session, censor: &mut dyn Censor) -> Result<bool> {
        let found = session.past(&Patience::default()).first_tainted(censor, self.ledger.searched);
        if !matches!(found, Ok(None)) {
            // The next daemon will not know the secret, unless the program joins it.
            self.ledger.is_tainted = true;
            self.write_head();
        }
        let first = found?;
        if let Some(first) = first {
            let rewritten = self.rewritten(session, first, censor).map(|new| (*session, *self) = new);
            // It deletes whichever edition the head does not name.
            _ = self.folder.sweep().inspect_err(|cause| tracing::error!(%cause, "cannot delete an edition"));
            rewritten?;
        }
        (self.ledger.searched, self.ledger.is_tainted) = (session.state().revision(), false);
        self.write_head();
        Ok(first.is_some())
    }

    fn rewritten(&self, old: &Session, first: u64, censor: &mut dyn Censor) -> Result<(Session, Self)> {
        let (mut session, mut journal) = self.reader().copy(first - 1, &self.folder, &self.allowance)?;
        for commit in old.past(&Patience::default()).commits_after(first - 1, |_| true) {
            journal.adopt(commit?.concealed(session.state(), censor).ok_or(MISFIT)?, &mut session)?;
        }
        journal.last().sync()?;
        journal.ledger.is_tainted = false;
        journal.bring_ledger_up_to_date();
        self.folder.update_durably(|head| head.ledger = journal.ledger.clone())?;
        journal.is_draft = false;
        Ok((session, journal))
    }
}
