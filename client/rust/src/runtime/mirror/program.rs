//! What the program does, as a mirror follows it.

use std::{mem, rc::Rc};

use super::Mirror;
use crate::{
    Error,
    proto::{Source, StopReason},
    runtime::{
        Batch, Procedure, Site,
        breakpoints::Breakpoint,
        stacks::{Activation, Key},
    },
};

/// Why a statement may stop the program.
pub struct Arrival {
    pub breakpoints: Vec<Rc<Breakpoint>>,
    /// A step or a pause, which stops it whatever the breakpoints say.
    pub reason: Option<StopReason>,
}

impl<S: Clone> Mirror<S> {
    /// Returns the module's index. If a breakpoint may bind to it, that breakpoint is armed by then.
    pub fn define(&mut self, source: Source, procedures: Vec<Procedure>) -> Result<usize, Error> {
        self.catch_up()?;
        let index = self.modules.put(source, procedures, &mut self.stream.batch());
        self.record_module(index);
        let may_bind = !self.armed.wanted.is_empty() || !self.armed.breakpoints.is_empty();
        if may_bind { self.commit() } else { self.stream.flush() }?;
        Ok(index)
    }

    /// Enters a function, or with no name a top level. Returns what [`pop`](Self::pop) needs.
    pub fn push(&mut self, name: Option<&str>, scope: Option<S>, start: Site) -> (Key, u64) {
        if let (None, Some(scope), Some(module)) = (name, &scope, self.modules.get(start.module)) {
            module.scope = Some(scope.clone());
            self.record_module(start.module);
        }
        let activation = self.stacks.push(name, scope, start);
        if self.records() {
            self.stacks.show_current(&mut self.modules, &mut self.stream.batch());
        }
        if self.has_reports() {
            self.unsent.extend(self.stacks.top_function());
        }
        activation
    }

    pub fn pop(&mut self, key: Key, serial: u64) -> Option<Activation<S>> {
        let popped = self.stacks.pop(key, serial)?;
        if let (true, Some(frame)) = (self.records(), popped.frame) {
            self.unsent.retain(|(owner, _)| *owner != frame);
            let mut batch = self.stream.batch();
            batch.pop(frame);
            self.stacks.bury(&mut batch);
        }
        Some(popped)
    }

    /// The program has reached a statement.
    #[inline]
    pub fn arrive(&mut self, site: Site) -> Result<Option<Arrival>, Error> {
        let is_first = self.stacks.advance(site).unwrap_or_else(|| self.enter_bare(site));
        let mut breakpoints = if self.records() { self.record_statement(site)? } else { Vec::new() };
        breakpoints.extend(self.breakpoints.at(site));
        if is_first
            && let Some(procedure) = self.stacks.top().and_then(|top| top.procedure.as_deref())
            && let Some(module) = self.modules.get(site.module)
        {
            breakpoints.extend(self.breakpoints.on_entry(&module.name, procedure));
        }
        let step = self.stacks.ends_step().then_some(StopReason::Step);
        let reason = step.or(self.must_pause.then_some(StopReason::Pause));
        Ok((reason.is_some() || !breakpoints.is_empty()).then_some(Arrival { breakpoints, reason }))
    }

    /// A statement outside every frame is top-level code, with no variables to show.
    #[cold]
    fn enter_bare(&mut self, site: Site) -> bool {
        self.push(None, None, Site { line: 0, ..site });
        self.stacks.advance(site).is_some()
    }

    /// Returns the data breakpoints that were hit since the statement before.
    fn record_statement(&mut self, site: Site) -> Result<Vec<Rc<Breakpoint>>, Error> {
        if let Some(frame) = self.stacks.top().and_then(|top| top.frame) {
            let mut batch = self.stream.batch();
            self.objects.sweep(&mut batch);
            batch.advance(frame, site.line, site.column);
        }
        if mem::take(&mut self.may_have_written) { self.commit() } else { self.flush_if_full() }?;
        Ok(mem::take(&mut self.written))
    }

    /// Records a change to a variable or field, or with no name to any item or entry.
    pub fn write(&mut self, owner: u64, name: &str, operation: impl FnOnce(&mut Batch)) -> Result<(), Error> {
        operation(&mut self.stream.batch());
        self.may_have_written |= self.breakpoints.may_watch(owner, name);
        self.flush_if_full()
    }

    /// Every frame and module in the session, with its scope.
    pub fn scopes(&self) -> Vec<(u64, S)> {
        self.modules.scopes().chain(self.stacks.scopes()).map(|(id, scope)| (id, scope.clone())).collect()
    }

    /// The same without the frames of top levels, whose variables are their modules'.
    pub fn recorded_scopes(&self) -> Vec<(u64, S)> {
        self.modules.scopes().chain(self.stacks.function_scopes()).map(|(id, scope)| (id, scope.clone())).collect()
    }

    fn record_module(&mut self, index: usize) {
        if let (true, Some(module)) = (self.has_reports(), self.modules.get(index)) {
            self.unsent.extend(module.id.zip(module.scope.clone()));
        }
    }

    fn flush_if_full(&mut self) -> Result<(), Error> {
        let is_full = self.stream.batch().is_full();
        if is_full { self.stream.flush() } else { Ok(()) }
    }
}
