//! Bringing a stored session back into memory, from its last checkpoint and the commits since.

use std::sync::Arc;

use stillframe_engine::Session;

use super::{
    Allowance, Cache, Error, FORMAT, Folder, Journal, Loss, Reader, Result, Void,
    block::{Block, Kind, MISFIT},
    checkpoint::Checkpoint,
    head::Ledger,
    volume::{MISSING, Volume},
    writer::{BOOT, Since},
};

impl Journal {
    /// Reads as much as is whole, and notes in the head if that is less than there was.
    pub fn open(folder: Arc<Folder>, allowance: Allowance) -> Result<(Session, Self)> {
        folder.mend_head()?;
        let (ledger, flushed) = {
            let head = folder.head();
            (head.ledger.clone(), head.flushed)
        };
        if ledger.void == Some(Void::Unmigrated) {
            return Err(Error::Damaged("its blocks of format 1 fail their checks"));
        }
        _ = folder.sweep();
        let own = folder.volumes()?.into_iter().filter(|it| it.0 == ledger.edition && it.1 <= ledger.last_volume);
        let found =
            own.map(|(edition, revision)| Volume::found(revision, folder.volume_file(edition, revision)).map(Arc::new));
        let mut volumes = found.collect::<Result<Vec<_>, _>>()?;
        let (session, mut journal) = loop {
            match Self::recover(&folder, &allowance, &ledger, &volumes) {
                Err(cause) if !cause.may_pass() && volumes.len() > 1 => volumes.pop(),
                outcome => break outcome?,
            };
        };

        let (reached, had) = (session.state().revision(), ledger.outline.map(|outline| outline.revision));
        journal.is_draft = false;
        match had {
            Some(had) if reached == had && journal.damage().is_none() => {}
            Some(had) if reached >= had => journal.go_on_after(None),
            Some(had) if reached >= flushed && ledger.boot != *BOOT && journal.damage().is_none() => {
                tracing::error!(
                    name = folder.head().name,
                    reached,
                    had,
                    "a session lost its end as the machine went down"
                );
                journal.go_on_after(Some(Loss::PowerCut { reached, had }));
            }
            _ => {
                tracing::error!(name = folder.head().name, reached, had, "a session has lost its end");
                journal.ledger.loss = Some(Loss::Damage { reached });
                // The head goes on saying what there was, so files that are put back are found whole.
                _ = folder.update(|head| head.ledger.loss = journal.ledger.loss);
            }
        }
        Ok((session, journal))
    }

    /// Gives a draft.
    fn recover(
        folder: &Arc<Folder>,
        allowance: &Allowance,
        ledger: &Ledger,
        volumes: &[Arc<Volume>],
    ) -> Result<(Session, Self)> {
        let volume = volumes.last().ok_or(MISSING)?;
        let end = volume.ends(|ends| ends.iter().rfind(|end| end.table.is_some()).copied())?.ok_or(MISSING)?;
        let checkpoint = Checkpoint::read(volume, end)?;
        let mut session = Session::starting_from(checkpoint.state(volume)?, allowance.limits);
        let (mut since, mut segment_start, mut whole) = (Since::default(), end.next, end.next);
        for block in volume.blocks(end.next..volume.length())? {
            let (block, next) = match block {
                Err(cause) if !cause.may_pass() => break,
                block => block?,
            };
            if block.is(Kind::Commit) {
                replay(&block, &mut session, &mut since)?;
                whole = next;
            } else if block.is(Kind::End) {
                since.changed.extend(session.history.changed_pages());
                session.history.end_segment();
                (segment_start, whole) = (next, next);
            }
        }
        volume.cut(whole);

        let (mut ledger, state) = (ledger.clone(), session.state());
        ledger.describe(state, state.revision());
        ledger.gaps.retain(|gap| *gap <= state.revision());
        ledger.searched = ledger.searched.min(state.revision());
        ledger.oldest_revision = ledger.oldest_revision.min(state.revision());
        let (folder, cache, allowance) = (folder.clone(), Cache::new(&allowance.memory), allowance.clone());
        let (volumes, checkpoint) = (volumes.into(), checkpoint.into());
        let journal =
            Self { folder, cache, allowance, ledger, volumes, checkpoint, since, segment_start, is_draft: true };
        journal.show(&mut session);
        Ok((session, journal))
    }
}

fn replay(block: &Block, session: &mut Session, since: &mut Since) -> Result<()> {
    (since.commits, since.size) = (since.commits + 1, since.size + block.size());
    session.replay(block.commit(session.state(), FORMAT)?).ok_or(MISFIT)
}

impl Reader {
    /// A draft of the session as it was at a revision, with the history that it had by then.
    ///
    /// In its own folder it is the next edition, and shares the files that it has whole.
    pub fn copy(&self, revision: u64, folder: &Arc<Folder>, allowance: &Allowance) -> Result<(Session, Journal)> {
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

    pub fn stored_bytes(&self) -> u64 {
        self.ledger.stored_bytes
    }
}
