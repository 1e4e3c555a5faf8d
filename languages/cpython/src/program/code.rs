//! What the debugger knows of each code object. It is worked out when first needed, and dies with the code.

use std::{
    cell::{Cell, OnceCell, RefCell},
    ops::RangeInclusive,
    rc::Rc,
};

use foldhash::{HashMap, HashSet};
use pyo3::{ffi, prelude::*};
use stillframe_core::{Mirror, Name, Routine, Site, SourceId};

use super::{
    analysis::{inner_code, line_ranges},
    editions::Edition,
    files::{File, Files},
    plan::{Plan, Step},
};
use crate::{
    interpreter::{Builtins, Bytecode, Frame, Notes, Obj, Owned},
    recording::Language,
};

pub struct Code {
    pub file: Rc<File>,
    pub edition: Rc<Edition>,
    pub name: String,
    pub first_line: u32,
    pub role: Role,
    flags: i32,
    generation: u32,
    /// It is a comprehension or a generator expression.
    pub is_comprehension: bool,
    /// The events that it has been told to give.
    pub told: Cell<u32>,
    /// A recording has had a frame of it.
    pub was_recorded: Cell<bool>,
    /// Of its reads, once those have been worked out.
    pub digest: Cell<Option<u64>>,
    /// With how often its file had changed.
    routine: Cell<Option<(Routine, u32)>>,
    variables: OnceCell<Vec<Variable>>,
    /// By code unit.
    lines: OnceCell<Vec<u32>>,
    bytecode: OnceCell<Option<Bytecode>>,
    comprehensions: OnceCell<Vec<RangeInclusive<usize>>>,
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
    /// An exception that reaches it has ended its thread, or the work of a `multiprocessing.Process`.
    ThreadRoot,
    /// With no caller, it is the whole program.
    Script,
    /// It passes an exception through a generator of the program's, and on to the `with` that it came from.
    Relay,
    /// It changes the program's objects for a test, or changes them back, so it is followed even between tests.
    Patch,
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
    /// What was noted in an earlier one is worked out again.
    generation: Cell<u32>,
    /// For the code that is not of its file's first.
    editions: Notes<Edition>,
    /// The addresses of the code that implements `os.environ`.
    environ: HashSet<usize>,
    /// By the name of a module.
    libraries: RefCell<HashMap<String, bool>>,
}

impl Codes {
    pub fn new(py: Python) -> Self {
        let owners = [intern!(py, "_Environ"), intern!(py, "environ"), intern!(py, "environb")]
            .map(|it| Builtins::of_module(py, "os", it));
        let functions =
            owners.iter().flatten().flat_map(|it| Obj::from(it).stored()).filter_map(|(_, it)| it.function());
        let (mut codes, mut environ) = (Vec::from_iter(functions.map(|(code, _)| code.own())), HashSet::default());
        while let Some(code) = codes.pop() {
            environ.insert(Obj::from(&code).address());
            codes.extend(inner_code(&code));
        }
        let (generation, libraries) = Default::default();
        Self { files: Files::new(py), notes: Notes::new(py), generation, editions: Notes::new(py), environ, libraries }
    }

    /// For another session or recording. Nothing is being recorded.
    pub fn start_again(&self, libraries: Option<&[String]>, is_testing: bool) {
        self.generation.update(|it| it + 1);
        self.files.choose(libraries, is_testing);
    }

    /// Says which edition some code is of, and all the code in it.
    pub fn mark(&self, code: &Bound<PyAny>, edition: &Rc<Edition>) {
        let mut waiting = vec![code.clone()];
        while let Some(code) = waiting.pop() {
            self.editions.set((&code).into(), edition.clone());
            waiting.extend(inner_code(&code));
        }
    }

    pub fn edition_of(&self, code: Obj, file: &File) -> Rc<Edition> {
        self.editions.get(code).unwrap_or_else(|| file.editions.first())
    }

