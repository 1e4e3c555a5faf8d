//! The program's call stacks, and the step that is under way on one of them.

use std::{collections::BTreeMap, mem};

use super::{Batch, Site, modules::Modules};
use crate::proto::{CreateStackRequest, DestroyStackRequest, Motion};

/// The daemon's default limit. Of a deeper stack, the innermost frames are shown.
const MOST_FRAMES: usize = 5000;

/// The runtime's key for a task. `None` is the main stack.
pub(super) type Key = Option<u64>;

/// One call of a procedure, or one run of a module's top level.
pub(super) struct Activation<S> {
    /// Grows with each call, so a caller's is less than its callee's.
    serial: u64,
    pub procedure: Option<String>,
    pub scope: Option<S>,
    pub site: Site,
    has_begun: bool,
    /// Its id in the session, while it is shown there.
    pub frame: Option<u64>,
}

struct Stack<S> {
    name: String,
    /// Its id in the session, from the first stop that shows it.
    id: Option<u64>,
    activations: Vec<Activation<S>>,
}

/// Where a step ends.
#[derive(Clone, Copy)]
enum Goal {
    /// At the next statement on this stack whose activation has a lesser serial.
    Below(Key, u64),
    /// The stack that was stepping has ended, so at the next statement of any.
    Anywhere,
}

pub(super) struct Stacks<S> {
    stacks: BTreeMap<Key, Stack<S>>,
    current: Key,
    calls: u64,
    goal: Option<Goal>,
    /// Stacks that have ended, and that the session still has.
    ended: Vec<u64>,
}

impl<S: Clone> Stacks<S> {
    pub fn new() -> Self {
        let main = Stack { name: String::new(), id: Some(0), activations: Vec::new() };
        Self { stacks: [(None, main)].into(), current: None, calls: 0, goal: None, ended: Vec::new() }
    }

    /// Makes a stack current, and returns the one that was.
    pub fn switch(&mut self, key: Key, name: &str) -> Key {
        self.stacks.entry(key).or_insert_with(|| Stack { name: name.into(), id: None, activations: Vec::new() });
        let previous = mem::replace(&mut self.current, key);
        self.drop_if_ended(previous);
        previous
    }

    /// Returns what [`pop`](Self::pop) needs.
    pub fn push(&mut self, procedure: Option<&str>, scope: Option<S>, site: Site) -> (Key, u64) {
        self.calls += 1;
        let procedure = procedure.map(Into::into);
        if let Some(stack) = self.stacks.get_mut(&self.current) {
            stack.activations.push(Activation {
                serial: self.calls,
                procedure,
                scope,
                site,
                has_begun: false,
                frame: None,
            });
        }
        (self.current, self.calls)
    }

    /// Pops a stack's top activation, if it is the one with this serial or one that it called.
    pub fn pop(&mut self, key: Key, serial: u64) -> Option<Activation<S>> {
        let activations = &mut self.stacks.get_mut(&key)?.activations;
        let popped = activations.pop_if(|top| top.serial >= serial)?;
        if activations.is_empty() && matches!(self.goal, Some(Goal::Below(stepping, _)) if stepping == key) {
            self.goal = Some(Goal::Anywhere);
        }
        self.drop_if_ended(key);
        Some(popped)
    }

    fn drop_if_ended(&mut self, key: Key) {
        let is_parked = key.is_some() && key != self.current;
        if is_parked && self.stacks.get(&key).is_some_and(|stack| stack.activations.is_empty()) {
            self.ended.extend(self.stacks.remove(&key).and_then(|stack| stack.id));
        }
    }

    pub fn top(&self) -> Option<&Activation<S>> {
        self.stacks.get(&self.current)?.activations.last()
    }

    /// The frame and scope of the top activation, unless that is a top level.
    pub fn top_function(&self) -> Option<(u64, S)> {
        self.top().filter(|top| top.procedure.is_some()).and_then(|top| top.frame.zip(top.scope.clone()))
    }

    /// The session's id for the stack that is running.
    pub fn current_id(&self) -> u64 {
        self.stacks.get(&self.current).and_then(|stack| stack.id).unwrap_or(0)
    }

