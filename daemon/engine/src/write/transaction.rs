use std::mem::take;

use stillframe_expr::Patience;

use super::Receipt;
use super::{direct::Resolved, kept::Starts, receipt::Notes, settle::Unsettled};
use crate::{
    Error, Result,
    history::{Commit, History},
    model::*,
    state::{Effect, State},
};

const STEPS_BETWEEN_CHECKS: usize = 256;

/// The terms of a batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub writer: WriterId,
    /// Counts the writer's accepted batches from 1.
    pub sequence: u64,
    pub expected_revision: Option<u64>,
    pub dry_run: bool,
    /// A mirror starts again after losing batches.
    pub afresh: bool,
    /// The daemon records who runs the session, which it may do in a mirror too.
    pub is_bookkeeping: bool,
    /// Its values are shown for a stop, and are not to be stored.
    pub is_fleeting: bool,
    /// A body as written counts as a stub.
    pub has_compiler: bool,
    /// By how many bytes the session may grow, if it shares memory with others.
    pub room: Option<u64>,
}

/// A batch under way. Call [`Self::end_step`] after each operation, and drop the transaction if any fails.
#[derive(Debug)]
pub struct Transaction<'a> {
    pub(super) state: &'a mut State,
    history: &'a mut History,
    pub(super) terms: Terms,
    may_write: bool,
    commit: Commit,
    step_start: u32,
    bytes_before: u64,
    /// The batch's writer and the daemon, recorded once, at the end.
    writer: Writer,
    last_minted: u64,
    pub(super) unsettled: Unsettled,
    /// Objects that have lost a reference in this step.
    pub(super) released: Vec<ObjectId>,
    pub(super) notes: Notes,
    pub(super) resolved: Resolved,
    pub(super) starts: Starts,
}

impl<'a> Transaction<'a> {
    pub(crate) fn begin(state: &'a mut State, history: &'a mut History, terms: Terms) -> Result<Self> {
        let writer = admit(state, terms)?;
        if writer.mirror {
            state.clearance = Clearance::Keys;
        }
        let mut transaction = Self {
            last_minted: state.writers.get(&WriterId::DAEMON).map_or(0, |daemon| daemon.last_id),
            bytes_before: state.bytes(),
            may_write: state.mirror.is_none() || writer.mirror || terms.is_bookkeeping,
            state,
            history,
            terms,
            commit: Commit::new(0, Vec::new(), Vec::new(), terms.afresh),
            step_start: 0,
            writer,
            unsettled: Unsettled::default(),
            released: Vec::new(),
            notes: Notes::default(),
            resolved: Resolved::default(),
            starts: Starts::default(),
        };
        if terms.afresh {
            transaction.reset(false);
            transaction.set_lapse(None);
            transaction.prune(SymbolId::GLOBAL, |_| false);
        }
        Ok(transaction)
    }

    /// Has the batch fail once its caller has given up.
    pub fn set_patience(&mut self, patience: Patience) {
        self.state.patience = patience;
    }

    /// Makes room for about so many operations at once.
    pub fn reserve(&mut self, operations: usize) {
        self.commit.steps.reserve(operations);
        self.commit.reserve(operations + operations / 4);
    }

    /// The state so far, with every definition worked out.
    #[inline]
    pub fn view(&mut self) -> &State {
        self.settle();
        self.state
    }

    /// The state so far, for finding symbols by path. The latest definitions may not be worked out yet.
    pub fn symbols(&self) -> &State {
        self.state
    }

    /// Ends an operation: lets go of what it released, checks the memory, and marks a position in history.
    #[inline(always)]
    pub fn end_step(&mut self) -> Result<()> {
        if !self.released.is_empty() {
            self.reap();
        }
        self.commit.steps.push(self.step_start);
        self.step_start = self.commit.effects.len() as u32;
        let count = self.commit.steps.len();
        let is_due = count.is_multiple_of(STEPS_BETWEEN_CHECKS) || count > self.state.limits.batch_operations as usize;
        if is_due || !self.fits_memory() { self.check_step() } else { Ok(()) }
    }

    fn check_step(&self) -> Result<()> {
        let most = self.state.limits.batch_operations;
        let fits = self.commit.steps.len() <= most as usize;
        ensure!(fits, LimitExceeded, "a batch has at most {most} operations; split it, or raise --max-batch-items");
        self.state.patience.check(0)?;
        self.check_memory()
    }

