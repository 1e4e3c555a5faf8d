//! What to send for a value, and how to tell later whether a place still holds it.

use std::{
    hash::{BuildHasher, Hash},
    rc::Rc,
};

use foldhash::fast::FixedState;
use pyo3::prelude::*;
use stillframe_client::proto::{Array, Marker, Opaque, Value, value::Kind};
use stillframe_core::Packed;

use super::{Body, Scribe, layout::Shape, texts::LONG};
use crate::{
    interpreter::{Handle, Obj, Owned, Registry},
    showing::{WIDTH, address_text, clip, gently, is_literal},
};

pub(super) const NOT_CAPTURED: Packed = Packed::Marker(Marker::NotCaptured);
/// A longer integer is kept as text.
const MOST_BITS: usize = 1000;
const CUT_WIDTH: usize = 1000;

/// What a place held when the session was last told. An address alone could by now be another value's.
#[derive(Default)]
pub enum Part {
    #[default]
    Unbound,
    /// No one can tell that it is kept alive, until the place is next looked at.
    Held(Owned),
    Followed(Handle),
    /// An address, and a print of all else that its packed form depends on.
    Printed(usize, u32),
}

/// Whether packing may start to follow an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Deep,
    Shallow,
}

impl Part {
    #[inline]
    pub fn is_bound(&self) -> bool {
        !matches!(self, Self::Unbound)
    }

    /// Zero if it is known to be gone.
    pub(super) fn address(&self, py: Python, registry: &Registry) -> usize {
        match self {
            Self::Held(held) => held.get(py).address(),
            Self::Followed(handle) => registry.object(py, *handle).map_or(0, Obj::address),
            Self::Printed(address, _) => *address,
            Self::Unbound => 0,
        }
    }
}

