//! The frames of a recording, and their variables.

use std::{hash::BuildHasher, rc::Rc};

use foldhash::fast::FixedState;
use prost::Message;
use pyo3::prelude::*;
use smallvec::SmallVec;
use stillframe_core::SourceId;

use super::{
    code::{Code, Variable},
    reads::reads_of,
};
use crate::{
    interpreter::{Frame, Obj, Word},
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
    slots: Vec<Slot>,
    /// How many objects the heap had lost then. Only after more can an address be another's.
    losses: u64,
    has_cells: bool,
    /// Those of a class body.
    names: Option<Box<Fields>>,
}

/// What the session was last told of a variable.
#[derive(Default)]
struct Slot {
    /// What the frame had there.
    word: usize,
    proof: Proof,
    part: Part,
    /// The address of its value, or zero.
    value: usize,
    /// That of the cell through which a function shares it, or zero.
    cell: usize,
}

/// How far the same addresses show that a variable has not changed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    None,
    WhileAllLive,
    #[default]
    Whole,
}

impl Slot {
    /// The quick answer, which may be no when a closer look says yes.
    #[inline(always)]
    fn is_known(&self, word: Word, enough: Proof) -> bool {
        let contents = || word.object().and_then(Obj::cell_contents).map_or(0, Obj::address);
        self.word == word.bits() && self.proof >= enough && (self.cell == 0 || contents() == self.value)
    }

    /// An address can be another object's after a death. What is printed can die unseen, or be renamed.
    #[inline(always)]
    fn has(&self, scribe: &Scribe, held: Option<Obj>, may_be_reused: bool) -> bool {
        let cell = held.filter(|it| it.address() == self.cell && it.is_cell());
        let value = cell.map_or(held, Obj::cell_contents);
        let is_in_doubt = || match self.part {
            Part::Followed(_) => may_be_reused,
            Part::Printed(..) => true,
            Part::Held(_) | Part::Unbound => false,
        };
        value.map_or(0, Obj::address) == self.value && (!is_in_doubt() || scribe.is_same(&self.part, value))
    }
}

/// The cells that have changed, which other frames may have too.
pub type Changed<'py> = SmallVec<[Obj<'py>; 2]>;

