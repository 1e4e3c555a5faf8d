//! Running a program as `python` would, in a session that an IDE can attach to.

use std::{
    env, fs,
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use pyo3::{
    exceptions::{PyDeprecationWarning, PySystemExit},
    prelude::*,
    types::{PyBytes, PyCFunction, PyDict, PyList, PyTuple},
};
use stillframe_client::proto::{Channel, Dialect, Runtime};
use stillframe_core::Settings;

use super::{
    debugger::Debugger,
    options::{Options, Refusal},
};
use crate::{
    interpreter::{Builtins, Gil, Obj, Thread},
    link::{Host, Link, exit_code},
    showing::explain,
};

type Program<'py> = Box<dyn FnOnce() -> PyResult<Bound<'py, PyAny>> + 'py>;

/// `python -m stillframe`.
#[pyfunction]
pub fn main(py: Python) -> PyResult<()> {
    let sys = py.import("sys")?;
    let arguments = sys.getattr("argv")?.cast_into::<PyList>()?;
    let texts = Vec::from_iter(arguments.iter().map(|it| Obj::from(&it).string().unwrap_or_default()));
    let options = Options::parse(&texts).map_err(refuse)?;
    let program: PathBuf = arguments.get_item(options.program)?.extract()?;
    if !options.is_module && !program.exists() {
        return Err(refuse(Refusal(
            format!("python -m stillframe: can't open file '{}': no such file", program.display()),
            2,
        )));
    }
    let link = Link::open(py, settings(&options, &program))?;
    let register_exit = py.import("atexit")?.getattr("register")?;
    let run = prepare(&sys, &options, &program, &arguments.get_slice(options.program, usize::MAX))?;
    let Some(settings) = link.join(py)? else { return run_alone(py, run).map_err(|error| report_later(py, error)) };

    let shared: &'static _ = Box::leak(Box::new(Gil::new(Debugger::new(py, link, &options, &settings))));
    let debugger = shared.get(py);
    debugger.start(py)?;
    Link::start_chores(py, shared);
    if settings.waits && !options.is_module {
        debugger.load(py, &program);
    }
    debugger.link().start(py)?;
    debugger.rearm(py);
    if settings.waits && !debugger.link().arming(py).wanted.is_empty() {
        debugger.link().sync(py)?;
    }
    // Registered first, it runs after the program's own handlers and threads.
    register_exit
        .call1((PyCFunction::new_closure(py, None, None, move |it, _| shared.get(it.py()).close(it.py()))?,))?;
    copy_writes(&sys, "stdout", Channel::Stdout, shared);
    copy_writes(&sys, "stderr", Channel::Stderr, shared);
    excuse_threads(py)?;

    let outcome = run_alone(py, run);
    let error = outcome.as_ref().err().map(|error| {
        error.value(py).setattr(intern!(py, "__traceback__"), error.traceback(py)).ok();
        error.value(py).as_any()
    });
    let cause = outcome.as_ref().err().filter(|it| !it.is_instance_of::<PySystemExit>(py));
    let cause = debugger.link().aside(py, || cause.map(|it| explain(py, it)).unwrap_or_default());
    debugger.end_script(py, error, (exit_code(error), cause))?;
    let is_usual = |hook: Bound<PyAny>| Builtins::of_sys(py, "__excepthook__").is_some_and(|it| it.is(hook));
    if outcome.as_ref().is_err_and(|it| !it.is_instance_of::<PySystemExit>(py))
        && Builtins::of_sys(py, "excepthook").is_some_and(is_usual)
    {
        // From 3.13, printing the exception runs library code.
        debugger.link().dismiss(py);
    }
    outcome.map_err(|error| report_later(py, error))
}

fn run_alone(py: Python, run: Program) -> PyResult<()> {
    Thread::current(py).at_the_bottom(run).map(drop)
}

fn refuse(Refusal(text, code): Refusal) -> PyErr {
    _ = if code == 0 { writeln!(io::stdout(), "{text}") } else { writeln!(io::stderr(), "{text}") };
    PySystemExit::new_err(code)
}

fn settings(options: &Options, program: &Path) -> Settings {
    // What comes before a `/` would be taken for a node.
    let whole =
        fs::canonicalize(program).ok().filter(|_| program.file_name().is_none()).unwrap_or_else(|| program.into());
    let name = if options.is_module { whole.file_name() } else { whole.file_stem() };
    let runtime = Runtime {
        language: "python".into(),
        dialect: Dialect::Python.into(),
        receiver_name: "self".into(),
        records: options.records,
        evaluates: true,
        assigns: true,
        completes: true,
        reports_exceptions: true,
        terminates: true,
        jumps: true,
        ..Default::default()
    };
    let name = options
        .session
        .clone()
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| name.unwrap_or_default().to_string_lossy().into());
    let (waits, records_secrets, is_ephemeral) = (options.waits, options.records_secrets, options.is_ephemeral);
    Settings { name, runtime, waits, records_secrets, is_ephemeral, ..Default::default() }
}

