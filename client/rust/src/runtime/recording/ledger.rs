//! What the session has of a recorded program, and the one way to add to it.

use std::{cell::RefCell, collections::VecDeque};

use foldhash::{HashMap, HashSet};
use stillframe_core::{Mirror, SourceId};

use super::{objects::Objects, picture::Picture};
use crate::runtime::{
    Batch, Locked,
    link::Link,
    program::{Activation, Program, Stack},
};

/// The daemon's default limit. A deeper stack that is sent afresh begins with its innermost frames.
const MOST_FRAMES: usize = 5000;

/// Why a recording stores a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::runtime) enum Cause {
    /// The running statement wrote it.
    Statement,
    /// It was so already, or a debugger has made it so.
    Sighting,
}

/// A frame or module whose variables are new to a recording.
pub(super) struct Unsent<S> {
    pub owner: u64,
    pub scope: S,
    pub cause: Cause,
    /// The scope that a module had when it last ran.
    pub replaces: Option<S>,
}

/// All of it is void once the mirror's epoch is another.
pub(in crate::runtime) struct Ledger<S> {
    pub(super) epoch: u64,
    pub(super) modules: HashMap<SourceId, u64>,
    pub(super) unsent: VecDeque<Unsent<S>>,
    /// Under reports: the objects, and the names of each module's variables.
    pub(super) objects: Objects,
    pub(super) globals: HashMap<u64, HashSet<String>>,
    /// Under comparisons: the variables of each frame and module.
    pub(super) pictures: HashMap<u64, HashMap<String, Picture>>,
    /// And the results since the last statement.
    pub(super) results: Vec<Picture>,
    /// A data breakpoint may have been hit since the last statement.
    pub(super) may_have_written: bool,
}

impl<S> Ledger<S> {
    pub fn new(epoch: u64) -> Self {
        let (modules, unsent, objects, globals, pictures) = Default::default();
        Self { epoch, modules, unsent, objects, globals, pictures, results: Vec::new(), may_have_written: false }
    }
}

/// A program, and where it is recorded. The interpreter is never called while any of these is borrowed.
pub(in crate::runtime) struct Tape<'a, S> {
    pub link: &'a Link,
    pub program: &'a RefCell<Program<S>>,
    pub ledger: &'a RefCell<Ledger<S>>,
}

impl<S: Clone> Tape<'_, S> {
    /// The session can start afresh at any moment that the mirror is not locked. From then on this does nothing, so
    /// that no old id is sent, until the ledger is replaced.
    #[inline]
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Locked, &mut Ledger<S>) -> T) -> Option<T> {
        let (mut mirror, mut ledger) = (self.link.lock(), self.ledger.borrow_mut());
        let outcome = (mirror.is_open() && mirror.epoch() == ledger.epoch).then(|| work(&mut mirror, &mut ledger));
        mirror.keep_pace();
        outcome
    }

    /// Records a change to a variable or field, or with no name to any item or entry.
    pub(super) fn write<T>(
        &self,
        owner: u64,
        name: &str,
        cause: Cause,
        operation: impl FnOnce(&mut Batch) -> T,
    ) -> Option<T> {
        self.with(|mirror, ledger| {
            let mut watched = mirror.arming().breakpoints.watched().iter();
            match cause {
                Cause::Statement => ledger.may_have_written |= watched.any(|it| it.owner == owner && it.name == name),
                Cause::Sighting => mirror.batch.sighting(),
            }
            operation(&mut mirror.batch)
        })
    }

    /// The id and scope of every module and function in the session.
    pub(super) fn owners(&self) -> Vec<(u64, S)> {
        let (program, ledger) = (self.program.borrow(), self.ledger.borrow());
        let modules =
            program.modules.by_source.iter().filter_map(|(source, scope)| Some((*ledger.modules.get(source)?, scope)));
        let functions = program.activations().filter_map(Activation::owner);
        modules.chain(functions).map(|(id, scope)| (id, scope.clone())).collect()
    }

    /// The same for the function that is running.
    pub(super) fn top_owner(&self) -> Option<(u64, S)> {
        self.program.borrow().top()?.owner().map(|(id, scope)| (id, scope.clone()))
    }

    pub(super) fn module(&self, source: SourceId) -> Option<u64> {
        self.with(|mirror, ledger| {
            let Mirror { sources, batch, .. } = &mut **mirror;
            *ledger.modules.entry(source).or_insert(sources.symbol(source.top_level(), batch))
        })
    }

    /// Gives the session the stacks and frames that it lacks.
    pub(super) fn send_stacks(&self) -> Option<()> {
        self.with(|mirror, _| self.program.borrow_mut().stacks_mut().for_each(|stack| send(stack, mirror)))
    }

    /// The same, for the stack that is running.
    pub(super) fn send_running_stack(&self) -> Option<()> {
        self.with(|mirror, _| send(self.program.borrow_mut().running_mut(), mirror))
    }
}

fn send<S>(stack: &mut Stack<S>, Mirror { batch, sources, stacks, .. }: &mut Mirror) {
    let id = stacks.ensure(stack.handle, &stack.name, stack.is_main(), batch);
    let lacking = stack.activations.iter().rev().take(MOST_FRAMES).take_while(|it| it.recorded.is_none()).count();
    let first = stack.activations.len() - lacking;
    for activation in &mut stack.activations[first..] {
        let routine = activation.routine(sources);
        let procedure = sources.symbol(routine, batch);
        let frame = *activation.recorded.insert(batch.push(procedure, id));
        // A frame that has reached no statement stays at the start of its procedure.
        if activation.site.line > 0 {
            batch.advance(frame, activation.site.line, activation.site.column);
        }
    }
}
