//! Classes, as the daemon's Python dialect reads them.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use pyo3::{
    prelude::*,
    types::{PyString, PyType},
};
use stillframe_client::proto::{Array, Opaque, Value, value::Kind};
use stillframe_core::Packed;

use super::{
    Body, Fields, Part, Scribe, Style,
    fields::{Facts, Present},
    layout::Layout,
    values::{NOT_CAPTURED, Reach, as_value, literal},
};
use crate::{
    interpreter::{Handle, Obj},
    showing::{address_text, dataclass_fields, is_special, of_class, qualified_name},
};

/// By name, as most have none that can be imported.
const METHODS: [&str; 10] = [
    "function",
    "method",
    "classmethod",
    "staticmethod",
    "method_descriptor",
    "wrapper_descriptor",
    "classmethod_descriptor",
    "partialmethod",
    "singledispatchmethod",
    "_lru_cache_wrapper",
];
const ENUM_TABLES: [&str; 5] =
    ["_member_names_", "_member_map_", "_value2member_map_", "_hashable_values_", "_unhashable_values_"];
/// These are sent as facts, whatever the class has under their names.
const FACTS: [&str; 5] = ["__name__", "__qualname__", "__module__", "__mro__", "__class__"];
/// So are these, where they are tuples of names.
const FIELD_LISTS: [&str; 2] = ["_fields", "__match_args__"];

/// A type that has been met, if only as that of a value.
pub(super) struct Class {
    pub layout: Rc<Layout>,
    /// Its id, its value and the text that this has, once the session has a symbol for it.
    symbol: OnceCell<(u64, Packed, String)>,
    /// How `object.__repr__` begins for its instances.
    start_of_text: OnceCell<String>,
    /// The session has its attributes.
    is_followed: Cell<bool>,
    attributes: RefCell<(Fields, Facts)>,
}

impl Class {
    pub fn start_of_text(&self, instance: Obj) -> &str {
        self.start_of_text.get_or_init(|| address_text(instance).rsplit_once(" at ").unwrap_or_default().0.into())
    }

    pub fn followed_symbol(&self) -> Option<u64> {
        self.symbol.get().map(|it| it.0).filter(|_| self.is_followed.get())
    }
}

impl<'py> Scribe<'_, 'py> {
    #[inline]
    pub(super) fn class(&mut self, kind: Obj) -> (Handle, Rc<Class>) {
        if let Some(handle) = self.heap.registry.find(kind)
            && let Body::Class(class) = &self.heap.shadows[handle.slot()].body
        {
            return (handle, class.clone());
        }
        let (symbol, start_of_text, is_followed, attributes) = Default::default();
        let layout = if self.language.is_testing() { Layout::in_a_test(kind) } else { Layout::of(kind) };
        let class = Rc::new(Class { layout: layout.into(), symbol, start_of_text, is_followed, attributes });
        (self.heap.enter(kind, 0, Body::Class(class.clone())), class)
    }

    pub(super) fn pack_class(&mut self, kind: Obj, reach: Reach) -> (Part, Packed) {
        let (handle, class) = self.class(kind);
        if reach == Reach::Deep && self.has_room(0) {
            self.follow_class(kind, handle, &class);
        }
        (Part::Followed(handle), self.symbol(kind, handle, &class).1.clone())
    }

    /// Returns its id.
    #[inline]
    pub(super) fn follow_class(&mut self, kind: Obj, handle: Handle, class: &Class) -> u64 {
        if !class.is_followed.replace(true) {
            self.heap.unfilled.push_back(handle);
        }
        self.symbol(kind, handle, class).0
    }

    #[inline]
    fn symbol<'c>(&mut self, kind: Obj, handle: Handle, class: &'c Class) -> &'c (u64, Packed, String) {
        class.symbol.get_or_init(|| {
            let mirror = &mut **self.mirror;
            // A stop tells classes apart by their addresses, which are even.
            let id = mirror.definitions.class(kind.name(), handle.number() << 1 | 1, &mut mirror.batch);
            let shown = Opaque { type_name: kind.kind().name().into(), text: class_text(kind) };
            (
                id,
                Packed::repeated(Value { shown: Some(shown.clone().into()), ..Kind::Symbol(id.into()).into() }),
                kind.name().to_owned() + &shown.text,
            )
        })
    }

    pub(super) fn refresh_class(&mut self, handle: Handle, class: &Class, kind: Obj<'py>) -> usize {
        let Some((id, _, names)) = class.symbol.get() else { return 1 };
        let Ok(mut attributes) = class.attributes.try_borrow_mut() else { return 1 };
        if !kind.is_mutable() && (!attributes.1.is_empty() || !class.is_followed.get()) {
            return 1;
        }
        if kind.name().to_owned() + &class_text(kind) != *names {
            // Whatever holds it has its old name.
            self.heap.retire(handle);
        } else if class.is_followed.get() {
            let (present, facts) = (self.read_attributes(kind), self.read_facts(kind));
            self.update_fields(*id, &mut attributes.0, &present, Style::Plain);
            self.update_facts(*id, &mut attributes.1, facts);
        }
        128 + 8 * attributes.0.len()
    }

    /// Says whether that attribute alone can have changed.
    pub(super) fn patch_class(&mut self, class: &Class, kind: Obj<'py>, name: Obj<'py>) -> bool {
        let is_plain = name.string().is_some_and(|it| !is_special(&it) && it != "_fields") && !class.layout.is_enum;
        if let (true, Some(id), Some(number)) = (is_plain, class.followed_symbol(), self.name(name)) {
            let style = Style::OfClass(true, has_slots(kind));
            self.update_field(id, &mut class.attributes.borrow_mut().0, number, kind.stored_as(name), style);
        }
        is_plain
    }

    fn read_attributes(&mut self, kind: Obj<'py>) -> Present<'py> {
        let mut present = Present::new();
        if !kind.is_mutable() && !kind.full_name().contains('.') {
            return present;
        }
        let members = kind.stored_as(intern!(self.py, "_member_map_")).filter(|_| self.class(kind).1.layout.is_enum);
        let (is_own, has_slots) = (kind.is_mutable() && !self.language.is_library(kind), has_slots(kind));
        for (name, attribute) in kind.stored().filter(|(name, _)| members.is_none_or(|it| it.entry(*name).is_none())) {
            let text = name.string().unwrap_or_default();
            let is_listing = FIELD_LISTS.contains(&text.as_str()) && field_names(kind, &text).is_some();
            if !(FACTS.contains(&text.as_str()) || is_listing) {
                let is_data = is_own && !is_special(&text) && !ENUM_TABLES.contains(&text.as_str());
                present.extend(self.name(name).map(|name| (name, attribute.own(), Style::OfClass(is_data, has_slots))));
            }
        }
        for (_, name, member) in members.into_iter().flat_map(|it| it.entries(0)) {
            present.extend(self.name(name).map(|name| (name, member.own(), Style::Plain)));
        }
        present
    }

    fn read_facts(&mut self, kind: Obj<'py>) -> Facts {
        let py = self.py;
        let array = |elements| Packed::Whole(Box::new(Array { elements, ..Default::default() }.into()));
        let module = of_class(kind, intern!(py, "__module__")).and_then(|it| literal((&it).into()));
        let lineage = Vec::from_iter(kind.lineage().map(|it| as_value(self.pack_class(it, Reach::Deep).1)));
        let compared = compared_fields(kind)
            .map(|names| array(names.iter().filter_map(|it| Some(Obj::from(it).string()?.into())).collect()));
        let metaclass = (kind.kind().full_name() != "type").then(|| self.pack_class(kind.kind(), Reach::Deep).1);
        let facts = [
            ("__class__", metaclass),
            ("__dataclass_compare__", compared),
            ("__name__", Some(Packed::Text(kind.name().into()))),
            ("__qualname__", Some(Packed::Text(qualified_name(kind)))),
            ("__module__", Some(module.unwrap_or(NOT_CAPTURED))),
            ("__mro__", Some(array(lineage))),
        ];
        let lists = FIELD_LISTS.map(|name| (name, field_names(kind, name)));
        facts.into_iter().chain(lists).filter_map(|(name, fact)| Some((self.batch().name(name), fact?))).collect()
    }
}

