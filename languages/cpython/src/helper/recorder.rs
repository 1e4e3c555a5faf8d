//! Recording an interpreter. Any of its calls may have changed anything, so the variables of every frame are compared
//! at each statement, with as many objects as can be afforded.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use foldhash::HashMap;
use pyo3::prelude::*;
use stillframe_core::{Course, Handle, Routine};

use super::{
    hooks::Hooks,
    tasks::{Activation, Task},
};
use crate::{
    interpreter::{Obj, Thread, holding_signals},
    recording::{Cause, Fields, Heap, Scribe},
    showing::entries_of,
};

/// In a larger heap, a change can be found late.
const PARTS_A_STATEMENT: usize = 5000;

pub struct Recorder {
    limit: Option<usize>,
    state: RefCell<Option<State>>,
    /// The task that last advanced, pushed or popped, which the daemon takes for the writer of what comes next.
    mover: Cell<Option<Handle>>,
}

struct State {
    heap: Heap,
    /// What the session has of each module, and the address of the mapping that this is from.
    modules: HashMap<u64, (usize, Fields)>,
}

/// The work of one call of the interpreter's.
struct Turn<'a, 'b, 'py> {
    scribe: &'a mut Scribe<'b, 'py>,
    modules: &'a mut HashMap<u64, (usize, Fields)>,
    hooks: &'a Hooks,
    mover: &'a Cell<Option<Handle>>,
}

impl Recorder {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit, state: RefCell::new(None), mover: Cell::new(None) }
    }

    pub fn clear(&self) {
        let _state = self.state.try_borrow_mut().ok().and_then(|mut it| it.take());
    }

    pub fn with_heap<T>(&self, read: impl FnOnce(&Heap) -> T) -> Option<T> {
        self.state.try_borrow().ok()?.as_ref().map(|it| read(&it.heap))
    }

    /// Records what has changed, then that the top frame's statement is next. Says whether a data breakpoint may be hit.
    pub fn statement(&self, py: Python, hooks: &Hooks, task: &Task) -> PyResult<bool> {
        let has_written = self.turn(py, hooks, |turn| {
            turn.compare(Some(task), true);
            let top = task.top();
            if let Some((id, site)) = turn.push(task, false).zip(top.site.get()) {
                turn.scribe.advance(id, site.line, site.column);
                turn.mover.set(Some(task.handle));
            }
            turn.scribe.take_written()
        });
        Ok(has_written? == Some(true))
    }

    /// Records what has changed, as the work of this task's statement, or else of no statement.
    pub fn catch_up(&self, py: Python, hooks: &Hooks, task: Option<&Task>) -> PyResult<()> {
        self.turn(py, hooks, |turn| turn.compare(task, false)).map(drop)
    }

    /// Before a call is taken off its task. One that has thrown, or is the program's last, stays until something else runs.
    pub fn leave(
        &self,
        py: Python,
        hooks: &Hooks,
        task: &Task,
        call: &Rc<Activation>,
        has_thrown: bool,
    ) -> PyResult<()> {
        let pop = |turn: &mut Turn| {
            turn.compare(Some(task), false);
            let is_last = task.is_main && task.frames().len() == 1;
            task.left.borrow_mut().extend(call.recorded.take().map(|it| it.0));
            if !has_thrown && !is_last {
                turn.pop_left(task);
            }
        };
        self.turn(py, hooks, pop).map(drop)
    }

    pub fn raise(&self, py: Python, hooks: &Hooks, task: &Task, error: Obj, course: Course) -> PyResult<()> {
        let raise = |turn: &mut Turn| {
            turn.compare(Some(task), false);
            if let Some(id) = turn.push(task, true) {
                turn.scribe.raise(id, error, course);
            }
        };
        self.turn(py, hooks, raise).map(drop)
    }

    pub fn result(&self, py: Python, hooks: &Hooks, task: &Task, value: &Py<PyAny>) -> PyResult<()> {
        let result = |turn: &mut Turn| {
            turn.compare(Some(task), false);
            if let Some(id) = turn.push(task, true) {
                turn.scribe.result(id, value.bind(turn.scribe.py).into());
            }
        };
        self.turn(py, hooks, result).map(drop)
    }

    /// Makes every stack what it is at a stop.
    pub fn show(&self, py: Python, hooks: &Hooks) -> PyResult<()> {
        let show = |turn: &mut Turn| {
            turn.compare(None, false);
            hooks.living_tasks(py).iter().for_each(|task| _ = turn.push(task, true));
        };
        self.turn(py, hooks, show).map(drop)
    }

    fn turn<T>(&self, py: Python, hooks: &Hooks, work: impl FnOnce(&mut Turn) -> T) -> PyResult<Option<T>> {
        let Some(mirror) = hooks.link.lock(py).filter(|it| it.is_open()) else { return Ok(None) };
        let record = || {
            let (mut state, epoch) = (self.state.borrow_mut(), mirror.epoch());
            if state.take_if(|it| it.heap.epoch != epoch).is_some() {
                hooks.tasks.borrow().iter().for_each(|task| task.forget());
            }
            let is_fresh = state.is_none();
            let State { heap, modules } = state
                .get_or_insert_with(|| State { heap: Heap::new(py, epoch, self.limit), modules: HashMap::default() });
            let mut scribe = Scribe::new(py, heap, mirror, hooks);
            is_fresh.then(|| scribe.state_facts());
            scribe.note_environment();
            let mut turn = Turn { scribe: &mut scribe, modules, hooks, mover: &self.mover };
            let outcome = work(&mut turn);
            if turn.scribe.repair() {
                turn.compare(None, false);
            }
            (outcome, scribe.finish())
        };
        let (outcome, is_behind) = hooks.link.aside(py, || holding_signals(Thread::current(py), record));
        is_behind.then(|| hooks.link.make_room(py)).transpose()?;
        Ok(Some(outcome))
    }
}

