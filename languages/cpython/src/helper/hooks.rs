//! The host that stands for an interpreter: the calls that it reported, and the functions that it gave.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use pyo3::{
    exceptions::PyException,
    prelude::*,
    types::{PyDict, PyString},
};
use stillframe_client::proto::{Purpose, Value};
use stillframe_core::{Description, Frame, Handle, ModuleScopes, SourceId, Stack, Subject};

use super::{
    recorder::Recorder,
    tasks::{Activation, Task},
};
use crate::{
    interpreter::{Gil, Obj, Thread},
    link::{Host, Link, Recorded},
    recording::{Language, Portrait},
    showing::{Fields, Items, Look, Named, OwnRepr, Unable, entries_of, explain, preview},
};

type Any<'py> = Bound<'py, PyAny>;

pub struct Hooks {
    pub link: Link,
    pub evaluate: Option<Py<PyAny>>,
    pub assign: Option<Py<PyAny>>,
    pub describe: Option<Py<PyAny>>,
    /// The language's words for null, true and false.
    pub words: Option<[String; 3]>,
    pub tasks: RefCell<Vec<Rc<Task>>>,
    pub modules: RefCell<ModuleScopes<Py<PyAny>>>,
    pub recorder: Option<Recorder>,
    pub handles: Cell<Handle>,
}

/// A frame at a stop.
#[pyclass(frozen)]
pub struct Call(pub Gil<Rc<Activation>>);

impl Hooks {
    #[inline]
    pub fn new_handle(&self) -> Handle {
        self.handles.replace(self.handles.get() + 1)
    }

    /// A source has been replaced by another text, which takes over its module.
    pub fn hand_over(&self, py: Python, old: SourceId, new: SourceId) {
        self.modules.borrow_mut().hand_over(old, new);
        if self.tasks.borrow().iter().flat_map(|it| it.frames()).any(|(_, routine)| routine.source == old) {
            self.revive(py, old);
        }
    }

    #[inline]
    pub fn revive(&self, py: Python, source: SourceId) {
        let mut modules = self.modules.borrow_mut();
        if let Some(scope) = modules.revive(source).map(|it| it.clone_ref(py)) {
            modules.by_source.insert(source, scope);
        }
    }

    pub fn add_task(&self, py: Python, name: String, thread: Option<u64>) -> Rc<Task> {
        let root = Activation::new(self.new_handle(), None, PyDict::new(py).into_any().unbind());
        let is_main = self.tasks.borrow().is_empty();
        let task = Rc::new(Task {
            handle: self.new_handle(),
            name,
            thread,
            is_main,
            calls: vec![root].into(),
            left: RefCell::default(),
        });
        self.tasks.borrow_mut().push(task.clone());
        task
    }

    /// Without those of the threads that have ended.
    pub fn living_tasks(&self, py: Python) -> Vec<Rc<Task>> {
        let is_alive =
            |task: &Rc<Task>| task.is_main || task.thread.is_none_or(|id| Thread::all(py).any(|it| it.id() == id));
        let (living, _ended): (Vec<_>, Vec<_>) = self.tasks.take().into_iter().partition(is_alive);
        self.tasks.replace(living.clone());
        living
    }

    /// With no frame chosen, those of the program's outermost.
    fn variables_of<'py>(&self, py: Python<'py>, frame: Option<&Any<'py>>) -> PyResult<Any<'py>> {
        let outermost = || self.tasks.borrow().iter().find_map(|task| Some(task.frames().first()?.0.clone()));
        let call =
            frame.map(|it| PyResult::Ok(it.cast::<Call>()?.get().0.get(py).clone())).transpose()?.or_else(outermost);
        Ok(call.map_or_else(|| PyDict::new(py).into_any(), |it| it.variables.bind(py).clone()))
    }

    fn mapping<'py>(&self, py: Python<'py>, scope: Subject, frame: Option<&Any<'py>>) -> PyResult<Any<'py>> {
        let module = if let Subject::Module(source) = scope {
            self.modules.borrow().by_source.get(&source).map(|it| it.bind(py).clone())
        } else {
            None
        };
        if frame.is_some() {
            self.variables_of(py, frame)
        } else {
            Ok(module.unwrap_or_else(|| PyDict::new(py).into_any()))
        }
    }

    fn described<'py>(&self, value: &Any<'py>) -> PyResult<Option<Portrait<'py>>> {
        let py = value.py();
        let Some(described) =
            self.describe.as_ref().map(|it| it.bind(py).call1((value,))).transpose()?.filter(|it| !it.is_none())
        else {
            return Ok(None);
        };
        if let Some(text) = Obj::from(&described).string() {
            return Ok(Some(Portrait::Text(text)));
        }
        let part = |name: &Bound<'py, PyString>| described.getattr(name).map(|it| Some(it).filter(|it| !it.is_none()));
        let text = |name: &Bound<'py, PyString>| {
            PyResult::Ok(Obj::from(&described.getattr(name)?.str()?).string().unwrap_or_default())
        };
        let (fields, items) = (
            part(intern!(py, "fields"))?.map(Fields::Mapping),
            part(intern!(py, "items"))?.as_ref().map(Items::of_any),
        );
        Ok(Some(Portrait::Whole(Look {
            fields,
            items,
            ..Look::plain(&text(intern!(py, "type_name"))?, text(intern!(py, "text"))?)
        })))
    }
}

impl Language for Hooks {
    fn portrays(&self) -> bool {
        self.describe.is_some()
    }

