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

/// The frames that a stop has put in the session.
pub(super) struct Shown<S> {
    /// The stack that was running, and its top frame.
    pub stack: u64,
    pub top: Option<u64>,
    pub scopes: BTreeMap<u64, S>,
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
            stack.activations.push(Activation { serial: self.calls, procedure, scope, site, has_begun: false });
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

    /// Moves the top activation to a statement, and says whether that is its first.
    pub fn advance(&mut self, site: Site) -> bool {
        match self.stacks.get_mut(&self.current).and_then(|stack| stack.activations.last_mut()) {
            Some(top) => {
                top.site = site;
                !mem::replace(&mut top.has_begun, true)
            }
            None => {
                // A statement outside every frame is top-level code, with no variables to show.
                self.push(None, None, site);
                false
            }
        }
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

    /// Puts every stack and its frames in the session.
    pub fn show(&mut self, modules: &mut Modules<S>, batch: &mut Batch) -> Shown<S> {
        for stack in self.ended.drain(..) {
            batch.add(DestroyStackRequest { stack, ..Default::default() });
        }
        let mut shown = Shown { stack: 0, top: None, scopes: BTreeMap::new() };
        for (key, Stack { name, id, activations }) in &mut self.stacks {
            let stack = *id.get_or_insert_with(|| {
                let id = batch.new_id();
                batch.add(CreateStackRequest { name: name.clone(), id, ..Default::default() });
                id
            });
            let mut top = None;
            for Activation { procedure, scope, site, .. } in
                &activations[activations.len().saturating_sub(MOST_FRAMES)..]
            {
                let symbol = modules.get(site.module).and_then(|module| module.symbol(procedure.as_deref(), batch));
                let Some(symbol) = symbol else { continue };
                let frame = *top.insert(batch.push(symbol, stack));
                // A frame that has reached no statement stays at the start of its procedure.
                if site.line > 0 {
                    batch.advance(frame, site.line, site.column);
                }
                shown.scopes.extend(scope.clone().map(|scope| (frame, scope)));
            }
            if *key == self.current {
                (shown.stack, shown.top) = (stack, top);
            }
        }
        shown
    }

    /// The session was emptied, and has only the main stack.
    pub fn forget_ids(&mut self) {
        self.ended.clear();
        self.stacks.range_mut(Some(0)..).for_each(|(_, stack)| stack.id = None);
    }
}
