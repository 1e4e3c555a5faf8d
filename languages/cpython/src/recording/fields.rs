//! What the session was last told of some variables or fields. Only what differs from that is sent.

use foldhash::{HashMap, HashSet};
use pyo3::prelude::*;
use smallvec::SmallVec;
use stillframe_core::{Name, Packed};

use super::{
    Cause, Part, Scribe,
    classes::descriptor_words,
    values::{NOT_CAPTURED, Reach},
};
use crate::interpreter::Obj;

/// More are worth an index.
const FEW: usize = 24;

#[derive(Default)]
pub struct Fields {
    rows: Vec<(Name, Part)>,
    index: Option<Box<HashMap<Name, usize>>>,
}

/// How a value is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// It starts to follow no object.
    Shallow,
    /// A descriptor is stored as the sort that it is. The first says whether to follow, and the second whether the
    /// class has slots.
    OfClass(bool, bool),
    /// One of the built-ins, which the session has only if they have changed. So it cannot lose one.
    BuiltIn,
}

pub(super) type Present<'py> = SmallVec<[(Name, Bound<'py, PyAny>, Style); 12]>;

/// Fields that are worked out, and compared by value.
pub(super) type Facts = Vec<(Name, Packed)>;

impl Fields {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn get(&self, name: Name) -> Option<&Part> {
        self.find(name).map(|row| &self.rows[row].1)
    }

    pub(super) fn part(&mut self, name: Name) -> &mut Part {
        let row = self.find(name).unwrap_or_else(|| {
            self.rows.push((name, Part::Unbound));
            match &mut self.index {
                Some(index) => _ = index.insert(name, self.rows.len() - 1),
                None if self.rows.len() > FEW => {
                    self.index = Some(Box::new(self.rows.iter().zip(0..).map(|(it, row)| (it.0, row)).collect()))
                }
                None => {}
            }
            self.rows.len() - 1
        });
        &mut self.rows[row].1
    }

    #[inline]
    fn find(&self, name: Name) -> Option<usize> {
        match &self.index {
            Some(index) => index.get(&name).copied(),
            None => self.rows.iter().position(|row| row.0 == name),
        }
    }
}

impl<'py> Scribe<'_, 'py> {
    /// Sends one variable or field, if it differs. `None` is unbound.
    #[inline]
    pub fn store(&mut self, owner: u64, name: Name, part: &mut Part, value: Option<Obj<'py>>, style: Style) {
        if !self.is_same(part, value) {
            self.replace(owner, name, part, value.map(Obj::own), style);
        }
    }

    /// The same for one that is known to differ.
    #[inline]
    pub fn replace(&mut self, owner: u64, name: Name, part: &mut Part, value: Option<Bound<'py, PyAny>>, style: Style) {
        let Some(value) = value else {
            *part = Part::Unbound;
            let batch = self.changing(owner, Some(name));
            return if style == Style::BuiltIn {
                batch.store_named(owner, name, NOT_CAPTURED)
            } else {
                batch.delete_named(owner, name)
            };
        };
        let object = Obj::from(&value);
        // A module is sent again when it first gets its variables in the session.
        let is_as_it_was =
            object.is_module() && matches!(*part, Part::Printed(address, _) if address == object.address());
        let packed;
        (*part, packed) = match style {
            Style::OfClass(_, has_slots) if let Some(words) = descriptor_words(object, has_slots) => {
                (self.printed(object), Packed::Opaque(self.batch().name(words), format!("<{words}>")))
            }
            Style::Shallow | Style::OfClass(false, _) => self.pack(&value, Reach::Shallow),
            Style::Plain | Style::BuiltIn | Style::OfClass(true, _) => self.pack(&value, Reach::Deep),
        };
        let cause = if is_as_it_was { Cause::Sighting } else { self.cause };
        self.because(cause, |it| it.changing(owner, Some(name)).store_named(owner, name, packed));
    }

    pub(super) fn update_field(
        &mut self,
        owner: u64,
        fields: &mut Fields,
        name: Name,
        value: Option<Obj<'py>>,
        style: Style,
    ) {
        if value.is_some() || fields.get(name).is_some() {
            self.store(owner, name, fields.part(name), value, style);
        }
    }

    /// Sends all that differs, and unbinds those that are not present.
    pub(super) fn update_fields(&mut self, owner: u64, fields: &mut Fields, present: &Present<'py>, absent: Style) {
        let mut is_in_order = present.len() == fields.rows.len();
        if fields.rows.is_empty() {
            fields.rows.reserve_exact(present.len());
            is_in_order = true;
        }
        for (row, (name, value, style)) in present.iter().enumerate() {
            let part = match fields.rows.get(row) {
                Some(known) if known.0 == *name => &mut fields.rows[row].1,
                known => {
                    is_in_order &= known.is_none();
                    fields.part(*name)
                }
            };
            self.store(owner, *name, part, Some(value.into()), *style);
            self.breathe();
        }
        if !is_in_order && fields.rows.iter().filter(|row| row.1.is_bound()).count() > present.len() {
            let names = HashSet::from_iter(present.iter().map(|it| it.0));
            for (name, part) in fields.rows.iter_mut().filter(|row| !names.contains(&row.0)) {
                self.store(owner, *name, part, None, absent);
            }
        }
    }

    /// The same for the variables of a frame, given any mapping's entries.
    pub fn update_variables(
        &mut self,
        owner: u64,
        fields: &mut Fields,
        variables: Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    ) {
        let present = variables
            .into_iter()
            .filter_map(|(name, value)| Some((self.name((&name).into())?, value, Style::Plain)))
            .collect();
        self.update_fields(owner, fields, &present, Style::Plain);
    }

    /// Has a variable show as not captured, whatever it holds.
    pub fn store_unseen(&mut self, owner: u64, name: Name, part: &mut Part, value: Option<Obj>) {
        *part = value.map_or(Part::Unbound, |it| self.printed(it));
        self.because(Cause::Sighting, |it| it.changing(owner, Some(name)).store_named(owner, name, NOT_CAPTURED));
    }

    pub(super) fn update_facts(&mut self, owner: u64, known: &mut Facts, present: Facts) {
        // A NaN equals nothing.
        let is_same = |old: &Packed, new: &Packed| {
            old == new || matches!((old, new), (Packed::Float(a), Packed::Float(b)) if a.to_bits() == b.to_bits())
        };
        let find = |facts: &'_ Facts, row: usize, name: Name| {
            Some(row)
                .filter(|&it| facts.get(it).is_some_and(|it| it.0 == name))
                .or_else(|| facts.iter().position(|it| it.0 == name))
        };
        for (row, (name, packed)) in present.iter().enumerate() {
            if !find(known, row, *name).is_some_and(|it| is_same(&known[it].1, packed)) {
                self.changing(owner, Some(*name)).store_named(owner, *name, packed.clone());
            }
        }
        for (row, (name, _)) in known.iter().enumerate() {
            if find(&present, row, *name).is_none() {
                self.changing(owner, Some(*name)).delete_named(owner, *name);
            }
        }
        *known = present;
    }
}
