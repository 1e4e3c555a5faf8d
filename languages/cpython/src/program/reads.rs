//! What a code object's statements read, and where they put it. Its bytecode is run once, on terms in place of values.

mod built_ins;
mod instructions;
mod terms;

use std::collections::BTreeMap;

use pyo3::{ffi, prelude::*};
use stillframe_client::proto::{Assignment, Reads, TermKind};

use self::{
    instructions::Machine,
    terms::{Index, Slot, Terms},
};
use super::code::Code;
use crate::interpreter::{Bytecode, Frame, Instruction, Obj};

/// Longer code is nearly always a table of constants.
const MOST_INSTRUCTIONS: usize = 30_000;

/// What is known before an instruction.
#[derive(Clone, Default)]
struct State<'py> {
    /// A handler of exceptions starts with none, and what is missing counts as unknown.
    stack: Vec<Slot<'py>>,
    line: u32,
    /// The variables that this line has assigned so far.
    assigned: Vec<Assigned>,
}

#[derive(Clone)]
struct Assigned {
    name: String,
    term: Index,
    is_local: bool,
    /// It has done so on every way here.
    is_sure: bool,
}

/// For each step from one line to another: how many ways there are, and on how many each local is surely assigned.
type Edges = BTreeMap<(u32, u32), (u32, BTreeMap<String, u32>)>;

pub fn reads_of(code: &Code, frame: Frame) -> PyResult<Reads> {
    let (object, py) = (frame.code().own(), frame.code().py());
    let bytecode = Bytecode::of(&object)?;
    let (names, constants) = (object.getattr(intern!(py, "co_names"))?, object.getattr(intern!(py, "co_consts"))?);
    let number = |name| object.getattr(name)?.extract::<usize>();
    let variables = Vec::from_iter(code.variables(frame).iter().map(|it| it.name.get(py).string().unwrap_or_default()));
    let mut machine = Machine {
        // Code that was compiled from a string may have the program's secrets for constants.
        terms: Terms::new(code.file.can_stop),
        names: Obj::from(&names).array(),
        constants: Obj::from(&constants).array(),
        variables: &variables,
        first_cell: if cfg!(Py_3_11) { 0 } else { number(intern!(py, "co_nlocals"))? },
        keywords: None,
        imported: String::new(),
        flows: Vec::new(),
    };
    let instructions = Some(&*bytecode.instructions).filter(|it| it.len() <= MOST_INSTRUCTIONS).unwrap_or_default();
    let edges = run(instructions, &mut machine, |offset| code.line_at(frame, offset));
    let parameters = Vec::from_iter(variables.iter().take(number(intern!(py, "co_argcount"))?).cloned());
    let named = parameters.len() + number(intern!(py, "co_kwonlyargcount"))?;
    let gatherers = (number(intern!(py, "co_flags"))? as i32 & (ffi::CO_VARARGS | ffi::CO_VARKEYWORDS)).count_ones();
    let (terms, flows) = machine.terms.finish(machine.flows);
    Ok(Reads {
        takes_receiver: parameters.first().is_some_and(|it| matches!(it.as_str(), "self" | "cls" | "mcs" | "_cls")),
        parameters,
        gatherers: variables.iter().skip(named).take(gatherers as usize).cloned().collect(),
        terms,
        flows,
        assignments: if code.is_function() { assignments(edges) } else { Vec::new() },
    })
}

