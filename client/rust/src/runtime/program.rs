//! The calls that a program is in, and the scopes of its modules.

use std::{collections::BTreeMap, mem};

use stillframe_core::{Arrival, Frame, Handle, ModuleScopes, Routine, Site, SourceId, Sources};

/// The runtime's key for a task. `None` is the main stack.
pub(super) type Key = Option<u64>;

/// One call of a procedure, or one run of a module's top level.
pub(super) struct Activation<S> {
    /// Grows with each call, so a caller's is less than its callee's.
    pub handle: Handle,
    procedure: Option<String>,
    scope: Option<S>,
    pub site: Site,
    has_begun: bool,
    /// Its id in the session, once a recording has put it there.
    pub recorded: Option<u64>,
}

pub(super) struct Stack<S> {
    /// A task that ends gives up its key, but not this.
    pub handle: Handle,
    pub name: String,
    pub activations: Vec<Activation<S>>,
}

/// What it gives back may own a scope, and so a coroutine's frames. Drop that once this is no longer borrowed.
pub(super) struct Program<S> {
    running: Stack<S>,
    key: Key,
    parked: BTreeMap<Key, Stack<S>>,
    pub modules: ModuleScopes<S>,
    last_handle: Handle,
}

impl<S> Default for Program<S> {
    fn default() -> Self {
        let running = Stack { handle: 0, name: String::new(), activations: Vec::new() };
        Self { running, key: None, parked: BTreeMap::new(), modules: ModuleScopes::default(), last_handle: 0 }
    }
}

impl<S> Program<S> {
    pub fn key(&self) -> Key {
        self.key
    }

    /// Runs another stack. Returns the one that was running, if that has ended.
    pub fn switch(&mut self, key: Key, name: &str) -> Option<Handle> {
        if key == self.key {
            return None;
        }
        let new = || Stack { handle: next(&mut self.last_handle), name: name.into(), activations: Vec::new() };
        let stack = self.parked.remove(&key).unwrap_or_else(new);
        let previous = mem::replace(&mut self.key, key);
        self.parked.insert(previous, mem::replace(&mut self.running, stack));
        self.drop_if_ended(previous)
    }

    /// A task has ended once it neither runs nor has a frame.
    pub fn drop_if_ended(&mut self, key: Key) -> Option<Handle> {
        self.parked.get(&key).filter(|stack| !stack.is_main() && stack.activations.is_empty())?;
        self.parked.remove(&key).map(|stack| stack.handle)
    }

    /// Enters a function, or with no name a top level.
    pub fn push(&mut self, procedure: Option<&str>, scope: Option<S>, source: SourceId) -> Handle {
        let (handle, procedure) = (next(&mut self.last_handle), procedure.map(Into::into));
        let site = Site { source, line: 0, column: 0 };
        self.running.activations.push(Activation { handle, procedure, scope, site, has_begun: false, recorded: None });
        handle
    }

    /// Pops a stack's top activation, if it is this one or one that it called.
    pub fn pop(&mut self, key: Key, activation: Handle) -> Option<Activation<S>> {
        let stack = if key == self.key { &mut self.running } else { self.parked.get_mut(&key)? };
        stack.activations.pop_if(|top| top.handle >= activation)
    }

    /// Moves the top activation to a statement, and says whether that is its first. `None` if there is no activation.
    #[inline]
    pub fn advance(&mut self, site: Site) -> Option<(Arrival, bool)> {
        let top = self.running.activations.last_mut()?;
        top.site = site;
        let arrival = Arrival { site, stack: self.running.handle, activation: top.handle };
        Some((arrival, !mem::replace(&mut top.has_begun, true)))
    }

    pub fn running(&self) -> &Stack<S> {
        &self.running
    }

    pub fn running_mut(&mut self) -> &mut Stack<S> {
        &mut self.running
    }

    pub fn top(&self) -> Option<&Activation<S>> {
        self.running.activations.last()
    }

    pub fn top_of(&self, key: Key) -> Option<&Activation<S>> {
        if key == self.key { self.top() } else { self.parked.get(&key)?.activations.last() }
    }

    /// In the order of their keys.
    pub fn stacks(&self) -> impl Iterator<Item = &Stack<S>> {
        let [before, after] = [self.parked.range(..self.key), self.parked.range(self.key..)];
        before.map(|(_, it)| it).chain([&self.running]).chain(after.map(|(_, it)| it))
    }

    /// The one that runs is last.
    pub fn stacks_mut(&mut self) -> impl Iterator<Item = &mut Stack<S>> {
        self.parked.values_mut().chain([&mut self.running])
    }

    pub fn activations(&self) -> impl Iterator<Item = &Activation<S>> {
        self.stacks().flat_map(|stack| &stack.activations)
    }
}

impl<S> Stack<S> {
    pub fn is_main(&self) -> bool {
        self.handle == 0
    }

    pub fn show(&self, sources: &mut Sources) -> stillframe_core::Stack {
        let frames = self.activations.iter().map(|activation| activation.show(sources)).collect();
        stillframe_core::Stack { key: self.handle, name: self.name.clone(), is_main: self.is_main(), frames }
    }
}

impl<S> Activation<S> {
    pub fn is_top_level(&self) -> bool {
        self.procedure.is_none()
    }

    pub fn scope(&self) -> Option<&S> {
        self.scope.as_ref()
    }

    /// The id and scope of a recorded function. A top level's variables are its module's.
    pub fn owner(&self) -> Option<(u64, &S)> {
        self.recorded.zip(self.scope()).filter(|_| !self.is_top_level())
    }

    pub fn routine(&self, sources: &mut Sources) -> Routine {
        let source = self.site.source;
        self.procedure.as_ref().map_or(source.top_level(), |name| sources.routine(source, name, None))
    }

    fn show(&self, sources: &mut Sources) -> Frame {
        let Self { handle: activation, site: Site { line, column, .. }, recorded, .. } = *self;
        Frame { activation, routine: self.routine(sources), line, column, has_closure: false, receiver: None, recorded }
    }
}

fn next(last: &mut Handle) -> Handle {
    *last += 1;
    *last
}
