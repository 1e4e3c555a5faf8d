//! What debuggers have armed, and whether it stops the program here.

use std::sync::Arc;

use stillframe_proto::{ExceptionFilters, Motion, Stop, StopReason};

use crate::{Breakpoints, Handle, Loaded, Site, Verdict};

/// All that a binding needs in order to pass a statement by. It keeps a copy, for as long as the revision is the same.
///
/// It need only report a statement whose site is armed, the first of a function that may be named, one that follows a
/// watched write, and every one while this [is alert](Self::is_alert).
#[derive(Clone, Debug, Default)]
pub struct Arming {
    /// Grows with each change.
    pub revision: u64,
    pub breakpoints: Arc<Breakpoints>,
    pub exceptions: ExceptionFilters,
    /// The files whose breakpoints wait for a source.
    pub wanted: Arc<[String]>,
    pub is_attached: bool,
    pub step: Option<Step>,
    /// Steps pass over libraries.
    pub just_my_code: bool,
    pub is_pausing: bool,
    pub is_stopped: bool,
    /// A debugger has ended the program.
    pub must_terminate: bool,
    /// No one waits any longer for the answer that the binding is working on.
    pub is_cancelled: bool,
}

/// A step under way. It follows an activation, not a depth, so recursion and coroutines cannot mislead it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub motion: Motion,
    /// `None` once its own stack has emptied, when any will do.
    pub stack: Option<Handle>,
    pub activation: Option<Handle>,
}

/// A statement that is about to run.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub site: Site,
    pub stack: Handle,
    pub activation: Handle,
}

impl Step {
    pub(crate) const ANYWHERE: Self = Self { motion: Motion::StepIn, stack: None, activation: None };

    /// Whether it ends in whichever frame of this stack runs next.
    pub fn enters(&self, stack: Handle) -> bool {
        self.motion == Motion::StepIn && self.stack.is_none_or(|own| own == stack)
    }

    /// What it becomes when its activation has returned or thrown to a caller.
    pub(crate) fn after_leaving(self, caller: Handle, is_passed_over: bool) -> Self {
        let (motion, activation) = match (self.motion, is_passed_over) {
            (Motion::StepIn, false) => (Motion::StepIn, Some(caller)),
            (_, false) => (Motion::Next, Some(caller)),
            (Motion::StepOut, true) => (Motion::StepOut, Some(caller)),
            // A library may call back many times before it returns, as an event loop does.
            (_, true) => (Motion::StepIn, None),
        };
        Self { motion, activation, ..self }
    }
}

impl Arming {
    /// Any statement may stop, or be held.
    #[inline]
    pub fn is_alert(&self) -> bool {
        self.is_halting() || self.step.is_some()
    }

    /// Whether a breakpoint may be bound to a source that is defined now, or bound again to one that is replaced.
    pub fn may_bind(&self) -> bool {
        !self.wanted.is_empty() || !self.breakpoints.by_id.is_empty()
    }

    /// A breakpoint that found no statement in one text may find one in the next.
    pub fn may_bind_to(&self, loaded: Loaded) -> bool {
        !self.wanted.is_empty() || (self.is_attached && loaded.replaces.is_some())
    }

    /// Whether `raised` passes over libraries.
    pub fn spares_libraries(&self) -> bool {
        self.just_my_code || self.exceptions.just_my_code
    }

    /// The program is pausing or stopped.
    #[inline]
    pub fn is_halting(&self) -> bool {
        self.is_pausing || self.is_stopped
    }

    #[inline]
    pub fn is_stepping_in(&self, activation: Handle) -> bool {
        self.step.is_some_and(|step| step.activation == Some(activation))
    }

    /// Whether a step under way ends at a statement of this activation.
    pub fn ends_step(&self, stack: Handle, activation: Handle, is_library: bool) -> bool {
        self.step.is_some_and(|step| match self.is_stepping_in(activation) {
            true => step.motion != Motion::StepOut,
            false => step.enters(stack) && !(self.just_my_code && is_library),
        })
    }

    /// Why the program stops before a statement, if it does.
    pub(crate) fn decide(&self, arrival: Arrival, is_library: bool, verdict: &Verdict) -> Option<Stop> {
        // Some may have been removed while this thread waited for its turn.
        let hits = Vec::from_iter(verdict.hits.iter().filter(|(it, _)| self.breakpoints.contains(it)));
        let reason = match hits.first() {
            Some((first, _)) => first.reason,
            None if self.is_pausing => StopReason::Pause,
            None if self.ends_step(arrival.stack, arrival.activation, is_library) => StopReason::Step,
            None => return None,
        };
        let description = hits.iter().map(|(_, why)| why).find(|why| !why.is_empty()).cloned().unwrap_or_default();
        let breakpoints = hits.iter().map(|(it, _)| it.id).collect();
        Some(Stop { reason: reason.into(), breakpoints, description, ..Default::default() })
    }
}
