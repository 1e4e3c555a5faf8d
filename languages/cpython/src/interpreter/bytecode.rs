//! Reading a code object's instructions, and attaching notes to it.

use std::{ffi::c_void, marker::PhantomData, ops::RangeInclusive, rc::Rc};

use pyo3::prelude::*;

use super::{Obj, internals::*};

struct Opcode {
    name: &'static str,
    /// How many code units follow it.
    caches: usize,
    /// Its argument is a distance.
    jumps: bool,
}

static OPCODES: [Opcode; 256] = include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

/// The instructions of a code object, as they were compiled.
pub struct Bytecode {
    pub instructions: Vec<Instruction>,
    /// In code units, as all offsets are.
    pub length: usize,
}

#[derive(Clone, Copy)]
pub struct Instruction {
    /// Where its first `EXTENDED_ARG` is, and where it is itself.
    pub start: usize,
    pub offset: usize,
    opcode: u8,
    pub argument: usize,
}

impl Instruction {
    pub fn name(self) -> &'static str {
        OPCODES[usize::from(self.opcode)].name
    }

    fn end(self) -> usize {
        self.offset + 1 + OPCODES[usize::from(self.opcode)].caches
    }

    /// Where it jumps to, if it does.
    pub fn target(self) -> Option<usize> {
        if cfg!(not(Py_3_11)) && self.name().contains("JUMP") && self.name() != "JUMP_FORWARD" {
            return Some(self.argument);
        }
        let (end, is_backward) = (self.end(), self.name().contains("BACKWARD"));
        let target = if is_backward { end.saturating_sub(self.argument) } else { end + self.argument };
        OPCODES[usize::from(self.opcode)].jumps.then_some(target)
    }

    /// Whether the next instruction can follow it.
    pub fn falls_through(self) -> bool {
        let is_jump = self.name().starts_with("JUMP") && !self.name().starts_with("JUMP_IF");
        !is_jump && !matches!(self.name(), "RETURN_VALUE" | "RETURN_CONST" | "RAISE_VARARGS" | "RERAISE")
    }

    /// What it adds to the depth of the value stack.
    pub fn effect(self, jumps: bool) -> isize {
        // 3.12 gives no effect for the value that a generator is first sent.
        if self.name() == "RETURN_GENERATOR" {
            return 1;
        }
        // SAFETY: it takes any numbers.
        unsafe { sf_stack_effect(self.opcode.into(), self.argument as i32, jumps.into()) as isize }
    }
}

impl Bytecode {
    pub fn of(code: &Bound<PyAny>) -> PyResult<Self> {
        let bytes = code.getattr(intern!(code.py(), "co_code"))?;
        let units = Obj::from(&bytes).bytes().unwrap_or_default().as_chunks::<2>().0;
        let (mut instructions, mut start, mut offset, mut high) = (Vec::new(), 0, 0, 0_usize);
        while let Some(&[opcode, low]) = units.get(offset) {
            let instruction = Instruction { start, offset, opcode, argument: high.wrapping_shl(8) | usize::from(low) };
            offset = instruction.end();
            if instruction.name() == "EXTENDED_ARG" {
                high = instruction.argument;
            } else {
                instructions.push(instruction);
                (start, high) = (offset, 0);
            }
        }
        Ok(Self { instructions, length: units.len() })
    }

    /// The index of the instruction that a code unit is part of.
    pub fn index_at(&self, offset: usize) -> Option<usize> {
        self.instructions.partition_point(|it| it.start <= offset).checked_sub(1)
    }

    /// The loops of the comprehensions that have no frame of their own, as from 3.12. An outer one comes first.
    pub fn comprehensions(&self) -> Vec<RangeInclusive<usize>> {
        let loop_from = |index: usize| {
            let [build, swap, rest @ ..] = &self.instructions[index..] else { return None };
            let is_start = matches!(build.name(), "BUILD_LIST" | "BUILD_SET" | "BUILD_MAP") && swap.name() == "SWAP";
            let head = rest.iter().take(2).find(|it| is_start && matches!(it.name(), "FOR_ITER" | "GET_ANEXT"))?;
            Some(head.start..=rest.iter().rfind(|it| it.target() == Some(head.start))?.end())
        };
        (0..self.instructions.len()).filter_map(loop_from).collect()
    }

    /// How deep the value stack is before each instruction, for the versions whose events do not say.
    pub fn depths(&self, code: &Bound<PyAny>) -> PyResult<Vec<Option<Depth>>> {
        let mut depths = vec![None; self.instructions.len()];
        if cfg!(any(not(Py_3_12), Py_3_14)) {
            return Ok(depths);
        }
        let room: usize = code.getattr(intern!(code.py(), "co_stacksize"))?.extract()?;
        let table = code.getattr(intern!(code.py(), "co_exceptiontable"))?;
        let mut starts = handlers(Obj::from(&table).bytes().unwrap_or_default());
        starts.push((0, 0));
        while let Some((offset, depth)) = starts.pop() {
            let Some(index) = self.index_at(offset).filter(|&it| depths[it].is_none() && depth <= room) else {
                continue;
            };
            let instruction = self.instructions[index];
            depths[index] = Some(Depth(depth));
            let mut go = |offset, jumps| {
                starts.extend(depth.checked_add_signed(instruction.effect(jumps)).map(|it| (offset, it)))
            };
            instruction.target().into_iter().for_each(|target| go(target, true));
            if instruction.falls_through() {
                go(instruction.end(), false);
            }
        }
        Ok(depths)
    }
}

/// How deep the value stack is before an instruction. Only the bytecode can say.
#[derive(Clone, Copy)]
pub struct Depth(pub(super) usize);

/// Where each handler of exceptions begins, and how deep the stack then is.
fn handlers(table: &[u8]) -> Vec<(usize, usize)> {
    let pieces = table.split_inclusive(|byte| byte & 64 == 0);
    let numbers =
        Vec::from_iter(pieces.map(|it| it.iter().fold(0_usize, |number, byte| number << 6 | usize::from(byte & 63))));
    numbers.as_chunks().0.iter().map(|&[_, _, target, depth]| (target, (depth >> 1) + (depth & 1) + 1)).collect()
}

/// A value for each code object, which dies with it.
pub struct Notes<T>(isize, PhantomData<Rc<T>>);

impl<T> Notes<T> {
    pub fn new(_: Python) -> Self {
        unsafe extern "C" fn release<T>(note: *mut c_void) {
            if !note.is_null() {
                // SAFETY: `set` made it from an `Rc<T>`.
                drop(unsafe { Rc::from_raw(note.cast::<T>()) });
            }
        }
        // SAFETY: the GIL is held. If no index is left, every note is refused.
        Self(unsafe { sf_request_extra(release::<T>) }, PhantomData)
    }

    #[inline]
    pub fn get(&self, code: Obj) -> Option<Rc<T>> {
        // SAFETY: only `set` stores at this index, and the code keeps that reference.
        unsafe {
            let note = (self.0 >= 0 && code.is_code())
                .then(|| sf_extra(code.raw(), self.0).cast::<T>())
                .filter(|it| !it.is_null())?;
            Rc::increment_strong_count(note);
            Some(Rc::from_raw(note))
        }
    }

    pub fn set(&self, code: Obj, note: Rc<T>) {
        if self.0 >= 0
            && code.is_code()
            // SAFETY: it is a code object, which takes the reference.
            && unsafe { sf_set_extra(code.raw(), self.0, Rc::into_raw(note).cast_mut().cast()) } < 0
        {
            PyErr::take(code.py());
        }
    }
}
