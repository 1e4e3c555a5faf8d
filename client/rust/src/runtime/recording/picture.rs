//! A value and its parts, as far as a recording that compares follows them.

use std::mem;

use prost::Message;
use stillframe_core::text::{LONGEST_NAME, LONGEST_TEXT, clip};

use crate::{
    proto::{CaptureRequest, CreateObjectRequest, Glimpses, Handle, ObjectKind, Opaque, Place, Value, value::Kind},
    runtime::{Batch, Description, Inspector, Recorded},
};

/// The parts of one variable that are followed. Further items show as not captured.
const MOST_PARTS: usize = 1000;
const MOST_LEVELS: usize = 4;

pub(super) enum Picture {
    Plain(Value),
    /// The id is zero until it is sent.
    Sketch {
        id: u64,
        description: Description,
        fields: Named,
        items: Named,
    },
}

type Named = Vec<(String, Picture)>;

impl Picture {
    pub fn of<I: Inspector>(value: &I::Value, inspector: &mut I) -> Self {
        Self::draw(value, inspector, MOST_LEVELS, &mut MOST_PARTS.clone())
    }

    fn draw<I: Inspector>(value: &I::Value, inspector: &mut I, levels: usize, room: &mut usize) -> Self {
        let description = inspector.describe(value).clipped();
        if !description.expands() || levels == 0 || *room == 0 {
            return Self::Plain(match inspector.record(value) {
                Recorded::Value(plain) => in_own_words(plain, || description),
                _ => description.into(),
            });
        }
        let fields = inspector.fields(value);
        let count = description.length.unwrap_or(0).min(*room);
        let items = if count == 0 { Vec::new() } else { inspector.items(value, 0..count) };
        *room = room.saturating_sub(fields.len() + items.len());
        let mut draw = |(name, part)| (clip(name, LONGEST_NAME), Self::draw(&part, inspector, levels - 1, room));
        let [fields, items] = [fields, items].map(|parts| parts.into_iter().map(&mut draw).collect());
        Self::Sketch { id: 0, description, fields, items }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let are_alike = match (self, other) {
            // A NaN equals nothing, but has the bytes that it had.
            (Self::Plain(one), Self::Plain(other)) => one == other || one.encode_to_vec() == other.encode_to_vec(),
            (Self::Sketch { description: one, .. }, Self::Sketch { description: other, .. }) => one == other,
            _ => false,
        };
        are_alike
            && self.parts().count() == other.parts().count()
            && self.parts().zip(other.parts()).all(|(one, other)| one.0 == other.0 && one.1.is_like(&other.1))
    }

    /// Gives the session its sketches, and returns what to store.
    pub fn send(&mut self, batch: &mut Batch) -> Value {
        let value = match self {
            Self::Plain(value) => value.clone(),
            Self::Sketch { id, description: Description { type_name, text, length, .. }, .. } => {
                *id = batch.new_id();
                let shown = Some(Opaque { type_name: type_name.clone(), text: text.clone() });
                let (kind, length) = (ObjectKind::Sketch.into(), length.map(|it| it as u64));
                batch.add(CreateObjectRequest { id: *id, kind, shown, length, ..Default::default() });
                Value::object(*id)
            }
        };
        self.send_parts(batch);
        value
    }

    fn send_parts(&mut self, batch: &mut Batch) {
        let Self::Sketch { id, fields, items, .. } = self else { return };
        let (named, indexed) = (Some(glimpses(fields, batch)), Some(glimpses(items, batch)));
        batch.add(CaptureRequest { place: Some(Place::object(*id)), named, items: indexed, ..Default::default() });
        fields.iter_mut().chain(items).for_each(|(_, part)| part.send_parts(batch));
    }

    pub fn destroy(&self, batch: &mut Batch) {
        if let Self::Sketch { id, .. } = self {
            batch.destroy(*id);
            self.parts().for_each(|(_, part)| part.destroy(batch));
        }
    }

    /// The way down to a sketch, from its own turn back to the first.
    pub fn route_to(&self, wanted: u64) -> Option<Vec<Turn>> {
        let Self::Sketch { id, fields, items, .. } = self else { return None };
        if *id == wanted {
            return Some(Vec::new());
        }
        let by_name = fields.iter().map(|(name, field)| (Turn::Field(name.clone()), field));
        let by_position = items.iter().enumerate().map(|(position, (_, item))| (Turn::Item(position), item));
        by_name.chain(by_position).find_map(|(turn, part)| Some([part.route_to(wanted)?, vec![turn]].concat()))
    }

    fn parts(&self) -> impl Iterator<Item = &(String, Self)> {
        let parts = if let Self::Sketch { fields, items, .. } = self { Some(fields.iter().chain(items)) } else { None };
        parts.into_iter().flatten()
    }
}

/// From a value to one of its parts.
#[derive(Clone)]
pub(super) enum Turn {
    Field(String),
    Item(usize),
}

/// Lays parts out in columns, and gives each that is a sketch its id.
fn glimpses(parts: &mut Named, batch: &mut Batch) -> Glimpses {
    let mut columns = Glimpses::default();
    for (index, (name, part)) in (0..).zip(parts) {
        let Description { type_name, text, .. } = match part {
            Picture::Plain(value) => {
                columns.values.insert(index, value.clone());
                Description::default()
            }
            Picture::Sketch { id, description, .. } => {
                *id = batch.new_id();
                columns.handles.push(Handle { index, id: *id, length: description.length.map(|it| it as u64) });
                description.clone()
            }
        };
        columns.names.push(name.clone());
        columns.texts.push(text);
        columns.type_names.push(type_name);
    }
    columns
}

/// A value that never changes, as a recording keeps it: with both its meaning and the runtime's words for it.
pub(super) fn in_own_words(mut value: Value, describe: impl FnOnce() -> Description) -> Value {
    if value.shown.is_none() && !matches!(value.kind, Some(Kind::Opaque(_))) {
        let Description { type_name, text, .. } = describe();
        value.shown = (!text.is_empty()).then(|| Opaque { type_name, text }.into());
    }
    let opaque = if let Some(Kind::Opaque(opaque)) = &mut value.kind { Some(opaque) } else { None };
    for words in opaque.into_iter().chain(value.shown.as_deref_mut()) {
        words.text = clip(mem::take(&mut words.text), LONGEST_TEXT);
    }
    value
}
