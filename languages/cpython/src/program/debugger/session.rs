//! How a session begins and ends: at the program's start, in its middle, or in a child.

use std::{cell::OnceCell, io, path::Path, process};

use pyo3::{exceptions::PySystemExit, prelude::*};
use stillframe_client::{
    Home, Target,
    proto::{Channel, Dialect, Runtime, home},
};
use stillframe_core::{Settings, text::clip};

use super::Debugger;
use crate::{
    interpreter::{Builtins, Events, Gil, Thread, Wanted, at_exit, count_forks, fork_count, set_listener},
    link::{Host, Link, exit_code},
    program::{
        courier::{Courier, check_destination},
        hooks,
        launch::Title,
        options::Options,
    },
    showing::explain,
};

/// It leaves room for the id of a child's process.
const LONGEST_NAME: usize = 230;

static DEBUGGER: Gil<OnceCell<&'static Gil<Debugger>>> = Gil::new(OnceCell::new());

impl Debugger {
    /// Whether or not it has a session now.
    pub fn of_process(py: Python) -> Option<&'static Self> {
        DEBUGGER.get(py).get().map(|it| it.get(py))
    }

    /// If it has one.
    pub fn current(py: Python) -> Option<&'static Self> {
        Self::of_process(py).filter(|it| it.link.is_open(py))
    }

    /// Begins to create a session for a program of this title. [Join](Self::join) it next.
    pub fn open(
        py: Python,
        mut options: Options,
        title: &Title,
        mut courier: Option<Courier>,
    ) -> io::Result<&'static Self> {
        if let Some(file) = &options.out {
            check_destination(file)?;
            courier = Some(Courier::call(py, options.home.as_deref())?);
        }
        options.home = courier.as_ref().and_then(|it| it.home.clone()).or(options.home);
        let (settings, target) = (settings(&options, title), options.home.as_deref().and_then(target));
        let debugger = match Self::of_process(py) {
            Some(debugger) => {
                debugger.link.reopen(py, settings, target);
                debugger
            }
            None => {
                let debugger = Self::new(py, Link::open(py, settings, target));
                DEBUGGER.get(py).get_or_init(|| Box::leak(Box::new(Gil::new(debugger)))).get(py)
            }
        };
        debugger.options.replace(options);
        debugger.courier.replace(courier);
        Ok(debugger)
    }

    /// Returns when the program may run, and says whether it has a daemon. `script` is what is about to.
    pub fn join(&'static self, py: Python, script: Option<&Path>) -> PyResult<bool> {
        let Some(settings) = self.link.join(py)? else { return Ok(false) };
        self.take_in(py, &settings)?;
        if self.events.get().is_none() {
            _ = self.events.set(Events::start(py)?);
            hooks::install(py)?;
        }
        self.codes.files.note_loaded(py);
        set_listener(py, Some(self));
        DEBUGGER.get(py).get().into_iter().try_for_each(|shared| Link::start_chores(py, shared))?;
        script.filter(|_| settings.waits).into_iter().for_each(|path| _ = self.load(py, path));
        self.link.aside(py, || self.link.start(py))?;
        self.record_from_here(py, settings.runtime.records, false);
        self.rearm(py);
        if settings.waits && self.link.arming(py).may_bind() {
            self.link.sync(py)?;
            self.listen(py);
        }
        Ok(true)
    }

    /// Forgets any earlier session, and notes what the environment has said of this one.
    fn take_in(&self, py: Python, settings: &Settings) -> PyResult<()> {
        for file in self.codes.files.all() {
            file.source.set(None);
            file.editions.forget_sources();
        }
        let main = Thread::all(py).find(|it| it.ident() == Builtins::main_ident(py));
        self.main.set(main.unwrap_or(Thread::current(py)).id());
        self.record_from_here(py, false, false);
        _ = (self.entering.take(), self.shown.take(), self.ending.take(), self.remarks.take());
        let mut options = self.options.borrow_mut();
        (options.records, options.records_secrets) = (settings.runtime.records, settings.records_secrets);
        if options.parent.is_none() {
            options.session = Some(settings.name.clone());
            options.home = options.home.take().or_else(|| Some(Target::from_env().ok()?.home()?.0.clone()));
        }
        options.out.iter().try_for_each(|file| self.order(&self.link.session_id(py), file))
    }

    /// The options of a child, if one is to be followed.
    pub fn heritage(&self, py: Python) -> Option<Options> {
        let (own, thread) = (self.options.borrow().clone(), Thread::current(py));
        // No one would look at the children of tests that pass.
        let is_unwatched = (own.is_scratch || self.codes.files.is_testing.get()) && !self.link.arming(py).is_attached;
        let is_followed = !own.ignores_children && !is_unwatched && !self.spawning.borrow().contains(&thread.id());
        let mirror = self.link.lock(py).filter(|it| is_followed && it.is_open() && !it.is_held(thread.id()))?;
        let (parent, records) = (Some(mirror.session().into()), self.is_recording.get());
        Some(Options { parent, records, waits: true, out: None, program: None, ..own })
    }

    /// Says, once, why a child may not meet the breakpoints.
    pub fn remark(&self, py: Python, text: String) {
        if self.link.arming(py).is_attached && self.remarks.borrow_mut().insert(text.clone()) {
            self.link.lock(py).into_iter().for_each(|mut mirror| mirror.write(Channel::Console, &format!("{text}\n")));
        }
    }

    pub fn aside_from_forks<T>(py: Python, work: impl FnOnce() -> T) -> T {
        let (debugger, thread) = (Self::of_process(py), Thread::current(py).id());
        debugger.into_iter().for_each(|it| it.spawning.borrow_mut().push(thread));
        let outcome = work();
        debugger.into_iter().for_each(|it| it.spawning.borrow_mut().retain(|id| *id != thread));
        outcome
    }

    pub fn before_fork(&self, py: Python) {
        self.bequest.replace(self.heritage(py));
    }

    pub fn after_fork_in_child(&'static self, py: Python) -> PyResult<()> {
        Builtins::note_fork(py);
        self.courier.take();
        self.go_deaf(py);
        // Another thread may have been in the middle of its work, and is not here to finish it.
        let Some(options) = self.bequest.take().filter(|_| self.recording.try_borrow_mut().is_ok()) else {
            return Ok(());
        };
        Self::open(py, options, &Title::default(), None)?.join(py, None).map(drop)
    }

    /// Before another program takes the place of this one.
    pub fn send_all(py: Python) {
        Self::current(py).into_iter().for_each(|it| _ = it.link.sync(py));
    }

    /// Hears that the main thread has nothing more of the script to run.
    pub fn end_script(&self, py: Python) -> PyResult<()> {
        self.check_all(py)?;
        self.end_step(py);
        // What the interpreter runs on its way out would hide the program's last state.
        self.silences.end_script(self.main.get());
        Ok(())
    }

    /// Hears what has ended the program, or a stretch of it.
    pub fn conclude(&self, py: Python, error: Option<&Bound<PyAny>>) -> PyResult<()> {
        self.ending.replace(Some(self.ending_of(error)));
        error.map_or(Ok(()), |error| self.post_mortem(Thread::current(py), error))
    }

    pub fn has_concluded(&self) -> bool {
        self.ending.borrow().is_some()
    }

    /// From 3.13, printing an exception runs library code.
    pub fn dismiss_printing(&self, py: Python) {
        let is_usual = |hook: Bound<PyAny>| Builtins::of_sys(py, "__excepthook__").is_some_and(|it| it.is(hook));
        if Builtins::of_sys(py, "excepthook").is_some_and(is_usual) {
            self.link.dismiss(py);
        }
    }

    pub fn ending_of(&self, error: Option<&Bound<PyAny>>) -> (i32, String) {
        let explain = |it: &Bound<PyAny>| self.link.aside(it.py(), || explain(it.py(), &PyErr::from_value(it.clone())));
        (exit_code(error), error.filter(|it| !it.is_instance_of::<PySystemExit>()).map(explain).unwrap_or_default())
    }

    #[cold]
    pub(super) fn go_deaf(&self, py: Python) {
        set_listener(py, None);
        self.events.get().into_iter().for_each(|events| events.listen(py, Wanted::default(), false));
    }

    /// The status is the one that it exits with, if that is known by now.
    pub fn close(&self, py: Python, status: Option<i32>) -> PyResult<()> {
        self.go_deaf(py);
        self.is_recording.set(false);
        let (ending, courier) = (self.ending.take(), self.courier.take());
        let (code, cause) = (status.or(ending.as_ref().map(|it| it.0)), ending.unwrap_or_default().1);
        let Some(code) = code else {
            self.close_at_exit(py, courier);
            return Ok(());
        };
        let closed = self.link.close(py, code, cause);
        courier.into_iter().for_each(Courier::dismiss_aloud);
        closed
    }

    /// Python tells no one the status of a `SystemExit`.
    fn close_at_exit(&self, py: Python, courier: Option<Courier>) {
        let (connection, forks) = (self.link.is_open(py).then(|| self.link.connection()), count_forks());
        at_exit(Box::new(move |status| {
            if let Some(connection) = connection.filter(|_| fork_count() == forks) {
                connection.close(status, String::new());
                courier.into_iter().for_each(Courier::dismiss_aloud);
            }
        }));
    }
}

fn target(home: &Path) -> Option<Target> {
    let mut target = Target::from_home(&Home(home.into())).ok()?;
    target.token = home::variable(home::TOKEN_VARIABLE).or(target.token);
    Some(target)
}

fn settings(options: &Options, title: &Title) -> Settings {
    let runtime = Runtime {
        language: "python".into(),
        dialect: Dialect::Python.into(),
        receiver_name: "self".into(),
        records: options.records,
        evaluates: true,
        assigns: true,
        completes: true,
        reports_exceptions: true,
        reports_escapes: true,
        terminates: true,
        jumps: true,
        edits: !options.ignores_edits,
        ..Default::default()
    };
    let name = options.session.clone().filter(|it| !it.is_empty()).unwrap_or_else(|| title.name.clone());
    let name = if options.parent.is_some() { format!("{}-{}", clip(name, LONGEST_NAME), process::id()) } else { name };
    let Options { waits, records_secrets, is_ephemeral, is_scratch, .. } = *options;
    let (parent, is_ephemeral) = (options.parent.clone().unwrap_or_default(), is_ephemeral || is_scratch);
    let program = title.program.clone();
    Settings { name, program, runtime, waits, records_secrets, is_ephemeral, is_scratch, parent, ..Default::default() }
}