impl<'py> Scribe<'_, 'py> {
    #[inline]
    pub fn is_same(&self, part: &Part, value: Option<Obj>) -> bool {
        match (part, value) {
            (Part::Held(held), Some(value)) => held.is(value) || (self.portrays && is_equal(held.get(self.py), value)),
            (Part::Followed(handle), Some(value)) => self.heap.registry.names(*handle, value),
            (Part::Printed(address, print), Some(value)) => {
                *address == value.address() && self.has_print(value, *print)
            }
            (Part::Unbound, None) => true,
            (Part::Unbound, Some(_)) | (_, None) => false,
        }
    }

    /// It may run Python code.
    #[inline]
    pub(super) fn pack(&mut self, value: &Bound<'py, PyAny>, reach: Reach) -> (Part, Packed) {
        let object = Obj::from(value);
        let short = if object.is_str() { self.heap.short_texts.pack(object) } else { short_scalar(object) };
        match short.filter(|_| !self.portrays) {
            Some(packed) => (Part::Held(object.keep()), packed),
            None => self.pack_other(value, reach),
        }
    }

    fn pack_other(&mut self, value: &Bound<'py, PyAny>, reach: Reach) -> (Part, Packed) {
        let object = Obj::from(value);
        if let Some(handle) = self.heap.registry.find(object) {
            let shadow = &self.heap.shadows[handle.slot()];
            match &shadow.body {
                Body::Object(_) if object.is_tuple() && self.was_reused(handle, object) => {
                    self.heap.registry.retire(handle)
                }
                Body::Object(_) => return (Part::Followed(handle), Packed::Object(shadow.id)),
                Body::Constant(packed) => return (Part::Followed(handle), Packed::clone(packed)),
                Body::Text => return (Part::Followed(handle), Packed::Kept(shadow.id)),
                Body::Bare | Body::Class(_) | Body::Namespace(_) => {}
            }
        }
        match self.portrays.then(|| self.language.portray(value)).flatten() {
            Some(portrait) => self.pack_portrait(value, portrait),
            None => self.pack_new(value, reach),
        }
    }

    pub(super) fn pack_new(&mut self, value: &Bound<'py, PyAny>, reach: Reach) -> (Part, Packed) {
        let object = Obj::from(value);
        if object.is_scalar() {
            return self.pack_long_text(object).unwrap_or_else(|| (Part::Held(object.keep()), self.scalar(value)));
        }
        let (handle, class) = self.class(object.kind());
        let layout = &class.layout;
        let packed = match layout.shape {
            Shape::Object => return self.follow(value, (handle, &class), reach),
            Shape::Class => return self.pack_class(object, reach),
            Shape::Steady | Shape::Harmless => {
                let text = object.repr_as(layout.base(object)).unwrap_or_else(|_| "…".into());
                let packed = self.words(object, clip(text, WIDTH));
                return if layout.shape == Shape::Steady {
                    self.constant(object, packed)
                } else {
                    (Part::Held(object.keep()), packed)
                };
            }
            Shape::Routine => self.pack_function(object, reach),
            Shape::Module => self.pack_module(object),
            Shape::Faceless => {
                self.words(object, format!("{} at {:#x}>", class.start_of_text(object), object.address()))
            }
            Shape::Withheld => Packed::Marker(Marker::Withheld),
            Shape::Uncaptured if object.kind().full_name() == "slice" && is_plain_slice(object) => {
                let text = object.repr_as(object.kind()).unwrap_or_default();
                return (Part::Held(object.keep()), self.words(object, clip(text, WIDTH)));
            }
            Shape::Uncaptured => NOT_CAPTURED,
        };
        (self.printed(object), packed)
    }

    /// As `pack`, but no two keys of a dict get the same.
    pub(super) fn pack_key(&mut self, key: &Bound<'py, PyAny>) -> (Part, Packed) {
        let object = Obj::from(key);
        if let Some(packed) =
            object.is_str().then(|| self.heap.short_texts.pack(object)).flatten().or_else(|| literal(object))
        {
            let is_portrayed = self.portrays && !object.is_tuple() && !object.is_int() && !object.is_str();
            return if is_portrayed { self.pack(key, Reach::Deep) } else { (Part::Held(object.keep()), packed) };
        }
        let layout = self.class(object.kind()).1.layout.clone();
        let is_meant = layout.shape == Shape::Class || (layout.shape == Shape::Object && layout.collection.is_none());
        if let Some(packed @ (Part::Followed(_), _)) = is_meant.then(|| self.pack(key, Reach::Deep)) {
            return packed;
        }
        let steady =
            matches!(layout.shape, Shape::Steady | Shape::Harmless).then(|| object.repr_as(layout.base(object)).ok());
        let text = steady.flatten().or_else(|| (object.is_scalar() || object.is_module()).then(|| gently(key, WIDTH)));
        let text =
            text.map_or_else(|| address_text(object), |it| format!("{} at {:#x}", clip(it, WIDTH), object.address()));
        (self.printed(object), opaque(object.kind().name(), text))
    }

    pub(super) fn constant(&mut self, value: Obj, packed: Packed) -> (Part, Packed) {
        let handle = self.heap.registry.find(value).unwrap_or_else(|| self.heap.enter(value, 0, Body::Bare));
        self.heap.shadows[handle.slot()].body = Body::Constant(Rc::new(packed.clone()));
        (Part::Followed(handle), packed)
    }

    pub(super) fn printed(&self, value: Obj) -> Part {
        let print = self.print(value);
        Part::Printed(value.address(), self.with_receiver(value, print).unwrap_or(print))
    }

    /// A method has not changed if its receiver is only followed later.
    fn has_print(&self, value: Obj, known: u32) -> bool {
        let print = self.print(value);
        print == known || self.with_receiver(value, print) == Some(known)
    }

    /// A handle tells a method's receiver from the next object at its address.
    fn with_receiver(&self, method: Obj, print: u32) -> Option<u32> {
        Some(hash((print, self.heap.registry.find(method.receiver()?)?)) as u32)
    }

    pub(super) fn print(&self, value: Obj) -> u32 {
        // A name can be freed, and its address given to the next.
        let of_name = |name: Obj| name.text_hash().unwrap_or(name.address());
        let of_function = |it: Obj| it.function().map(|(code, name)| (code.address(), of_name(name)));
        let of_method = |(function, receiver): (Obj, Obj)| {
            (of_function(function).map_or(function.address(), |it| hash(it) as usize), receiver.address())
        };
        let of_builtin =
            || value.builtin().map(|(definition, receiver)| (definition, receiver.map_or(0, Obj::address)));
        let of_module = || value.is_module().then(|| (self.module_symbol(value).unwrap_or(0) as usize, 0));
        let parts = of_function(value).or_else(|| value.method().map(of_method)).or_else(of_builtin).or_else(of_module);
        hash(parts.unwrap_or((value.kind().address(), 0))) as u32
    }

    /// A value that is only its type's name and a text.
    pub(super) fn words(&mut self, value: Obj, text: String) -> Packed {
        Packed::Opaque(self.batch().name(value.kind().name()), text)
    }

    /// Whole if it can be, and otherwise the start of its text.
    pub(super) fn scalar(&mut self, value: &Bound<PyAny>) -> Packed {
        literal(value.into())
            .or_else(|| short_scalar(value.into()))
            .unwrap_or_else(|| opaque(Obj::from(value).kind().name(), gently(value, CUT_WIDTH)))
    }
}

