//! What the debugger knows of each code object. It is worked out when first needed, and dies with the code.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use foldhash::{HashMap, HashSet};
use pyo3::{ffi, prelude::*};
use stillframe_core::{Mirror, Name, Routine, SourceId};

use super::{
    files::{File, Files, line_ranges},
    plan::{Plan, Step},
};
use crate::{
    interpreter::{Builtins, Bytecode, Frame, Notes, Obj, Owned},
    recording::Language,
};

pub struct Code {
    pub file: Rc<File>,
    pub name: String,
    pub first_line: u32,
    pub role: Role,
    flags: i32,
    /// The events that it has been told to give.
    pub told: Cell<u32>,
    /// A recording has had a frame of it.
    pub was_recorded: Cell<bool>,
    routine: Cell<Option<Routine>>,
    variables: OnceCell<Vec<Variable>>,
    /// By code unit.
    lines: OnceCell<Vec<u32>>,
    bytecode: OnceCell<Option<Bytecode>>,
    plan: OnceCell<Plan>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// It imports a module that is not there yet.
    Import,
    /// It implements `os.environ`. Every variable passes through it, so a recording leaves it out.
    Environ,
    /// It does so if that is what it is called on.
    MappingMixin,
    /// An exception that reaches it has ended its thread.
    ThreadRoot,
}

/// One of a frame's slots.
pub struct Variable {
    pub name: Owned,
    /// Its slot holds a cell.
    pub is_shared: bool,
    /// It belongs to a function around this one.
    pub is_free: bool,
    /// It is only there for the interpreter.
    pub is_hidden: bool,
}

pub struct Codes {
    pub files: Files,
    notes: Notes<Code>,
    /// The addresses of the code that implements `os.environ`.
    environ: HashSet<usize>,
    /// By the name of a module.
    libraries: RefCell<HashMap<String, bool>>,
}

impl Codes {
    pub fn new(py: Python, files: Files) -> Self {
        let owners = [intern!(py, "_Environ"), intern!(py, "environ"), intern!(py, "environb")]
            .map(|it| Builtins::of_module(py, "os", it));
        let functions =
            owners.iter().flatten().flat_map(|it| Obj::from(it).stored()).filter_map(|(_, it)| it.function());
        let (mut codes, mut environ) = (Vec::from_iter(functions.map(|(code, _)| code.own())), HashSet::default());
        while let Some(code) = codes.pop() {
            environ.insert(Obj::from(&code).address());
            let constants = code.getattr(intern!(py, "co_consts")).ok();
            codes.extend(
                constants
                    .iter()
                    .flat_map(|it| Obj::from(it).array())
                    .flatten()
                    .filter(|it| it.is_code())
                    .map(|it| it.own()),
            );
        }
        Self { files, notes: Notes::new(py), environ, libraries: RefCell::default() }
    }

    #[inline]
    pub fn of(&self, frame: Frame) -> Rc<Code> {
        self.notes.get(frame.code()).unwrap_or_else(|| self.meet(frame))
    }

    /// Whether any frame of a code object has been recorded.
    pub fn was_recorded(&self, code: Obj) -> bool {
        self.notes.get(code).is_some_and(|it| it.was_recorded.get())
    }

    #[cold]
    fn meet(&self, frame: Frame) -> Rc<Code> {
        let (object, py) = (frame.code().own(), frame.code().py());
        let read = |name| object.getattr(name).unwrap_or_else(|_| py.None().into_bound(py));
        let number = |name| Obj::from(&read(name)).int().unwrap_or(0);
        let file = self.files.of(&read(intern!(py, "co_filename")), frame.globals());
        let name = Obj::from(&read(intern!(py, "co_name"))).string().unwrap_or_default();
        let is_in = |name| file.is_library && file.path.ends_with(name);
        let role = match name.as_str() {
            "_find_and_load" if file.is_hidden => Role::Import,
            "_bootstrap_inner" if is_in("threading.py") => Role::ThreadRoot,
            _ if self.environ.contains(&frame.code().address()) => Role::Environ,
            _ if is_in("_collections_abc.py") => Role::MappingMixin,
            _ => Role::Plain,
        };
        let (first_line, flags) =
            (number(intern!(py, "co_firstlineno")) as u32, number(intern!(py, "co_flags")) as i32);
        let (told, was_recorded, routine, variables, lines, bytecode, plan) = Default::default();
        let code = Rc::new(Code {
            file,
            name,
            first_line,
            role,
            flags,
            told,
            was_recorded,
            routine,
            variables,
            lines,
            bytecode,
            plan,
        });
        self.notes.set(frame.code(), code.clone());
        code
    }
}

