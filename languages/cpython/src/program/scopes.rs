//! The variables of a frame, read afresh each time and written through to the real ones.
//!
//! Before 3.13, asking for `f_locals` would copy them into the dict that the program may have from `locals()`.

use std::rc::Rc;

use pyo3::{prelude::*, types::PyFrame};

use super::code::{Code, Codes, Variable};
use crate::{
    interpreter::{Frame, Obj},
    recording::is_hidden,
    showing::{Named, Unable, entries_of},
};

type Any<'py> = Bound<'py, PyAny>;

pub struct Scope<'a, 'py> {
    pub object: &'a Bound<'py, PyFrame>,
    code: Rc<Code>,
    /// A console has made a variable in some function.
    may_have_extras: bool,
}

impl<'a, 'py> Scope<'a, 'py> {
    pub fn new(codes: &Codes, object: &'a Bound<'py, PyFrame>, may_have_extras: bool) -> Self {
        Self { object, code: codes.of(object.into()), may_have_extras }
    }

    pub fn globals(&self) -> Any<'py> {
        self.frame().globals().map_or_else(|| pyo3::types::PyDict::new(self.object.py()).into_any(), Obj::own)
    }

    /// Whether its only variables are its module's.
    pub fn is_global(&self) -> bool {
        !self.code.is_function() && self.frame().names() == self.frame().globals() && self.slots().next().is_none()
    }

    /// Without what it has of the functions around it.
    pub fn locals(&self) -> PyResult<Named<'py>> {
        let mut variables = self.names().map(|it| entries_of(&it)).transpose()?.unwrap_or_default();
        // A function's mapping has copies of its slots.
        let is_slot = |name: &Any| {
            if self.code.is_function() {
                self.slot(name).is_some()
            } else {
                self.slots().any(|(it, _)| it.name.is(name.into()))
            }
        };
        variables.retain(|(name, _)| !is_hidden(name.into()) && !is_slot(name));
        let own = self.slots().filter(|(it, _)| !it.is_free).map(|it| self.named(it));
        Ok(own.chain(variables).collect())
    }

    pub fn closure(&self) -> Named<'py> {
        self.slots().filter(|(it, _)| it.is_free && self.code.is_function()).map(|it| self.named(it)).collect()
    }

    pub fn has_closure(&self) -> bool {
        self.code.is_function() && self.code.variables(self.frame()).iter().any(|it| it.is_free && !it.is_hidden)
    }

    pub fn receiver(&self) -> Option<Any<'py>> {
        let name = intern!(self.object.py(), "self");
        self.code
            .variables(self.frame())
            .first()
            .filter(|it| it.name.is(name.into()) && !it.is_free)
            .and_then(|_| self.get(name))
    }

    /// All but its globals, even those of a class body's function.
    pub fn visible(&self) -> PyResult<Named<'py>> {
        let free = self.slots().filter(|(it, _)| it.is_free).map(|it| self.named(it));
        Ok(free.chain(self.locals()?).collect())
    }

    /// One of those.
    pub fn get(&self, name: &Any<'py>) -> Option<Any<'py>> {
        let of_slot = self.slots().find(|(it, _)| it.name.is(name.into())).map(|(_, value)| value.own());
        let is_copy = self.code.is_function() && self.may_have_extras && self.slot(name).is_some();
        of_slot.or_else(|| self.names().filter(|_| !is_copy)?.get_item(name).ok())
    }

    /// Stores in a name that its code can assign to, or with `None` unbinds it. One that is only a global stays one.
    pub fn set(&self, name: &Any<'py>, value: Option<&Any<'py>>) -> PyResult<()> {
        let (py, globals) = (name.py(), self.globals());
        let slot = self
            .slot(name)
            .filter(|_| self.code.is_function() || self.slots().any(|(it, _)| it.name.is(name.into()) && !it.is_free));
        let mapping = match slot {
            Some(slot) => return self.set_slot(slot, name, value),
            None if self.get(name).is_none() && globals.contains(name)? => globals,
            None if self.code.is_function() => self.object.getattr(intern!(py, "f_locals"))?,
            None => self.names().unwrap_or(globals),
        };
        value.map_or_else(|| mapping.del_item(name), |value| mapping.set_item(name, value))
    }

    fn set_slot(&self, slot: usize, name: &Any<'py>, value: Option<&Any<'py>>) -> PyResult<()> {
        let (py, frame) = (name.py(), self.frame());
        let variable = &self.code.variables(frame)[slot];
        match (frame.slots().get(slot).filter(|it| variable.is_shared && it.is_cell()), value) {
            (Some(cell), Some(value)) => cell.own().setattr(intern!(py, "cell_contents"), value)?,
            (Some(cell), None) => cell.own().delattr(intern!(py, "cell_contents"))?,
            #[cfg(Py_3_13)]
            (None, value) => {
                value.into_iter().try_for_each(|it| self.object.getattr(intern!(py, "f_locals"))?.set_item(name, it))?
            }
            #[cfg(not(Py_3_13))]
            (None, value) => frame.set_slot(slot, value.cloned()),
        }
        if variable.value(frame.slots().get(slot)) == value.map(Into::into) {
            return Ok(());
        }
        Err(Unable::new_err(format!("CPython does not let `{name}` be changed here.")))
    }

    fn frame(&self) -> Frame<'py> {
        self.object.into()
    }

    fn slot(&self, name: &Any) -> Option<usize> {
        let (py, text) = (name.py(), Obj::from(name).string());
        self.code
            .variables(self.frame())
            .iter()
            .position(|it| !it.is_hidden && (it.name.is(name.into()) || it.name.get(py).string() == text))
    }

    /// Those that are bound.
    fn slots(&self) -> impl Iterator<Item = (&Variable, Obj<'py>)> {
        let (frame, slots) = (self.frame(), self.frame().slots());
        let variables = self.code.variables(frame).iter().enumerate().filter(|(_, it)| !it.is_hidden);
        variables.filter_map(move |(slot, variable)| Some((variable, variable.value(slots.get(slot))?)))
    }

    fn named(&self, (variable, value): (&Variable, Obj<'py>)) -> (Any<'py>, Any<'py>) {
        (variable.name.get(value.py()).own(), value.own())
    }

    /// The mapping of a module or a class body, or the one that has what a console has added to a function.
    fn names(&self) -> Option<Any<'py>> {
        match self.code.is_function() {
            true if !self.may_have_extras => None,
            true if cfg!(Py_3_13) => self.object.getattr(intern!(self.object.py(), "f_locals")).ok(),
            _ => self.frame().names().map(Obj::own),
        }
    }
}
