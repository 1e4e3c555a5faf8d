//! Bringing a stored session back into memory, from its last checkpoint and the commits since.

use std::{ops::Range, sync::Arc};

use stillframe_engine::{Session, State};

use super::{
    Allowance, Cache, Error, FORMAT, Folder, Head, Journal, Loss, Result, Void,
    block::MISFIT,
    checkpoint::Checkpoint,
    head::{Ledger, Run},
    volume::{End, MISSING, Volume},
    writer::{BOOT, Since},
};

impl Journal {
    /// Reads as much as is whole, and notes in the head if that is less than there was.
    pub fn open(folder: Arc<Folder>, allowance: Allowance) -> Result<(Session, Self)> {
        folder.mend_head()?;
        let Head { ledger, flushed, .. } = folder.head();
        if ledger.void == Some(Void::Unmigrated) {
            return Err(Error::Damaged("its blocks of format 1 fail their checks"));
        }
        _ = folder.sweep();
        let mut volumes = folder.own_volumes()?;
        let (session, mut journal) = loop {
            match Self::recover(&folder, &allowance, &ledger, &volumes) {
                Err(cause) if !cause.may_pass() && volumes.len() > 1 => volumes.pop(),
                outcome => break outcome?,
            };
        };

        let (reached, had) = (session.state().revision(), ledger.outline.map(|outline| outline.revision));
        journal.is_draft = false;
        if folder.head().lacks_run() {
            _ = folder.update(|head| head.run.clone_from(&journal.run));
        }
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
    pub(super) fn recover(
        folder: &Arc<Folder>,
        allowance: &Allowance,
        ledger: &Ledger,
        volumes: &[Arc<Volume>],
    ) -> Result<(Session, Self)> {
        let volume = volumes.last().ok_or(MISSING)?;
        let ends = volume.ends(<[End]>::to_vec)?;
        let (first, checkpoint, state) = last_whole_checkpoint(volume, &ends, folder)?;
        let mut session = Session::starting_from(state, allowance.limits);
        let (mut since, mut segment_start) = (Since::default(), ends[first].next);
        // It reads nothing but commits, so a damaged summary or checkpoint costs none of them.
        for end in ends[first + 1..].iter().map(Some).chain([None]) {
            let range = segment_start..end.map_or(volume.length(), |end| end.summary);
            let whole = replay(volume, range, &mut session, &mut since)?;
            let Some(end) = end.filter(|end| end.revision == session.state().revision()) else {
                volume.cut(whole);
                break;
            };
            since.changed.extend(session.history.changed_pages());
            session.history.end_segment();
            segment_start = end.next;
        }

        let (mut ledger, state) = (ledger.clone(), session.state());
        ledger.describe(state, state.revision());
        ledger.gaps.retain(|gap| *gap <= state.revision());
        ledger.searched = ledger.searched.min(state.revision());
        ledger.oldest_revision = ledger.oldest_revision.min(state.revision());
        let (folder, cache, allowance) = (folder.clone(), Cache::new(&allowance.memory), allowance.clone());
        let (volumes, checkpoint, run) = (volumes.into(), checkpoint.into(), Run::of(state));
        let journal =
            Self { folder, cache, allowance, ledger, run, volumes, checkpoint, since, segment_start, is_draft: true };
        journal.show(&mut session);
        Ok((session, journal))
    }
}

impl Folder {
    /// Notes any history that is missing between its volumes. Says whether its end may be missing, which only opening
    /// it can tell. No one may be writing it meanwhile.
    pub fn survey(&self) -> bool {
        let (ledger, volumes) = (self.head().ledger, self.own_volumes().unwrap_or_default());
        let mut reached = Some(ledger.oldest_revision);
        for volume in &volumes {
            if let Some(reached) = reached.filter(|reached| *reached < volume.revision) {
                self.note_damage(reached + 1, &MISSING);
            }
            reached = match volume.revision < ledger.last_volume {
                true => match volume.ends(|ends| ends[ends.len() - 1].revision) {
                    Err(cause) if cause.may_pass() => None,
                    last => Some(last.unwrap_or(volume.revision)),
                },
                false => None,
            };
        }
        ledger.outline.is_none() || volumes.iter().map(|volume| volume.length()).sum::<u64>() < ledger.stored_bytes
    }
}

/// With the index of its end, and its state.
fn last_whole_checkpoint(volume: &Volume, ends: &[End], folder: &Folder) -> Result<(usize, Checkpoint, State)> {
    let read = |end| Checkpoint::read(volume, end).and_then(|checkpoint| Ok((checkpoint.state(volume)?, checkpoint)));
    for (index, end) in ends.iter().enumerate().rev().filter(|(_, end)| end.table.is_some()) {
        match read(*end) {
            Err(cause) if !cause.may_pass() && index > 0 => _ = folder.note_damage(end.revision + 1, &cause),
            outcome => return outcome.map(|(state, checkpoint)| (index, checkpoint, state)),
        }
    }
    Err(MISSING)
}

/// Applies the commits in a range, up to any damage, and says where the last of them ends.
fn replay(volume: &Volume, range: Range<u64>, session: &mut Session, since: &mut Since) -> Result<u64> {
    let mut whole = range.start;
    for block in volume.commits(range)? {
        let (block, next) = match block {
            Err(cause) if !cause.may_pass() => break,
            block => block?,
        };
        session.replay(block.commit(session.state(), FORMAT, u64::MAX)?).ok_or(MISFIT)?;
        (since.commits, since.size, whole) = (since.commits + 1, since.size + block.size(), next);
    }
    Ok(whole)
}
