//! One breakpoint: what was asked for, and what it is bound to.

use stillframe_engine::{Range, State, SymbolId};
use stillframe_proto::{self as pb, BreakpointState};

use super::link::Link;
use crate::encode;

/// A file, as a debugger names it. An empty path groups the function breakpoints.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct File {
    pub path: String,
    pub ignore_case: bool,
}

pub struct Breakpoint {
    pub id: u64,
    pub wanted: pb::WantedBreakpoint,
    binding: Binding,
    /// What its debugger was last told. `None` until `SetBreakpoints` answers.
    pub reported: Option<pb::Breakpoint>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    /// The runtime matches it by name.
    Function,
    NoModule,
    NoStatement,
    Statement(SymbolId, Range),
}

impl Breakpoint {
    pub fn new(id: u64, wanted: pb::WantedBreakpoint) -> Self {
        Self { id, wanted, binding: Binding::NoModule, reported: None }
    }

    /// Binds all the breakpoints of one file to its present text.
    pub fn bind_all(breakpoints: &mut [Self], file: &File, state: &State) {
        let module = state.module_from(&file.path, file.ignore_case);
        for Self { wanted, binding, .. } in breakpoints {
            *binding = match module {
                _ if file.path.is_empty() => Binding::Function,
                None => Binding::NoModule,
                Some(module) => state
                    .statement_at(module, wanted.line, wanted.column)
                    .map_or(Binding::NoStatement, |statement| Binding::Statement(module.id, statement)),
            };
        }
    }

    pub fn waits_for_module(&self) -> bool {
        self.binding == Binding::NoModule
    }

    /// As the runtime sees it, once it is bound.
    pub fn armed(&self) -> Option<pb::ArmedBreakpoint> {
        let armed = pb::ArmedBreakpoint { id: self.id, trigger: self.wanted.trigger.clone(), ..Default::default() };
        match self.binding {
            Binding::NoModule | Binding::NoStatement => None,
            Binding::Function => Some(pb::ArmedBreakpoint { function: self.wanted.function.clone(), ..armed }),
            Binding::Statement(module, statement) => {
                Some(pb::ArmedBreakpoint { module: module.0, statement: encode::range(statement), ..armed })
            }
        }
    }

    /// As its debugger sees it.
    pub fn report(&self, runtime: Option<&Link>) -> pb::Breakpoint {
        let (armed, line) = (self.armed(), self.wanted.line);
        let statement = armed.as_ref().and_then(|armed| armed.statement);
        let (state, message) = match (self.binding, runtime.zip(armed).and_then(|(link, it)| link.verdict(&it))) {
            (Binding::NoModule, _) => (BreakpointState::Pending, "its module is not loaded yet".into()),
            (Binding::NoStatement, _) => {
                (BreakpointState::Failed, format!("no statement is on line {line}, or after it in its procedure"))
            }
            (_, None) => (BreakpointState::Pending, "no runtime has taken it yet".into()),
            (_, Some(Err(refusal))) => (BreakpointState::Failed, refusal.into()),
            (_, Some(Ok(()))) => {
                let moved = statement.filter(|statement| statement.line != line);
                let message = moved.map(|to| format!("moved to line {}, as line {line} has no statement", to.line));
                (BreakpointState::Verified, message.unwrap_or_default())
            }
        };
        pb::Breakpoint { id: self.id, state: state.into(), statement, message }
    }
}