impl Language for Codes {
    /// It reads no file.
    fn routine(&self, code: Obj, mirror: &mut Mirror) -> Option<Routine> {
        let (py, code) = (code.py(), code.own());
        let text = |name| Obj::from(&code.getattr(name).ok()?).string();
        let source = self.files.known(&text(intern!(py, "co_filename"))?)?.source.get()?;
        let first_line = code.getattr(intern!(py, "co_firstlineno")).ok()?.extract().ok();
        Some(mirror.sources.routine(source, &text(intern!(py, "co_name"))?, first_line))
    }

    fn is_library(&self, class: Obj) -> bool {
        let py = class.py();
        let name = class.stored_as(intern!(py, "__module__")).and_then(Obj::string).unwrap_or_default();
        let find = |name: &String| {
            let Some(module) = Builtins::module(py, name).filter(|_| name != "__main__") else { return false };
            let path =
                Obj::from(&module).stored_as(intern!(py, "__file__")).filter(|it| it.is_str()).and_then(Obj::string);
            path.is_none_or(|it| self.files.at(it.as_ref(), false).is_library)
        };
        *self.libraries.borrow_mut().entry(name).or_insert_with_key(find)
    }
}

impl Code {
    pub fn is_top_level(&self) -> bool {
        self.name == "<module>"
    }

    /// Its variables are slots, and not the entries of a mapping.
    #[inline]
    pub fn is_function(&self) -> bool {
        self.flags & ffi::CO_OPTIMIZED != 0
    }

    /// What it yields goes to an event loop, and not to its caller.
    pub fn awaits(&self) -> bool {
        self.flags & (ffi::CO_COROUTINE | ffi::CO_ASYNC_GENERATOR | ffi::CO_ITERABLE_COROUTINE) != 0
    }

    #[inline]
    pub fn implements_environ(&self, frame: Frame) -> bool {
        let is_environ = |it: Obj| it.kind().name() == "_Environ";
        let is_view = |it: Obj| it.kind().name().ends_with("View") && view_of(it).is_some_and(is_environ);
        self.role == Role::Environ
            || (self.role == Role::MappingMixin && frame.slots().get(0).is_some_and(|it| is_environ(it) || is_view(it)))
    }

    pub fn known_routine(&self) -> Option<Routine> {
        self.routine.get()
    }

    /// Its file is defined now, if the session lacks it.
    #[inline]
    pub fn routine(&self, py: Python, mirror: &mut Mirror) -> Routine {
        self.routine.get().unwrap_or_else(|| {
            let source = source_of(py, &self.file, mirror);
            let routine = if self.is_top_level() {
                source.top_level()
            } else {
                mirror.sources.routine(source, &self.name, Some(self.first_line))
            };
            self.routine.set(Some(routine));
            routine
        })
    }

    #[inline]
    pub fn variables(&self, frame: Frame) -> &[Variable] {
        self.variables.get_or_init(|| variables(&frame.code().own(), self.is_function()).unwrap_or_default())
    }

    /// Zero for an instruction that has none.
    #[inline]
    pub fn line_at(&self, frame: Frame, offset: usize) -> u32 {
        let read = || {
            let mut lines = Vec::new();
            _ = line_ranges(&frame.code().own(), |_, end, line| lines.resize(end / 2, line));
            lines
        };
        self.lines.get_or_init(read).get(offset).copied().unwrap_or(0)
    }

