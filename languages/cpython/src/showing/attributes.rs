//! Reading an object's attributes without running its code.

use std::collections::HashSet;

use pyo3::{exceptions::PyAttributeError, prelude::*, types::PyString};

use super::Named;
use crate::interpreter::Obj;

/// What else there is to see of the types that are written in C, whose getters only read.
const HIDDEN: [(&str, &[&str]); 3] = [
    ("BaseException", &["args"]),
    ("numpy.ndarray", &["shape", "dtype"]),
    ("xml.etree.ElementTree.Element", &["tag", "attrib", "text", "tail"]),
];

/// Stands for the value of a property, which only its getter knows.
#[pyclass(frozen)]
pub struct Unread;

pub fn is_special(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
}

fn is_property(attribute: Obj) -> bool {
    attribute.kind().bases().any(|kind| matches!(kind.name(), "property" | "cached_property"))
}

/// An attribute's value, or `Unread` if a getter stands in the way.
pub fn peek<'py>(value: &Bound<'py, PyAny>, name: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (object, py) = (Obj::from(value), value.py());
    let (of_type, of_class) = (object.kind().inherited(name), object.inherited(name));
    let stored = object.stored_as(name).filter(|_| !object.is_class());
    if let Some(stored) = stored.filter(|_| !of_type.is_some_and(|it| it.kind().is_data_descriptor_class())) {
        return Ok(stored.own());
    }
    let Some(found) = of_class.or(of_type) else { return Err(PyAttributeError::new_err(name.clone().unbind())) };
    if !found.kind().is_descriptor_class() {
        return Ok(found.own());
    }
    if is_property(found) || (found.kind().is_mutable() && found.kind().name() != "_tuplegetter") {
        return Ok(Bound::new(py, Unread)?.into_any());
    }
    // What is left is built in: slots, functions and the fields of named tuples.
    let (found, get) = (found.own(), intern!(py, "__get__"));
    if of_class.is_some() {
        found.call_method1(get, (py.None(), value))
    } else {
        found.call_method1(get, (value, value.get_type()))
    }
}

/// As `dir`, without asking the object.
pub fn names_of(value: &Bound<PyAny>) -> Vec<String> {
    let object = Obj::from(value);
    let owners = [object].into_iter().chain(object.lineage()).chain(object.kind().lineage());
    owners.flat_map(Obj::stored).filter_map(|(name, _)| name.string()).collect()
}

/// What an object stores, then its slots and properties.
pub fn attributes<'py>(value: &Bound<'py, PyAny>) -> Named<'py> {
    let (object, py) = (Obj::from(value), value.py());
    let hidden = HIDDEN.iter().filter(|(base, _)| object.kind().bases().any(|it| it.full_name() == *base));
    let mut names = Vec::from_iter(hidden.flat_map(|(_, names)| *names).map(|name| PyString::new(py, name).into_any()));
    names.extend(object.stored().map(|(name, _)| name.own()));
    let is_listed = |attribute: Obj| is_property(attribute) || attribute.kind().full_name() == "member_descriptor";
    names.extend(
        object.kind().lineage().flat_map(Obj::stored).filter(|(_, it)| is_listed(*it)).map(|(name, _)| name.own()),
    );
    let mut seen = HashSet::new();
    names.retain(|name| {
        Obj::from(name).is_str() && Obj::from(name).string().is_some_and(|it| !is_special(&it) && seen.insert(it))
    });
    // A slot that was never assigned is no attribute yet.
    let read = |name| peek(value, name).ok().or_else(|| object.stored_as(name).map(Obj::own));
    names.iter().filter_map(|name| Some((name.clone(), read(name)?))).collect()
}
