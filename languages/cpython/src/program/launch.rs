//! Running a program as `python` would, in a session that an IDE can attach to.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use pyo3::{
    exceptions::PySystemExit,
    prelude::*,
    types::{PyBytes, PyCFunction, PyDict, PyList, PyTuple},
};
use stillframe_client::Target;

use super::{
    debugger::Debugger,
    invocation::Invocation,
    options::{Form, Options, Refusal},
};
use crate::interpreter::{Builtins, Obj, Thread};

type Program<'py> = Box<dyn FnOnce() -> PyResult<Bound<'py, PyAny>> + 'py>;

/// `python -m stillframe`.
#[pyfunction]
pub fn main(py: Python) -> PyResult<()> {
    let sys = py.import("sys")?;
    let arguments = sys.getattr("argv")?.cast_into::<PyList>()?;
    let texts = Vec::from_iter(arguments.iter().map(|it| Obj::from(&it).string().unwrap_or_default()));
    let options = Options::parse(&texts).map_err(refuse)?;
    let index = match (options.program, options.pid) {
        (Some(index), None) => index,
        (None, Some(pid)) => return enter_process(py, pid, options),
        (Some(_), Some(_)) => return Err(refuse(Refusal::of_usage("--pid takes the place of a program"))),
        (None, None) => return Err(refuse(Refusal::of_usage("name a script, or a module after -m"))),
    };
    let (form, program): (_, PathBuf) = (options.form, arguments.get_item(index)?.extract()?);
    if form == Form::Script && !program.exists() {
        return Err(fail(&format!("can't open file '{}': no such file", program.display())));
    }
    let debugger = Debugger::open(py, options, &title_for(form, &program), None).map_err(|it| fail(&it))?;
    let run = prepare(&sys, form, &program, &arguments.get_slice(index, usize::MAX))?;
    if !debugger.join(py, Some(&*program).filter(|_| form == Form::Script))? {
        return run_alone(py, run).map_err(|error| report_later(py, error));
    }

    let outcome = run_alone(py, run);
    let error = outcome.as_ref().err().map(|error| {
        error.value(py).setattr(intern!(py, "__traceback__"), error.traceback(py)).ok();
        error.value(py).as_any()
    });
    debugger.end_script(py)?;
    debugger.conclude(py, error)?;
    if outcome.as_ref().is_err_and(|it| !it.is_instance_of::<PySystemExit>(py)) {
        debugger.dismiss_printing(py);
    }
    outcome.map_err(|error| report_later(py, error))
}

/// The other process may have another home, and works in another folder.
fn enter_process(py: Python, pid: u32, mut options: Options) -> PyResult<()> {
    options.home = Target::from_env().ok().and_then(|target| Some(target.home()?.0.clone()));
    options.out = options.out.map(path::absolute).transpose()?;
    let session = options.session.get_or_insert_with(|| format!("process-{pid}")).clone();
    Builtins::of_package(py, "_entering", "enter")?.call1((pid, session, options.arguments())).map(drop)
}

fn fail(why: &dyn std::fmt::Display) -> PyErr {
    refuse(Refusal(format!("python -m stillframe: {why}"), 2))
}

fn run_alone(py: Python, run: Program) -> PyResult<()> {
    Thread::current(py).at_the_bottom(run).map(drop)
}

fn refuse(Refusal(text, code): Refusal) -> PyErr {
    _ = if code == 0 { writeln!(io::stdout(), "{text}") } else { writeln!(io::stderr(), "{text}") };
    PySystemExit::new_err(code)
}

/// What a program is called.
#[derive(Default)]
pub struct Title {
    /// For its session, unless that is given another.
    pub name: String,
    /// Its script's file or its module, or empty.
    pub program: String,
}

pub fn title_for(form: Form, program: &Path) -> Title {
    // What comes before a `/` would be taken for a node.
    let whole =
        fs::canonicalize(program).ok().filter(|_| program.file_name().is_none()).unwrap_or_else(|| program.into());
    let name = match form {
        Form::Script => whole.file_stem(),
        Form::Module => whole.file_name(),
        Form::Code => None,
    };
    let program = name.and(whole.file_name()).unwrap_or_default().to_string_lossy().into();
    Title { name: name.map_or("python".into(), |it| it.to_string_lossy().into()), program }
}

/// Sets up `sys` as the interpreter would, and returns what runs the program.
fn prepare<'py>(
    sys: &Bound<'py, PyModule>,
    form: Form,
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
    hide_from_arguments(sys, form, arguments)?;
    if form == Form::Module {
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
    let last_import = if modules.contains("site")? { "site" } else { "__main__" };
    if form == Form::Code {
        has_folder.then(|| search_path.insert(0, "")).transpose()?;
        let text = arguments.get_item(0)?;
        arguments.set_item(0, "-c")?;
        forget_imports(&modules, last_import)?;
        return Ok(Box::new(move || run_text(&text, intern!(py, "<string>"), &main)));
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
    forget_imports(&modules, last_import)?;
    let text = PyBytes::new(py, &fs::read(program)?);
    Ok(Box::new(move || run_text(&text, &path, &main)))
}

fn run_text<'py>(
    text: &Bound<'py, PyAny>,
    file: &Bound<'py, PyAny>,
    main: &Bound<'py, PyModule>,
) -> PyResult<Bound<'py, PyAny>> {
    let code = Builtins::compile(text, file, "exec", false)?;
    Debugger::of_process(text.py()).into_iter().for_each(|debugger| debugger.note_top_level(&code));
    Builtins::run(&code, &main.dict(), &main.dict())
}

/// A reloader starts the program again with `sys.orig_argv`.
fn hide_from_arguments(sys: &Bound<PyModule>, form: Form, arguments: &Bound<PyList>) -> PyResult<()> {
    let mut plain = Invocation::parse(&sys.getattr("orig_argv")?.extract::<Vec<OsString>>()?).start;
    plain.extend([(Form::Module, "-m"), (Form::Code, "-c")].iter().filter(|it| it.0 == form).map(|it| it.1.into()));
    plain.extend(arguments.extract::<Vec<OsString>>()?);
    sys.setattr("orig_argv", plain)
}

/// Removes the modules that came after the last that plain Python would have, so the program can have its own by their names.
fn forget_imports(modules: &Bound<PyDict>, last: &str) -> PyResult<()> {
    let names = modules.keys().into_iter().skip_while(|it| Obj::from(it).string().as_deref() != Some(last));
    names.skip(1).try_for_each(|name| modules.del_item(name))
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