/// A jump backwards begins a new run of its line, so one pass will do.
fn run<'py>(instructions: &[Instruction], machine: &mut Machine<'_, 'py>, line_at: impl Fn(usize) -> u32) -> Edges {
    let (mut edges, mut ahead) = (Edges::new(), BTreeMap::<usize, Vec<State>>::new());
    let mut before = Some(State::default());
    for &instruction in instructions {
        let line = line_at(instruction.offset);
        let mut ways =
            Vec::from_iter(before.take().into_iter().chain(ahead.remove(&instruction.start).into_iter().flatten()));
        for way in ways.iter_mut().filter(|it| line != 0 && line != it.line) {
            way.leave_for(line, &mut edges);
        }
        let fresh = || State { line, ..State::default() };
        let mut state =
            ways.into_iter().reduce(|one, other| one.merged(other, &mut machine.terms)).unwrap_or_else(fresh);
        machine.terms.line = state.line;
        if matches!(instruction.name(), "FOR_ITER" | "GET_ANEXT") {
            machine.begin_loop(&mut state);
        }
        if let Some(target) = instruction.target() {
            let mut jumping = state.clone();
            jumping.shift(instruction.effect(true), &mut machine.terms);
            match target > instruction.offset {
                true => ahead.entry(target).or_default().push(jumping),
                false if instruction.name() == "JUMP_BACKWARD_NO_INTERRUPT" => {}
                false => jumping.leave_for(line_at(target), &mut edges),
            }
        }
        machine.execute(instruction, &mut state);
        before = instruction.falls_through().then_some(state);
    }
    edges
}

fn assignments(edges: Edges) -> Vec<Assignment> {
    let on_edge = |((line, next_line), (ways, locals)): ((u32, u32), (u32, BTreeMap<String, u32>))| {
        locals.into_iter().map(move |(name, sure)| Assignment { name, line, next_line, conditional: sure < ways })
    };
    edges.into_iter().flat_map(on_edge).collect()
}

impl<'py> State<'py> {
    fn leave_for(&mut self, line: u32, edges: &mut Edges) {
        let (ways, locals) = edges.entry((std::mem::replace(&mut self.line, line), line)).or_default();
        *ways += 1;
        for Assigned { name, is_sure, .. } in self.assigned.drain(..).filter(|it| it.is_local) {
            *locals.entry(name).or_default() += u32::from(is_sure);
        }
    }

    fn merged(mut self, mut other: Self, terms: &mut Terms) -> Self {
        if other.stack.len() > self.stack.len() {
            std::mem::swap(&mut self, &mut other);
        }
        terms.line = self.line;
        for (own, slot) in self.stack.iter_mut().rev().zip(other.stack.into_iter().rev()).filter(|(a, b)| **a != *b) {
            let choices = [terms.of(own.clone()), terms.of(slot)];
            *own = Slot::Term(terms.add(TermKind::Choice, "", choices));
        }
        for own in &mut self.assigned {
            let same = other.assigned.iter().position(|it| it.name == own.name).map(|it| other.assigned.remove(it));
            own.is_sure &= same.as_ref().is_some_and(|it| it.is_sure);
            if let Some(same) = same.filter(|it| it.term != own.term) {
                own.term = terms.add(TermKind::Choice, "", [own.term, same.term]);
            }
        }
        self.assigned.extend(other.assigned.into_iter().map(|it| Assigned { is_sure: false, ..it }));
        self
    }

    fn pop(&mut self) -> Slot<'py> {
        self.stack.pop().unwrap_or(Slot::Null)
    }

    /// The top so many, deepest first.
    fn take(&mut self, count: usize) -> Vec<Slot<'py>> {
        self.reach(count);
        self.stack.split_off(self.stack.len() - count)
    }

    /// Has the stack be at least so deep.
    fn reach(&mut self, depth: usize) -> &mut [Slot<'py>] {
        let lacking = depth.saturating_sub(self.stack.len());
        self.stack.splice(..0, std::iter::repeat_n(Slot::Null, lacking));
        let start = self.stack.len() - depth;
        &mut self.stack[start..]
    }

    /// For an instruction that only drops values, or adds unknown ones.
    fn shift(&mut self, effect: isize, terms: &mut Terms) {
        const MOST_ADDED: isize = 8;
        self.stack.truncate(self.stack.len().saturating_add_signed(effect));
        self.stack.extend((0..effect.min(MOST_ADDED)).map(|_| Slot::Term(terms.unknown())));
    }
}
