//! The common objects whose state is hidden in C. Each is read with calls that run no Python.

use pyo3::{prelude::*, types::PySlice};
use stillframe_client::proto::Opaque;
use stillframe_core::Packed;

use super::{
    Body, Scribe,
    fields::Facts,
    objects::Object,
    values::{NOT_CAPTURED, literal, opaque},
};
use crate::{
    interpreter::{Handle, Obj},
    showing::{WIDTH, address_text, clip, gently},
};

/// Each change sends the whole again, so a larger one has only its size.
const MOST_ELEMENTS: usize = 100;
const MOST_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    Bytes,
    Array,
    NumPy,
    Stream,
}

/// Its text, and its fields by name.
type Reading = (String, Vec<(String, Packed)>);

impl Hidden {
    pub fn of(base: Obj, is_exact: bool) -> Option<Self> {
        match base.full_name() {
            "bytearray" => Some(Self::Bytes),
            "array.array" => Some(Self::Array),
            // A subclass may mean something else by the same memory, as one with a mask does.
            "numpy.ndarray" if is_exact => Some(Self::NumPy),
            "_io.StringIO" | "_io.BytesIO" => Some(Self::Stream),
            _ => None,
        }
    }
}

impl<'py> Scribe<'_, 'py> {
    pub(super) fn refresh_hidden(
        &mut self,
        handle: Handle,
        id: u64,
        object: &mut Object,
        hidden: Hidden,
        value: Obj<'py>,
    ) {
        let (base, owned) = (object.layout.base(value).own(), value.own());
        let reading = match hidden {
            Hidden::Bytes => bytes(&base, &owned),
            Hidden::Array => array(&base, &owned),
            Hidden::NumPy => numpy(&owned),
            Hidden::Stream => stream(&base, &owned, &mut object.extra().is_large),
        };
        let (text, fields) = reading.unwrap_or_else(|_| (address_text(value), Vec::new()));
        let facts: Facts = fields.into_iter().map(|(name, packed)| (self.batch().name(&name), packed)).collect();
        if object.extra().shown.is_none() && hidden == Hidden::NumPy {
            self.share(handle, &owned);
        }
        self.update_facts(id, &mut object.extra().facts, facts);
        if !object.is_portrayed() {
            self.show(id, object, Opaque { type_name: value.kind().name().into(), text: clip(text, WIDTH) });
        }
    }

    /// The array that owns a view's memory, which is then followed too.
    pub(super) fn owner_of_memory(&mut self, array: &Bound<'py, PyAny>) -> Option<Handle> {
        let base = array.getattr(intern!(self.py, "base")).ok().filter(|it| it.get_type().is(array.get_type()))?;
        self.pack(&base, super::values::Reach::Deep);
        self.heap.registry.find((&base).into())
    }

    fn share(&mut self, view: Handle, array: &Bound<'py, PyAny>) {
        let Some(owner) = self.owner_of_memory(array) else { return };
        if let Body::Object(owner) = &self.heap.shadows[owner.slot()].body
            && let Ok(mut owner) = owner.try_borrow_mut()
        {
            let sharers = &mut owner.extra().sharers;
            if sharers.len() == sharers.capacity() {
                sharers.retain(|it| self.heap.registry.at(it.slot()) == Some(*it));
            }
            sharers.push(view);
        }
    }
}

fn scalar(value: &Bound<PyAny>) -> Packed {
    let object = Obj::from(value);
    object
        .float()
        .map(Packed::Float)
        .or_else(|| literal(object))
        .unwrap_or_else(|| opaque(object.kind().name(), gently(value, WIDTH)))
}

fn bytes(base: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<Reading> {
    let (py, length) = (value.py(), Obj::from(value).len_as(base.into()));
    let start = base.call_method1(intern!(py, "__getitem__"), (value, PySlice::new(py, 0, MOST_BYTES as isize, 1)))?;
    let whole = (length <= MOST_BYTES).then(|| start.extract::<Vec<u8>>()).transpose()?;
    let whole = whole.map_or(NOT_CAPTURED, |it| scalar(&pyo3::types::PyBytes::new(py, &it)));
    Ok((gently(&start, WIDTH), vec![("<length>".into(), Packed::Integer(length as i64)), ("<bytes>".into(), whole)]))
}

fn array(base: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<Reading> {
    let (object, length) = (Obj::from(value), Obj::from(value).len_as(base.into()));
    if length > MOST_ELEMENTS {
        return Ok((format!("<array of {length}>"), vec![("<items>".into(), NOT_CAPTURED)]));
    }
    let items =
        (0..length).filter_map(|index| Some((format!("[{index}]"), scalar(&object.item_as(base.into(), index)?))));
    Ok((object.repr_as(base.into())?, items.collect()))
}

fn numpy(value: &Bound<PyAny>) -> PyResult<Reading> {
    let py = value.py();
    let (shape, element) = (value.getattr(intern!(py, "shape"))?, value.getattr(intern!(py, "dtype"))?);
    let (name, sort) =
        (element.getattr(intern!(py, "type"))?, element.getattr(intern!(py, "kind"))?.extract::<char>()?);
    let name = Obj::from(&name).name();
    let mut fields =
        vec![("shape".into(), scalar(&shape)), ("dtype".into(), opaque("dtype", format!("dtype('{name}')")))];
    if value.getattr(intern!(py, "size"))?.extract::<usize>()? > MOST_ELEMENTS || !"biufcSU".contains(sort) {
        fields.push(("<items>".into(), NOT_CAPTURED));
        return Ok((format!("array(shape={}, dtype={name})", gently(&shape, WIDTH)), fields));
    }
    let items = value.call_method0(intern!(py, "tolist"))?;
    flatten((&items).into(), "", &mut fields);
    let suffix = if matches!(name, "int64" | "float64" | "bool" | "complex128") {
        String::new()
    } else {
        format!(", dtype={name}")
    };
    Ok((format!("array({}{suffix})", gently(&items, WIDTH)), fields))
}

fn flatten(items: Obj, indices: &str, fields: &mut Vec<(String, Packed)>) {
    if !items.is_list() {
        return fields.push((format!("[{}]", if indices.is_empty() { "()" } else { indices }), scalar(&items.own())));
    }
    for (index, item) in items.array().iter().flatten().enumerate() {
        flatten(*item, &if indices.is_empty() { index.to_string() } else { format!("{indices}, {index}") }, fields);
    }
}

fn stream(base: &Bound<PyAny>, value: &Bound<PyAny>, is_large: &mut bool) -> PyResult<Reading> {
    let py = value.py();
    let Ok(position) = base.call_method1(intern!(py, "tell"), (value,)) else {
        return Ok((address_text(value.into()), vec![("closed".into(), Packed::Boolean(true))]));
    };
    *is_large |= position.extract::<usize>()? > MOST_BYTES;
    let contents = (!*is_large).then(|| base.call_method1(intern!(py, "getvalue"), (value,))).transpose()?;
    *is_large |= contents.as_ref().is_some_and(|it| it.len().is_ok_and(|length| length > MOST_BYTES));
    let contents = contents.filter(|_| !*is_large).map_or(NOT_CAPTURED, |it| scalar(&it));
    Ok((address_text(value.into()), vec![("<value>".into(), contents)]))
}