    fn portray<'py>(&self, value: &Any<'py>) -> Option<Portrait<'py>> {
        let failure = |error: PyErr| {
            error
                .is_instance_of::<PyException>(value.py())
                .then(|| format!("<cannot be shown: {}>", explain(value.py(), &error)))
        };
        self.described(value).unwrap_or_else(|error| failure(error).map(|text| Portrait::Whole(Look::plain("", text))))
    }
}

impl Host for Hooks {
    fn link(&self) -> &Link {
        &self.link
    }

    fn stacks<'py>(
        &self,
        py: Python<'py>,
        _: &mut dyn FnMut(&Any<'py>) -> Description,
    ) -> PyResult<(Vec<Stack>, Vec<(Handle, Any<'py>)>)> {
        self.recorder.iter().try_for_each(|recorder| recorder.show(py, self))?;
        let (mut stacks, mut calls) = (Vec::new(), Vec::new());
        for task in self.living_tasks(py) {
            let mut frames = Vec::new();
            for (call, routine) in task.frames() {
                let (line, column) = call.site.get().map_or((0, 0), |site| (site.line, site.column));
                let recorded = call.recorded.borrow().as_ref().map(|it| it.0);
                frames.push(Frame {
                    activation: call.handle,
                    routine,
                    line,
                    column,
                    has_closure: false,
                    receiver: None,
                    recorded,
                });
                calls.push((call.handle, Bound::new(py, Call(Gil::new(call)))?.into_any()));
            }
            stacks.push(Stack { key: task.handle, name: task.name.clone(), is_main: task.is_main, frames });
        }
        Ok((stacks, calls))
    }

    fn variables<'py>(&self, py: Python<'py>, scope: Subject, frame: Option<&Any<'py>>) -> PyResult<Named<'py>> {
        entries_of(&self.mapping(py, scope, frame)?)
    }

    fn store<'py>(&self, scope: Subject, frame: Option<&Any<'py>>, name: &Any<'py>, value: &Any<'py>) -> PyResult<()> {
        let assign = self.assign.as_ref().ok_or_else(|| Unable::new_err("this runtime assigns to no variables."))?;
        assign.call1(name.py(), (self.mapping(name.py(), scope, frame)?, name, value)).map(drop)
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        frame: Option<&Any<'py>>,
        expression: &str,
        _: Purpose,
    ) -> PyResult<Option<Any<'py>>> {
        let evaluate =
            self.evaluate.as_ref().ok_or_else(|| Unable::new_err("this runtime evaluates no expressions."))?;
        evaluate.bind(py).call1((expression, self.variables_of(py, frame)?)).map(Some)
    }

    fn assign<'py>(&self, frame: Option<&Any<'py>>, target: &str, value: &Any<'py>) -> PyResult<Any<'py>> {
        let (py, variables) = (value.py(), self.variables_of(value.py(), frame)?);
        let name = PyString::new(py, target);
        if !name.call_method0("isidentifier")?.is_truthy()? && !variables.contains(&name)? {
            return Err(Unable::new_err(format!(
                "`{target}` is not a variable. Expand the value that holds it, and change it there."
            )));
        }
        self.assign.iter().try_for_each(|assign| assign.call1(py, (&variables, &name, value)).map(drop))?;
        variables
            .get_item(name)
            .or_else(|_| Ok(self.evaluate(py, frame, target, Purpose::Watch)?.unwrap_or(value.clone())))
    }

    fn complete<'py>(&self, py: Python<'py>, frame: Option<&Any<'py>>, text: &str) -> PyResult<Vec<String>> {
        let before = text.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_');
        let source = frame.and_then(|it| it.cast::<Call>().ok()?.get().0.get(py).source());
        let module = source.map(|it| self.variables(py, Subject::Module(it), None)).transpose()?.unwrap_or_default();
        let names = entries_of(&self.variables_of(py, frame)?)?
            .into_iter()
            .chain(module)
            .filter_map(|(name, _)| Obj::from(&name).string());
        Ok(names.filter(|name| !before.ends_with('.') && name.starts_with(&text[before.len()..])).collect())
    }

    fn look<'py>(&self, value: &Any<'py>, width: usize, own_repr: &mut OwnRepr) -> PyResult<Look<'py>> {
        let object = Obj::from(value);
        let index = if object.is_none() { Some(0) } else { object.truth().map(|it| if it { 1 } else { 2 }) };
        let word = self.words.as_ref().zip(index).map(|(words, index)| Portrait::Text(words[index].clone()));
        Ok(match self.described(value)?.or(word) {
            Some(Portrait::Whole(look)) => look,
            Some(Portrait::Text(text)) => Look::of(value, text),
            None => Look::of(value, preview(value, width, own_repr)?),
        })
    }

    fn recording(&self) -> Option<&dyn Recorded> {
        self.recorder.as_ref().map(|_| self as &dyn Recorded)
    }
}

impl Recorded for Hooks {
    fn catch_up(&self, py: Python) {
        _ = self.recorder.iter().try_for_each(|recorder| recorder.catch_up(py, self, None));
    }

    fn id_of(&self, value: Obj) -> Option<u64> {
        self.recorder.as_ref()?.with_heap(|heap| heap.id_of(value))?
    }

    fn object<'py>(&self, py: Python<'py>, id: u64) -> Option<Any<'py>> {
        self.recorder.as_ref()?.with_heap(|heap| heap.object(py, id))?
    }

    fn keys(&self, map: Obj, keys: &[Obj]) -> Vec<Option<Value>> {
        self.recorder.as_ref().and_then(|it| it.with_heap(|heap| heap.keys(map.py(), map, keys))).unwrap_or_default()
    }
}
