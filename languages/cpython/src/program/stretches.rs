//! Debugging or recording from the program's own code: for a stretch of it, or for each of its tests.

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use pyo3::{
    exceptions::{PyConnectionError, PyValueError},
    prelude::*,
};

use super::{
    courier::{Courier, check_destination},
    debugger::Debugger,
    launch::{Title, title_for},
    options::{Form, Options},
};
use crate::interpreter::{Builtins, Thread, fork_count};

/// What `stillframe.debug` and `stillframe.record` return.
#[pyclass(frozen, module = "stillframe")]
pub struct Stretch {
    undoing: Undoing,
    /// A forked child is not in it.
    forks: u32,
    is_over: AtomicBool,
}

enum Undoing {
    /// There is no daemon, or it was so already.
    Nothing,
    Session,
    /// The program had a session, and this is an excerpt of that. It may go to a file.
    Recording(Option<PathBuf>),
}

#[pymethods]
impl Stretch {
    #[new]
    fn new(py: Python, arguments: Vec<String>) -> PyResult<Self> {
        let (options, title) = (parse(arguments)?, own_title(py));
        let undoing = match Debugger::current(py) {
            None if Debugger::open(py, options.clone(), &title, None)?.join(py, None)? => Undoing::Session,
            None => Undoing::Nothing,
            Some(debugger) => Self::within(py, debugger, options, title.name)?,
        };
        Ok(Self { undoing, forks: fork_count(), is_over: AtomicBool::new(false) })
    }

    /// Whether the program has a session now.
    #[getter]
    fn is_connected(&self, py: Python) -> bool {
        Debugger::current(py).is_some()
    }

    fn stop(&self, py: Python) -> PyResult<()> {
        self.end(py, None)
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __exit__(&self, kind: &Bound<PyAny>, error: Option<&Bound<PyAny>>, _trace: &Bound<PyAny>) -> PyResult<()> {
        self.end(kind.py(), error)
    }
}

impl Stretch {
    fn within(py: Python, debugger: &Debugger, options: Options, name: String) -> PyResult<Undoing> {
        if let Some(file) = &options.out {
            check_destination(file)?;
            debugger.call_courier(py)?;
        }
        if options.waits {
            debugger.link.wait(py, |mirror| (mirror.is_configured() || !mirror.is_open()).then_some(()))?;
        }
        if debugger.is_recording.get() {
            options.out.iter().try_for_each(|file| debugger.order(&debugger.link.session_id(py), file))?;
        } else if options.records {
            debugger.switch_recording(py, Some(&options), false);
            debugger.begin_stretch(py, options.session.unwrap_or(name + "-recording"), options.out.as_deref());
            return Ok(Undoing::Recording(options.out));
        }
        Ok(Undoing::Nothing)
    }

    fn end(&self, py: Python, error: Option<&Bound<PyAny>>) -> PyResult<()> {
        let is_due = !self.is_over.swap(true, Ordering::Relaxed) && self.forks == fork_count();
        let Some(debugger) = Debugger::current(py).filter(|_| is_due) else { return Ok(()) };
        match &self.undoing {
            Undoing::Nothing => Ok(()),
            Undoing::Session => {
                let concluded = debugger.check_all(py).and_then(|()| debugger.conclude(py, error));
                debugger.close(py, None).and(concluded)
            }
            Undoing::Recording(file) => {
                let kept = debugger.keep_stretch(py, String::new(), error, debugger.ending_of(error));
                debugger.switch_recording(py, None, false);
                let session =
                    kept?.map_err(|why| PyConnectionError::new_err(format!("the recording is lost: {why}")))?;
                file.iter().try_for_each(|file| debugger.order(&session, file))?;
                // The file is there when the stretch has ended.
                debugger.courier.borrow_mut().take_if(|_| file.is_some()).into_iter().for_each(Courier::dismiss_aloud);
                Ok(())
            }
        }
    }
}

/// Records tests one after another, for the plugin of pytest.
#[pyclass(frozen)]
pub struct Tests {
    options: Options,
    has_own_session: bool,
}

#[pymethods]
impl Tests {
    #[new]
    fn new(py: Python, arguments: Vec<String>, wants_files: bool) -> PyResult<Self> {
        let (options, before) = (parse(arguments)?, Debugger::current(py));
        let debugger = match before {
            Some(debugger) if wants_files => debugger.call_courier(py).map(|()| debugger)?,
            Some(debugger) => debugger,
            None => {
                // With none, a daemon that runs will do.
                let courier =
                    Courier::call(py, None).map(Some).or_else(|why| if wants_files { Err(why) } else { Ok(None) })?;
                let scratch = Options { is_scratch: true, records: false, ..options.clone() };
                Debugger::open(py, scratch, &title_for(Form::Module, "pytest".as_ref()), courier)?
            }
        };
        if before.is_none() && !debugger.join(py, None)? {
            return Err(PyConnectionError::new_err("no daemon runs, and the `stillframe` command is not installed"));
        }
        Ok(Self { options, has_own_session: before.is_none() })
    }

