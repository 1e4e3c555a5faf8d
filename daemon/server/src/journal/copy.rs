//! Copying a history, for a fork or for a session's next edition.

use std::sync::Arc;

use stillframe_engine::Session;

use super::{
    Allowance, Folder, Journal, Reader, Result,
    head::Ledger,
    volume::{MISSING, Volume},
};

impl Reader {
    /// A draft of the session as it was at a revision, with the history that it had by then.
    ///
    /// In its own folder it is the next edition, and shares the files that it has whole.
    pub fn copy(&self, revision: u64, folder: &Arc<Folder>, allowance: &Allowance) -> Result<(Session, Journal)> {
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
