//! Keeping the session's frames, variables and objects equal to the program's.

mod comparisons;
mod ledger;
mod objects;
mod picture;
mod reports;

use std::mem;

use stillframe_core::{
    Handle, Mirror, Site, SourceId,
    text::{LONGEST_NAME, LONGEST_TEXT, clip},
};

pub(super) use self::ledger::{Cause, Ledger, Tape};
use self::{comparisons::Comparer, ledger::Unsent, reports::Reporter};
use super::{Identity, Inspector, Mutation};
use crate::proto::{Lapse, Opaque, Thrown, Value, run_request::Kind as Request};

/// How a recording learns of changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Reports,
    Comparisons,
}

pub(super) struct Recording<'a, S> {
    pub tape: Tape<'a, S>,
    pub way: Way,
}

/// What the program does.
impl<S: Clone> Recording<'_, S> {
    /// A module has begun to run. `replaces` is the scope that it had before.
    pub fn enter_module(&self, source: SourceId, scope: S, replaces: Option<S>) {
        if let Some(owner) = self.tape.module(source) {
            self.tape.ledger.borrow_mut().unsent.push_back(Unsent { owner, scope, cause: Cause::Sighting, replaces });
        }
    }

    pub fn hand_over(&self, old: SourceId, new: SourceId) {
        let modules = &mut self.tape.ledger.borrow_mut().modules;
        if let Some(module) = modules.remove(&old) {
            modules.insert(new, module);
        }
    }

    /// The running stack has a new top.
    pub fn enter(&self, has_scope: bool) {
        // A comparison sends the frame itself, once it has given the caller what the caller wrote.
        if self.way == Way::Reports || !has_scope {
            self.tape.send_running_stack();
            self.queue(self.tape.top_owner(), Cause::Statement);
        }
    }

    /// The activation that had this frame must outlive the call, as this may drop a copy of its scope.
    pub fn leave(&self, frame: u64) {
        self.tape.ledger.borrow_mut().unsent.retain(|unsent| unsent.owner != frame);
        self.tape.with(|mirror, _| mirror.batch.pop(frame));
    }

    pub fn end_stack(&self, stack: Handle) {
        self.tape.with(|mirror, _| {
            let Mirror { stacks, batch, .. } = &mut **mirror;
            stacks.remove(stack, batch);
        });
    }

    /// Records a statement, and returns the data breakpoints that were hit since the one before.
    pub fn advance(&self, site: Site) -> Vec<u64> {
        let frame = self.top_frame();
        let written = self.tape.with(|mirror, ledger| {
            ledger.objects.sweep(&mut mirror.batch);
            frame.inspect(|&frame| mirror.batch.advance(frame, site.line, site.column));
            if mem::take(&mut ledger.may_have_written) {
                mirror.commit();
            }
            mirror.take_written()
        });
        written.unwrap_or_default()
    }

    /// Records an exception, and sends all that led up to it.
    pub fn raise(&self, Thrown { type_name, message, uncaught, .. }: &Thrown) {
        let (type_name, text) = (clip(type_name.clone(), LONGEST_NAME), clip(message.clone(), LONGEST_TEXT));
        let frame = self.top_frame();
        self.tape.with(|mirror, _| {
            frame.inspect(|&frame| mirror.batch.raise(frame, *uncaught, Opaque { type_name, text }));
            mirror.flush();
        });
    }

    pub fn free(&self, identity: &Identity) {
        self.tape.with(|mirror, ledger| ledger.objects.free(identity, &mut mirror.batch));
    }

    /// Says so if the session's values are not the program's last. `has_run` is true if a statement has begun since
    /// this last caught up.
    pub fn end(&self, has_run: bool) {
        let cause = if self.is_void() {
            "the program ended before it could send its state afresh"
        } else if has_run && self.way == Way::Comparisons {
            "the runtime did not show what its last statement did"
        } else {
            return;
        };
        self.tape.link.lock().send(Request::Lapse(Lapse { cause: cause.into() }));
    }

    fn top_frame(&self) -> Option<u64> {
        self.tape.program.borrow().top()?.recorded
    }

    fn is_void(&self) -> bool {
        self.tape.link.news().epoch != self.tape.ledger.borrow().epoch
    }

    fn queue(&self, owners: impl IntoIterator<Item = (u64, S)>, cause: Cause) {
        let unsent = owners.into_iter().map(|(owner, scope)| Unsent { owner, scope, cause, replaces: None });
        self.tape.ledger.borrow_mut().unsent.extend(unsent);
    }

    /// Sends the frames again to a session that was emptied, and leaves their variables to be sent.
    #[cold]
    fn start_afresh(&self) {
        let epoch = self.tape.link.news().epoch;
        drop(self.tape.ledger.replace(Ledger::new(epoch)));
        for stack in self.tape.program.borrow_mut().stacks_mut() {
            stack.activations.iter_mut().for_each(|activation| activation.recorded = None);
        }
        self.tape.program.borrow().modules.by_source.keys().for_each(|&source| _ = self.tape.module(source));
        self.tape.send_stacks();
        self.queue(self.tape.owners(), Cause::Sighting);
    }
}