#[inline]
fn short_scalar(value: Obj) -> Option<Packed> {
    match () {
        () if value.is_int() => value.int().map(Packed::Integer),
        () if value.is_str() => value.short_text(LONG).map(Packed::Text),
        () if value.is_none() => Some(Packed::Marker(Marker::Null)),
        () => value.truth().map(Packed::Boolean).or_else(|| value.float().map(Packed::Float)),
    }
}

/// A scalar that is whole and equal to itself, or a tuple of such values as an array.
pub(super) fn literal(value: Obj) -> Option<Packed> {
    if !is_literal(value) {
        return None;
    }
    let whole = |kind: Kind| Some(Packed::Whole(Box::new(kind.into())));
    match short_scalar(value) {
        Some(packed) => Some(packed),
        None if value.is_int() => {
            let bits: usize = value.own().call_method0(intern!(value.py(), "bit_length")).ok()?.extract().ok()?;
            whole(Kind::BigInteger((bits <= MOST_BITS).then(|| value.repr_as(value.kind()).ok())??))
        }
        None if value.is_tuple() => {
            let elements = value.array().iter().map(|&part| literal(part?).map(as_value)).collect::<Option<_>>()?;
            let shown = Opaque { type_name: "tuple".into(), text: gently(&value.own(), WIDTH) };
            Some(Packed::Whole(Box::new(Value {
                shown: Some(shown.into()),
                ..Array { elements, ..Default::default() }.into()
            })))
        }
        None => match value.bytes() {
            Some(bytes) => whole(Kind::Binary(Some(bytes).filter(|it| it.len() <= super::texts::LONGEST)?.into())),
            None => value
                .characters()
                .filter(|&it| it <= super::texts::LONGEST)
                .and_then(|it| value.text(it)?.ok())
                .map(Packed::Text),
        },
    }
}

/// What the session makes of a key, or of a scalar.
pub(super) fn as_value(packed: Packed) -> Value {
    match packed {
        Packed::Integer(integer) => integer.into(),
        Packed::Boolean(truth) => truth.into(),
        Packed::Marker(marker) => marker.into(),
        Packed::Object(id) => Value::object(id),
        Packed::Float(number) => number.into(),
        Packed::Text(text) => text.into(),
        Packed::Whole(value) => *value,
        Packed::Repeated(repeated) => repeated.value().clone(),
        Packed::Opaque(..) | Packed::Kept(_) | Packed::Extended(..) => Marker::NotCaptured.into(),
    }
}

pub(super) fn opaque(type_name: &str, text: String) -> Packed {
    Packed::Whole(Box::new(Opaque { type_name: stillframe_core::text::name_for(type_name), text }.into()))
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn is_plain_slice(slice: Obj) -> bool {
    slice.referents(slice.kind(), 3).into_iter().all(Obj::is_scalar)
}

/// A part that a description computes again has not been written to.
fn is_equal(old: Obj, new: Obj) -> bool {
    match old.float() {
        _ if old.kind().address() != new.kind().address() || !old.is_scalar() => false,
        Some(number) => new.float().map(f64::to_bits) == Some(number.to_bits()),
        None => old.own().eq(new.own()).unwrap_or(false),
    }
}