/// Sets up `sys` as the interpreter would, and returns what runs the program.
fn prepare<'py>(
    sys: &Bound<'py, PyModule>,
    options: &Options,
    program: &Path,
    arguments: &Bound<'py, PyList>,
) -> PyResult<Program<'py>> {
    let py = sys.py();
    let (modules, main) = (sys.getattr("modules")?.cast_into::<PyDict>()?, PyModule::new(py, "__main__")?);
    main.setattr("__builtins__", py.import("builtins")?)?;
    if cfg!(not(Py_3_14)) {
        main.setattr("__annotations__", PyDict::new(py))?;
    }
    // This is what the interpreter itself calls for `-m`, and for a folder or a zip file.
    let run_module = py.import("runpy")?.getattr("_run_module_as_main")?;
    modules.set_item("__main__", &main)?;
    sys.setattr("argv", arguments)?;
    if options.is_module {
        let name = arguments.get_item(0)?;
        arguments.set_item(0, "-m")?;
        forget_imports(&modules, "runpy")?;
        return Ok(Box::new(move || run_module.call1((name,))));
    }
    let path = env::current_dir().unwrap_or_default().join(program).into_os_string().into_pyobject(py)?.into_any();
    let (search_path, flags) = (sys.getattr("path")?.cast_into::<PyList>()?, sys.getattr("flags")?);
    // `python -m` put the working folder first, unless it was told to add none.
    let has_folder =
        !["isolated", "safe_path"].iter().any(|it| flags.getattr(it).is_ok_and(|it| it.is_truthy().unwrap_or(false)));
    if has_folder {
        sys.getattr("path_importer_cache")?.call_method1("pop", (search_path.get_item(0)?, py.None()))?;
        search_path.del_item(0)?;
    }
    if !Builtins::importer(&path)?.is_none() {
        search_path.insert(0, path)?;
        forget_imports(&modules, "runpy")?;
        return Ok(Box::new(move || run_module.call1(("__main__", false))));
    }
    if has_folder {
        let real = fs::canonicalize(program).or_else(|_| path::absolute(program))?;
        search_path.insert(0, real.parent().unwrap_or(&real).as_os_str())?;
    }
    main.setattr("__file__", &path)?;
    if cfg!(not(Py_3_15)) {
        main.setattr("__cached__", py.None())?;
    }
    main.setattr(
        "__loader__",
        py.import("_frozen_importlib_external")?.getattr("SourceFileLoader")?.call1(("__main__", &path))?,
    )?;
    forget_imports(&modules, if modules.contains("site")? { "site" } else { "__main__" })?;
    let text = PyBytes::new(py, &fs::read(program)?);
    Ok(Box::new(move || Builtins::run(Builtins::compile(&text, &path, "exec", false)?.cast()?, &main.dict())))
}

/// Removes the modules that came after the last that plain Python would have, so the program can have its own by their names.
fn forget_imports(modules: &Bound<PyDict>, last: &str) -> PyResult<()> {
    let names = modules.keys().into_iter().skip_while(|it| Obj::from(it).string().as_deref() != Some(last));
    names.skip(1).try_for_each(|name| modules.del_item(name))
}

/// The file stays the same object, so it is still a terminal if it was one, and buffers as it did.
fn copy_writes(sys: &Bound<PyModule>, name: &str, channel: Channel, debugger: &'static Gil<Debugger>) {
    let copy = |file: Bound<PyAny>| {
        let original = file.getattr("write")?.unbind();
        let write = move |arguments: &Bound<PyTuple>, keywords: Option<&Bound<PyDict>>| {
            let (py, written) = (arguments.py(), original.call(arguments.py(), arguments, keywords)?);
            debugger.get(py).link().write(py, channel, (&arguments.get_item(0)?).into()).map(|()| written)
        };
        file.setattr("write", PyCFunction::new_closure(sys.py(), Some(c"write"), None, write)?)
    };
    // There may be no such file.
    _ = sys.getattr(name).and_then(copy);
}

/// Matches the warning that a fork gives in a process with threads, unless the program has some of its own.
#[pyclass(frozen)]
struct OwnThreads;

#[pymethods]
impl OwnThreads {
    #[classattr]
    #[pyo3(name = "pattern")]
    const PATTERN: &str = "This process .* is multi-threaded";

    #[pyo3(name = "match")]
    fn matches(&self, py: Python, message: &str) -> bool {
        message.contains(") is multi-threaded, use of fork")
            && Thread::all(py).filter(|it| it.top().is_some()).count() == 1
    }
}

/// A child does not miss the debugger's threads.
fn excuse_threads(py: Python) -> PyResult<()> {
    let rule = ("ignore", OwnThreads, py.get_type::<PyDeprecationWarning>(), py.None(), 0);
    Builtins::warning_filters(py).filter(|_| cfg!(Py_3_12)).map_or(Ok(()), |filters| filters.insert(0, rule))
}

/// Has the interpreter report the exception with its present traceback, not the one that it gathers on its way out.
fn report_later(py: Python, error: PyErr) -> PyErr {
    let (sys, trace) = (Builtins::get(py).sys.bind(py), error.traceback(py).map(Bound::unbind));
    let Some(hook) =
        Builtins::of_sys(py, "excepthook").filter(|_| !error.is_instance_of::<PySystemExit>(py)).map(Bound::unbind)
    else {
        return error;
    };
    let report = move |arguments: &Bound<PyTuple>, _: Option<&Bound<PyDict>>| {
        let (py, error) = (arguments.py(), arguments.get_item(1)?);
        Builtins::get(py).sys.bind(py).set_item("excepthook", &hook)?;
        Builtins::get(py).sys.bind(py).set_item("last_traceback", &trace)?;
        error.setattr("__traceback__", &trace)?;
        hook.call1(py, (arguments.get_item(0)?, error, &trace))
    };
    _ = PyCFunction::new_closure(py, None, None, report).and_then(|report| {
        // The interpreter only borrows it for the call, in which it takes itself out of `sys`.
        std::mem::forget(report.clone());
        sys.set_item("excepthook", report)
    });
    error
}
