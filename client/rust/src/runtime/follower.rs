//! Following a program through its calls and statements, and deciding where it may have to stop.

use std::cell::{Cell, RefCell};

use stillframe_core::{Arrival, Handle, Site, SourceId};

use super::{
    Inspector, Options,
    link::Link,
    program::{Activation, Key, Program},
    recording::{Cause, Ledger, Recording, Tape, Way},
    stop::{serve, try_out},
};
use crate::proto::{Stop, StopReason, Thrown};

/// The code that is running should unwind: a debugger has ended the program, or given up on an evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("interrupted by the debugger")]
pub struct Interrupted;

pub(super) struct Follower<S> {
    pub link: Link,
    program: RefCell<Program<S>>,
    recording: Option<(Way, RefCell<Ledger<S>>)>,
    /// Borrowed while the inspector may run. Code that it runs meets no breakpoints.
    inspecting: RefCell<()>,
    /// A statement has begun since a recording last looked at the variables.
    has_run: Cell<bool>,
    /// The exception that the program is ending with.
    pub ending: Cell<String>,
}

impl<S: Clone> Follower<S> {
    pub fn new(name: &str, options: Options) -> Self {
        let settings = options.settings(name);
        let way = if options.reports_changes { Way::Reports } else { Way::Comparisons };
        let recording = settings.runtime.records.then(|| (way, Ledger::new(0).into()));
        let (program, inspecting, has_run, ending) = Default::default();
        let link = Link::open(options.target, settings);
        Self { link, program, recording, inspecting, has_run, ending }
    }

    /// That of the stack that is running.
    pub fn key(&self) -> Key {
        self.program.borrow().key()
    }

    pub fn push(&self, name: Option<&str>, scope: Option<S>, source: SourceId) -> Handle {
        let (recording, has_scope) = (self.recording(), scope.is_some());
        self.revive(source);
        if let (None, Some(scope)) = (name, &scope) {
            self.enter_module(source, scope.clone());
        }
        let activation = self.program.borrow_mut().push(name, scope, source);
        recording.inspect(|recording| recording.enter(has_scope));
        activation
    }

    /// A source has been replaced by another text, which takes over its module.
    pub fn hand_over(&self, old: SourceId, new: SourceId) {
        let recording = self.recording();
        self.program.borrow_mut().modules.hand_over(old, new);
        recording.inspect(|recording| recording.hand_over(old, new));
        if self.program.borrow().activations().any(|it| it.site.source == old) {
            self.revive(old);
        }
    }

    #[inline]
    fn revive(&self, source: SourceId) {
        let scope = self.program.borrow_mut().modules.revive(source).cloned();
        scope.into_iter().for_each(|scope| self.enter_module(source, scope));
    }

    fn enter_module(&self, source: SourceId, scope: S) {
        let replaced = self.program.borrow_mut().modules.by_source.insert(source, scope.clone());
        self.recording().inspect(|recording| recording.enter_module(source, scope, replaced));
    }

    /// Leaves a stack's top activation, if it is this one or one that it called.
    pub fn pop(&self, key: Key, activation: Handle) -> Option<Activation<S>> {
        let left = self.program.borrow_mut().pop(key, activation)?;
        if self.link.news().arming.is_stepping_in(left.handle) {
            let caller = self.program.borrow().top_of(key).map(|caller| (caller.handle, caller.site.source));
            self.link.lock().leave(left.handle, caller);
        }
        let ended = self.program.borrow_mut().drop_if_ended(key);
        if let Some(recording) = self.recording() {
            left.recorded.inspect(|&frame| recording.leave(frame));
            ended.inspect(|&stack| recording.end_stack(stack));
        }
        Some(left)
    }

    pub fn switch(&self, key: Key, name: &str) {
        let ended = self.program.borrow_mut().switch(key, name);
        if let Some((stack, recording)) = ended.zip(self.recording()) {
            recording.end_stack(stack);
        }
    }

    #[inline]
    pub fn at(&self, site: Site, inspector: &mut impl Inspector<Scope = S>) -> Result<(), Interrupted> {
        self.check()?;
        let Ok(_inspecting) = self.inspecting.try_borrow_mut() else { return Ok(()) };
        self.catch_up(inspector);
        let Some((arrival, is_first)) = self.advance(site) else { return Ok(()) };
        let written = self.recording().map(|recording| recording.advance(site)).unwrap_or_default();
        if !written.is_empty() || self.may_stop(arrival, is_first) {
            self.arrive(arrival, is_first, &written, inspector)?;
        }
        self.has_run.set(true);
        Ok(())
    }

    pub fn at_end(&self, inspector: &mut impl Inspector<Scope = S>) {
        if let Ok(_inspecting) = self.inspecting.try_borrow_mut() {
            self.catch_up(inspector);
        }
    }