impl Call {
    /// Pushes it, with no variables yet.
    pub fn push<'py>(
        scribe: &mut Scribe<'_, 'py>,
        frame: Frame<'py>,
        code: Rc<Code>,
        stack: u64,
        is_under_way: bool,
    ) -> Self {
        let (py, mirror) = (scribe.py, &mut **scribe.mirror);
        let routine = code.routine(py, mirror);
        let procedure = mirror.sources.symbol(routine, &mut mirror.batch);
        let slots = code.variables(frame).iter().map(|_| Slot::default()).collect();
        let (source, since) = (routine.source, scribe.now());
        let home = Some(code.plan(frame).deepened.get()).filter(|it| it.is_of(source)).unwrap_or_default();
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
            slots,
            has_cells: false,
            names: None,
            losses: 0,
        };
        call.code.was_recorded.set(true);
        if frame.globals().is_none_or(|it| !scribe.is_home(home, it)) {
            call.describe(scribe, frame, procedure);
        }
        call.come_home(scribe, frame);
        let batch = scribe.moving();
        is_under_way.then(|| batch.sighting());
        call.id = batch.push(procedure, stack);
        call
    }

    /// Says what its statements read, unless the session has that.
    #[cold]
    fn describe(&self, scribe: &mut Scribe, frame: Frame, procedure: u64) {
        let (edition, known) = (self.code.file.editions.changes.get(), scribe.heap.described.get(&procedure).copied());
        let other = known.filter(|it| it.0 == edition).map(|it| it.1);
        if other.is_some_and(|digest| digest.is_none() || digest == self.code.digest.get()) {
            return;
        }
        let reads = reads_of(&self.code, frame).unwrap_or_default();
        let digest = Some(FixedState::default().hash_one(reads.encode_to_vec()));
        self.code.digest.set(digest);
        if other != Some(digest) {
            // Two lambdas on one line are one procedure, and neither's reads would be right for the other.
            let (reads, digest) = if other.is_some() { Default::default() } else { (reads, digest) };
            scribe.heap.described.insert(procedure, (edition, digest));
            scribe.batch().reads(procedure, reads);
        }
    }

    pub fn is(&self, frame: Frame) -> bool {
        self.frame == frame.address() && self.runs(frame)
    }

    /// Whether it has the same code.
    pub fn runs(&self, frame: Frame) -> bool {
        self.address == frame.code().address()
    }

    /// One file can run as two modules, and the session must have this frame's.
    #[inline(always)]
    pub fn come_home<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) {
        if let Some(globals) = frame.globals().filter(|&it| !scribe.is_home(self.home, it)) {
            self.move_home(scribe, frame, globals);
        }
    }

    #[cold]
    fn move_home<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>, globals: Obj<'py>) {
        self.home = scribe.house(self.source, globals);
        let plan = self.code.plan(frame);
        plan.deepened.set(self.home);
        plan.names.iter().for_each(|names| scribe.deepen(self.home, globals, names.get(scribe.py).array()));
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
        if self.has_cells { self.read_some(scribe, frame, |variable| variable.is_shared) } else { Changed::new() }
    }

    /// Sends what another frame has stored in cells that this one has too.
    pub fn share<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, changed: &[Obj<'py>]) {
        let Some(names) = self.code.numbers().filter(|_| self.has_cells && !self.has_left) else { return };
        for (slot, name) in self.slots.iter_mut().zip(names) {
            if let Some((cell, name)) = changed.iter().find(|it| it.address() == slot.cell).zip(*name) {
                slot.value = cell.cell_contents().map_or(0, Obj::address);
                scribe.store(self.id, name, &mut slot.part, cell.cell_contents(), Style::Plain);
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
        let (slots, mut changed, mut next) = (frame.slots(), Changed::new(), 0);
        let enough = if self.losses == scribe.heap.losses { Proof::WhileAllLive } else { Proof::Whole };
        let is_known = |(slot, word): &(&Slot, Word)| slot.is_known(*word, enough);
        loop {
            let index = next + self.slots[next..].iter().zip(slots.words(next)).take_while(is_known).count();
            let Some(slot) = self.slots.get(index) else { return changed };
            let held = slots.get(index);
            next = index + 1;
            if !slot.has(scribe, held, enough == Proof::Whole) {
                let variable = &self.code.variables(frame)[index];
                if !is_wanted(variable) {
                    continue;
                }
                if !variable.is_hidden && self.read_slot(scribe, frame, index, held) == Some(true) {
                    changed.extend(held);
                }
            }
            let slot = &mut self.slots[index];
            slot.word = slots.words(index).next().map_or(0, Word::bits);
            slot.proof = match slot.part {
                _ if held.is_some_and(|it| it.is_cell() && it.address() != slot.cell) => Proof::None,
                Part::Printed(..) => Proof::None,
                Part::Followed(_) => Proof::WhileAllLive,
                Part::Held(_) | Part::Unbound => Proof::Whole,
            };
        }
    }

    /// Says whether it has a cell whose contents have changed.
    fn read_slot<'py>(
        &mut self,
        scribe: &mut Scribe<'_, 'py>,
        frame: Frame<'py>,
        index: usize,
        held: Option<Obj<'py>>,
    ) -> Option<bool> {
        let (code, Slot { part, value: known, cell: known_cell, .. }) = (&*self.code, &mut self.slots[index]);
        let variables = code.variables(frame);
        let variable = &variables[index];
        let name_all = || variables.iter().map(|it| scribe.name(it.name.get(scribe.py))).collect();
        let (name, value) = (code.plan(frame).numbers.get_or_init(name_all)[index]?, variable.value(held));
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
        self.has_cells = true;
        Some(std::mem::replace(known_cell, cell.address()) == cell.address() && !is_same)
    }

    #[cold]
    fn read_class_body<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, frame: Frame<'py>) {
        let entries = frame.names().into_iter().flat_map(|it| it.entries(0)).filter(|(_, name, _)| !is_hidden(*name));
        let variables = entries.map(|(_, name, value)| (name.own(), value.own())).collect::<Vec<(Bound<PyAny>, _)>>();
        scribe.update_variables(self.id, self.names.get_or_insert_default(), variables);
    }
}
