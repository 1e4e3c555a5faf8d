//! What a session's lock guards, and the one way in which it is written.

use std::collections::HashMap;

use prost::Message;
use stillframe_engine::{Censor, Revised, Session, State, Terms, Transaction, WriterId};
use stillframe_expr::Patience;
use stillframe_proto::{self as pb, Reason, run_response::Kind};
use tokio::task::block_in_place;

use super::{Record, Snapshot, control::Control, tickets::Tickets, watchers::Watchers};
use crate::{
    encode,
    failure::{Failure, Result},
    journal::{self, Bound, Journal, Key, Lesson, Loss},
    quota::Claim,
};

pub struct Live {
    pub session: Session,
    pub journal: Journal,
    pub control: Control,
    pub tickets: Tickets,
    pub watchers: Watchers,
    /// Each writer's latest sequence number and answer, for a retry.
    answers: HashMap<WriterId, (u64, pb::ApplyResponse)>,
    answer_bytes: u64,
    memory: Claim,
    /// The revision that it came into memory with, and the one that the last round of upkeep found.
    woken: u64,
    tended: u64,
    /// It could not erase a secret from its history, and will try again.
    owes_erasure: bool,
    is_closed: bool,
}

impl Live {
    pub(super) fn new(session: Session, journal: Journal, memory: Claim) -> Self {
        let (control, tended) = (Control::of(session.state()), session.state().revision());
        let (tickets, watchers, answers, answer_bytes, owes_erasure, is_closed) = Default::default();
        let mut live = Self {
            session,
            journal,
            control,
            tickets,
            watchers,
            answers,
            answer_bytes,
            memory,
            woken: tended,
            tended,
            owes_erasure,
            is_closed,
        };
        live.count_memory();
        live
    }

    pub fn present(&self) -> Result<&State> {
        self.check_erased().and_then(|()| self.check_whole()).map(|()| self.session.state())
    }