/// Which sort of descriptor a class's attribute is, unless it is data.
pub(super) fn descriptor_words(attribute: Obj, has_slots: bool) -> Option<&'static str> {
    let kind = Some(attribute.kind()).filter(|it| it.is_descriptor_class())?;
    let is_slot = || {
        let name = attribute.own().getattr(intern!(attribute.py(), "__name__")).ok();
        name.and_then(|it| Obj::from(&it).string()).is_some_and(|it| !is_special(&it))
    };
    Some(match kind.name() {
        "member_descriptor" if has_slots && is_slot() => "slot",
        "_tuplegetter" => "_tuplegetter",
        _ if kind.is_data_descriptor_class() => "property",
        name if METHODS.contains(&name) => "function",
        _ => "descriptor",
    })
}

fn has_slots(kind: Obj) -> bool {
    kind.stored_as(intern!(kind.py(), "__slots__")).is_some()
}

fn field_names(kind: Obj, list: &str) -> Option<Packed> {
    literal(kind.stored_as(Obj::from(PyString::intern(kind.py(), list).as_any())).filter(|it| it.is_tuple())?)
}

/// It runs no metaclass's `__repr__`, and knows that of enums.
fn class_text(kind: Obj) -> String {
    let py = kind.py();
    let shower = kind.kind().lineage().find(|it| it.stored_as(intern!(py, "__repr__")).is_some());
    if shower.is_some_and(|it| matches!(it.name(), "EnumMeta" | "EnumType")) {
        let is_flag = cfg!(Py_3_11) && kind.lineage().any(|it| it.name() == "Flag");
        return format!("<{} '{}'>", if is_flag { "flag" } else { "enum" }, kind.name());
    }
    kind.repr_as((&py.get_type::<PyType>()).into()).unwrap_or_default()
}

/// Those that `==` compares, if `dataclasses` wrote it.
fn compared_fields(kind: Obj<'_>) -> Option<Vec<Bound<'_, PyAny>>> {
    let py = kind.py();
    kind.stored_as(intern!(py, "__dataclass_fields__"))?;
    let code = kind.stored_as(intern!(py, "__eq__"))?.function()?.0.own();
    let text = |name| code.getattr(name).ok().and_then(|it| Obj::from(&it).string());
    let is_generated = text(intern!(py, "co_filename"))? == "<string>"
        && text(intern!(py, "co_qualname")).is_none_or(|it| it.contains("__create_fn__"));
    dataclass_fields(kind.own().cast().ok().filter(|_| is_generated)?, intern!(py, "compare"))
}
