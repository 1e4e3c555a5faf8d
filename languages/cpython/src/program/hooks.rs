//! What the debugger puts in the process, once. Each hook does nothing while there is no session.

use std::env;

use pyo3::{
    exceptions::PyDeprecationWarning,
    prelude::*,
    types::{IntoPyDict, PyCFunction},
};

use super::{children::intercept_commands, debugger::Debugger, output::hear_standard_streams};
use crate::interpreter::{Audited, Builtins, Call, Thread, hear_audits, intercept};

pub fn install(py: Python) -> PyResult<()> {
    let (posix, atexit) = (Builtins::borrow_module(py, "posix")?, Builtins::borrow_module(py, "atexit")?);
    // Registered first, it runs after the program's own handlers and threads.
    atexit.call_method1("register", (function(py, |debugger, py| debugger.close(py, None))?,))?;
    let before = function(py, |debugger, py| {
        debugger.before_fork(py);
        Ok(())
    })?;
    let hooks = [("before", before), ("after_in_child", function(py, Debugger::after_fork_in_child)?)];
    posix.call_method("register_at_fork", (), Some(&hooks.into_py_dict(py)?))?;
    intercept(&posix.getattr("_exit")?, exit_at_once)?;
    Builtins::of_sys(py, "__breakpointhook__").into_iter().try_for_each(|hook| intercept(&hook, breakpoint))?;
    intercept_commands(py)?;
    hear_audits(py, audit);
    hear_standard_streams(py);
    excuse_threads(py)
}

fn function(py: Python<'_>, work: fn(&'static Debugger, Python) -> PyResult<()>) -> PyResult<Bound<'_, PyCFunction>> {
    PyCFunction::new_closure(py, None, None, move |given, _| {
        Debugger::of_process(given.py()).map_or(Ok(()), |debugger| work(debugger, given.py()))
    })
}

fn audit(news: Audited) {
    match news {
        Audited::Run(code) => Debugger::of_process(code.py()).into_iter().for_each(|it| it.note_top_level(&code)),
        Audited::Uncaught(error) => {
            if let Some(debugger) = Debugger::current(error.py()).filter(|it| !it.has_concluded()) {
                _ = debugger.conclude(error.py(), Some(&error));
                debugger.dismiss_printing(error.py());
            }
        }
    }
}

/// A forked child ends this way.
fn exit_at_once<'py>(call: &Call<'py>) -> PyResult<Bound<'py, PyAny>> {
    if let (Some(debugger), Ok((status,))) = (Debugger::current(call.py()), call.arguments.extract::<(i32,)>()) {
        _ = debugger.check_all(call.py());
        _ = debugger.close(call.py(), Some(status & 0xff));
    }
    call.pass()
}

/// With no debugger attached, or another chosen, it does as it would have.
fn breakpoint<'py>(call: &Call<'py>) -> PyResult<Bound<'py, PyAny>> {
    let (py, is_chosen) = (call.py(), env::var_os("PYTHONBREAKPOINT").is_some_and(|it| !it.is_empty()));
    let Some(debugger) = Debugger::current(py).filter(|it| !is_chosen && it.link.arming(py).is_attached) else {
        return call.pass();
    };
    let thread = Thread::current(py);
    (!debugger.link.is_busy(thread)).then(|| debugger.link.halt(py, debugger, thread.id())).transpose()?;
    Ok(py.None().into_bound(py))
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
