//! Which of a code object's instructions can change an object, and where on the value stack that object is.

use std::cell::{Cell, OnceCell};

use pyo3::prelude::*;
use smallvec::SmallVec;
use stillframe_core::Name;

use super::effects::{Effects, Expected};
use crate::{
    interpreter::{Bytecode, Depth, Frame, Instruction, Obj, Owned},
    recording::{Change, Home},
};

/// In the argument of `BINARY_OP`.
const IN_PLACE: std::ops::RangeInclusive<usize> = 13..=25;
const IN_PLACE_MERGES: [usize; 2] = [13, 20];
const SUBSCRIPT: usize = 26;
/// In that of `CALL_INTRINSIC_1`.
const IMPORT_STAR: usize = 2;

#[derive(Default)]
pub struct Plan {
    /// By code unit: one more than the index of its step, or zero.
    index: Vec<u32>,
    steps: Vec<Step>,
    /// Its `co_names`.
    pub names: Option<Owned>,
    /// The stream's numbers for its variables, and the module whose variables it has had followed.
    pub numbers: OnceCell<Vec<Option<Name>>>,
    pub deepened: Cell<Home>,
}

pub struct Step {
    action: Action,
    /// Where its frame stands while it runs.
    pub offset: usize,
    depth: Option<Depth>,
    /// How often C code that is not known has been called here since it last changed anything.
    pub idle_calls: Cell<u32>,
}

#[derive(Clone, Copy)]
enum Action {
    /// These four have the index of a name.
    Attribute(usize),
    Name(usize),
    Global(usize),
    /// The first use of a lazy import stores what it imports.
    Use(usize),
    Names,
    Exposure,
    SetItem,
    DeleteItem,
    Slice,
    Read,
    InPlace {
        merges: bool,
    },
    /// The callable and its arguments take so many slots, some perhaps empty, below so many others.
    Call {
        slots: usize,
        below: usize,
        unpacks: bool,
    },
}

impl Plan {
    pub fn of(code: &Bound<PyAny>) -> PyResult<Self> {
        let (bytecode, names) = (Bytecode::of(code)?, code.getattr(intern!(code.py(), "co_names"))?);
        let mut plan =
            Self { index: vec![0; bytecode.length], names: Some(Obj::from(&names).keep()), ..Self::default() };
        for (&instruction, depth) in bytecode.instructions.iter().zip(bytecode.depths(code)?) {
            let Some(action) = Action::of(instruction, Obj::from(&names).array()) else { continue };
            plan.steps.push(Step { action, offset: instruction.offset, depth, idle_calls: Cell::new(0) });
            // Before 3.12, an instruction with a long argument has its event where that begins.
            plan.index[if cfg!(Py_3_12) { instruction.offset } else { instruction.start }] = plan.steps.len() as u32;
            plan.index[instruction.offset] = plan.steps.len() as u32;
        }
        Ok(plan)
    }

    #[inline]
    pub fn step(&self, offset: usize) -> Option<&Step> {
        self.steps.get((*self.index.get(offset)? as usize).checked_sub(1)?)
    }

