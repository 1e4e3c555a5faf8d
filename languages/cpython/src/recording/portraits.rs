//! Values as an interpreter's `describe` gives them. Their texts and parts may be computed from anything, so each
//! look at one describes it again.

use pyo3::prelude::*;
use stillframe_client::proto::{ObjectKind, Opaque, Value};
use stillframe_core::{Packed, text::name_for};

use super::{
    Body, Part, Scribe,
    layout::Shape,
    objects::{Contents, Object},
    values::{NOT_CAPTURED, Reach, as_value, literal, opaque},
};
use crate::{
    interpreter::{Handle, Obj},
    showing::{Items, Look, clip},
};

const WIDTH: usize = 1000;

/// What a language says of a value.
pub enum Portrait<'py> {
    /// All else is as Python has it.
    Text(String),
    Whole(Look<'py>),
}

impl Portrait<'_> {
    fn words(&self, value: Obj) -> Opaque {
        let (type_name, text) = match self {
            Self::Text(text) => (value.kind().name(), text),
            Self::Whole(look) => (look.type_name.as_str(), &look.text),
        };
        Opaque {
            type_name: stillframe_core::text::clip(type_name.into(), stillframe_core::text::LONGEST_NAME),
            text: clip(text.clone(), WIDTH),
        }
    }

    /// What an object of the session's cannot change.
    fn shape(&self) -> Option<(String, ObjectKind)> {
        let Self::Whole(look) = self else { return None };
        let kind = |items: &Items| if items.is_mapping() { ObjectKind::Map } else { ObjectKind::List };
        Some((look.type_name.clone(), look.items.as_ref().map_or(ObjectKind::Instance, kind)))
    }
}

impl<'py> Scribe<'_, 'py> {
    pub(super) fn pack_portrait(&mut self, value: &Bound<'py, PyAny>, portrait: Portrait) -> (Part, Packed) {
        let (object, words, shape) = (Obj::from(value), portrait.words(value.into()), portrait.shape());
        let (class_handle, class) = self.class(object.kind());
        let meaning = object.float().map(Packed::Float).or_else(|| literal(object).filter(|_| object.is_scalar()));
        let with_words = |value: Value| Packed::Whole(Box::new(Value { shown: Some(words.clone().into()), ..value }));
        let (part, packed) = match (&shape, class.layout.shape) {
            _ if object.is_scalar() => {
                let packed =
                    meaning.map_or_else(|| opaque(&words.type_name, words.text.clone()), |it| with_words(as_value(it)));
                return (Part::Held(object.keep()), packed);
            }
            (None, Shape::Routine) => {
                let receiver = self.receiver(object, Reach::Deep);
                return (self.printed(object), self.callable(object, receiver, words));
            }
            (None, Shape::Class) => {
                let (part, packed) = self.pack_class(object, Reach::Deep);
                return (part, with_words(as_value(packed)));
            }
            (None, Shape::Object) => self.follow(value, (class_handle, &class), Reach::Deep),
            (Some(_), _) if !self.has_room(1) => (self.printed(object), NOT_CAPTURED),
            (Some((name, kind)), Shape::Object | Shape::Faceless | Shape::Uncaptured) if class.layout.is_mortal => {
                let mirror = &mut **self.mirror;
                let symbol = mirror.definitions.class(
                    &name_for(if name.is_empty() { "object" } else { name }),
                    0,
                    &mut mirror.batch,
                );
                self.create(object, *kind, symbol, (class_handle, &class.layout), 0)
            }
            _ => return (self.printed(object), opaque(&words.type_name, words.text)),
        };
        if let Part::Followed(handle) = part
            && let Body::Object(object) = &self.heap.shadows[handle.slot()].body
        {
            object.borrow_mut().extra().portrayal = Some((shape, Vec::new()));
        }
        (part, packed)
    }

    /// Says whether that is all, or its parts are still to be read as Python's.
    pub(super) fn refresh_portrait(&mut self, handle: Handle, id: u64, object: &mut Object, value: Obj<'py>) -> bool {
        let portrait = self.language.portray(&value.own());
        let Some(portrait) =
            portrait.filter(|it| object.extra().portrayal.as_ref().is_some_and(|known| known.0 == it.shape()))
        else {
            self.heap.retire(handle);
            return true;
        };
        self.show(id, object, portrait.words(value));
        let Portrait::Whole(look) = portrait else { return false };
        let fields = look.fields.and_then(|it| it.read().ok()).unwrap_or_default();
        let items = look.items.and_then(|it| it.page(0, usize::MAX).ok()).unwrap_or_default();
        let fields =
            Vec::from_iter(fields.into_iter().map(|(name, part)| (name.str().map_or(name, Bound::into_any), part)));
        self.update_variables(id, &mut object.fields, fields.clone());
        match &mut object.contents {
            Contents::Row(row) => {
                self.update_row(id, row, &Vec::from_iter(items.iter().map(|(_, item)| Some(item.into()))))
            }
            Contents::Entries(entries) => {
                let present = || {
                    items
                        .iter()
                        .enumerate()
                        .filter_map(|(place, (key, item))| Some((place, key.as_ref()?.into(), item.into())))
                };
                self.update_entries(id, entries, present);
            }
            Contents::None | Contents::Members(_) => {}
        }
        // What was made for this description would be gone before anyone could look at it.
        let parts = fields
            .into_iter()
            .map(|it| it.1)
            .chain(items.into_iter().flat_map(|(key, item)| key.into_iter().chain([item])));
        let made = parts.filter(|it| Obj::from(it).references() == 1).map(|it| Obj::from(&it).keep()).collect();
        object.extra().portrayal.iter_mut().zip([made]).for_each(|(it, made)| it.1 = made);
        true
    }
}
