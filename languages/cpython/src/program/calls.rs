//! The frames of a recording, and their variables.

use std::rc::Rc;

use pyo3::prelude::*;
use smallvec::SmallVec;
use stillframe_core::{Name, SourceId};

use super::code::{Code, Variable};
use crate::{
    interpreter::{Frame, Obj},
    recording::{Cause, Fields, Home, Part, Scribe, Style, is_hidden},
};

/// A frame of the session's.
pub struct Call {
    pub id: u64,
    /// The address of the program's.
    pub frame: usize,
    pub code: Rc<Code>,
    /// That of its code object.
    address: usize,
    source: SourceId,
    home: Home,
    pub line: u32,
    /// The last statement that it began.
    pub since: u64,
    /// It has thrown or ended the program. It stays until something else runs, as the last known state.
    pub has_left: bool,
    /// By slot, each with the address that it last held.
    parts: Vec<(usize, Part)>,
    /// How many objects the heap had lost then. Only after more can an address be another's.
    losses: u64,
    /// The slots that hold a cell, each with its name and the cell's address.
    cells: SmallVec<[(usize, Name, usize); 1]>,
    /// Those of a class body.
    names: Option<Box<Fields>>,
}

/// The cells that have changed, which other frames may have too.
pub type Changed<'py> = SmallVec<[Obj<'py>; 2]>;

impl Call {
    /// Pushes it, with no variables yet.
    pub fn push<'py>(scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>, code: Rc<Code>, stack: u64) -> Self {
        let (py, mirror) = (scribe.py, &mut **scribe.mirror);
        let routine = code.routine(py, mirror);
        let procedure = mirror.sources.symbol(routine, &mut mirror.batch);
        let parts = code.variables(frame).iter().map(|_| (0, Part::Unbound)).collect();
        let (source, home, since) = (routine.source, code.plan(frame).deepened.get(), scribe.now());
        let mut call = Self {
            id: 0,
            frame: frame.address(),
            code,
            address: frame.code().address(),
            source,
            home,
            line: 0,
            since,
            has_left: false,
            parts,
            cells: SmallVec::new(),
            names: None,
            losses: 0,
        };
        call.code.was_recorded.set(true);
        call.come_home(scribe, frame);
        call.id = scribe.moving().push(procedure, stack);
        call
    }

    pub fn is(&self, frame: Frame) -> bool {
        self.frame == frame.address() && self.runs(frame)
    }

    /// Whether it has the same code.
    pub fn runs(&self, frame: Frame) -> bool {
        self.address == frame.code().address()
    }

    /// One file can run as two modules, and the session must have this frame's.
    #[inline]
    pub fn come_home<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) {
        if let Some(globals) = frame.globals().filter(|&it| !scribe.is_home(self.home, it)) {
            self.home = scribe.house(self.source, globals);
            let plan = self.code.plan(frame);
            plan.deepened.set(self.home);
            plan.names.iter().for_each(|names| scribe.deepen(self.home, globals, names.get(scribe.py).array()));
        }
    }

    /// Sends the variables that it has of the functions around it, which had their values before it ran.
    #[inline]
    pub fn read_inherited<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) {
        if self.code.variables(frame).last().is_some_and(|it| it.is_free) {
            scribe.because(Cause::Sighting, |it| self.read_some(it, frame, |variable| variable.is_free));
        }
    }

    #[inline]
    pub fn read<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) -> Changed<'py> {
        if !self.code.is_function() && !self.code.is_top_level() {
            self.read_class_body(scribe, frame);
        }
        let (losses, changed) = (scribe.heap.losses, self.read_some(scribe, frame, |_| true));
        self.losses = losses;
        changed
    }

    /// For a frame whose own variables are about to go.
    #[inline]
    pub fn read_shared<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) -> Changed<'py> {
        if self.cells.is_empty() {
            Changed::new()
        } else {
            self.read_some(scribe, frame, |variable| variable.is_shared)
        }
    }

    /// Sends what another frame has stored in cells that this one has too.
    pub fn share<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, changed: &[Obj<'py>]) {
        for &(slot, name, address) in self.cells.iter().filter(|_| !self.has_left) {
            if let Some(cell) = changed.iter().find(|it| it.address() == address) {
                self.parts[slot].0 = cell.cell_contents().map_or(0, Obj::address);
                scribe.store(self.id, name, &mut self.parts[slot].1, cell.cell_contents(), Style::Plain);
            }
        }
    }

    #[inline]
    fn read_some<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        frame: Frame<'py>,
        is_wanted: impl Fn(&Variable) -> bool,
    ) -> Changed<'py> {
        let (slots, mut changed) = (frame.slots(), Changed::new());
        let may_be_reused = self.losses != scribe.heap.losses;
        for slot in 0..self.parts.len() {
            let (held, (known, part)) = (slots.get(slot), &self.parts[slot]);
            // A cell is never what a variable last held, so one that is shared always gets a closer look.
            let is_same = held.map_or(0, Obj::address) == *known;
            if !is_same || (may_be_reused && matches!(part, Part::Followed(_)) && !scribe.is_same(part, held)) {
                changed.extend(self.read_slot(scribe, frame, slot, &is_wanted));
            }
        }
        changed
    }

    /// Returns its cell, if it has one whose contents have changed.
    fn read_slot<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        frame: Frame<'py>,
        slot: usize,
        is_wanted: impl Fn(&Variable) -> bool,
    ) -> Option<Obj<'py>> {
        let (code, held, (known, part)) = (&*self.code, frame.slots().get(slot), &mut self.parts[slot]);
        let variables = code.variables(frame);
        let variable = Some(&variables[slot]).filter(|it| !it.is_hidden && is_wanted(it))?;
        let name_all = || variables.iter().map(|it| scribe.name(it.name.get(scribe.py))).collect();
        let (name, value) = (code.plan(frame).numbers.get_or_init(name_all)[slot]?, variable.value(held));
        let is_same = scribe.is_same(part, value);
        *known = value.map_or(0, Obj::address);
        match () {
            () if is_same => {}
            () if code.is_function() => scribe.replace(self.id, name, part, value.map(Obj::own), Style::Plain),
            () if code.is_top_level() => {
                let outer = frame.globals().and_then(|it| it.entry(variable.name.get(scribe.py)));
                scribe.store_inner(self.home, name, part, value, outer);
            }
            // The variables of a class body leave out those of the function around it.
            () if variable.is_free => scribe.store_unseen(self.id, name, part, value),
            () => scribe.store(self.id, name, part, value, Style::Plain),
        }
        let cell = held.filter(|it| variable.is_shared && it.is_cell() && code.is_function())?;
        match self.cells.iter_mut().find(|it| it.0 == slot) {
            Some(known) if known.2 == cell.address() => return (!is_same).then_some(cell),
            Some(known) => known.2 = cell.address(),
            None => self.cells.push((slot, name, cell.address())),
        }
        None
    }

    #[cold]
    fn read_class_body<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) {
        let entries = frame.names().into_iter().flat_map(|it| it.entries(0)).filter(|(_, name, _)| !is_hidden(*name));
        let variables = entries.map(|(_, name, value)| (name.own(), value.own())).collect::<Vec<(Bound<PyAny>, _)>>();
        scribe.update_variables(self.id, self.names.get_or_insert_default(), variables);
    }
}