    pub fn commit(self) -> Result<Receipt> {
        self.commit_if(|_, _| Ok(()))
    }

    /// Shows the commit, and the state after it, to whoever must store it first. If that fails, so does the batch.
    pub fn commit_if<E: From<Error>>(
        mut self,
        store: impl FnOnce(&Commit, &State) -> Result<(), E>,
    ) -> Result<Receipt, E> {
        self.settle();
        self.reap();
        self.check_memory()?;
        // A constant that was given up on must not be stored as one that has no value.
        take(&mut self.state.patience).check(0).map_err(Error::from)?;
        (self.state.clearance, self.state.last_chosen) = (Clearance::Public, 0);
        self.record_writers();
        let mut receipt = take(&mut self.notes).into_receipt(&self.commit, self.state);
        if !self.commit.effects.is_empty() {
            self.check_writer()?;
            if !self.terms.dry_run {
                self.commit.revision = self.state.revision + 1;
                store(&self.commit, self.state)?;
                self.state.revision = self.commit.revision;
                self.history.push(take(&mut self.commit));
            }
        }
        receipt.revision = self.state.revision;
        Ok(receipt)
    }

    /// Registers a writer, which may be the only one from now on.
    pub fn grant_writer(&mut self, mirror: bool) -> Result<WriterId> {
        // Undoing a second mirror would leave the session with none.
        self.check_writer()?;
        let last = self.state.writers.get_max().map_or(WriterId::DAEMON, |(last, _)| *last);
        ensure!(last < WriterId::MAX, LimitExceeded, "a session has at most {} writers", WriterId::MAX.0);
        let id = WriterId(last.0 + 1);
        self.record(Effect::Writer(id, Some(Writer { last_id: 0, sequence: 0, mirror })));
        Ok(id)
    }

    pub fn set_runtime(&mut self, runtime: Runtime) {
        if self.state.runtime() != Some(&runtime) {
            self.record(Effect::Runtime(Some(Box::new(runtime))));
        }
    }

    pub(super) fn record(&mut self, effect: Effect) {
        debug_assert!(self.state.admits(&effect), "a replay would refuse {effect:?}");
        if let Effect::Symbol(_, next) = &effect {
            self.resolved.follow(self.state, next.as_deref());
            self.commit.changes_symbols = true;
        }
        self.record_each([effect.clone(), effect], |effect| effect);
    }

    /// The same for an effect that changes no symbol. It is made where it will lie, from each of two equal parts.
    #[inline(always)]
    pub(super) fn record_each<T>(&mut self, parts: [T; 2], make: impl Fn(T) -> Effect) {
        let inverse =
            self.commit.record(parts, make, self.state).expect("an effect fits the state that it was made from");
        if self.state.profile.reference_counts {
            inverse.held(&mut |object, _| self.released.push(object));
        } else if !matches!(inverse, Effect::Location(..)) {
            inverse.values(&mut |value| self.released.extend(value.kept_list()));
        }
    }

    pub(super) fn effects(&self) -> &[Effect] {
        &self.commit.effects
    }

    /// Puts other effects in place of some that were recorded, in order. `fit` sees each effect from the first of
    /// those on, with the state before it.
    pub(super) fn replace_effects(&mut self, changes: Vec<(usize, Effect)>, fit: impl Fn(&State, Effect) -> Effect) {
        let Some(&(first, _)) = changes.first() else { return };
        self.commit.inverses.drain(first..).rev().for_each(|inverse| _ = self.state.apply(inverse));
        let (mut changes, released) = (changes.into_iter().peekable(), take(&mut self.released));
        for (index, effect) in (first..).zip(self.commit.effects.split_off(first)) {
            self.commit.written -= effect.weight().min(self.commit.written);
            let effect = changes.next_if(|(at, _)| *at == index).map_or(effect, |(_, new)| new);
            self.record(fit(self.state, effect));
        }
        self.released = released;
    }

    /// A dry run has nothing compiled, and takes it that all would be well.
    pub(super) fn check_compiled(&self, procedure: &Symbol) -> Result<()> {
        if self.terms.dry_run { Ok(()) } else { self.state.check_compiled(procedure, self.terms.has_compiler) }
    }

