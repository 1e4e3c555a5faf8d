//! CPython's threads and frames, as a stop wants them.

use std::{
    thread,
    time::{Duration, Instant},
};

use foldhash::HashSet;
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{PyDict, PyFrame},
};
use stillframe_client::proto::{Purpose, Value};
use stillframe_core::{Description, Handle, Routine, SourceId, Stack, Subject};

use super::{
    debugger::Debugger,
    results::{self, Departed},
    scopes::Scope,
    tasks::Task,
    tracebacks::{Place, made_up_frame},
};
use crate::{
    interpreter::{Builtins, Frame, Obj, Thread},
    link::{Host, Link, Recorded},
    recording::{Language, is_hidden},
    showing::{Look, Named, OwnRepr, Unable, entries_of, message_of, preview},
};

type Any<'py> = Bound<'py, PyAny>;

/// A thread that has not reached a line in this long is blocked, and is shown where it waits.
const SETTLE: Duration = Duration::from_millis(20);

/// Each is sent at every stop.
const MOST_TASKS: usize = 1000;

/// A thread or a task, with the ids that a recording has for its frames.
#[derive(Default)]
struct Listed<'py> {
    key: u64,
    name: String,
    places: Vec<Place<'py>>,
    ids: Vec<Option<u64>>,
}

impl Debugger {
    /// Adds them after the threads. One that is running has its part of its thread's frames.
    fn list_tasks<'py>(&self, py: Python<'py>, listed: &mut Vec<Listed<'py>>) -> PyResult<()> {
        let (thread, threads) = (Thread::current(py), listed.len());
        let mut tasks = Task::all(py).into_iter().map(|it| (it.frames(), it)).filter(|(frames, _)| !frames.is_empty());
        for (frames, task) in tasks.by_ref().take(MOST_TASKS) {
            let from_root =
                |it: &Listed<'py>| Some(it.places[it.places.iter().position(|it| it.0.is(&frames[0].1))?..].to_vec());
            let waiting = || frames.iter().map(|(_, it)| (it.clone(), line_of(it))).collect();
            let places = listed[..threads].iter().find_map(from_root).unwrap_or_else(waiting);
            let ids = self.with_recorder(thread, |recorder, scribe| {
                frames.iter().map(|(generator, _)| recorder.parked_frame(scribe, generator.into())).collect()
            })?;
            listed.push(Listed { key: task.key(), name: task.name, places, ids: ids.unwrap_or_default() });
        }
        // A recording's stacks must outlast the stop, whether or not it shows them.
        let shown = HashSet::from_iter(listed.iter().map(|it| it.key));
        let recorded = self.with_recorder(thread, |recorder, _| recorder.tasks())?.unwrap_or_default();
        listed.extend(
            recorded.into_iter().filter(|key| !shown.contains(key)).map(|key| Listed { key, ..Listed::default() }),
        );
        if let more @ 1.. = tasks.count() {
            listed.push(Listed {
                key: !(more as u64),
                name: format!("{more} more tasks are not shown"),
                ..Listed::default()
            });
        }
        Ok(())
    }

    /// `None` for one that is hidden.
    fn frame<'py>(
        &self,
        object: &Bound<'py, PyFrame>,
        line: u32,
        recorded: Option<u64>,
        describe: &mut dyn FnMut(&Any<'py>) -> Description,
    ) -> PyResult<Option<stillframe_core::Frame>> {
        let (py, code) = (object.py(), self.codes.of(object.into()));
        let routine = self.link.lock(py).filter(|_| !code.file.is_hidden).map(|mut it| code.routine(py, &mut it));
        let Some(routine) = routine else { return Ok(None) };
        let (scope, activation) = (self.scope(object)?, Frame::from(object).address() as Handle);
        let (has_closure, receiver) = (scope.has_closure(), scope.receiver().map(|it| describe(&it)));
        Ok(Some(stillframe_core::Frame { activation, routine, line, column: 0, has_closure, receiver, recorded }))
    }

    /// Has the other threads held at their next line, and gives them a moment to get there.
    fn settle(&self, py: Python) {
        let (deadline, is_running) =
            (Instant::now() + SETTLE, |it: Thread| it.top().is_some() && !self.link.is_busy(it));
        if Thread::all(py).any(is_running) {
            self.listen(py);
        }
        while Thread::all(py).any(is_running) && Instant::now() < deadline {
            py.detach(|| thread::sleep(SETTLE / 20));
        }
    }

    /// The frames to show for a thread, outermost first.
    fn places<'py>(&self, thread: Thread<'py>) -> Vec<Place<'py>> {
        let (py, shown) = (thread.py(), self.shown.borrow());
        let mut places = match shown.iter().find(|it| it.0 == thread.id()) {
            Some((_, places)) => Vec::from_iter(places.iter().map(|(frame, line)| (frame.bind(py).clone(), *line))),
            None => thread.frame_objects(py).map(|it| (it.clone(), line_of(&it))).collect(),
        };
        places.reverse();
        places
    }

    fn scope<'a, 'py>(&self, frame: &'a Any<'py>) -> PyResult<Scope<'a, 'py>> {
        Ok(Scope::new(&self.codes, frame.cast::<PyFrame>()?, self.expressions.may_have_extras.get()))
    }

    /// With none chosen, a frame at the top level of the program.
    fn frame_or_main<'py>(&self, py: Python<'py>, frame: Option<&Any<'py>>) -> PyResult<Any<'py>> {
        frame.cloned().map(Ok).unwrap_or_else(|| {
            let globals = Builtins::module(py, "__main__").and_then(|it| Obj::from(&it).own_dict().map(Obj::own));
            made_up_frame(&globals.unwrap_or_else(|| PyDict::new(py).into_any()), intern!(py, "<debugger>"))
                .map(Bound::into_any)
        })
    }

    /// The variables of a module or of the global scope.
    fn namespace<'py>(&self, py: Python<'py>, scope: Subject) -> Option<Any<'py>> {
        let Subject::Module(source) = scope else {
            return Some(Builtins::get(py).namespace.bind(py).clone().into_any());
        };
        let is_there = |frame: Frame| self.codes.of(frame).file.has_source(source);
        let shown = self
            .shown
            .borrow()
            .iter()
            .flat_map(|it| &it.1)
            .map(|(it, _)| Frame::from(it.bind(py)))
            .find(|&it| is_there(it));
        let frame = shown.or_else(|| {
            [Thread::current(py)].into_iter().chain(Thread::all(py)).flat_map(Thread::frames).find(|&it| is_there(it))
        });
        frame.and_then(Frame::globals).map(Obj::own).or_else(|| self.imported(py, source))
    }

    /// The variables of the module that has a source's file.
    fn imported<'py>(&self, py: Python<'py>, source: SourceId) -> Option<Any<'py>> {
        let of_recording = self.with_heap(|heap| heap.namespace(py, source)).flatten();
        let has_file = |module: &Obj| {
            let name = module.stored_as(intern!(py, "__file__")).and_then(Obj::string);
            name.and_then(|it| self.codes.files.known(&it)).is_some_and(|file| file.has_source(source))
        };
        of_recording.or_else(|| {
            Obj::from(&Builtins::of_sys(py, "modules")?)
                .entries(0)
                .map(|it| it.2)
                .find(has_file)?
                .own_dict()
                .map(Obj::own)
        })
    }
}

