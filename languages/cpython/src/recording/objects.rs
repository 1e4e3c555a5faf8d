//! The program's objects, each beside what the session has of it.

use std::{cell::RefCell, rc::Rc};

use pyo3::prelude::*;
use stillframe_client::proto::{Marker, ObjectKind, Opaque};
use stillframe_core::Packed;

use super::{
    Body, Cause, Fields, Heap, Part, Scribe, Style,
    classes::Class,
    entries::Entries,
    fields::{Facts, Present},
    layout::{Collection, Layout},
    members::{MOST_ORDERED, Members},
    rows::Row,
    values::{NOT_CAPTURED, Reach},
};
use crate::{
    interpreter::{Handle, Obj, Owned},
    showing::{WIDTH, clip, gently, is_literal},
};

/// Every member of an enum has these, which say nothing of it.
const OF_EVERY_MEMBER: [&str; 3] = ["__objclass__", "_sort_order_", "_inverted_"];
/// No iterator reuses a longer tuple.
const LONGEST_REUSED: usize = 64;

pub(super) struct Object {
    class: Handle,
    pub layout: Rc<Layout>,
    pub fields: Fields,
    pub contents: Contents,
    /// What counts against the limit.
    size: u32,
    pub extra: Option<Box<Extra>>,
}

pub(super) enum Contents {
    None,
    Row(Row),
    Entries(Box<Entries>),
    Members(Box<Members>),
}

/// What few objects have.
#[derive(Default)]
pub(super) struct Extra {
    pub shown: Option<Opaque>,
    pub facts: Facts,
    /// Its `__dict__`, if it is among the heap's views.
    dict: Option<usize>,
    /// The arrays that share its memory.
    pub sharers: Vec<Handle>,
    /// It has been too large to read.
    pub is_large: bool,
    pub portrayal: Option<Portrayal>,
}

/// As what the language portrays an object, unless only by a text, and the parts that were made for that.
type Portrayal = (Option<(String, ObjectKind)>, Vec<Owned>);

impl Object {
    pub fn entries(&self) -> Option<&Entries> {
        if let Contents::Entries(entries) = &self.contents { Some(entries) } else { None }
    }

    pub fn extra(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    pub fn is_portrayed(&self) -> bool {
        self.extra.as_ref().is_some_and(|it| it.portrayal.is_some())
    }

    /// How many items the session has.
    pub fn len(&self) -> usize {
        match &self.contents {
            Contents::None => 0,
            Contents::Row(row) => row.len(),
            Contents::Entries(entries) => entries.count,
            Contents::Members(members) => members.row.len(),
        }
    }

    pub fn parts(&self) -> usize {
        1 + self.fields.len() + self.len()
    }
}

impl Layout {
    /// How many items a value has.
    pub(super) fn len(&self, value: Obj) -> usize {
        match self.collection {
            None => 0,
            Some(Collection::List | Collection::Tuple) => value.array().len(),
            Some(Collection::Set) => value.set_len().unwrap_or(0),
            Some(Collection::Dict | Collection::DefaultDict | Collection::OrderedDict) => value.dict_len(),
            Some(Collection::Deque | Collection::Element) => value.len_as(self.base(value)),
        }
    }

    #[inline]
    pub(super) fn item<'py>(&self, value: Obj<'py>, index: usize) -> Option<Bound<'py, PyAny>> {
        match self.collection? {
            Collection::List => value.array().get(index).copied()?.map(Obj::own),
            Collection::Deque | Collection::Element => value.item_as(self.base(value), index),
            _ => None,
        }
    }

    /// The first so many keys of an `OrderedDict`. Iterating would hash them.
    pub(super) fn ordered_keys<'py>(&self, value: Obj<'py>, most: usize) -> Vec<Obj<'py>> {
        let mut keys = value.referents(self.base(value), most + 1);
        keys.retain(|&it| Some(it) != value.own_dict());
        keys.truncate(most.min(value.dict_len()));
        keys
    }
}