    pub fn returned<I: Inspector<Scope = S>>(&self, result: &I::Value, inspector: &mut I) {
        if let Some((recording, _inspecting)) = self.recording().zip(self.inspecting.try_borrow_mut().ok()) {
            recording.result(result, inspector);
        }
    }

    pub fn raised(&self, thrown: Thrown, inspector: &mut impl Inspector<Scope = S>) -> Result<(), Interrupted> {
        self.check()?;
        let Ok(_inspecting) = self.inspecting.try_borrow_mut() else { return Ok(()) };
        self.catch_up(inspector);
        self.recording().inspect(|recording| recording.raise(&thrown));
        if thrown.uncaught {
            self.ending.set(format!("{}: {}", thrown.type_name, thrown.message));
        }
        let filters = self.link.news().arming.exceptions;
        if filters.raised || (filters.uncaught && thrown.uncaught) {
            let why = Stop { reason: StopReason::Exception.into(), exception: Some(thrown), ..Default::default() };
            self.link.lock().stop(why, Some(self.program.borrow().running().handle));
            self.stay(inspector)?;
        }
        Ok(())
    }

    pub fn close(&self, exit_code: i32) {
        self.recording().inspect(|recording| recording.end(self.has_run.get()));
        self.link.close(exit_code, self.ending.take());
        // These hold the interpreter's scopes.
        drop((self.program.take(), self.recording.as_ref().map(|(_, ledger)| ledger.replace(Ledger::new(0)))));
    }

    /// What the inspector stores is no write of the program's.
    pub fn cause_of_change(&self) -> Cause {
        if self.inspecting.try_borrow().is_ok() { Cause::Statement } else { Cause::Sighting }
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.link.news().is_open
    }

    #[inline]
    pub fn recording(&self) -> Option<Recording<'_, S>> {
        let (way, ledger) = self.recording.as_ref().filter(|_| self.is_open())?;
        Some(Recording { tape: Tape { link: &self.link, program: &self.program, ledger }, way: *way })
    }

    #[inline]
    fn check(&self) -> Result<(), Interrupted> {
        let arming = &self.link.news().arming;
        if arming.must_terminate || arming.is_cancelled { Err(Interrupted) } else { Ok(()) }
    }

    /// Gives a recording the variables that it lacks.
    #[inline]
    fn catch_up(&self, inspector: &mut impl Inspector<Scope = S>) {
        self.has_run.set(false);
        self.recording().inspect(|recording| recording.catch_up(Cause::Statement, inspector));
    }

    /// Also says whether the statement is its activation's first. `None` with no daemon.
    #[inline]
    fn advance(&self, site: Site) -> Option<(Arrival, bool)> {
        let reached = self.program.borrow_mut().advance(site);
        reached.or_else(|| self.enter_bare(site))
    }

    /// A statement outside every frame is top-level code, with no variables to show.
    #[cold]
    fn enter_bare(&self, site: Site) -> Option<(Arrival, bool)> {
        self.is_open().then(|| self.push(None, None, site.source))?;
        self.program.borrow_mut().advance(site)
    }

    #[inline]
    fn may_stop(&self, Arrival { site, stack, activation }: Arrival, is_first: bool) -> bool {
        let arming = &self.link.news().arming;
        arming.is_halting()
            || arming.ends_step(stack, activation, false)
            || arming.breakpoints.is_armed(site)
            || (is_first && arming.breakpoints.has_functions())
    }

    /// Tries the breakpoints that were reached, and stops if there is a reason to.
    #[cold]
    fn arrive(
        &self,
        arrival: Arrival,
        is_first: bool,
        written: &[u64],
        inspector: &mut impl Inspector<Scope = S>,
    ) -> Result<(), Interrupted> {
        let entered = is_first.then(|| self.running_function()).flatten();
        let trial = self.link.news().arming.breakpoints.trial(arrival.site, entered.as_deref(), written);
        let scope = self.program.borrow().top().and_then(|top| top.scope().cloned());
        let verdict = try_out(trial, scope.as_ref(), inspector);
        // A condition that was interrupted has not failed.
        self.check()?;
        self.link.lock().arrive(arrival, verdict);
        self.stay(inspector)
    }

    /// Its path, as a function breakpoint would name it.
    fn running_function(&self) -> Option<String> {
        let sources = &mut self.link.lock().sources;
        let routine = self.program.borrow().top().filter(|top| !top.is_top_level())?.routine(sources);
        Some(sources.path(routine).into())
    }

    /// Returns when the program is not stopped.
    fn stay(&self, inspector: &mut impl Inspector<Scope = S>) -> Result<(), Interrupted> {
        serve(&self.link, &self.program, self.recording(), inspector);
        self.link.lock().keep_pace();
        self.check()
    }
}
