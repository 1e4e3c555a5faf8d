//! Answering a debugger's questions about a stopped program.

use std::{collections::HashMap, time::Duration};

use pyo3::{
    exceptions::{PyException, PySystemExit},
    prelude::*,
};
use stillframe_client::proto::Purpose;
use stillframe_core::{Answer, Callable, Description, Handle, Part, Parts, Request, Slot, Subject, is_same_key, text};

use super::Host;
use crate::{
    interpreter::{Interrupted, Obj},
    showing::{Look, Named, OwnRepr, Unable, WIDTH, address_text, clip, explain, name_of_key, qualified_name},
};

type Any<'py> = Bound<'py, PyAny>;

/// How long a `__repr__` may take. Once one has not returned, the next has less time.
pub const PATIENCE: Duration = Duration::from_millis(1500);
const SHORT_PATIENCE: Duration = Duration::from_millis(200);
/// A value that was asked for by name gets more room than one of a list.
const EVALUATED_WIDTH: usize = 10_000;
const MOST_NAMED: usize = 10_000;
const GONE: &str = "that is not part of the present stop.";

/// The handles that one stop gave out, and the live objects that they stand for.
pub struct Inspection<'a, 'py, H> {
    py: Python<'py>,
    host: &'a H,
    frames: HashMap<Handle, Any<'py>>,
    values: Vec<(Any<'py>, Look<'py>)>,
    /// The classes whose `__repr__` has not returned.
    stuck: Vec<Any<'py>>,
}

/// How much of the program's code a description may run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Care {
    /// Any `__repr__`, for a while.
    Patient,
    /// None, and it does without.
    Gentle,
    /// None, and it fails.
    Strict,
}

impl<'a, 'py, H: Host> Inspection<'a, 'py, H> {
    pub fn new(py: Python<'py>, host: &'a H) -> Self {
        Self { py, host, frames: HashMap::new(), values: Vec::new(), stuck: Vec::new() }
    }

    pub fn answer(&mut self, request: Request) -> PyResult<Answer> {
        let (py, host) = (self.py, self.host);
        Ok(match request {
            Request::Stacks => {
                self.values.clear();
                let (stacks, frames) =
                    host.stacks(py, &mut |it| self.describe(it, WIDTH, Care::Gentle).unwrap_or_default())?;
                self.frames = frames.into_iter().collect();
                Answer::Stacks(stacks)
            }
            Request::TopVariables(frame) => {
                Answer::Parts(self.parts(Subject::Frame(frame), true, 0, 0, Care::Strict)?)
            }
            Request::Parts { of, named, start, count } => {
                Answer::Parts(self.parts(of, named, start as usize, count as usize, Care::Patient)?)
            }
            Request::Evaluate { frame, expression, purpose } => {
                let value = host.evaluate(py, self.frame(frame)?.as_ref(), &expression, purpose);
                self.result(value, if purpose == Purpose::Clipboard { text::LONGEST_COPY } else { EVALUATED_WIDTH })?
            }
            Request::Assign { frame, slot, value } => {
                let held = self.assign(self.frame(frame)?, slot, &value);
                self.result(held.map(Some), EVALUATED_WIDTH)?
            }
            Request::Complete { frame, text } => {
                Answer::Names(host.complete(py, self.frame(frame)?.as_ref(), &text)?)
            }
            Request::Edit { source, text } => {
                let report = host.edit(py, source, text);
                host.recording().into_iter().for_each(|it| it.catch_up(py));
                Answer::Report(report?)
            }
            Request::Jump { frame, line, .. } => {
                host.jump(&self.frame(Some(frame))?.ok_or_else(gone)?, line).map(|()| Answer::Done)?
            }
        })
    }

    fn result(&mut self, value: PyResult<Option<Any<'py>>>, width: usize) -> PyResult<Answer> {
        self.host.recording().into_iter().for_each(|it| it.catch_up(self.py));
        Ok(Answer::Value(value?.map(|it| self.describe(&it, width, Care::Patient)).transpose()?))
    }

