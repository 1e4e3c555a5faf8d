//! The calls that an interpreter makes.

use std::{cell::Cell, fmt::Write, fs, path::PathBuf, rc::Rc};

use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};
use stillframe_client::proto::{Channel, Range, Runtime, Words};
use stillframe_core::{Arrival, Course, Procedure, Settings, SourceId};

use super::{
    hooks::{Call, Hooks},
    recorder::Recorder,
    tasks::{Activation, Task},
};
use crate::{
    interpreter::{Gil, Obj, Thread},
    link::{Link, exit_code},
};

type Shared = &'static Gil<Hooks>;

/// What `connect` returns. As a context manager it closes itself, with the exit code that the block ends in.
#[pyclass(frozen, module = "stillframe.runtime")]
pub struct Debugger {
    /// It is leaked, as its thread for chores may outlast everything that the program has of it.
    hooks: Shared,
    /// A `ContextVar`, with the `Current` task.
    current: Py<PyAny>,
    /// The coroutines, by their keys.
    tasks: Py<PyDict>,
}

/// A file, which the session holds as a module.
#[pyclass(frozen, module = "stillframe.runtime")]
pub struct Source {
    /// `None` with no daemon.
    id: Option<SourceId>,
    #[pyo3(get)]
    path: String,
    /// One for each statement, in the order given.
    #[pyo3(get)]
    sites: Py<PyAny>,
}

/// A statement: somewhere that the program can stop.
#[pyclass(frozen, module = "stillframe.runtime")]
pub struct Site {
    source: Option<SourceId>,
    #[pyo3(get)]
    line: u32,
    #[pyo3(get)]
    column: u32,
}

#[pyclass(frozen)]
struct Current(Gil<Rc<Task>>);

#[derive(FromPyObject)]
enum Statement {
    Line(u32),
    Place(u32, u32),
}

#[derive(FromPyObject)]
struct Declared {
    name: String,
    first_line: u32,
    last_line: u32,
}

/// The arguments of `connect`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    name: String,
    language: String,
    dialect: i32,
    words: Option<[String; 3]>,
    wait: bool,
    record: bool,
    record_limit: Option<usize>,
    record_secrets: bool,
    ephemeral: bool,
    evaluate: Option<Py<PyAny>>,
    assign: Option<Py<PyAny>>,
    describe: Option<Py<PyAny>>,
}

#[pymethods]
impl Debugger {
    #[new]
    fn new(py: Python, options: Options) -> PyResult<Self> {
        let Options { name, language, dialect, words, evaluate, assign, describe, .. } = options;
        let runtime = Runtime {
            language,
            dialect,
            words: words.clone().map(|[for_null, for_true, for_false]| Words { for_null, for_true, for_false }),
            records: options.record,
            evaluates: evaluate.is_some(),
            assigns: evaluate.is_some() && assign.is_some(),
            completes: true,
            reports_exceptions: true,
            terminates: true,
            ..Default::default()
        };
        let (waits, records_secrets, is_ephemeral) = (options.wait, options.record_secrets, options.ephemeral);
        let link = Link::open(
            py,
            Settings {
                program: name.clone(),
                name,
                runtime,
                waits,
                records_secrets,
                is_ephemeral,
                ..Default::default()
            },
            None,
        );
        let recorder = link.join(py)?.filter(|it| it.runtime.records).map(|_| Recorder::new(options.record_limit));
        let (tasks, modules, handles) = (Default::default(), Default::default(), Cell::new(1));
        let hooks: Shared = Box::leak(Box::new(Gil::new(Hooks {
            link,
            evaluate,
            assign,
            describe,
            words,
            tasks,
            modules,
            recorder,
            handles,
        })));
        let current = py.import("_contextvars")?.getattr("ContextVar")?.call1(("task",))?.unbind();
        let debugger = Self { hooks, current, tasks: PyDict::new(py).unbind() };
        debugger.running(py)?;
        Link::start_chores(py, hooks)?;
        hooks.get(py).link.start(py).map(|()| debugger)
    }

    #[pyo3(signature = (path, text, statements, procedures = None, *, is_library = false))]
    fn source(
        &self,
        path: PathBuf,
        text: &Bound<PyAny>,
        statements: &Bound<PyAny>,
        procedures: Option<&Bound<PyAny>>,
        is_library: bool,
    ) -> PyResult<Source> {
        let (py, link) = (text.py(), &self.hooks.get(text.py()).link);
        let range = |statement| match statement {
            Statement::Line(line) => Range::from(line),
            Statement::Place(line, column) => Range { line, column, ..Default::default() },
        };
        let statements = statements.try_iter()?.map(|it| it?.extract().map(range)).collect::<PyResult<Vec<_>>>()?;
        let declare = |Declared { name, first_line, last_line }| Procedure { name, first_line, last_line };
        let procedures = procedures
            .map(|all| all.try_iter()?.map(|it| it?.extract().map(declare)).collect())
            .transpose()?
            .unwrap_or_default();
        let path = fs::canonicalize(&path).unwrap_or(path).to_string_lossy().into_owned();
        let text =
            Obj::from(text).string().ok_or_else(|| PyValueError::new_err("the text of a source is a string."))?;
        let source = stillframe_core::Source {
            path: path.clone(),
            name: None,
            text,
            statements: statements.clone(),
            procedures,
            is_library,
        };
        let loaded = link.lock(py).filter(|it| it.is_open()).map(|mut mirror| mirror.load(source));
        let id = loaded.map(|it| it.id);
        if let Some((old, new)) = loaded.and_then(|it| it.replaces).zip(id).filter(|(old, new)| old != new) {
            self.hooks.get(py).hand_over(py, old, new);
        }
        if loaded.is_some_and(|it| link.arming(py).may_bind_to(it)) {
            link.sync(py)?;
        }
        let sites = Vec::from_iter(statements.iter().map(|it| Site { source: id, line: it.line, column: it.column }));
        Ok(Source { id, path, sites: sites.into_pyobject(py)?.unbind() })
    }