    /// Adds what the instruction is about to do, and says whether it could matter another time.
    #[inline]
    pub fn foresee<'py>(
        &self,
        step: &Step,
        frame: Frame<'py>,
        effects: &Effects,
        expected: &mut Expected<'py>,
    ) -> bool {
        let (stack, py) = (frame.stack(step.depth), frame.code().py());
        let name = |index: usize| *self.names.as_ref()?.get(py).array().get(index)?;
        let (top, second) = (stack.below_top(0), stack.below_top(1));
        let (target, change) = match step.action {
            Action::Attribute(index) => (top, name(index).map(Change::Attribute)),
            Action::Name(index) => (frame.names(), name(index).map(Change::SetItem)),
            Action::Global(index) => (frame.globals(), name(index).map(Change::SetItem)),
            Action::Use(index) => {
                let is_lazy = |name: &Obj| {
                    let value = frame.globals().and_then(|it| it.entry(*name));
                    value.is_some_and(|it| it.kind().full_name() == "lazy_import")
                };
                let Some(name) = name(index).filter(is_lazy) else { return false };
                (frame.globals(), Some(Change::SetItem(name)))
            }
            Action::Names => (frame.names(), Some(Change::Any)),
            Action::Exposure => (top, Some(Change::Exposure)),
            Action::SetItem => (second, top.map(Change::SetItem)),
            Action::DeleteItem => (second, top.map(Change::DeleteItem)),
            Action::Slice => (stack.below_top(2), Some(Change::Any)),
            // Code that has read a sequence here will hardly read a `defaultdict`.
            Action::Read if second.is_some_and(|it| it.is_list() || it.is_tuple() || it.is_scalar()) => return false,
            Action::Read => (second.filter(|it| it.is_any_dict() && !it.is_dict()), Some(Change::Read)),
            Action::InPlace { merges } => (second, top.map(|it| if merges { Change::Merge(it) } else { Change::Any })),
            Action::Call { slots, below, unpacks } => {
                let mut call =
                    SmallVec::<[_; 8]>::from_iter((below..below + slots).rev().filter_map(|it| stack.below_top(it)));
                if call.first().is_some_and(|it| !it.is_function()) {
                    if let Some(arguments) = unpacks.then(|| call.pop()).flatten() {
                        call.extend(arguments.array().iter().flatten().copied());
                    }
                    effects.foresee(&call, &step.idle_calls, expected);
                }
                return true;
            }
        };
        expected.extend(target.filter(|it| !it.is_scalar()).zip(change));
        true
    }
}

impl Action {
    fn of(instruction: Instruction, names: &[Option<Obj>]) -> Option<Self> {
        let argument = instruction.argument;
        let call = |slots, below| Self::Call { slots, below, unpacks: false };
        Some(match instruction.name() {
            "STORE_ATTR" | "DELETE_ATTR" => Self::Attribute(argument),
            "STORE_NAME" | "DELETE_NAME" => Self::Name(argument),
            "STORE_GLOBAL" | "DELETE_GLOBAL" => Self::Global(argument),
            "LOAD_GLOBAL" if cfg!(Py_3_15) => Self::Use(argument >> 1),
            "LOAD_NAME" if cfg!(Py_3_15) => Self::Use(argument),
            "IMPORT_STAR" | "SETUP_ANNOTATIONS" => Self::Names,
            "CALL_INTRINSIC_1" if argument == IMPORT_STAR => Self::Names,
            "LOAD_ATTR" => {
                let name = (*names.get(if cfg!(Py_3_12) { argument >> 1 } else { argument })?)?;
                (name == intern!(name.py(), "__dict__").into()).then_some(Self::Exposure)?
            }
            "STORE_SUBSCR" => Self::SetItem,
            "DELETE_SUBSCR" => Self::DeleteItem,
            "STORE_SLICE" => Self::Slice,
            "BINARY_SUBSCR" => Self::Read,
            "BINARY_OP" if argument == SUBSCRIPT => Self::Read,
            "BINARY_OP" if IN_PLACE.contains(&argument) => {
                Self::InPlace { merges: IN_PLACE_MERGES.contains(&argument) }
            }
            name if name.starts_with("INPLACE_") => {
                Self::InPlace { merges: matches!(name, "INPLACE_ADD" | "INPLACE_OR") }
            }
            "CALL_FUNCTION" => call(argument + 1, 0),
            "CALL_FUNCTION_KW" => call(argument + 1, 1),
            "CALL" | "CALL_METHOD" => call(argument + 2, 0),
            "CALL_KW" => call(argument + 2, 1),
            "CALL_FUNCTION_EX" => {
                let below = if cfg!(Py_3_14) { 1 } else { argument & 1 };
                Self::Call { slots: if cfg!(Py_3_11) { 3 } else { 2 }, below, unpacks: true }
            }
            _ => return None,
        })
    }
}
