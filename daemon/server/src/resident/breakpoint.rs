//! One breakpoint: what was asked for, and what it is bound to.

use stillframe_engine::{self as engine, Commit, Place, Range, State, SymbolId, Trap};
use stillframe_expr::trigger::{HitTest, pieces};
use stillframe_proto::{self as pb, BreakpointState};

use super::runner::Runner;
use crate::{decode, encode, failure::Result};

/// The breakpoints that a debugger sets together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// Those of a file, as the debugger names it.
    File {
        path: String,
        ignore_case: bool,
    },
    Functions,
    Data,
}

impl Group {
    fn file(&self) -> Option<&str> {
        if let Self::File { path, .. } = self { Some(path) } else { None }
    }
}

pub struct Breakpoint {
    pub id: u64,
    pub wanted: pb::WantedBreakpoint,
    binding: Binding,
    /// What its debugger was last told. `None` until `SetBreakpoints` answers.
    pub reported: Option<pb::Breakpoint>,
    /// Why it cannot be checked in the past.
    pub doubt: Option<engine::Error>,
}

enum Binding {
    NoModule,
    Failed(String),
    Statement(SymbolId, Range),
    /// It is matched by name. Until some procedure has that, it holds the first symbol that is still to be looked at.
    Function(Option<SymbolId>),
    Data(Place, pb::Watched),
}

impl Breakpoint {
    /// A line breakpoint is bound later. `state` is where a data breakpoint's place is found.
    pub fn new(wanted: pb::WantedBreakpoint, present: &State, state: impl FnOnce() -> Result<State>) -> Self {
        let watch = |state: State| {
            let place = state.watchable(&decode::route(&state, wanted.place.clone())?)?;
            let (owner, name) = state.owner_and_name(&place.cell);
            Ok(Binding::Data(place, pb::Watched { owner, name: name.into() }))
        };
        let binding = match wanted.place {
            Some(_) => state().and_then(watch).unwrap_or_else(|failure| Binding::Failed(failure.message)),
            None if wanted.function.is_empty() => Binding::NoModule,
            None => Binding::Function(Some(SymbolId::MIN)),
        };
        let has_past = present.runtime().is_some_and(|runtime| runtime.records);
        let doubt = wanted.trigger.as_ref().filter(|_| has_past).and_then(|trigger| condition(trigger, present)?.err());
        Self { id: 0, wanted, binding, reported: None, doubt }
    }

    /// Binds all the breakpoints of a file to its present text, or looks for the functions that are named.
    pub fn bind_all(breakpoints: &mut [Self], group: &Group, state: &State) {
        for Self { wanted, binding, .. } in &mut *breakpoints {
            if let Binding::Function(unread) = binding {
                *unread = unread.and_then(|from| state.seek_procedure(&wanted.function, from));
            }
        }
        let Group::File { path, ignore_case } = group else { return };
        let module = state.module_from(path, *ignore_case);
        for Self { wanted: pb::WantedBreakpoint { line, column, .. }, binding, .. } in breakpoints {
            *binding = match module.map(|module| (module, state.statement_at(module, *line, *column))) {
                None => Binding::NoModule,
                Some((_, None)) => {
                    Binding::Failed(format!("no statement is on line {line}, or after it in its procedure"))
                }
                Some((module, Some(statement))) => Binding::Statement(module.id, statement),
            };
        }
    }

    pub fn waits_for_module(&self) -> bool {
        matches!(self.binding, Binding::NoModule)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.binding, Binding::Failed(_))
    }

    /// What it watches, if it is a data breakpoint.
    pub fn place(&self) -> Option<&Place> {
        if let Binding::Data(place, _) = &self.binding { Some(place) } else { None }
    }

    pub fn is_written_by(&self, commit: &Commit, after: &State) -> bool {
        self.place().is_some_and(|place| commit.writes(&after.followed(place, after)))
    }

    /// As the runtime sees it, once it is bound.
    pub fn armed(&self) -> Option<pb::ArmedBreakpoint> {
        let armed = pb::ArmedBreakpoint { id: self.id, trigger: self.wanted.trigger.clone(), ..Default::default() };
        match &self.binding {
            Binding::NoModule | Binding::Failed(_) => None,
            Binding::Function(_) => Some(pb::ArmedBreakpoint { function: self.wanted.function.clone(), ..armed }),
            Binding::Data(_, watched) => Some(pb::ArmedBreakpoint { watched: Some(watched.clone()), ..armed }),
            Binding::Statement(module, statement) => {
                Some(pb::ArmedBreakpoint { module: module.0, statement: encode::range(*statement), ..armed })
            }
        }
    }

    /// As a search of history sees it. One whose hit count makes no sense is refused there too.
    pub fn in_history(&self, state: &State) -> Option<engine::Breakpoint> {
        let trigger = self.wanted.trigger.clone().unwrap_or_default();
        let trap = match &self.binding {
            Binding::NoModule | Binding::Failed(_) => return None,
            Binding::Function(_) => Trap::Function(self.wanted.function.clone()),
            Binding::Data(place, _) => Trap::Data(place.clone()),
            Binding::Statement(module, statement) => Trap::Statement(*module, *statement),
        };
        let (hit_test, log_message) = (HitTest::parse(&trigger.hit_condition).ok()?, pieces(&trigger.log_message));
        Some(engine::Breakpoint { id: self.id, trap, condition: condition(&trigger, state), hit_test, log_message })
    }

    /// As its debugger sees it. After its program has ended, it can still stop a search of history.
    pub fn report(&self, group: &Group, runtime: Option<&Runner>, has_ended: bool) -> pb::Breakpoint {
        let (armed, line) = (self.armed(), self.wanted.line);
        let statement = armed.as_ref().and_then(|armed| armed.statement);
        let mistake = self.wanted.trigger.as_ref().and_then(|trigger| HitTest::parse(&trigger.hit_condition).err());
        let own_verdict = has_ended.then(|| mistake.as_deref().map_or(Ok(()), Err));
        let verdict = runtime.zip(armed).and_then(|(runner, it)| runner.verdict(&it)).or(own_verdict);
        let (state, message) = match (&self.binding, verdict) {
            (Binding::NoModule, _) => {
                let refusal = runtime.and_then(|runner| runner.refusal_of(group.file()?));
                (BreakpointState::Pending, refusal.unwrap_or("its module is not loaded yet").into())
            }
            (Binding::Failed(why), _) => (BreakpointState::Failed, why.clone()),
            (_, None) => (BreakpointState::Pending, "no runtime has taken it yet".into()),
            (_, Some(Err(refusal))) => (BreakpointState::Failed, refusal.into()),
            (_, Some(Ok(()))) => {
                let moved = statement.filter(|statement| statement.line != line);
                let moved = moved.map(|to| format!("moved to line {}, as line {line} has no statement", to.line));
                let doubt =
                    self.doubt.as_ref().map(|why| format!("it cannot be checked in the past, and stops there: {why}"));
                let unknown = matches!(self.binding, Binding::Function(Some(_)))
                    .then(|| "no file that has been read so far has a function of that name".into());
                (BreakpointState::Verified, Vec::from_iter([moved, unknown, doubt].into_iter().flatten()).join("; "))
            }
        };
        pb::Breakpoint { id: self.id, state: state.into(), statement, message }
    }
}

fn condition(trigger: &pb::Trigger, state: &State) -> Option<engine::Result<engine::Expression>> {
    let text = trigger.condition.trim();
    (!text.is_empty()).then(|| state.parse(text, state.dialect()))
}