    /// The frame and scope of each activation that is shown.
    pub fn scopes(&self) -> impl Iterator<Item = (u64, &S)> {
        self.stacks.values().flat_map(|stack| &stack.activations).filter_map(|it| it.frame.zip(it.scope.as_ref()))
    }

    /// The same, without top levels.
    pub fn function_scopes(&self) -> impl Iterator<Item = (u64, &S)> {
        let functions = self.stacks.values().flat_map(|stack| &stack.activations).filter(|it| it.procedure.is_some());
        functions.filter_map(|it| it.frame.zip(it.scope.as_ref()))
    }

    /// Moves the top activation to a statement, and says whether that is its first. `None` if there is no activation.
    pub fn advance(&mut self, site: Site) -> Option<bool> {
        let top = self.stacks.get_mut(&self.current)?.activations.last_mut()?;
        top.site = site;
        Some(!mem::replace(&mut top.has_begun, true))
    }

    /// Begins a step on the stack with this id. Any other motion ends the one under way.
    pub fn aim(&mut self, motion: Motion, stack: u64) {
        let stepping = self.stacks.iter().find(|(_, it)| it.id == Some(stack));
        let top = stepping.and_then(|(key, stack)| Some((*key, stack.activations.last()?.serial)));
        self.goal = match (motion, top) {
            (Motion::Continue | Motion::Unspecified, _) => None,
            (Motion::RestartFrame | Motion::Goto, _) | (_, None) => Some(Goal::Anywhere),
            (Motion::StepIn, Some((key, _))) => Some(Goal::Below(key, u64::MAX)),
            (Motion::Next, Some((key, serial))) => Some(Goal::Below(key, serial + 1)),
            (Motion::StepOut, Some((key, serial))) => Some(Goal::Below(key, serial)),
        };
    }

    pub fn ends_step(&self) -> bool {
        self.goal.is_some_and(|goal| match goal {
            Goal::Below(key, limit) => key == self.current && self.top().is_some_and(|top| top.serial < limit),
            Goal::Anywhere => true,
        })
    }

    /// Gives the session the stacks and frames that it lacks.
    pub fn show(&mut self, modules: &mut Modules<S>, batch: &mut Batch) {
        self.bury(batch);
        self.stacks.values_mut().for_each(|stack| stack.show(modules, batch));
    }

    /// The same, for the stack that is running.
    pub fn show_current(&mut self, modules: &mut Modules<S>, batch: &mut Batch) {
        self.bury(batch);
        self.stacks.get_mut(&self.current).into_iter().for_each(|stack| stack.show(modules, batch));
    }

    pub fn bury(&mut self, batch: &mut Batch) {
        self.ended.drain(..).for_each(|stack| batch.add(DestroyStackRequest { stack, ..Default::default() }));
    }

    /// The session has dropped its frames.
    pub fn forget_frames(&mut self) {
        self.stacks.values_mut().flat_map(|stack| &mut stack.activations).for_each(|it| it.frame = None);
    }

    /// The session was emptied, and has only the main stack.
    pub fn forget_ids(&mut self) {
        self.ended.clear();
        self.forget_frames();
        self.stacks.range_mut(Some(0)..).for_each(|(_, stack)| stack.id = None);
    }
}

impl<S> Stack<S> {
    fn show(&mut self, modules: &mut Modules<S>, batch: &mut Batch) {
        let stack = *self.id.get_or_insert_with(|| {
            let id = batch.new_id();
            batch.add(CreateStackRequest { name: self.name.clone(), id, ..Default::default() });
            id
        });
        let lacking = self.activations.iter().rev().take(MOST_FRAMES).take_while(|it| it.frame.is_none()).count();
        let first = self.activations.len() - lacking;
        for Activation { procedure, site, frame, .. } in &mut self.activations[first..] {
            let symbol = modules.get(site.module).and_then(|module| module.symbol(procedure.as_deref(), batch));
            *frame = symbol.map(|symbol| batch.push(symbol, stack));
            // A frame that has reached no statement stays at the start of its procedure.
            if let (Some(frame), 1..) = (*frame, site.line) {
                batch.advance(frame, site.line, site.column);
            }
        }
    }
}