    fn frame(&self, activation: Option<Handle>) -> PyResult<Option<Any<'py>>> {
        activation.map(|it| self.frames.get(&it).cloned().ok_or_else(gone)).transpose()
    }

    fn frame_of(&self, scope: Subject) -> PyResult<Option<Any<'py>>> {
        self.frame(if let Subject::Frame(it) | Subject::Closure(it) = scope { Some(it) } else { None })
    }

    /// `None` for a scope.
    fn value(&self, subject: Subject) -> PyResult<Option<(Any<'py>, Look<'py>)>> {
        match subject {
            Subject::Value(handle) => self.values.get(handle as usize).cloned().ok_or_else(gone).map(Some),
            Subject::Recorded(id) => {
                let value = self.host.recording().and_then(|it| it.object(self.py, id)).ok_or_else(gone)?;
                let look = self.host.look(&value, 1, &mut |_| Ok(String::new()))?;
                Ok(Some((value, look)))
            }
            _ => Ok(None),
        }
    }

    fn named(&self, subject: Subject) -> PyResult<Named<'py>> {
        match self.value(subject)? {
            Some((_, look)) => look.fields.map_or_else(|| Ok(Vec::new()), |fields| fields.read()),
            None => self.host.variables(self.py, subject, self.frame_of(subject)?.as_ref()),
        }
    }

    fn parts(&mut self, subject: Subject, named: bool, start: usize, count: usize, care: Care) -> PyResult<Parts> {
        let mut parts = Parts::default();
        for (name, value) in if named { self.named(subject)? } else { Vec::new() }.iter().take(MOST_NAMED) {
            parts.named.push(Part::new(name_of_key(name), self.describe(value, WIDTH, care)?));
        }
        let Some((owner, Look { items: Some(items), .. })) = self.value(subject)? else { return Ok(parts) };
        parts.length = Some(items.len()? as u64);
        let page = items.page(start, count)?;
        let keys = Vec::from_iter(page.iter().filter_map(|(key, _)| key.as_ref().map(Obj::from)));
        let mut keys = self.host.recording().map(|it| it.keys((&owner).into(), &keys)).unwrap_or_default().into_iter();
        for (index, (key, value)) in (start..).zip(&page) {
            let name = self.with_repr(care, |own_repr| items.name(index, key.as_ref(), own_repr))?;
            parts.items.push(Part { name, key: keys.next().flatten(), value: self.describe(value, WIDTH, care)? });
        }
        Ok(parts)
    }

    /// Returns what the slot then holds.
    fn assign(&self, frame: Option<Any<'py>>, slot: Slot, expression: &str) -> PyResult<Any<'py>> {
        let value = self.host.evaluate(self.py, frame.as_ref(), expression, Purpose::Watch)?;
        let value = value.ok_or_else(|| Unable::new_err(format!("`{expression}` has no value.")))?;
        let items_of =
            |subject| self.value(subject)?.and_then(|(owner, look)| Some((owner, look.items?))).ok_or_else(gone);
        match slot {
            Slot::Expression(target) => self.host.assign(frame.as_ref(), &target, &value),
            Slot::Item(subject, index) => items_of(subject)?.1.assign(index as usize, &value),
            Slot::Entry(subject, wanted) => {
                let (owner, items) = items_of(subject)?;
                let page = items.page(0, usize::MAX)?;
                let keys = Vec::from_iter(page.iter().filter_map(|(key, _)| key.as_ref().map(Obj::from)));
                let keys = self.host.recording().ok_or_else(gone)?.keys((&owner).into(), &keys);
                let mut matches =
                    keys.iter().enumerate().filter(|(_, key)| key.as_ref().is_some_and(|it| is_same_key(it, &wanted)));
                match (matches.next(), matches.next()) {
                    (Some((index, _)), None) => items.assign(index, &value),
                    (Some(_), Some(_)) => Err(Unable::new_err("that entry cannot be told from another.")),
                    (None, _) => Err(Unable::new_err("that entry is gone.")),
                }
            }
            Slot::Member(subject, name) => {
                let find = || {
                    let found = self.named(subject)?.into_iter().find(|(key, _)| name_of_key(key) == name);
                    found.ok_or_else(|| Unable::new_err(format!("there is no `{name}` to assign to.")))
                };
                match self.value(subject)?.and_then(|(_, look)| look.fields) {
                    Some(fields) => fields.assign(&find()?.0, &value),
                    None => self
                        .host
                        .store(subject, self.frame_of(subject)?.as_ref(), &find()?.0, &value)
                        .and_then(|()| Ok(find()?.1)),
                }
            }
        }
    }

    fn describe(&mut self, value: &Any<'py>, width: usize, care: Care) -> PyResult<Description> {
        let (host, object) = (self.host, Obj::from(value));
        let look = match self.with_repr(care, |own_repr| host.look(value, width, own_repr)) {
            Err(error) if care != Care::Strict && error.is_instance_of::<PyException>(self.py) => {
                Look::plain("", format!("<cannot be shown: {}>", explain(self.py, &error)))
            }
            look => look?,
        };
        let mut description = Description::new(clip(look.type_name.clone(), WIDTH), clip(look.text.clone(), width));
        description.length = look.items.as_ref().and_then(|items| items.len().ok()).map(|it| it as u64);
        description.callable = look.is_code.then(|| self.callable(value, care)).transpose()?;
        if look.fields.is_some() || look.items.is_some() {
            // A class that is shown as an object is not the recording's.
            description.recorded =
                host.recording().filter(|_| look.is_code == object.is_class()).and_then(|it| it.id_of(object));
            description.handle = Some(self.values.len() as Handle);
            self.values.push((value.clone(), look));
        }
        Ok(description)
    }

    fn callable(&mut self, value: &Any<'py>, care: Care) -> PyResult<Callable> {
        let object = Obj::from(value);
        if object.is_class() {
            return Ok(Callable::Class { name: object.name().into(), identity: object.address() as u64 });
        }
        let (name, function) = (qualified_name(object), object.method().map_or(object, |(function, _)| function));
        let routine = function.function().and_then(|(code, _)| self.host.routine(code));
        let receiver = object.receiver().map(Obj::own);
        // A method can be bound to another, and so on without end.
        let receiver = receiver.filter(|it| Obj::from(it).receiver().is_none());
        let receiver = receiver.map(|it| self.describe(&it, WIDTH, care)).transpose()?.map(Box::new);
        Ok(Callable::Function { name, routine, receiver })
    }

    fn with_repr<T>(&mut self, care: Care, work: impl FnOnce(&mut OwnRepr) -> T) -> T {
        let (py, link, stuck) = (self.py, self.host.link(), &mut self.stuck);
        work(&mut |value| {
            let kind = Obj::from(value).kind();
            let given_up = || Ok(format!("<{} whose repr did not return>", kind.name()));
            match care {
                Care::Gentle => return Ok(address_text(value.into())),
                Care::Strict => return Err(Unable::new_err("that would run the program's code.")),
                Care::Patient if stuck.iter().any(|it| Obj::from(it).address() == kind.address()) => return given_up(),
                Care::Patient => {}
            }
            let patience = if stuck.is_empty() { PATIENCE } else { SHORT_PATIENCE };
            match link.watchdog().guard(py, Some(patience), || own_repr(value)) {
                Err(error) if error.is_instance_of::<Interrupted>(py) && !link.arming(py).is_cancelled => {
                    stuck.push(value.get_type().into_any().unbind().into_bound(py));
                    given_up()
                }
                outcome => outcome,
            }
        })
    }
}

/// It fails only if it is interrupted.
pub fn own_repr(value: &Bound<PyAny>) -> PyResult<String> {
    let py = value.py();
    match value.repr() {
        Ok(text) => Ok(Obj::from(&text).string().unwrap_or_default()),
        Err(error) if error.is_instance_of::<PyException>(py) || error.is_instance_of::<PySystemExit>(py) => {
            let names = [value, error.value(py).as_any()].map(|it| Obj::from(it).kind().name());
            Ok(format!("<{} whose repr raised {}>", names[0], names[1]))
        }
        Err(error) => Err(error),
    }
}

fn gone() -> PyErr {
    Unable::new_err(GONE)
}
