//! How a Python value shows and expands at a stop.

mod attributes;
mod items;
mod preview;
mod words;

use pyo3::{
    prelude::*,
    types::{PyString, PyType},
};

pub use self::{
    attributes::{Unread, attributes, is_special, names_of, peek},
    items::Items,
    preview::{OwnRepr, dataclass_fields, gently, preview},
    words::{Unable, address_text, clip, explain, is_literal, message_of, module_text, of_class, qualified_name},
};
use crate::interpreter::Obj;

/// How many characters a value has in a list.
pub const WIDTH: usize = 200;

/// A value, as a person sees it. Its parts are read when it is expanded.
#[derive(Clone)]
pub struct Look<'py> {
    pub text: String,
    pub type_name: String,
    pub fields: Option<Fields<'py>>,
    pub items: Option<Items<'py>>,
    /// It is a function, a method, or a class that shows as classes do.
    pub is_code: bool,
}

/// The named parts of a value.
#[derive(Clone)]
pub enum Fields<'py> {
    Attributes(Bound<'py, PyAny>),
    Mapping(Bound<'py, PyAny>),
    /// What describes a table of pandas, in place of its insides.
    Outline(Bound<'py, PyAny>),
}

pub type Named<'py> = Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>;

impl<'py> Look<'py> {
    pub fn plain(type_name: &str, text: String) -> Self {
        Self { text, type_name: type_name.into(), fields: None, items: None, is_code: false }
    }

    /// As Python shows it, with this text. Its properties are listed, and their getters never run.
    pub fn of(value: &Bound<'py, PyAny>, text: String) -> Self {
        let (object, py) = (Obj::from(value), value.py());
        if value.is_instance_of::<Unread>() {
            return Self::plain("property", text);
        }
        let look = Self::plain(object.kind().name(), text);
        let is_routine = object.is_function()
            || object.method().is_some()
            || object.kind().full_name() == "builtin_function_or_method";
        if object.is_scalar() || is_routine || matches!(object.kind().full_name(), "complex" | "range" | "object") {
            return Self { is_code: is_routine, ..look };
        }
        if let Some(items) = Items::of_table(value) {
            return Self { fields: Some(Fields::Outline(value.clone())), items: Some(items), ..look };
        }
        let items = Items::of_builtin(value);
        let fields = (!items.as_ref().is_some_and(Items::is_all_there_is)).then(|| Fields::Attributes(value.clone()));
        // A session shows a class in one way, so one that shows itself otherwise is left as any other object.
        let shower = |kind: Obj<'py>| kind.inherited(intern!(py, "__repr__"));
        let is_code = object.is_class() && shower(object.kind()) == shower((&py.get_type::<PyType>()).into());
        Self { fields, items, is_code, ..look }
    }
}

impl<'py> Fields<'py> {
    pub fn read(&self) -> PyResult<Named<'py>> {
        match self {
            Self::Attributes(value) => Ok(attributes(value)),
            Self::Mapping(mapping) => entries_of(mapping),
            Self::Outline(table) => {
                let names = ["shape", "dtypes", "index"].map(|name| PyString::new(table.py(), name));
                names.into_iter().map(|name| Ok((name.clone().into_any(), table.getattr(name)?))).collect()
            }
        }
    }

    /// Returns what the field then holds.
    pub fn assign(&self, name: &Bound<'py, PyAny>, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Attributes(owner) | Self::Outline(owner) => {
                owner.setattr(name.cast::<PyString>()?, value).and_then(|()| peek(owner, name))
            }
            Self::Mapping(mapping) => mapping.set_item(name, value).and_then(|()| mapping.get_item(name)),
        }
    }
}

/// Those of any mapping. A dict is read as such, whatever a subclass overrides.
pub fn entries_of<'py>(mapping: &Bound<'py, PyAny>) -> PyResult<Named<'py>> {
    if Obj::from(mapping).is_any_dict() {
        return Ok(Obj::from(mapping).entries(0).map(|(_, key, value)| (key.own(), value.own())).collect());
    }
    mapping.call_method0(intern!(mapping.py(), "items"))?.try_iter()?.map(|entry| entry?.extract()).collect()
}

/// The name that a key shows as.
pub fn name_of_key(key: &Bound<PyAny>) -> String {
    Obj::from(key).string().unwrap_or_else(|| gently(key, WIDTH))
}
