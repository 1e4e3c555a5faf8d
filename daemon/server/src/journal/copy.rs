//! Copying a history, for a fork, an excerpt or a session's next edition.

use std::sync::Arc;

use stillframe_engine::{Past, Session, State};

use super::{
    Allowance, FORMAT, Folder, Journal, Reader, Result,
    archive::{Restorer, blocks},
    block::Block,
    head::Ledger,
    volume::{MISSING, Volume},
};

/// Where a fork or an export ends.
pub struct Cut {
    pub revision: u64,
    /// One more commit, if a change that was found later may have been made by then.
    pub(super) coda: Option<Block>,
}

impl Cut {
    pub fn at(revision: u64, past: Past) -> Result<Self> {
        let coda = past.coda(revision)?.map(|(commit, after)| Block::of_commit(&commit, &after, u64::MAX));
        Ok(Self { revision, coda: coda.transpose()? })
    }
}

impl Reader {
    /// A draft of another session, which has this one's history so far.
    pub fn fork(&self, cut: &Cut, folder: &Arc<Folder>, allowance: &Allowance) -> Result<(Session, Journal)> {
        let (mut session, mut journal) = self.copy(cut.revision, folder, allowance)?;
        if let Some(coda) = &cut.coda {
            journal.adopt(coda.commit(session.state(), FORMAT, u64::MAX)?, &mut session)?;
        }
        Ok((session, journal))
    }

    /// The same for a session whose history begins with a state of this one's.
    pub fn excerpt(
        &self,
        oldest: &State,
        cut: &Cut,
        folder: Arc<Folder>,
        allowance: &Allowance,
    ) -> Result<(Session, Journal)> {
        let mut restorer = Restorer::new(folder, allowance.clone(), FORMAT);
        blocks(oldest, self, cut, |block| restorer.take(block, u64::MAX))?;
        restorer.finish()
    }

    /// A draft of the session as it was at a revision, with the history that it had by then.
    ///
    /// In its own folder it is the next edition, and shares the files that it has whole.
    pub(super) fn copy(
        &self,
        revision: u64,
        folder: &Arc<Folder>,
        allowance: &Allowance,
    ) -> Result<(Session, Journal)> {
        self.draft(revision, folder, allowance).map_err(|cause| self.blame(revision, cause))
    }

    fn draft(&self, revision: u64, folder: &Arc<Folder>, allowance: &Allowance) -> Result<(Session, Journal)> {
        let is_own = Arc::ptr_eq(folder, &self.folder);
        let ledger = Ledger { edition: self.ledger.edition + u64::from(is_own), loss: None, ..self.ledger.clone() };
        let last = self.volume_after(revision)?;
        let copy = |volume: &Arc<Volume>| {
            let (is_whole, file) =
                (volume.revision < last.revision, folder.volume_file(ledger.edition, volume.revision));
            let length = if is_whole { volume.length() } else { self.offset_after(volume, revision)? };
            volume.copy(length, file, is_own && is_whole).map(Arc::new)
        };
        let volumes = self.volumes.iter().take_while(|volume| volume.revision <= last.revision).map(copy);
        let (session, journal) = Journal::recover(folder, allowance, &ledger, &volumes.collect::<Result<Vec<_>>>()?)?;
        (session.state().revision() == revision).then_some((session, journal)).ok_or(MISSING)
    }
}
