//! Keeping a stretch of a recording, such as a test that has failed, as a session of its own.

use stillframe_engine::{Exit, Position, Runtime};
use stillframe_expr::Patience;

use crate::{
    failure::{Failure, Result},
    journal::{Cut, Head},
    registry::{Birth, Registry},
    resident::{Live, Record, Resident, control::Control},
};

pub struct Stretch {
    pub name: String,
    /// The revision before its first, and its last unless that is the present.
    after: u64,
    pub last: Option<u64>,
}

impl Stretch {
    pub fn begin(name: String, Live { session, journal, .. }: &mut Live) -> Self {
        journal.forget(session);
        Self { name, after: session.state().revision(), last: None }
    }

    /// Returns the id of its session. With no exit, its program was lost.
    pub fn keep(&self, registry: &Registry, from: &Resident, exit: Option<Exit>, is_scratch: bool) -> Result<String> {
        let live = from.lock();
        let (snapshot, history) = (live.snapshot()?, live.journal.reader());
        let ephemeral = !is_scratch && !live.journal.folder.is_stored();
        let Head { program, parent, .. } = live.journal.folder.head();
        // A runner's workers are gone with it, so its tests are its own children.
        let parent = if parent.is_empty() { from.record.handle.clone() } else { parent };
        drop(live);
        let patience = Patience::default();
        let past = snapshot.session.past(&patience);
        // A long stretch may have lost its start to the bound on history.
        let first = self.after.max(past.history.oldest_revision());
        let last = self.last.unwrap_or(past.present.revision()).max(first);
        let oldest = past.state_at(Position { revision: first, step: None })?;
        let fill = |folder| {
            let copy = Cut::at(last, past).and_then(|cut| history.excerpt(&oldest, &cut, folder, &registry.allowance));
            copy.map_err(Failure::storage)
        };
        let end = |record: &Record, live: &mut Live| {
            let runtime = Runtime { exit, ..live.session.state().runtime().cloned().unwrap_or_default() };
            live.keep_books(|it| it.set_runtime(runtime))?;
            live.control = Control::of(live.session.state());
            Ok(record.handle.clone())
        };
        let birth = Birth { name: self.name.clone(), take_name: true, ephemeral, parent, program, is_kept: false };
        Ok(registry.add(birth, fill, end)?.1)
    }
}
