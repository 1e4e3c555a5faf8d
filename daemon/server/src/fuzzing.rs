//! What the fuzz targets need to run requests against a session of their own, with no daemon around it.

use std::{path::Path, sync::Arc};

use stillframe_engine::{self as engine, Commit, Position, Session};
use stillframe_expr::Patience;
use uuid::Uuid;

use crate::journal::{
    self, Allowance, Cut, Durability, Folder, Head, Journal, Store,
    archive::{self, Archive},
};
pub use crate::{
    debug::{literals::Literals, packed::Program},
    decode::{route, site},
    encode::receipt,
    failure::{Failure, Result},
    gate::{contract::CONTRACT, weigher::Weigher},
    limits::Limits,
    module_files::{Import, Layout},
    queries::Query,
    quota::Quota,
};

/// A session with a journal. Its segments are short, so that a small one has many.
pub struct Journaled {
    pub session: Session,
    journal: Journal,
}

impl Journaled {
    /// Puts a session's history in a journal: in a home, or else in memory.
    pub fn of(original: &Session, home: Option<&Path>) -> journal::Result<Self> {
        let (patience, limits, oldest) =
            (Patience::default(), *original.state().limits(), original.history.oldest_revision());
        let past = original.past(&patience);
        let mut session = Session::starting_from(past.state_at(Position { revision: oldest, step: None })?, limits);
        let folder = match home {
            Some(home) => Store::new(home, Durability::Normal).draft(1, Uuid::nil(), head())?,
            None => Folder::in_memory(head()),
        };
        let mut journal = Journal::begin(folder.into(), allowance(limits), &mut session)?;
        for commit in past.commits_after(oldest, |_| true) {
            let Commit { revision, effects, steps, gap, .. } = &*commit?;
            journal.adopt(Commit::new(*revision, effects.clone(), steps.clone(), *gap), &mut session)?;
        }
        journal.publish()?;
        Ok(Self { session, journal })
    }

    /// The first session of a home.
    pub fn open(home: &Path, limits: engine::Limits) -> Option<Self> {
        let stored = Store::new(home, Durability::Normal).open(&allowance(limits)).ok()?.into_iter().next()?;
        let (session, journal) = Journal::open(stored.folder.into(), allowance(limits)).ok()?;
        Some(Self { session, journal })
    }

    pub fn import(mut file: &[u8], limits: engine::Limits) -> journal::Result<Self> {
        let folder = Arc::new(Folder::in_memory(head()));
        let (session, journal) = Archive::open(&mut file)?.read(&mut file, folder, allowance(limits), |_, _| Ok(()))?;
        Ok(Self { session, journal })
    }

    pub fn export(&self) -> journal::Result<Vec<u8>> {
        let (mut file, oldest) =
            (Vec::new(), Position { revision: self.session.history.oldest_revision(), step: None });
        let oldest = self.session.past(&Patience::default()).state_at(oldest)?;
        archive::write(&mut file, &archive::Title::default(), &oldest, &self.journal.reader(), &self.end()?)?;
        Ok(file)
    }

    /// As it is read back from its last checkpoint.
    pub fn fork(&self) -> journal::Result<Session> {
        let (state, folder) = (self.session.state(), Arc::new(Folder::in_memory(head())));
        Ok(self.journal.reader().fork(&self.end()?, &folder, &allowance(*state.limits()))?.0)
    }

    fn end(&self) -> journal::Result<Cut> {
        Cut::at(self.session.state().revision(), self.session.past(&Patience::default()))
    }
}

fn head() -> Head {
    Head::new(String::new(), 0, true)
}

fn allowance(limits: engine::Limits) -> Allowance {
    Allowance { limits, history_bytes: 2 << 10, disk_bytes: u64::MAX, memory: Quota::new(1_u64 << 30, "bytes") }
}
