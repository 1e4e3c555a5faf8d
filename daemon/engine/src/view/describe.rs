//! Naming symbols, values and places for people.

use std::{borrow::Cow, fmt::Write};

use crate::{State, model::*};

const LONGEST: usize = 100;

impl State {
    /// For messages: ``the Sub `Ledger.Post` ``.
    pub(crate) fn title(&self, symbol: &Symbol) -> String {
        format!("the {} `{}`", symbol.kind, self.path(symbol))
    }

    /// The name of an object's class, or else of its kind.
    pub fn type_name<'a>(&'a self, object: &'a Object) -> &'a str {
        match (self.symbols.get(object.symbol), object.contents()) {
            (_, Contents::Environment { .. }) => "environment",
            (_, Contents::Sketch(sketch)) => &sketch.shown.type_name,
            (Some(class), _) => name::without_repeat(&class.name),
            (None, Contents::List(_)) => "list",
            (None, Contents::Map(_)) => "map",
            (None, Contents::Instance) => "object",
        }
    }

    /// `Account#12`.
    pub(crate) fn object_name(&self, id: ObjectId) -> String {
        format!("{}#{id}", self.heap.get(id).map_or("freed", |object| self.type_name(object)))
    }

    /// A value in a few words.
    pub(crate) fn brief(&self, value: &Value) -> String {
        let symbol = |id| self.path_of(id).unwrap_or_else(|| format!("undefined#{id}"));
        let mut text = match self.disclosed(value) {
            Value::Scalar(scalar) => scalar.to_string(),
            Value::Nothing => "Nothing".into(),
            Value::Missing => "Missing".into(),
            Value::NotCaptured => "a value that was not captured".into(),
            Value::ErrorCode(code) => format!("Error {code}"),
            Value::Decimal(digits) | Value::BigInteger(digits) => digits.to_string(),
            Value::Bytes(bytes) => format!("b\"{}\"", bytes[..bytes.len().min(LONGEST)].escape_ascii()),
            Value::Compound(compound) => compound.shape().to_string(),
            Value::Object(object) => self.object_name(*object),
            Value::Callable(callable) => symbol(callable.procedure),
            Value::Opaque(opaque) => opaque.text.clone(),
            Value::Symbol(id) => symbol(*id),
            Value::Shown(shown) => shown.words.text.clone(),
            kept @ Value::Kept(_) => return self.brief(&self.gathered(kept.clone())),
            Value::Withheld(_) | Value::Fleeting(_) => "<withheld>".into(),
        };
        if let Some((end, _)) = text.char_indices().nth(LONGEST) {
            text.replace_range(end.., "…");
        }
        text
    }

    /// `Ledger.totals(3).count`.
    pub fn place_name(&self, place: &Place) -> String {
        let owner = match &place.cell {
            Cell::Field(object, _) | Cell::Item(object, _) | Cell::Entry(object, _) => self.object_name(*object),
            Cell::Static(_) | Cell::Local(..) | Cell::Temporary(_) => String::new(),
        };
        let mut name = owner + &self.cell_label(&place.cell);
        let mut value = self.slot(place.cell.clone().into()).ok().and_then(|slot| slot.value);
        for part in &place.path {
            let compound = value.as_ref().and_then(Value::as_compound);
            let Some((compound, offset)) = compound.and_then(|it| Some((it, it.offset(part)?))) else { break };
            name += &part_label(compound, offset);
            value = Some(compound.get(offset));
        }
        name
    }

    /// The same, but a variable goes by its own name.
    pub(crate) fn short_name(&self, place: &Place) -> String {
        match place.cell {
            Cell::Static(_) | Cell::Local(..) if place.path.is_empty() => self.owner_and_name(&place.cell).1.into(),
            _ => self.place_name(place),
        }
    }

    /// The name of the variable or field that a place ends in, if it has one.
    pub(crate) fn last_name(&self, place: &Place) -> Cow<'_, str> {
        if place.path.is_empty() { self.owner_and_name(&place.cell).1.into() } else { self.place_name(place).into() }
    }

    /// The id of the frame, object or scope that has a cell, and the cell's name there if it has one.
    pub fn owner_and_name(&self, cell: &Cell) -> (u64, &str) {
        let (owner, symbol) = match cell {
            Cell::Static(symbol) => (self.symbols.get(*symbol).map_or(0, |symbol| symbol.parent.0), Some(symbol)),
            Cell::Local(frame, symbol) => (frame.0, Some(symbol)),
            Cell::Field(object, symbol) => (object.0, Some(symbol)),
            Cell::Item(object, _) | Cell::Entry(object, _) => (object.0, None),
            Cell::Temporary(temporary) => (temporary.0, None),
        };
        (owner, symbol.and_then(|symbol| self.symbols.get(*symbol)).map_or("", |symbol| &symbol.name))
    }

    /// The whole name of a root, or what follows an object's name.
    pub(super) fn cell_label(&self, cell: &Cell) -> String {
        match cell {
            Cell::Static(symbol) => self.path_of(*symbol).unwrap_or_default(),
            Cell::Local(frame, symbol) => {
                let local = self.frames.get(frame).and_then(|frame| frame.local(*symbol));
                local.map_or_else(|| format!("a variable of frame {frame}"), |local| self.path(&local.symbol))
            }
            Cell::Field(_, field) => format!(".{}", self.symbols.get(*field).map_or("?", |field| &field.name)),
            Cell::Item(_, index) => format!("[{index}]"),
            Cell::Entry(_, key) => {
                format!("[{}]", self.spell(key, LONGEST).map_or_else(|| self.brief(key), |it| it.text))
            }
            Cell::Temporary(temporary) => format!("temporary {temporary}"),
        }
    }
}

/// `.count` or `(1, 3)`.
pub(super) fn part_label(compound: &Compound, offset: u64) -> String {
    match compound.part(offset) {
        Part::Field(_) => format!(".{}", compound.field(offset).map_or("?", |field| &field.name)),
        Part::Element(indices) => indices_label(&indices),
    }
}

pub(super) fn indices_label(indices: &[i64]) -> String {
    let mut label = String::from("(");
    for (count, index) in indices.iter().enumerate() {
        let _ = write!(label, "{}{index}", if count > 0 { ", " } else { "" });
    }
    label + ")"
}
