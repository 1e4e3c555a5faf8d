//! What the debugger needs of Python's own modules, taken before the program can patch or shadow it.

use std::{
    ffi::c_ulong,
    fs,
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering},
};

use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyBytes, PyCode, PyDict, PyList, PyString},
};

use super::{Obj, Thread};

/// `PyCF_ONLY_AST`.
const ONLY_AST: i32 = 0x400;
/// `PyCF_ALLOW_TOP_LEVEL_AWAIT`.
const MAY_AWAIT: i32 = 0x2000;

static BUILTINS: PyOnceLock<Builtins> = PyOnceLock::new();

pub struct Builtins {
    /// The variables of `builtins` and of `sys`.
    pub namespace: Py<PyDict>,
    pub sys: Py<PyDict>,
    /// The first as they were.
    pub usual: Py<PyDict>,
    compile: Py<PyAny>,
    get_frozen: Py<PyAny>,
    pub(super) set_handler: Py<PyAny>,
    get_handler: Py<PyAny>,
    warning_filters: Py<PyAny>,
    /// The folder of the package `stillframe`.
    pub package: PathBuf,
    main_ident: AtomicU64,
}

impl Builtins {
    pub fn capture(module: &Bound<PyModule>) -> PyResult<()> {
        let (py, file) = (module.py(), module.filename()?.extract::<PathBuf>()?);
        let capture = || {
            let (builtins, signal) = (py.import("builtins")?, py.import("_signal")?);
            PyResult::Ok(Self {
                namespace: builtins.dict().unbind(),
                usual: builtins.dict().copy()?.unbind(),
                sys: py.import("sys")?.dict().unbind(),
                compile: builtins.getattr("compile")?.unbind(),
                get_frozen: py.import("_imp")?.getattr("get_frozen_object")?.unbind(),
                set_handler: signal.getattr("signal")?.unbind(),
                get_handler: signal.getattr("getsignal")?.unbind(),
                warning_filters: py.import("_warnings")?.getattr("filters")?.unbind(),
                package: std::path::absolute(file.parent().unwrap_or(&file))?,
                main_ident: Thread::all(py).last().map_or(0, Thread::ident).into(),
            })
        };
        BUILTINS.get_or_try_init(py, capture).map(drop)
    }

