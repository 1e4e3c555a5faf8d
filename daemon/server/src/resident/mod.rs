//! One session in memory. Nothing waits on the network while it has the session's lock.
//!
//! Beside the engine's session, the lock guards who is attached (`control`), the compiler's `tickets`, and `watchers`.
//! They only ever queue messages. `debug` and `links` do the waiting.

pub mod breakpoint;
pub mod control;
pub mod post;
pub mod runner;
pub mod tickets;
pub mod watchers;

use std::{
    collections::HashMap,
    ops::{Deref, DerefMut},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use parking_lot::{Mutex, MutexGuard};
use prost::Message;
use stillframe_engine::{Censor, Clearance, Cursor, Position, Revised, Session, State, Terms, Transaction, WriterId};
use stillframe_expr::Patience;
use stillframe_proto::{self as pb, Reason};
use tokio::task::block_in_place;

use self::{control::Control, tickets::Tickets, watchers::Watchers};
use crate::{
    call::Call,
    decode, encode,
    failure::{Failure, Result},
    journal::{self, Database, Key, Lesson, Record},
    lock::lock,
    quota::Claim,
};

const RECENT_CURSORS: usize = 4;

pub struct Resident {
    pub record: Record,
    live: Mutex<Live>,
    /// Calls wait here, and not each on a thread, while the lock is held for long.
    queue: tokio::sync::Mutex<()>,
    is_broken: AtomicBool,
    /// Where the past was last read, as a debugger reads there again and then steps close by.
    cursors: Mutex<Vec<Cursor>>,
}

pub struct Live {
    pub session: Session,
    pub control: Control,
    pub tickets: Tickets,
    pub watchers: Watchers,
    /// `None` for an ephemeral session, and for one that was closed.
    pub journal: Option<Journal>,
    /// Each writer's latest sequence number and answer, for a retry.
    answers: HashMap<WriterId, (u64, pb::ApplyResponse)>,
    answer_bytes: u64,
    memory: Claim,
    is_closed: bool,
}

/// A session under its lock.
pub struct Locked<'a> {
    live: MutexGuard<'a, Live>,
    is_broken: &'a AtomicBool,
}

/// Where a session is stored.
#[derive(Clone)]
pub struct Journal {
    pub database: Arc<Database>,
    pub serial: u64,
    /// How much of what history has dropped is gone from the database too.
    pub pruned_bytes: u64,
}