    #[inline]
    pub fn of(&self, frame: Frame) -> Rc<Code> {
        let known = self.notes.get(frame.code()).filter(|it| it.generation == self.generation.get());
        known.unwrap_or_else(|| self.meet(frame))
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
            "_bootstrap" if is_in("multiprocessing/process.py") => Role::ThreadRoot,
            "__enter__" | "__exit__" | "stop" if is_in("unittest/mock.py") => Role::Patch,
            "undo" if is_in("_pytest/monkeypatch.py") => Role::Patch,
            "<module>" | "_run_module_as_main" => Role::Script,
            "__exit__" | "__aexit__" if is_in("contextlib.py") => Role::Relay,
            _ if self.environ.contains(&frame.code().address()) => Role::Environ,
            _ if is_in("_collections_abc.py") => Role::MappingMixin,
            _ => Role::Plain,
        };
        let (first_line, flags) =
            (number(intern!(py, "co_firstlineno")) as u32, number(intern!(py, "co_flags")) as i32);
        let (told, was_recorded, routine, variables, lines, bytecode, comprehensions, plan) = Default::default();
        let code = Rc::new(Code {
            edition: self.edition_of(frame.code(), &file),
            is_comprehension: matches!(name.as_str(), "<listcomp>" | "<setcomp>" | "<dictcomp>" | "<genexpr>"),
            generation: self.generation.get(),
            file,
            name,
            first_line,
            role,
            flags,
            told,
            was_recorded,
            digest: Cell::new(None),
            routine,
            variables,
            lines,
            bytecode,
            comprehensions,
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
        let file = self.files.known(&text(intern!(py, "co_filename"))?)?;
        let source = file.source.get().filter(|_| self.edition_of((&code).into(), &file).is_newest())?;
        let first_line = code.getattr(intern!(py, "co_firstlineno")).ok()?.extract().ok();
        Some(mirror.sources.routine(source, &text(intern!(py, "co_name"))?, first_line))
    }

    fn is_testing(&self) -> bool {
        self.files.is_testing.get()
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

    /// Where one of its lines is in the newest text of its file.
    #[inline]
    pub fn site(&self, source: SourceId, line: u32) -> Site {
        Site { source, line: self.edition.newest_line(line), column: 0 }
    }

    /// Python 3.10 has only its own name.
    pub fn qualified_name(&self, frame: Frame) -> String {
        let name = frame.code().own().getattr(intern!(frame.code().py(), "co_qualname")).ok();
        let name = name.and_then(|it| Obj::from(&it).string()).unwrap_or_else(|| self.name.clone());
        name.rsplit("<locals>.").next().unwrap_or_default().into()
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

    #[inline]
    pub fn known_routine(&self) -> Option<Routine> {
        self.routine.get().filter(|it| it.1 == self.file.editions.changes.get()).map(|it| it.0)
    }

    /// Its file is defined now, if the session lacks it.
    #[inline]
    pub fn routine(&self, py: Python, mirror: &mut Mirror) -> Routine {
        self.known_routine().unwrap_or_else(|| {
            let Self { file, edition, .. } = self;
            let mut source = source_of(py, file, mirror);
            if !edition.is_newest() {
                source =
                    edition.superseded.get().unwrap_or_else(|| mirror.define_superseded(file.analyse(py, edition)));
                edition.superseded.set(Some(source));
            }
            let routine = if self.is_top_level() {
                source.top_level()
            } else {
                mirror.sources.routine(source, &self.name, Some(self.first_line))
            };
            self.routine.set(Some((routine, file.editions.changes.get())));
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

    /// The first line of the comprehension that a frame is in the middle of. It counts as one statement.
    #[inline]
    pub fn comprehension_at(&self, frame: Frame) -> Option<u32> {
        if self.is_comprehension || cfg!(not(Py_3_12)) {
            return self.is_comprehension.then_some(self.first_line);
        }
        let loops =
            self.comprehensions.get_or_init(|| self.bytecode(frame).map(Bytecode::comprehensions).unwrap_or_default());
        let around = loops.iter().find(|it| frame.offset().is_some_and(|offset| it.contains(&offset)))?;
        // The instruction before its loop is on its first line, and the loop's own may not be.
        Some(self.line_at(frame, around.start().saturating_sub(2)))
    }

    fn bytecode(&self, frame: Frame) -> Option<&Bytecode> {
        self.bytecode.get_or_init(|| Bytecode::of(&frame.code().own()).ok()).as_ref()
    }

    /// Whether a line's event comes in the middle of a line that has had one.
    pub fn is_repeat(&self, frame: Frame) -> bool {
        let Some(offset) = frame.offset().filter(|_| cfg!(Py_3_12)) else { return false };
        let Some(bytecode) = self.bytecode(frame) else { return false };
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
        file.read_loaded(py);
        let source = mirror.define(file.analyse(py, &file.editions.newest()));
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
        // Pytest rewrites an assertion with variables that no one could type.
        let is_pytests = text.starts_with("@py_");
        let is_hidden = has_moved || text == "__class__" || is_pytests || (!is_function && text.starts_with("__"));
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