    pub fn get(py: Python) -> &'static Self {
        BUILTINS.get(py).expect("they are captured when the module is loaded")
    }

    /// That of the thread that handles signals.
    pub fn main_ident(py: Python) -> c_ulong {
        Self::get(py).main_ident.load(Ordering::Relaxed)
    }

    /// In a forked child, the thread that forked is the main one.
    pub fn note_fork(py: Python) {
        Self::get(py).main_ident.store(Thread::current(py).ident(), Ordering::Relaxed);
    }

    /// One of Python's own modules that is written in C. The program does not find it imported.
    pub fn borrow_module<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        if let Some(module) = Self::module(py, name) {
            return Ok(module);
        }
        let module = py.import(name)?.into_any();
        Self::of_sys(py, "modules").into_iter().try_for_each(|it| it.del_item(name)).map(|()| module)
    }

    /// A function of one of the package's modules, which is loaded apart from the program's and their built-ins.
    pub fn of_package<'py>(py: Python<'py>, module: &str, function: &str) -> PyResult<Bound<'py, PyAny>> {
        let (path, globals) = (Self::get(py).package.join(module).with_extension("py"), PyDict::new(py));
        globals.set_item("__name__", format!("stillframe.{module}"))?;
        globals.set_item("__builtins__", &Self::get(py).usual)?;
        let (text, file) = (PyBytes::new(py, &fs::read(&path)?), path.into_os_string().into_pyobject(py)?);
        Self::run(&Self::compile(&text, &file, "exec", false)?, &globals, &globals)?;
        globals.as_any().get_item(function)
    }

    /// A variable of `sys`, as it is now.
    pub fn of_sys<'py>(py: Python<'py>, name: &str) -> Option<Bound<'py, PyAny>> {
        Self::get(py).sys.bind(py).get_item(name).ok()?
    }

    /// A variable of a module, if the program has imported that.
    pub fn of_module<'py>(py: Python<'py>, module: &str, name: &Bound<'py, PyString>) -> Option<Bound<'py, PyAny>> {
        let module = Self::module(py, module)?;
        Obj::from(&module).stored_as(name).map(Obj::own)
    }

    pub fn module<'py>(py: Python<'py>, name: &str) -> Option<Bound<'py, PyAny>> {
        let (modules, name) = (Self::of_sys(py, "modules")?, PyString::new(py, name));
        Obj::from(&modules).entry((&name).into()).map(Obj::own)
    }

    /// Even those that a server has frozen before it forked.
    pub fn all_objects(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyAny>>> {
        let gc = Self::borrow_module(py, "gc")?;
        let is_frozen = gc.call_method0("get_freeze_count")?.is_truthy()?;
        is_frozen.then(|| gc.call_method0("unfreeze")).transpose()?;
        let objects = gc.call_method0("get_objects")?.extract();
        is_frozen.then(|| gc.call_method0("freeze")).transpose()?;
        objects
    }

    /// The list that says which warnings are shown.
    pub fn warning_filters(py: Python<'_>) -> Option<Bound<'_, PyList>> {
        let replaced = Self::of_module(py, "warnings", intern!(py, "filters"));
        replaced.unwrap_or_else(|| Self::get(py).warning_filters.bind(py).clone()).cast_into().ok()
    }

    pub fn without_warnings<T>(py: Python, work: impl FnOnce() -> T) -> T {
        let rule =
            ("ignore", py.None(), py.get_type::<pyo3::exceptions::PyWarning>(), py.None(), 0).into_pyobject(py).ok();
        let added = Self::warning_filters(py).zip(rule).filter(|(filters, rule)| filters.insert(0, rule).is_ok());
        let outcome = work();
        if let Some((filters, rule)) = added
            && let Some(index) = filters.iter().position(|it| it.is(&rule))
        {
            _ = filters.del_item(index);
        }
        outcome
    }

    /// Code, or with `as_tree` a syntax tree.
    pub fn compile<'py>(
        source: &Bound<'py, PyAny>,
        file: &Bound<'py, PyAny>,
        mode: &str,
        as_tree: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, flags) = (source.py(), if as_tree { ONLY_AST } else { 0 });
        Self::get(py).compile.bind(py).call1((source, file, mode, flags, true))
    }

    /// Code that gives a coroutine as it is evaluated, if it has an `await`.
    pub fn compile_awaiting<'py>(
        source: &Bound<'py, PyAny>,
        file: &Bound<'py, PyAny>,
        mode: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::get(source.py()).compile.bind(source.py()).call1((source, file, mode, MAY_AWAIT, true))
    }

    /// The code of a module that is built into the interpreter.
    pub fn frozen_code<'py>(py: Python<'py>, module: &str) -> Option<Bound<'py, PyAny>> {
        Self::get(py).get_frozen.bind(py).call1((module,)).ok()
    }

    /// Runs code that has no free variables. Unlike `eval` it counts no call beside the code's own, and is not audited.
    pub fn run<'py>(
        code: &Bound<'py, PyAny>,
        globals: &Bound<'py, PyAny>,
        locals: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (code, globals) = (code.cast::<PyCode>()?, globals.cast::<PyDict>()?);
        // SAFETY: it takes code, a dict and any object, and gives a new reference or an error.
        unsafe {
            let outcome = pyo3::ffi::PyEval_EvalCode(code.as_ptr(), globals.as_ptr(), locals.as_ptr());
            Bound::from_owned_ptr_or_err(code.py(), outcome)
        }
    }

    /// What would import from a path, which for a plain file is `None`.
    pub fn importer<'py>(path: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: it gives a new reference or an error.
        unsafe { Bound::from_owned_ptr_or_err(path.py(), pyo3::ffi::PyImport_GetImporter(path.as_ptr())) }
    }

    pub fn signal_handler(py: Python<'_>, signal: i32) -> PyResult<Bound<'_, PyAny>> {
        Self::get(py).get_handler.bind(py).call1((signal,))
    }
}
