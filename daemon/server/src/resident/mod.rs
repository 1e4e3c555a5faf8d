//! One session in memory. Nothing waits on the network while it has the session's lock.
//!
//! Beside the engine's session, the lock guards who is attached (`control`), the compiler's `tickets`, and `watchers`.
//! They only ever queue messages. `debug` and `links` do the waiting.

pub mod breakpoint;
pub mod control;
mod live;
pub mod post;
pub mod runner;
pub mod shown;
pub mod tickets;
pub mod watchers;

use std::{
    ops::{Deref, DerefMut},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

pub use live::Live;
use parking_lot::{Mutex, MutexGuard};
use stillframe_engine::{Clearance, Cursor, Position, Session, State};
use stillframe_expr::Patience;
use stillframe_proto as pb;
use tokio::task::block_in_place;
use uuid::Uuid;

use crate::{
    call::Call,
    decode,
    failure::Result,
    journal::{Cache, Journal},
    lock::lock,
    quota::Claim,
};

/// What a session is known by.
#[derive(Clone, Debug)]
pub struct Record {
    /// Counts sessions from 1, in the order of creation.
    pub serial: u64,
    pub id: Uuid,
    /// The id as clients know it, which follows `--node`.
    pub handle: String,
    pub name: String,
}

pub struct Resident {
    pub record: Record,
    live: Mutex<Live>,
    /// Calls wait here, and not each on a thread, while the lock is held for long.
    queue: tokio::sync::Mutex<()>,
    is_broken: AtomicBool,
}

/// A session under its lock.
pub struct Locked<'a> {
    live: MutexGuard<'a, Live>,
    is_broken: &'a AtomicBool,
}

/// A session with its history, as it was at one moment. It is read outside the lock, so no reader holds up a writer.
pub struct Snapshot {
    pub session: Session,
    pub cache: Arc<Cache>,
}

impl Resident {
    pub fn new(record: Record, session: Session, journal: Journal, memory: Claim) -> Self {
        let (queue, is_broken) = Default::default();
        Self { record, live: Mutex::new(Live::new(session, journal, memory)), queue, is_broken }
    }

    pub fn lock(&self) -> Locked<'_> {
        Locked { live: lock(&self.live), is_broken: &self.is_broken }
    }

    /// Waits until the lock has been free. However many calls wait, they take one thread.
    pub async fn until_free(&self) {
        if self.live.is_locked() {
            let _first = self.queue.lock().await;
            drop(self.lock());
        }
    }

    /// A panic may have left it half changed. It is closed, and the registry reads it again from the journal.
    pub fn is_broken(&self) -> bool {
        self.is_broken.load(Ordering::Acquire)
    }

    /// The present, or a position in the past.
    pub fn view(&self, call: Call, at: Option<pb::Position>) -> Result<State> {
        let Some(at) = at else { return self.lock().present().cloned() };
        let (snapshot, patience) = (self.lock().snapshot()?, call.patience());
        snapshot.view(&snapshot.cursor(decode::position(at), &patience)?, &patience)
    }

    /// The same, and the full token sees what is not stored: in the present, and its secrets only at a live stop.
    pub fn view_for(&self, call: Call, at: Option<pb::Position>) -> Result<State> {
        let state = self.view(call, at)?;
        if call.is_onlooker || state.mirror().is_none() {
            return Ok(state);
        }
        let is_since = |stop: &u64| at.is_none_or(|at| at.revision >= stop + u64::from(at.step.is_some()));
        let stop = self.lock().control.stopped_since().filter(is_since);
        Ok(state.cleared(match (stop, at) {
            (Some(_), _) => Clearance::Secrets,
            (None, None) => Clearance::Sketches,
            (None, Some(_)) => Clearance::Public,
        }))
    }

    pub fn describe(&self) -> pb::Session {
        self.lock().describe(&self.record)
    }
}

impl Snapshot {
    pub fn cursor(&self, position: Position, patience: &Patience) -> Result<Cursor> {
        let (past, recent) = (self.session.past(patience), self.cache.cursors());
        past.check(position)?;
        if let Some(cursor) = recent.iter().find(|cursor| cursor.position() == position) {
            return Ok(cursor.clone());
        }
        let cursor = block_in_place(|| past.cursor_at(position, &recent))?;
        self.cache.remember(cursor.clone());
        Ok(cursor)
    }

    pub fn view(&self, cursor: &Cursor, patience: &Patience) -> Result<State> {
        let past = self.session.past(patience);
        Ok(if past.has_doubts() { block_in_place(|| self.cache.view(past, cursor))? } else { cursor.state().clone() })
    }
}

impl Deref for Locked<'_> {
    type Target = Live;

    fn deref(&self) -> &Live {
        &self.live
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut Live {
        &mut self.live
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.is_broken.store(true, Ordering::Release);
            self.live.close();
        }
    }
}