    #[inline]
    pub fn plan(&self, frame: Frame) -> &Plan {
        self.plan.get_or_init(|| Plan::of(&frame.code().own()).unwrap_or_default())
    }

    /// The stream's numbers for its variables, once one has been sent.
    pub fn numbers(&self) -> Option<&[Option<Name>]> {
        self.plan.get()?.numbers.get().map(Vec::as_slice)
    }

    pub fn step(&self, offset: usize) -> Option<&Step> {
        self.plan.get()?.step(offset)
    }

    /// Whether a line's event comes in the middle of a line that has had one.
    pub fn is_repeat(&self, frame: Frame) -> bool {
        let Some(offset) = frame.offset().filter(|_| cfg!(Py_3_12)) else { return false };
        let Some(bytecode) = self.bytecode.get_or_init(|| Bytecode::of(&frame.code().own()).ok()) else { return false };
        let at = |offset| bytecode.index_at(offset).map(|index| bytecode.instructions[index]);
        // An exception that is thrown into an `await` has one. So, at times in 3.12, has a call that returns to where a
        // jump lands, as in `x = a and f()`.
        let follows_call = |before: usize| {
            at(before).is_some_and(|it| it.offset < before && it.name().starts_with("CALL"))
                && self.line_at(frame, before) == self.line_at(frame, offset)
        };
        at(offset).is_some_and(|it| it.name() == "CLEANUP_THROW")
            || (cfg!(not(Py_3_13)) && offset.checked_sub(1).is_some_and(follows_call))
    }
}

pub fn source_of(py: Python, file: &File, mirror: &mut Mirror) -> SourceId {
    file.source.get().unwrap_or_else(|| {
        let source = mirror.define(file.analyse(py));
        file.source.set(Some(source));
        source
    })
}

fn view_of(view: Obj<'_>) -> Option<Obj<'_>> {
    let name = intern!(view.py(), "_mapping");
    let member = view.kind().bases().find_map(|it| it.member_for(it.stored_as(name)?))?;
    view.member(member)
}

fn variables<'py>(code: &Bound<'py, PyAny>, is_function: bool) -> PyResult<Vec<Variable>> {
    let py = code.py();
    let names = |name| PyResult::Ok(Vec::from_iter(code.getattr(name)?.cast_into::<pyo3::types::PyTuple>()?));
    let (plain, cells, free) =
        (names(intern!(py, "co_varnames"))?, names(intern!(py, "co_cellvars"))?, names(intern!(py, "co_freevars"))?);
    let is_among = |name: &Bound<PyAny>, names: &[Bound<PyAny>]| names.iter().any(|it| it.is(name));
    let variable = |name: &Bound<PyAny>, is_shared: bool, is_free| {
        let text = Obj::from(name).string().unwrap_or_default();
        // In 3.10, an argument that is shared moves to a slot of its own.
        let has_moved = cfg!(not(Py_3_11)) && !is_shared && is_among(name, &cells);
        let is_hidden = has_moved || text == "__class__" || (!is_function && text.starts_with("__"));
        Variable { name: Obj::from(name).keep(), is_shared, is_free, is_hidden }
    };
    let own = plain.iter().map(|name| variable(name, cfg!(Py_3_11) && is_among(name, &cells), false));
    let shared = cells
        .iter()
        .filter(|name| cfg!(not(Py_3_11)) || !is_among(name, &plain))
        .map(|name| variable(name, true, false));
    Ok(own.chain(shared).chain(free.iter().map(|name| variable(name, true, true))).collect())
}

impl Variable {
    #[inline]
    pub fn value<'py>(&self, slot: Option<Obj<'py>>) -> Option<Obj<'py>> {
        slot.and_then(|it| if self.is_shared && it.is_cell() { it.cell_contents() } else { Some(it) })
    }
}
