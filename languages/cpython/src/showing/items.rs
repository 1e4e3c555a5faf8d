//! A collection's items by position.

use pyo3::{exceptions::PyIndexError, prelude::*};

use super::{OwnRepr, is_literal, preview};
use crate::interpreter::Obj;

const KEY_WIDTH: usize = 100;

/// An instance of one of these is read as such, whatever a subclass overrides.
const PLAIN: [&str; 8] =
    ["list", "tuple", "dict", "set", "frozenset", "collections.OrderedDict", "collections.deque", "mappingproxy"];
const WITH_MORE: [&str; 4] = ["bytearray", "array.array", "numpy.ndarray", "xml.etree.ElementTree.Element"];

/// A class of pandas, whose items are columns or labelled values.
pub(super) fn is_table(kind: Obj) -> bool {
    let module = || kind.stored_as(intern!(kind.py(), "__module__")).and_then(Obj::string);
    matches!(kind.name(), "DataFrame" | "Series") && module().is_some_and(|it| it.split('.').next() == Some("pandas"))
}

#[derive(Clone)]
pub struct Items<'py> {
    collection: Bound<'py, PyAny>,
    /// The class whose methods read it.
    reader: Bound<'py, PyAny>,
}

/// An item, with its key if it is an entry.
pub type Item<'py> = (Option<Bound<'py, PyAny>>, Bound<'py, PyAny>);

impl<'py> Items<'py> {
    pub fn of_builtin(value: &Bound<'py, PyAny>) -> Option<Self> {
        let is_known =
            |kind: &Obj| !kind.is_mutable() && PLAIN.iter().chain(&WITH_MORE).any(|&it| it == kind.full_name());
        let items = Self { collection: value.clone(), reader: Obj::from(value).kind().bases().find(is_known)?.own() };
        // An array may have no dimensions.
        items.len().is_ok().then_some(items)
    }

    pub(super) fn of_table(value: &Bound<'py, PyAny>) -> Option<Self> {
        Some(Self {
            collection: value.clone(),
            reader: Obj::from(value).kind().lineage().find(|it| is_table(*it))?.own(),
        })
    }

    /// A sequence, a mapping with any keys, or a set.
    pub fn of_any(value: &Bound<'py, PyAny>) -> Self {
        Self::of_builtin(value)
            .unwrap_or_else(|| Self { collection: value.clone(), reader: value.get_type().into_any() })
    }

    pub(super) fn is_all_there_is(&self) -> bool {
        self.collection.get_type().is(&self.reader) && PLAIN.contains(&Obj::from(&self.reader).full_name())
    }

    pub fn is_mapping(&self) -> bool {
        self.has(intern!(self.reader.py(), "values"))
    }

    pub fn len(&self) -> PyResult<usize> {
        if is_table((&self.reader).into()) {
            return self.reader.call_method1(intern!(self.reader.py(), "keys"), (&self.collection,))?.len();
        }
        self.reader.call_method1(intern!(self.reader.py(), "__len__"), (&self.collection,))?.extract()
    }

    pub fn page(&self, start: usize, count: usize) -> PyResult<Vec<Item<'py>>> {
        let (py, object) = (self.reader.py(), Obj::from(&self.collection));
        let read = |name| self.reader.call_method1(name, (&self.collection,));
        if matches!(Obj::from(&self.reader).full_name(), "list" | "tuple") {
            return Ok(object.array().iter().skip(start).take(count).flatten().map(|it| (None, it.own())).collect());
        }
        if self.is_mapping() {
            let entries = read(intern!(py, "items"))?.try_iter()?.skip(start).take(count);
            return entries.map(|entry| entry?.extract().map(|(key, value)| (Some(key), value))).collect();
        }
        if WITH_MORE.contains(&Obj::from(&self.reader).full_name()) {
            let item = |index| self.reader.call_method1(intern!(py, "__getitem__"), (&self.collection, index));
            return (start..self.len()?).take(count).map(|index| Ok((None, item(index)?))).collect();
        }
        read(intern!(py, "__iter__"))?.try_iter()?.skip(start).take(count).map(|item| Ok((None, item?))).collect()
    }

    /// `['key']` for an entry, and nothing for an item of a sequence. A key that its text may not identify gets its
    /// position too, so no two names are the same.
    pub fn name(&self, index: usize, key: Option<&Bound<'py, PyAny>>, own_repr: &mut OwnRepr) -> PyResult<String> {
        let Some(key) = key else {
            return Ok(if self.has(intern!(self.reader.py(), "__getitem__")) {
                String::new()
            } else {
                format!("#{index}")
            });
        };
        let text = preview(key, KEY_WIDTH, own_repr)?;
        let is_whole = text.chars().count() < KEY_WIDTH && is_literal(key.into()) && !text.contains("<int of ");
        Ok(if is_whole { format!("[{text}]") } else { format!("[{text}] #{index}") })
    }

    /// Returns what the item then holds.
    pub fn assign(&self, index: usize, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (key, _) =
            self.page(index, 1)?.pop().ok_or_else(|| PyIndexError::new_err(format!("there is no item {index}")))?;
        let key = key.unwrap_or(index.into_pyobject(value.py())?.into_any());
        self.collection.set_item(&key, value)?;
        self.collection.get_item(key)
    }

    fn has(&self, method: impl Into<Obj<'py>>) -> bool {
        Obj::from(&self.reader).inherited(method).is_some()
    }
}