impl<'py> Turn<'_, '_, 'py> {
    fn compare(&mut self, task: Option<&Task>, is_before_statement: bool) {
        let (py, is_writer) = (self.scribe.py, task.is_some_and(|it| Some(it.handle) == self.mover.get()));
        // A data breakpoint must stop for a write, whoever made it.
        let cause = match task {
            Some(_) if is_writer => Cause::Write,
            Some(_) if self.mover.get().is_some() => Cause::Since(self.scribe.now()),
            _ => Cause::Sighting,
        };
        let tasks = self.hooks.living_tasks(py);
        let mirror = &mut **self.scribe.mirror;
        mirror.stacks.retain(|key| tasks.iter().any(|it| it.handle == key), &mut mirror.batch);
        let modules = Vec::from_iter(
            self.hooks.modules.borrow().by_source.iter().map(|(source, it)| (*source, it.bind(py).clone())),
        );
        for (source, mapping) in modules {
            let mirror = &mut **self.scribe.mirror;
            let id = mirror.sources.symbol(source.top_level(), &mut mirror.batch);
            let (address, fields) = self.modules.entry(id).or_default();
            let is_new = std::mem::replace(address, Obj::from(&mapping).address()) != *address;
            update(self.scribe, id, fields, &mapping, if is_new { Cause::Sighting } else { cause });
        }
        for (call, _) in tasks.iter().flat_map(|it| it.frames()).filter(|(_, routine)| !routine.is_top_level()) {
            call.recorded
                .borrow_mut()
                .iter_mut()
                .for_each(|(id, fields)| update(self.scribe, *id, fields, call.variables.bind(py), cause));
        }
        self.scribe.because(if task.is_some() { Cause::Write } else { Cause::Sighting }, |it| {
            it.audit(PARTS_A_STATEMENT, is_before_statement)
        });
    }

    /// Gives the session the frames of a task that it lacks, and returns the id of the top one.
    fn push(&mut self, task: &Task, places_top: bool) -> Option<u64> {
        self.pop_left(task);
        let (frames, mut top) = (task.frames(), None);
        for (index, (call, routine)) in frames.iter().enumerate() {
            let known = call.recorded.borrow().as_ref().map(|it| it.0);
            top = Some(
                known.unwrap_or_else(|| self.push_one(task, call, *routine, index + 1 < frames.len() || places_top)),
            );
        }
        top
    }

    fn push_one(&mut self, task: &Task, call: &Activation, routine: Routine, is_placed: bool) -> u64 {
        let (py, mirror) = (self.scribe.py, &mut **self.scribe.mirror);
        let stack = mirror.stacks.ensure(task.handle, &task.name, task.is_main, &mut mirror.batch);
        let procedure = mirror.sources.symbol(routine, &mut mirror.batch);
        let (id, mut fields, site) =
            (self.scribe.moving().push(procedure, stack), Fields::default(), call.site.get().filter(|_| is_placed));
        self.mover.set(Some(task.handle));
        if !routine.is_top_level() {
            // A frame's mapping may reach through to its module's, as a `ChainMap` does.
            let (own, outer) = (
                call.variables.bind(py),
                self.hooks.modules.borrow().by_source.get(&routine.source).map(|it| it.bind(py).clone()),
            );
            let mut inherited = entries_of(own).unwrap_or_default();
            inherited.retain(|(name, value)| {
                site.is_some() || outer.as_ref().is_some_and(|it| it.get_item(name).is_ok_and(|it| it.is(value)))
            });
            self.scribe.because(Cause::Sighting, |it| it.update_variables(id, &mut fields, inherited));
            update(self.scribe, id, &mut fields, own, Cause::Write);
        }
        site.into_iter().for_each(|site| self.scribe.advance(id, site.line, site.column));
        call.recorded.replace(Some((id, fields)));
        id
    }

    fn pop_left(&mut self, task: &Task) {
        for id in task.left.take() {
            self.scribe.moving().pop(id);
            self.mover.set(Some(task.handle));
        }
    }
}

fn update<'py>(
    scribe: &mut Scribe<'_, 'py>,
    owner: u64,
    fields: &mut Fields,
    mapping: &Bound<'py, PyAny>,
    cause: Cause,
) {
    if let Ok(variables) = entries_of(mapping) {
        scribe.because(cause, |it| it.update_variables(owner, fields, variables));
    }
}