fn line_of(frame: &Bound<PyFrame>) -> u32 {
    frame.getattr(intern!(frame.py(), "f_lineno")).and_then(|it| it.extract()).unwrap_or(0)
}

impl Host for Debugger {
    fn link(&self) -> &Link {
        &self.link
    }

    fn stacks<'py>(
        &self,
        py: Python<'py>,
        describe: &mut dyn FnMut(&Any<'py>) -> Description,
    ) -> PyResult<(Vec<Stack>, Vec<(Handle, Any<'py>)>)> {
        self.settle(py);
        self.follow_files(py);
        let (main, thread) = (self.main.get(), Thread::current(py));
        let mut threads = Vec::from_iter(Thread::all(py).map(|it| (it.id(), it.name(), self.places(it))));
        threads.retain(|(key, _, places)| *key == main || !places.is_empty());
        threads.sort_by_key(|(key, ..)| (*key != main, *key));
        self.with_recorder(thread, |recorder, scribe| recorder.catch_up(scribe))?;
        let mut listed = Vec::new();
        for (key, name, places) in threads {
            let raw = Vec::from_iter(places.iter().map(|(frame, line)| (Frame::from(frame), *line)));
            let ids = self.with_recorder(thread, |recorder, scribe| recorder.show(scribe, &self.codes, key, &raw))?;
            listed.push(Listed { key, name, places, ids: ids.unwrap_or_default() });
        }
        self.list_tasks(py, &mut listed)?;
        let (mut stacks, mut objects) = (Vec::new(), Vec::new());
        for Listed { key, name, places, ids } in listed {
            let (mut ids, mut frames) = (ids.into_iter(), Vec::new());
            for (object, line) in places {
                frames.extend(self.frame(&object, line, ids.next().flatten(), describe)?);
                objects.push((Frame::from(&object).address() as Handle, object.into_any()));
            }
            stacks.push(Stack { key, name, is_main: key == main, frames });
        }
        Ok((stacks, objects))
    }

    fn variables<'py>(&self, py: Python<'py>, scope: Subject, frame: Option<&Any<'py>>) -> PyResult<Named<'py>> {
        match (scope, frame) {
            (Subject::Closure(_), Some(frame)) => Ok(self.scope(frame)?.closure()),
            (_, Some(frame)) => {
                let scope = self.scope(frame)?;
                Ok([self.results.of(py, Frame::from(scope.object).address())?, scope.locals()?].concat())
            }
            (_, None) => {
                let variables = self.namespace(py, scope).map(|it| entries_of(&it)).transpose()?.unwrap_or_default();
                Ok(variables.into_iter().filter(|(name, _)| !is_hidden(name.into())).collect())
            }
        }
    }

    fn store<'py>(&self, scope: Subject, frame: Option<&Any<'py>>, name: &Any<'py>, value: &Any<'py>) -> PyResult<()> {
        match frame {
            _ if Obj::from(name).string().is_some_and(|it| it.starts_with(results::PREFIX)) => {
                Err(Unable::new_err("the call has returned that already."))
            }
            Some(frame) => self.scope(frame)?.set(name, Some(value)),
            None => self.namespace(name.py(), scope).into_iter().try_for_each(|it| it.set_item(name, value)),
        }
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        frame: Option<&Any<'py>>,
        expression: &str,
        purpose: Purpose,
    ) -> PyResult<Option<Any<'py>>> {
        let frame = self.frame_or_main(py, frame)?;
        match purpose {
            Purpose::Hover => self.expressions.look(&self.scope(&frame)?, expression).map(Some),
            Purpose::Repl => self.expressions.execute(&self.scope(&frame)?, expression),
            _ => self.expressions.evaluate(&self.scope(&frame)?, expression).map(Some),
        }
    }

    fn assign<'py>(&self, frame: Option<&Any<'py>>, target: &str, value: &Any<'py>) -> PyResult<Any<'py>> {
        self.expressions.assign(&self.scope(&self.frame_or_main(value.py(), frame)?)?, target, value)
    }

    fn complete<'py>(&self, py: Python<'py>, frame: Option<&Any<'py>>, text: &str) -> PyResult<Vec<String>> {
        self.expressions.complete(&self.scope(&self.frame_or_main(py, frame)?)?, text)
    }

    fn jump(&self, frame: &Any, line: u32) -> PyResult<()> {
        let py = frame.py();
        // From 3.12 it warns that it gives unbound variables `None`.
        match Builtins::without_warnings(py, || crate::interpreter::jump(frame, line)) {
            Err(error) if error.is_instance_of::<PyValueError>(py) => {
                Err(Unable::new_err(format!("{}.", message_of(error.value(py)))))
            }
            outcome => outcome,
        }
    }

    fn edit(&self, py: Python, source: SourceId, text: String) -> PyResult<String> {
        self.apply_text(py, source, &text)
    }

    fn resume(&self, py: Python) {
        self.results.clear();
        let arming = self.link.arming(py);
        if arming.is_attached && !arming.must_terminate {
            self.apply_saved_files(py);
        }
    }

    fn look<'py>(&self, value: &Any<'py>, width: usize, own_repr: &mut OwnRepr) -> PyResult<Look<'py>> {
        match value.cast::<Departed>().map(Bound::get) {
            Ok(Departed { type_name, text }) => Ok(Look::plain(type_name, text.clone())),
            Err(_) => Ok(Look::of(value, preview(value, width, own_repr)?)),
        }
    }

    fn routine(&self, code: Obj) -> Option<Routine> {
        self.codes.routine(code, &mut *self.link.lock(code.py())?)
    }

    fn recording(&self) -> Option<&dyn Recorded> {
        self.is_recording.get().then_some(self)
    }

    fn look_for_saves(&self, py: Python) {
        self.follow_files(py);
    }

    fn rearm(&self, py: Python) {
        self.vet_breakpoints(py);
        self.listen(py);
    }
}

impl Recorded for Debugger {
    fn catch_up(&self, py: Python) {
        _ = self.with_recorder(Thread::current(py), |recorder, scribe| recorder.look_again(scribe));
    }

    fn id_of(&self, value: Obj) -> Option<u64> {
        self.with_heap(|heap| heap.id_of(value))?
    }

    fn object<'py>(&self, py: Python<'py>, id: u64) -> Option<Any<'py>> {
        self.with_heap(|heap| heap.object(py, id))?
    }

    fn keys(&self, map: Obj, keys: &[Obj]) -> Vec<Option<Value>> {
        self.with_heap(|heap| heap.keys(map.py(), map, keys)).unwrap_or_default()
    }
}