    fn at(&self, site: &Bound<Site>) -> PyResult<()> {
        let (py, &Site { source, line, column }) = (site.py(), site.get());
        let hooks = self.hooks.get(py);
        let Some(source) = source.filter(|_| !hooks.link.is_busy(Thread::current(py))) else { return Ok(()) };
        let (site, task) = (stillframe_core::Site { source, line, column }, self.running(py)?);
        let top = task.top();
        let entered = top.routine.filter(|_| top.site.get().is_none());
        top.site.set(Some(site));
        let has_written = hooks.recorder.as_ref().map_or(Ok(false), |it| it.statement(py, hooks, &task))?;
        let arming = hooks.link.arming(py);
        let entered = entered.filter(|_| arming.breakpoints.has_functions());
        if !(has_written || entered.is_some() || arming.is_alert() || arming.breakpoints.is_armed(site)) {
            return Ok(());
        }
        let arrival = Arrival { site, stack: task.handle, activation: top.handle };
        hooks.link.reach(hooks, arrival, Bound::new(py, Call(Gil::new(top)))?.as_any(), entered, has_written)
    }

    #[pyo3(signature = (source, name, variables, *, line = None))]
    fn frame(
        &self,
        source: &Source,
        name: Option<&str>,
        variables: &Bound<PyAny>,
        line: Option<u32>,
    ) -> PyResult<FrameGuard> {
        let (py, hooks) = (variables.py(), self.hooks.get(variables.py()));
        let id = source.id.filter(|_| !hooks.link.is_busy(Thread::current(py))).inspect(|id| hooks.revive(py, *id));
        let routine = id.and_then(|id| match name {
            Some(name) => Some(hooks.link.lock(py)?.sources.routine(id, name, line)),
            None => {
                let _displaced = hooks.modules.borrow_mut().by_source.insert(id, variables.clone().unbind());
                Some(id.top_level())
            }
        });
        let call = routine.map(|_| Activation::new(hooks.new_handle(), routine, variables.clone().unbind()));
        Ok(FrameGuard { hooks: self.hooks, call: Gil::new(Some(self.running(py)?).zip(call)) })
    }

    fn task(debugger: Py<Self>, key: Py<PyAny>, name: String) -> TaskGuard {
        TaskGuard { debugger, key, name, outer: None }
    }

    #[pyo3(signature = (error, caught = true))]
    fn raised(&self, error: &Bound<PyAny>, caught: bool) -> PyResult<()> {
        let (py, hooks) = (error.py(), self.hooks.get(error.py()));
        if hooks.link.is_busy(Thread::current(py)) {
            return Ok(());
        }
        let (task, filters) = (self.running(py)?, hooks.link.arming(py).exceptions);
        let course = if caught { Course::Raised } else { Course::RaisedUncaught };
        hooks.recorder.iter().try_for_each(|it| it.raise(py, hooks, &task, error.into(), course))?;
        let trace = || {
            let (mut trace, mirror) = (String::new(), hooks.link.lock(py));
            for ((call, routine), sources) in
                task.frames().iter().rev().zip(mirror.iter().map(|it| &it.sources).cycle())
            {
                let (name, line) = (
                    sources.path(*routine).rsplit('.').next().unwrap_or_default(),
                    call.site.get().map_or(0, |it| it.line),
                );
                _ = writeln!(trace, "  at {name} ({}:{line})", sources.get(routine.source).path);
            }
            trace
        };
        if filters.raised || (filters.uncaught && !caught) {
            hooks.link.throw(hooks, task.handle, error, trace, !caught)
        } else {
            Ok(())
        }
    }

    fn returned(&self, py: Python, result: Py<PyAny>) -> PyResult<Py<PyAny>> {
        let hooks = self.hooks.get(py);
        if let Some(recorder) = hooks.recorder.as_ref().filter(|_| !hooks.link.is_busy(Thread::current(py))) {
            recorder.result(py, hooks, &*self.running(py)?, &result)?;
        }
        Ok(result)
    }

    #[pyo3(signature = (text, *, stderr = false))]
    fn output(&self, text: &Bound<PyAny>, stderr: bool) -> PyResult<()> {
        self.hooks.get(text.py()).link.write(
            text.py(),
            if stderr { Channel::Stderr } else { Channel::Stdout },
            text.into(),
        )
    }