impl Heap {
    pub(super) fn forget_object(&mut self, object: &Object) {
        self.used -= object.size as usize;
        if let Some(dict) = object.extra.as_ref().and_then(|it| it.dict) {
            self.prune_views(dict);
        }
    }

    fn prune_views(&mut self, dict: usize) {
        let Some(views) = self.views.get_mut(&dict) else { return };
        views.retain(|it| self.registry.at(it.slot()) == Some(*it));
        if views.is_empty() {
            self.views.remove(&dict);
        }
    }
}

impl<'py> Scribe<'_, 'py> {
    /// Creates an empty object, which is filled before the next statement.
    pub(super) fn follow(
        &mut self,
        value: &Bound<'py, PyAny>,
        (class_handle, class): (Handle, &Class),
        reach: Reach,
    ) -> (Part, Packed) {
        let (object, layout) = (Obj::from(value), &class.layout);
        // The members of an enum are few, and come free.
        let size = self
            .heap
            .limit
            .filter(|_| !layout.is_enum)
            .map_or(0, |_| 1 + layout.len(object) + layout.members.len() + object.stored().count());
        if reach == Reach::Shallow || !self.has_room(size) {
            let packed = if layout.is_enum { self.words(object, member_text(object)) } else { NOT_CAPTURED };
            return (self.printed(object), packed);
        }
        if object.is_dict() && self.is_environment(object) {
            return self.constant(object, Packed::Marker(Marker::Withheld));
        }
        let symbol = self.follow_class(object.kind(), class_handle, class);
        self.create(object, layout.object_kind(), symbol, (class_handle, layout), size)
    }

    pub(super) fn has_room(&self, size: usize) -> bool {
        self.heap.limit.is_none_or(|limit| limit > 0 && self.heap.used + size <= limit)
    }

    pub(super) fn create(
        &mut self,
        value: Obj,
        kind: ObjectKind,
        symbol: u64,
        (class, layout): (Handle, &Rc<Layout>),
        size: usize,
    ) -> (Part, Packed) {
        let contents = match kind {
            ObjectKind::Map => Contents::Entries(Box::default()),
            ObjectKind::List => Contents::Row(Row::new()),
            _ => Contents::None,
        };
        let object = Object {
            class,
            layout: layout.clone(),
            fields: Fields::default(),
            contents,
            size: size as u32,
            extra: None,
        };
        let id = self.batch().create(kind, symbol);
        let handle = self.heap.enter(value, id, Body::Object(Rc::new(RefCell::new(object))));
        self.heap.used += size;
        self.heap.unfilled.push_back(handle);
        (Part::Followed(handle), Packed::Object(id))
    }

    /// Fills what is new, nearest first.
    #[inline(always)]
    pub fn settle(&mut self) {
        if !self.heap.unfilled.is_empty() {
            self.fill();
        }
    }

    fn fill(&mut self) {
        while let Some(handle) = self.heap.unfilled.pop_front() {
            // The daemon knows by itself that the first stores into an object are no writes.
            let is_object = matches!(self.heap.shadows[handle.slot()].body, Body::Object(_));
            let (was_written, changes) = (self.take_written(), self.heap.round.changes);
            self.because(if is_object { Cause::Write } else { Cause::Sighting }, |it| it.refresh(handle));
            (self.heap.watched.was_written, self.heap.round.changes) = (was_written, changes);
            self.breathe();
        }
    }

    /// Sends all that has changed in something, and returns roughly how many parts that took looking at.
    pub(super) fn refresh(&mut self, handle: Handle) -> usize {
        let Some(value) = self.heap.registry.object(self.py, handle) else { return 1 };
        // A language's own code, or another thread, could drop the last reference to it.
        let _alive = value.own();
        let shadow = &mut self.heap.shadows[handle.slot()];
        shadow.seen = self.heap.clock.statements;
        match (shadow.id, shadow.body.clone()) {
            (id, Body::Object(object)) => {
                let Ok(mut object) = object.try_borrow_mut() else { return 1 };
                self.refresh_object(handle, id, &mut object, value);
                self.resize(handle, &mut object, value);
                object.parts() + if object.extra.is_some() { 16 } else { 0 }
            }
            (_, Body::Class(class)) => self.refresh_class(handle, &class, value),
            (_, Body::Namespace(modules)) => self.refresh_modules(handle, &modules, value),
            (_, Body::Bare | Body::Constant(_) | Body::Text) => 1,
        }
    }

    fn refresh_object(&mut self, handle: Handle, id: u64, object: &mut Object, value: Obj<'py>) {
        if object.is_portrayed() && self.refresh_portrait(handle, id, object, value) {
            return;
        }
        if !self.heap.registry.names(object.class, value.kind()) && !self.recast(id, object, value) {
            return self.heap.retire(handle);
        }
        if value.is_dict() && value.dict_len() > object.len() && self.is_environment(value) {
            return self.heap.retire(handle);
        }
        let layout = object.layout.clone();
        if value.kind().has_dicts() || !layout.members.is_empty() || layout.collection == Some(Collection::Element) {
            let present = self.read_fields(&layout, value);
            self.update_fields(id, &mut object.fields, &present, Style::Plain);
            self.note_view(handle, object, value);
        }
        self.refresh_contents(id, object, value);
        if let Some(hidden) = layout.hidden {
            self.refresh_hidden(handle, id, object, hidden, value);
        }
        if layout.is_enum && !object.is_portrayed() {
            self.show(id, object, Opaque { type_name: value.kind().name().into(), text: member_text(value) });
        }
    }

    fn read_fields(&mut self, layout: &Layout, value: Obj<'py>) -> Present<'py> {
        let (py, mut present) = (self.py, Present::new());
        let members = layout.members.iter().filter_map(|(name, member)| Some((name.get(py), value.member(*member)?)));
        for (name, field) in value.stored().chain(members) {
            if !(layout.is_enum && name.string().is_some_and(|it| OF_EVERY_MEMBER.contains(&it.as_str()))) {
                present.extend(self.name(name).map(|name| (name, field.own(), Style::Plain)));
            }
        }
        if layout.collection == Some(Collection::Element) {
            for name in [intern!(py, "tag"), intern!(py, "attrib"), intern!(py, "text"), intern!(py, "tail")] {
                let getter = layout.base(value).stored_as(name).map(Obj::own);
                let field = getter.and_then(|it| it.call_method1(intern!(py, "__get__"), (value.own(),)).ok());
                present.extend(self.name(name.into()).zip(field).map(|(name, field)| (name, field, Style::Plain)));
            }
        }
        present
    }

    pub(super) fn refresh_contents(&mut self, id: u64, object: &mut Object, value: Obj<'py>) {
        let (layout, contents) = (&object.layout, &mut object.contents);
        let is_large_set = value.set_len().is_some_and(|it| it > MOST_ORDERED);
        match contents {
            Contents::Row(row) if is_large_set => {
                *contents = Contents::Members(Members::from_row(std::mem::take(row)).into())
            }
            Contents::Members(members) if !is_large_set => *contents = Contents::Row(std::mem::take(&mut members.row)),
            _ => {}
        }
        match (contents, layout.collection) {
            (Contents::None, _) => {}
            (Contents::Members(members), _) => self.update_members(id, members, value),
            (Contents::Entries(entries), collection) => {
                self.update_entries(id, entries, || value.entries(0));
                if collection == Some(Collection::OrderedDict) {
                    self.order_entries(id, entries, value, &layout.ordered_keys(value, value.dict_len()));
                }
            }
            (Contents::Row(row), Some(Collection::Set)) => {
                self.update_row(id, row, &Vec::from_iter(value.members().map(Some)))
            }
            (Contents::Row(row), Some(Collection::Deque | Collection::Element)) => {
                let referents = value.referents(layout.base(value), usize::MAX);
                let items = referents[referents.len().saturating_sub(layout.len(value))..].iter().copied().map(Some);
                self.update_row(id, row, &Vec::from_iter(items));
            }
            (Contents::Row(row), _) => self.update_row(id, row, value.array()),
        }
    }

    /// Says whether the session's object can be of its new class.
    fn recast(&mut self, id: u64, object: &mut Object, value: Obj<'py>) -> bool {
        let (handle, class) = self.class(value.kind());
        let can_be = class.layout.shape == object.layout.shape && class.layout.collection == object.layout.collection;
        if can_be {
            let symbol = self.follow_class(value.kind(), handle, &class);
            self.batch().recast(id, symbol);
            (object.class, object.layout, object.fields) = (handle, class.layout.clone(), Fields::default());
            object.extra.iter_mut().for_each(|it| it.facts.clear());
            let present = self.read_fields(&class.layout, value);
            self.because(Cause::Sighting, |it| it.update_fields(id, &mut object.fields, &present, Style::Plain));
        }
        can_be
    }

    /// Once its `__dict__` has other holders, a change to that dict is a change to it.
    pub(super) fn note_view(&mut self, handle: Handle, object: &mut Object, value: Obj) {
        let Some(dict) = value.own_dict().filter(|it| it.references() > 1).map(Obj::address) else { return };
        let before = object.extra().dict.replace(dict);
        if before != Some(dict) {
            if let Some(before) = before {
                self.heap.views.entry(before).or_default().retain(|it| *it != handle);
                self.heap.prune_views(before);
            }
            self.heap.views.entry(dict).or_default().push(handle);
        }
    }

    pub(super) fn resize(&mut self, handle: Handle, object: &mut Object, value: Obj) {
        if let Some(limit) =
            self.heap.limit.filter(|_| !object.layout.is_enum && self.heap.registry.names(handle, value))
        {
            self.heap.used = self.heap.used + object.parts() - object.size as usize;
            object.size = object.parts() as u32;
            if object.parts() > limit {
                self.heap.retire(handle);
            }
        }
    }

    pub(super) fn show(&mut self, id: u64, object: &mut Object, shown: Opaque) {
        if object.extra().shown.as_ref() != Some(&shown) {
            self.batch().show(id, object.extra().shown.insert(shown).clone());
        }
    }

    /// `zip` and its kin fill a tuple again, once nothing else holds it.
    pub(super) fn was_reused(&self, handle: Handle, tuple: Obj) -> bool {
        let Body::Object(object) = &self.heap.shadows[handle.slot()].body else { return false };
        let differs = |row: &Row| {
            !row.is_empty()
                && row.iter().zip(tuple.array()).any(|(part, item)| {
                    !self.is_same(part, *item)
                        && !matches!(part, Part::Printed(address, _) if Some(*address) == item.map(Obj::address))
                })
        };
        tuple.array().len() <= LONGEST_REUSED
            && object
                .try_borrow()
                .is_ok_and(|it| !it.is_portrayed() && matches!(&it.contents, Contents::Row(row) if differs(row)))
    }
}

/// As `enum` would write it, unless that would run the program's code or could go out of date.
fn member_text(member: Obj) -> String {
    let (py, class) = (member.py(), member.kind().name());
    let shower = member.kind().inherited(intern!(py, "__repr__")).filter(|it| it.is_function());
    let module = shower.and_then(|it| it.own().getattr(intern!(py, "__module__")).ok());
    let is_standard = module.is_none_or(|it| Obj::from(&it).string().as_deref() == Some("enum"));
    let value = member.stored_as(intern!(py, "_value_")).filter(|&it| is_standard && is_literal(it));
    let name = member.stored_as(intern!(py, "_name_")).and_then(Obj::string);
    let text = match (name, value.map(|it| gently(&it.own(), WIDTH))) {
        (Some(name), Some(value)) => format!("<{class}.{name}: {value}>"),
        (None, Some(value)) => format!("<{class}: {value}>"),
        (name, None) => format!("<{class}.{}>", name.as_deref().unwrap_or("…")),
    };
    clip(text, WIDTH)
}