    /// Whether the daemon goes with this run, so that only files will be left.
    #[getter]
    fn has_own_daemon(&self, py: Python) -> bool {
        Debugger::current(py).is_some_and(|it| it.courier.borrow().as_ref().is_some_and(|it| it.home.is_some()))
    }

    /// The file is for a test that the process dies in.
    fn begin(&self, py: Python, name: String, file: Option<PathBuf>) {
        let Some(debugger) = Debugger::current(py) else { return };
        if !debugger.codes.files.is_testing.get() {
            debugger.switch_recording(py, Some(&self.options), true);
        }
        debugger.begin_stretch(py, name, file.as_deref());
    }

    /// Has the recording keep what the runner captures of the test's output.
    fn hear_output(&self, py: Python) {
        super::output::hear_captured_streams(py);
    }

    /// Keeps the test so far, and stops in any editor. Returns the id of its session.
    fn fail(
        &self,
        py: Python,
        name: String,
        error: Option<&Bound<PyAny>>,
        cause: String,
        file: Option<PathBuf>,
    ) -> PyResult<String> {
        let debugger = Debugger::current(py).ok_or_else(|| PyConnectionError::new_err("the daemon is lost"))?;
        let kept = debugger.keep_stretch(py, name, error, (1, cause))?;
        kept.iter().zip(file).try_for_each(|(session, file)| debugger.order(session, &file))?;
        error
            .into_iter()
            .try_for_each(|it| debugger.stop_at_failure(Thread::current(py), it, debugger.own_places(it)))?;
        kept.map_err(PyConnectionError::new_err)
    }

    /// Returns, once any files are written, what a person should know.
    fn close(&self, py: Python, status: i32) -> PyResult<Vec<String>> {
        let Some(debugger) = Debugger::current(py) else { return Ok(Vec::new()) };
        debugger.codes.files.is_testing.get().then(|| debugger.switch_recording(py, None, false));
        let is_ours = self.has_own_session || debugger.options.borrow().out.is_none();
        let courier = debugger.courier.borrow_mut().take_if(|_| is_ours);
        self.has_own_session.then(|| debugger.close(py, Some(status))).transpose()?;
        Ok(courier.map(Courier::dismiss).unwrap_or_default())
    }
}

impl Debugger {
    fn call_courier(&self, py: Python) -> PyResult<()> {
        if self.courier.borrow().is_none() {
            let home = self.options.borrow().home.clone();
            self.courier.replace(Some(Courier::call(py, home.as_deref())?));
        }
        Ok(())
    }

    pub(super) fn order(&self, session: &str, file: &Path) -> PyResult<()> {
        Ok(self.courier.borrow().iter().try_for_each(|courier| courier.order(session, file))?)
    }
}

fn parse(mut arguments: Vec<String>) -> PyResult<Options> {
    arguments.insert(0, String::new());
    Options::parse(&arguments).map_err(|refusal| PyValueError::new_err(refusal.problem().to_owned()))
}

fn own_title(py: Python) -> Title {
    let program = Builtins::of_sys(py, "argv").and_then(|it| it.get_item(0).ok()?.extract::<PathBuf>().ok());
    let program = program.filter(|it| it.exists());
    title_for(if program.is_some() { Form::Script } else { Form::Code }, &program.unwrap_or_default())
}