    #[pyo3(signature = (exit_code = 0))]
    fn close(&self, py: Python, exit_code: i32) -> PyResult<()> {
        let hooks = self.hooks.get(py);
        let closed = hooks.link.close(py, exit_code, String::new());
        // The program's values must not outlive the debugger's use for them.
        hooks.recorder.iter().for_each(Recorder::clear);
        drop(hooks.modules.take());
        closed
    }

    fn __enter__(debugger: Py<Self>) -> Py<Self> {
        debugger
    }

    fn __exit__(&self, _kind: &Bound<PyAny>, error: Option<&Bound<PyAny>>, trace: &Bound<PyAny>) -> PyResult<()> {
        self.close(trace.py(), exit_code(error))
    }
}

impl Debugger {
    fn running(&self, py: Python) -> PyResult<Rc<Task>> {
        let (hooks, thread) = (self.hooks.get(py), Thread::current(py));
        let current = self.current.bind(py).call_method1(intern!(py, "get"), (py.None(),))?;
        if let Ok(current) = current.cast::<Current>() {
            return Ok(current.get().0.get(py).clone());
        }
        let own = hooks.tasks.borrow().iter().find(|it| it.thread == Some(thread.id())).cloned();
        Ok(own.unwrap_or_else(|| hooks.add_task(py, thread.name(), Some(thread.id()))))
    }

    /// What a stack has changed must be sent before another moves.
    fn catch_up(&self, py: Python) -> PyResult<()> {
        let hooks = self.hooks.get(py);
        hooks
            .recorder
            .iter()
            .filter(|_| !hooks.link.is_busy(Thread::current(py)))
            .try_for_each(|it| it.catch_up(py, hooks, Some(&*self.running(py)?)))
    }
}

/// Surrounds a call.
#[pyclass(frozen)]
struct FrameGuard {
    hooks: Shared,
    /// `None` if it is no call of the program's, or there is no daemon.
    call: Gil<Option<(Rc<Task>, Rc<Activation>)>>,
}

#[pymethods]
impl FrameGuard {
    fn __enter__(&self, py: Python) {
        self.call.get(py).iter().for_each(|(task, call)| task.calls.borrow_mut().push(call.clone()));
    }

    fn __exit__(&self, _kind: &Bound<PyAny>, error: Option<&Bound<PyAny>>, trace: &Bound<PyAny>) -> PyResult<()> {
        let (py, hooks) = (trace.py(), self.hooks.get(trace.py()));
        let Some((task, call)) = self.call.get(py) else { return Ok(()) };
        let Some(depth) = task.calls.borrow().iter().rposition(|it| Rc::ptr_eq(it, call)) else { return Ok(()) };
        let mut outcome = Ok(());
        while task.calls.borrow().len() > depth {
            let top = task.top();
            outcome =
                outcome.and(hooks.recorder.iter().try_for_each(|it| it.leave(py, hooks, task, &top, error.is_some())));
            task.calls.borrow_mut().pop();
            if let Some(mut mirror) =
                hooks.link.arming(py).is_stepping_in(top.handle).then(|| hooks.link.lock(py)).flatten()
            {
                mirror.leave(top.handle, Some(task.top()).and_then(|caller| Some((caller.handle, caller.source()?))));
            }
        }
        outcome
    }
}

/// Surrounds a stretch of a coroutine's running.
#[pyclass]
struct TaskGuard {
    debugger: Py<Debugger>,
    key: Py<PyAny>,
    name: String,
    outer: Option<Py<PyAny>>,
}

#[pymethods]
impl TaskGuard {
    fn __enter__(&mut self, py: Python) -> PyResult<()> {
        let debugger = self.debugger.get();
        let (tasks, current) = (debugger.tasks.bind(py), debugger.current.bind(py));
        debugger.catch_up(py)?;
        if !tasks.contains(&self.key)? {
            tasks
                .set_item(&self.key, Current(Gil::new(debugger.hooks.get(py).add_task(py, self.name.clone(), None))))?;
        }
        self.outer = Some(current.call_method1(intern!(py, "get"), (py.None(),))?.unbind());
        current.call_method1(intern!(py, "set"), (tasks.get_item(&self.key)?,)).map(drop)
    }

    fn __exit__(&mut self, _kind: &Bound<PyAny>, _error: &Bound<PyAny>, trace: &Bound<PyAny>) -> PyResult<()> {
        let (py, debugger) = (trace.py(), self.debugger.get());
        let (caught_up, task) = (debugger.catch_up(py), debugger.running(py)?);
        debugger.current.bind(py).call_method1(intern!(py, "set"), (self.outer.take(),))?;
        if task.thread.is_none() && task.calls.borrow().len() == 1 {
            debugger.tasks.bind(py).call_method1("pop", (&self.key, py.None()))?;
            debugger.hooks.get(py).tasks.borrow_mut().retain(|it| !Rc::ptr_eq(it, &task));
        }
        caught_up
    }
}