    /// Even one that has lost its end has a past.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.check_open().and_then(|()| self.check_erased())?;
        Ok(Snapshot { session: self.session.clone(), cache: self.journal.cache.clone() })
    }

    /// A revision of its history, by default the present.
    pub fn revision_or_present(&self, revision: Option<u64>) -> Result<u64> {
        let Some(revision) = revision else { return Ok(self.present()?.revision()) };
        let position = stillframe_engine::Position { revision, step: None };
        self.snapshot()?.session.past(&Patience::default()).check(position)?;
        Ok(revision)
    }

    /// Fails a call that found the session just before it was closed.
    fn check_open(&self) -> Result<()> {
        let closed = || Failure::new(Reason::Recovering, "the session was closed or reloaded meanwhile; try again");
        (!self.is_closed).then_some(()).ok_or_else(closed)
    }

    /// What is left of a session must not pass for its present.
    fn check_whole(&self) -> Result<()> {
        self.check_open()?;
        let Some(reached) = self.journal.damage() else { return Ok(()) };
        let had = self.journal.folder.head().ledger.outline.map(|outline| outline.revision);
        let cure =
            format!("Read it with --at {reached}, or go on from there with `stillframe fork NAME --at {reached}`");
        let lost = encode::lost(Loss::Damage { reached }, had);
        Err(Failure::new(Reason::Damaged, format!("the session has lost its end: {lost}. {cure}")))
    }

    fn check_erased(&self) -> Result<()> {
        let (reason, cure) = match self.owes_erasure {
            _ if !self.journal.is_tainted() => return Ok(()),
            true => (Reason::StorageFailed, "Make room on the disk"),
            false => (Reason::Withheld, "Close it, unless its program is about to join again"),
        };
        Err(Failure::new(reason, format!("the session cannot be read, as {}. {cure}", encode::TAINTED)))
    }

    pub fn describe(&self, record: &Record) -> pb::Session {
        encode::session(record, &self.journal.folder, Some(self.control.phase()))
    }

    pub fn transact<T>(
        &mut self,
        terms: Terms,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, pb::Receipt)> {
        self.transact_within(Patience::default(), terms, work)
    }

    /// Every write to a session comes through here. No one sees it, its caller included, until it is stored.
    pub fn transact_within<T>(
        &mut self,
        patience: Patience,
        terms: Terms,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, pb::Receipt)> {
        self.check_whole()?;
        let room = Some(self.memory.room()).filter(|_| !terms.is_bookkeeping);
        let mut transaction = self.session.begin(Terms { has_compiler: self.tickets.has_compiler(), room, ..terms })?;
        transaction.set_patience(patience);
        let answer = work(&mut transaction)?;
        // Where the daemon holds the only copy, the program needs every value back.
        if transaction.symbols().mirror().is_some() {
            transaction.conceal(self.control.secrets.unless_kept().map(|secrets| secrets as &mut dyn Censor));
        }
        let (mut written, mut is_edit) = (Vec::new(), false);
        let receipt = transaction.commit_if(|commit, state| {
            self.journal.append(commit, state).map_err(Failure::storage)?;
            (written, is_edit) =
                (self.control.data_hits(commit, state), commit.symbol_effects().any(Revised::is_edited));
            self.control.secrets.note_stored();
            self.tickets.follow(commit);
            self.watchers.follow(commit, state);
            Ok::<_, Failure>(())
        })?;
        if self.control.secrets.take_news() && !self.owes_erasure {
            block_in_place(|| self.conceal_past());
        }
        if self.journal.is_segment_due(&self.session) {
            block_in_place(|| self.end_segment());
        }
        self.count_memory();
        self.control.report_written(written);
        if is_edit {
            self.control.symbols_changed(self.session.state());
        }
        Ok((answer, encode::receipt(receipt)))
    }

    fn end_segment(&mut self) {
        self.journal.end_segment(&mut self.session);
        let bound = self.journal.trim(&mut self.session);
        self.tell_of_drop(bound);
    }

    /// Drops the start of its history, for the sake of a bound that all sessions share.
    pub fn trim_to(&mut self, bytes: u64, bound: Bound) {
        if !self.is_closed {
            let bound = self.journal.trim_to(bytes, bound, &mut self.session);
            self.tell_of_drop(bound);
            self.count_memory();
        }
    }

    fn tell_of_drop(&self, bound: Option<Bound>) {
        if let Some((bound, runner)) = bound.zip(self.control.runner.as_ref().filter(|it| it.runtime.records)) {
            let flag = bound.flag();
            let text = format!(
                "this recording is losing its start, as it has passed the daemon's {flag}. Raise that to keep more."
            );
            runner.send(Kind::Notice(pb::Notice { text }));
        }
    }

    fn conceal_past(&mut self) {
        let outcome = self.journal.conceal(&mut self.session, &mut self.control.secrets);
        if let (Err(cause), false) = (&outcome, self.owes_erasure) {
            tracing::error!(%cause, "cannot erase a secret from the journal");
        }
        self.owes_erasure = outcome.as_ref().is_err_and(journal::Error::may_pass);
        if let Ok(true) = outcome {
            self.control.secrets.key().into_iter().for_each(|key| self.unseal(key));
            // This stores the aliases of the fields that were renamed. If it fails, the next batch does.
            _ = self.keep_books(|_| {});
        }
    }

    /// Opens what earlier daemons sealed, and returns what they learned. Without that, a recording that went on would
    /// store the secrets that they withheld. Each lesson comes with whether history has been searched since.
    pub fn unlock(&mut self, key: Key) -> Result<Vec<(Lesson, bool)>> {
        if self.control.secrets.key().is_some() {
            return Ok(Vec::new());
        }
        self.unseal(key);
        let (state, searched) = (self.session.state(), self.journal.searched());
        let open =
            |(revision, sealed)| Some(key.open::<Vec<_>>(sealed)?.into_iter().map(move |it| (it, revision < searched)));
        match state.lessons().map(open).collect::<Option<Vec<_>>>() {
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
        if let Ok(present) = key.unsealed(self.session.state()) {
            self.session.reveal(present);
            self.count_memory();
        }
    }

    /// Does what had to wait for room on the disk, and gives back the memory that it can spare.
    pub fn tend(&mut self) {
        if self.is_closed {
            return;
        }
        if self.journal.catch_up() && self.owes_erasure {
            self.conceal_past();
        }
        let revision = self.session.state().revision();
        // One that has only been read is left as it is stored.
        if revision > self.woken && self.journal.is_segment_due(&self.session) {
            self.end_segment();
        }
        self.journal.cache.tidy(std::mem::replace(&mut self.tended, revision) != revision);
        self.count_memory();
    }

    /// Whether its folder has all of it, so that it can leave memory.
    pub fn is_stored(&self) -> bool {
        self.journal.folder.is_stored() && self.journal.catch_up() && !self.owes_erasure
    }

    /// The memory that its history takes.
    pub fn history_bytes(&self) -> u64 {
        self.session.history.bytes() + self.journal.bytes() + self.journal.cache.bytes()
    }

    fn count_memory(&mut self) {
        let session = &self.session;
        self.memory.set(session.state().bytes() + session.history.bytes() + self.journal.bytes() + self.answer_bytes);
    }

    /// The answer to this batch, if it is its writer's latest.
    pub fn answer_to(&self, terms: &Terms) -> Option<&pb::ApplyResponse> {
        self.answers.get(&terms.writer).filter(|(latest, _)| *latest == terms.sequence).map(|(_, answer)| answer)
    }

    pub fn keep_answer(&mut self, terms: &Terms, answer: pb::ApplyResponse) {
        let weight = |answer: &pb::ApplyResponse| (answer.encoded_len() + size_of_val(&*answer.results)) as u64;
        self.answer_bytes += weight(&answer);
        self.answer_bytes -=
            self.answers.insert(terms.writer, (terms.sequence, answer)).map_or(0, |old| weight(&old.1));
        self.count_memory();
    }

    /// Ends every stream on the session, and stores nothing more.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.tickets.disconnect();
        (self.control, self.watchers) = Default::default();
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