    pub(super) fn effect_count(&self) -> usize {
        self.commit.effects.len()
    }

    /// The id that the writer chose, if it is its own and new, or else one of the daemon's.
    pub(super) fn new_id(&mut self, chosen: Option<u64>) -> Result<u64> {
        let Some(id) = chosen else {
            let has_ids = self.last_minted < *WriterId::DAEMON.ids().end();
            ensure!(has_ids, LimitExceeded, "the daemon has no ids left for this session; choose them with a writer");
            self.last_minted += 1;
            return Ok(self.last_minted);
        };
        let (writer, last) = (self.terms.writer, self.writer.last_id);
        ensure!(writer != WriterId::DAEMON, BadId, "only a batch with a writer can choose ids; call GrantWriter");
        ensure!(writer.ids().contains(&id), BadId, "writer {} may pick {:?}, not {id}", writer.0, writer.ids());
        ensure!(id > last, BadId, "ids must grow, and {id} comes after {last}");
        (self.writer.last_id, self.state.last_chosen) = (id, id);
        Ok(id)
    }

    fn record_writers(&mut self) {
        let daemon = Writer { last_id: self.last_minted, ..Writer::default() };
        if self.state.writers.get(&WriterId::DAEMON) != Some(&daemon) {
            self.record(Effect::Writer(WriterId::DAEMON, Some(daemon)));
        }
        if self.terms.writer != WriterId::DAEMON {
            self.record(Effect::Writer(
                self.terms.writer,
                Some(Writer { sequence: self.terms.sequence, ..self.writer }),
            ));
        }
    }

    fn check_writer(&self) -> Result<()> {
        ensure!(self.may_write, Mirrored, "the session mirrors a runtime, and only that can change it");
        Ok(())
    }

    /// What a batch writes is kept for undoing, even if overwritten. Once true it stays so, and the batch fails.
    #[inline]
    pub(super) fn has_written_too_much(&self) -> bool {
        self.commit.written / 2 > self.most_bytes()
    }

    #[inline]
    fn most_bytes(&self) -> u64 {
        self.state.limits.session_bytes.min(self.bytes_before.saturating_add(self.terms.room.unwrap_or(u64::MAX)))
    }

    /// A batch that frees memory is let through.
    #[inline]
    fn fits_memory(&self) -> bool {
        self.state.bytes() <= self.most_bytes().max(self.bytes_before) && !self.has_written_too_much()
    }

    fn check_memory(&self) -> Result<()> {
        if self.fits_memory() {
            return Ok(());
        }
        let most = self.most_bytes();
        let (whose, flag) = match most == self.state.limits.session_bytes {
            true => ("the session may take", "--max-session-bytes"),
            false => ("the daemon has left for the session", "--max-memory-bytes"),
        };
        Err(error!(LimitExceeded, "that passes the {most} bytes that {whose}; free some, or raise {flag}"))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // The state may be in any condition then, and a second panic would end the process.
        if std::thread::panicking() {
            return;
        }
        (self.state.patience, self.state.clearance) = (Patience::default(), Clearance::Public);
        self.state.last_chosen = 0;
        for inverse in self.commit.inverses.drain(..).rev() {
            self.state.apply(inverse);
        }
    }
}

/// Checks the terms of a batch, and returns how far its writer has come.
fn admit(state: &State, Terms { writer: id, sequence, expected_revision, afresh, .. }: Terms) -> Result<Writer> {
    let writer = *state.writer(id)?;
    ensure!(writer.mirror || !afresh, BadRequest, "only a mirror's writer can start afresh");
    if id == WriterId::DAEMON {
        ensure!(sequence == 0, BadRequest, "a sequence number needs a writer; call GrantWriter");
    } else {
        let next = writer.sequence.saturating_add(1);
        let follows = sequence == next || afresh && sequence > next;
        ensure!(follows, OutOfSequence, "writer {} must send batch {next} next, not {sequence}", id.0);
    }
    if let Some(expected) = expected_revision {
        let actual = state.revision;
        ensure!(
            expected == actual,
            RevisionMismatch,
            "the session is at revision {actual}, not {expected}; read it again"
        );
    }
    Ok(writer)
}