/// What needs a look at the program's values.
impl<S: Clone> Recording<'_, S> {
    /// Gives the session the variables that it lacks. `cause` is that of any change that a comparison finds.
    pub fn catch_up(&self, cause: Cause, inspector: &mut impl Inspector<Scope = S>) {
        if self.is_void() {
            self.start_afresh();
        }
        match self.way {
            Way::Reports => Reporter::new(&self.tape, inspector, cause).catch_up(),
            Way::Comparisons => Comparer { tape: &self.tape, inspector }.catch_up(cause),
        };
    }

    pub fn report<I: Inspector<Scope = S>>(&self, mutation: Mutation<S, I::Value>, cause: Cause, inspector: &mut I) {
        self.reporter(inspector, cause).and_then(|mut reporter| reporter.report(mutation));
    }

    /// Records the result of the function that is running.
    pub fn result<I: Inspector<Scope = S>>(&self, result: &I::Value, inspector: &mut I) -> Option<()> {
        let frame = self.top_frame().filter(|_| !self.is_void())?;
        let value = match self.reporter(inspector, Cause::Statement) {
            Some(mut reporter) => reporter.value(result)?,
            None => Comparer { tape: &self.tape, inspector }.lend(result)?,
        };
        self.tape.with(|mirror, _| mirror.batch.result(frame, value))
    }

    /// The object that the session has for a value, if it follows that value wherever it goes.
    pub fn id_of<I: Inspector<Scope = S>>(&self, value: &I::Value, inspector: &mut I) -> Option<u64> {
        self.reporter(inspector, Cause::Sighting)?.id_of(value)
    }

    /// The keys of such an object, if it is a map.
    pub fn keys<I: Inspector<Scope = S>>(&self, map: &I::Value, inspector: &mut I) -> Vec<Option<Value>> {
        self.reporter(inspector, Cause::Sighting).map(|mut reporter| reporter.keys(map)).unwrap_or_default()
    }

    /// The program's value for one of the session's objects.
    pub fn find<I: Inspector<Scope = S>>(&self, id: u64, inspector: &mut I) -> Option<I::Value> {
        match self.way {
            Way::Reports => Reporter::new(&self.tape, inspector, Cause::Sighting).find(id),
            Way::Comparisons => Comparer { tape: &self.tape, inspector }.find(id),
        }
    }

    fn reporter<'a, I>(&'a self, inspector: &'a mut I, cause: Cause) -> Option<Reporter<'a, I>>
    where
        I: Inspector<Scope = S>,
    {
        (self.way == Way::Reports).then(|| Reporter::new(&self.tape, inspector, cause))
    }
}