impl Resident {
    pub fn new(record: Record, session: Session, journal: Option<Journal>, memory: Claim) -> Self {
        let control = Control::of(session.state());
        let (tickets, watchers, answers, answer_bytes, is_closed) = Default::default();
        let mut live = Live { session, control, tickets, watchers, journal, answers, answer_bytes, memory, is_closed };
        live.count_memory();
        let (queue, is_broken, cursors) = Default::default();
        Self { record, live: Mutex::new(live), queue, is_broken, cursors }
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

    /// The present, or a position in the past. It is read outside the lock, so no reader holds up a writer.
    pub fn view(&self, at: Option<pb::Position>) -> Result<State> {
        let Some(at) = at else { return Ok(self.lock().open()?.session.state().clone()) };
        let session = self.copy(None)?;
        Ok(self.cursor(&session, decode::position(at))?.state().clone())
    }

    /// The same, and the full token sees what is not stored: in the present, and its secrets only at a live stop.
    pub fn view_for(&self, call: Call, at: Option<pb::Position>) -> Result<State> {
        let state = self.view(at)?;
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

    /// `session` is a clone of this one's.
    pub fn cursor(&self, session: &Session, position: Position) -> Result<Cursor> {
        if let Some(cursor) = self.cursors.lock().iter().find(|cursor| session.is_at(cursor, position)) {
            return Ok(cursor.clone());
        }
        let recent = self.cursors.lock().clone();
        let cursor = block_in_place(|| session.cursor_at(position, &recent))?;
        self.remember(cursor.clone());
        Ok(cursor)
    }

    pub fn remember(&self, cursor: Cursor) {
        let mut cursors = self.cursors.lock();
        cursors.truncate(RECENT_CURSORS - 1);
        cursors.insert(0, cursor);
    }

    /// They keep old states in memory.
    pub fn forget_cursors(&self) {
        self.cursors.lock().clear();
    }

    /// The session with its history, now or as it was at a revision.
    pub fn copy(&self, revision: Option<u64>) -> Result<Session> {
        let session = self.lock().open()?.session.clone();
        Ok(if let Some(revision) = revision { session.until(revision)? } else { session })
    }

    pub fn describe(&self) -> pb::Session {
        self.lock().describe(&self.record)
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

impl Live {
    /// Fails a call that found the session just before it was closed.
    fn open(&self) -> Result<&Self> {
        let closed = || Failure::new(Reason::Recovering, "the session was closed or reloaded meanwhile; try again");
        (!self.is_closed).then_some(self).ok_or_else(closed)
    }

    pub fn describe(&self, record: &Record) -> pb::Session {
        let described = encode::session(record, Some(&self.session));
        pb::Session { ephemeral: self.journal.is_none(), ended: self.control.has_ended(), ..described }
    }

    pub fn transact<T>(
        &mut self,
        batch: Terms,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, pb::Receipt)> {
        self.transact_within(Patience::default(), batch, work)
    }

    /// Every write to a session comes through here. No one sees it, its caller included, until it is stored.
    pub fn transact_within<T>(
        &mut self,
        patience: Patience,
        batch: Terms,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, pb::Receipt)> {
        let room = Some(self.open()?.memory.room()).filter(|_| !batch.is_bookkeeping);
        let mut transaction = self.session.begin(Terms { has_compiler: self.tickets.has_compiler(), room, ..batch })?;
        transaction.set_patience(patience);
        let answer = work(&mut transaction)?;
        // Where the daemon holds the only copy, the program needs every value back.
        if transaction.symbols().mirror().is_some() {
            transaction.conceal(self.control.secrets.unless_kept().map(|secrets| secrets as &mut dyn Censor));
        }
        let (mut written, mut is_edit) = (Vec::new(), false);
        let receipt = transaction.commit_if(|commit, state| {
            if let Some(Journal { database, serial, .. }) = &self.journal {
                database.append(*serial, &journal::commit_block(commit, state)).map_err(Failure::storage)?;
            }
            (written, is_edit) = (self.control.data_hits(commit), commit.symbol_effects().any(Revised::is_edited));
            self.control.secrets.note_stored();
            self.tickets.follow(commit);
            self.watchers.follow(commit, state);
            Ok::<_, Failure>(())
        })?;
        if let Some(since) = self.control.secrets.take_news(receipt.revision) {
            block_in_place(|| self.conceal_past(since));
        }
        self.count_memory();
        self.control.report_written(written);
        if is_edit {
            self.control.symbols_changed(self.session.state());
        }
        Ok((answer, encode::receipt(receipt)))
    }

    fn conceal_past(&mut self, since: u64) {
        let mut blocks = Vec::new();
        let store = |commit: &_, state: &_| blocks.push(journal::commit_block(commit, state));
        let has_changed = self.session.conceal_past(&mut self.control.secrets, since, store).is_some();
        if !has_changed {
            return;
        }
        if let Some(key) = self.control.secrets.key() {
            self.unseal(key);
        }
        // This stores the aliases of the fields that were renamed. If it fails, the next batch does.
        _ = self.keep_books(|_| {});
        if let Some(Journal { database, serial, .. }) = &self.journal
            && let Err(cause) = database.overwrite(*serial, &blocks)
        {
            tracing::error!(%cause, "cannot erase a secret from the journal");
        }
    }

    /// Opens what earlier daemons sealed, and returns what they learned. Without that, a recording that went on would
    /// store the secrets that they withheld.
    pub fn unlock(&mut self, key: Key) -> Result<Vec<Lesson>> {
        if self.control.secrets.key().is_some() {
            return Ok(Vec::new());
        }
        self.unseal(key);
        let state = self.session.state();
        match state.lessons().map(|sealed| key.open(sealed)).collect::<Option<Vec<Vec<Lesson>>>>() {
            Some(lessons) if !state.lacks_secrets() => Ok(lessons.into_iter().flatten().collect()),
            _ => Err(Failure::new(
                Reason::Withheld,
                "the session has withheld secrets, and goes on only with the `key` of its first `Hello`; \
                 give that, or create another session",
            )),
        }
    }

    /// Gives the present those of its secrets that were read from disk.
    fn unseal(&mut self, key: Key) {
        let state = self.session.state();
        if state.lacks_secrets()
            && let Ok(present) = journal::unsealed(state, key)
        {
            self.session.reveal(present);
            self.count_memory();
        }
    }

    pub fn limit_history(&mut self, bytes: u64) {
        self.session.limit_history(bytes);
        self.count_memory();
    }

    fn count_memory(&mut self) {
        self.memory.set(self.session.state().bytes() + self.session.history().bytes() + self.answer_bytes);
    }

    /// The answer to this batch, if it is its writer's latest.
    pub fn answer_to(&self, batch: &Terms) -> Option<&pb::ApplyResponse> {
        self.answers.get(&batch.writer).filter(|(latest, _)| *latest == batch.sequence).map(|(_, answer)| answer)
    }

    pub fn keep_answer(&mut self, batch: &Terms, answer: pb::ApplyResponse) {
        let weight = |answer: &pb::ApplyResponse| (answer.encoded_len() + size_of_val(&*answer.results)) as u64;
        self.answer_bytes += weight(&answer);
        self.answer_bytes -=
            self.answers.insert(batch.writer, (batch.sequence, answer)).map_or(0, |old| weight(&old.1));
        self.count_memory();
    }

    /// Ends every stream on the session, and stores nothing more.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.tickets.disconnect();
        (self.journal, self.control, self.watchers) = Default::default();
    }

    /// Notes something about the session's runtime, which the daemon may do in a mirror too.
    pub fn keep_books(&mut self, note: impl FnOnce(&mut Transaction)) -> Result<()> {
        let work = |transaction: &mut Transaction| {
            note(transaction);
            Ok(())
        };
        self.transact(Terms { is_bookkeeping: true, ..Terms::default() }, work).map(drop)
    }

    pub fn grant_writer(&mut self, mirror: bool) -> Result<(WriterId, pb::Receipt)> {
        self.transact(Terms::default(), |transaction| Ok(transaction.grant_writer(mirror)?))
    }
}
