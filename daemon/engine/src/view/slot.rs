//! A place, with its declared type and what it holds now.

use super::describe::indices_label;
use crate::{Result, State, model::*};

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub place: Place,
    pub shape: Shape,
    /// `None` for an undeclared variable or an entry that nothing was stored in.
    pub value: Option<Value>,
    pub as_new: bool,
    /// It was reached as `object.Field`, which Excel copies rather than passing ByRef.
    pub through_object: bool,
}

impl State {
    /// Follows a ByRef parameter to the place that it stands for.
    pub(crate) fn slot(&self, place: Place) -> Result<Slot> {
        place.path.iter().try_fold(self.cell_slot(place.cell)?, |slot, part| self.part_slot(slot, part.clone()))
    }

    fn cell_slot(&self, cell: Cell) -> Result<Slot> {
        let symbol = match &cell {
            Cell::Static(symbol) => Some(self.symbol(*symbol)?),
            Cell::Field(object, symbol) => self.object(*object).and(self.symbol(*symbol)).map(Some)?,
            Cell::Local(frame, symbol) => match self.frame(*frame)?.local(*symbol) {
                Some(Local { symbol, binding: Binding::Alias(place) }) => return self.alias_slot(symbol, place),
                Some(local) => Some(&local.symbol),
                None => None,
            },
            Cell::Item(list, index) => {
                let length = self.object(*list)?.length().unwrap_or(0);
                ensure!((*index as u64) < length, OutOfBounds, "index {index} is outside a list of {length} items");
                None
            }
            Cell::Entry(map, _) => self.object(*map).map(|_| None)?,
            Cell::Temporary(temporary) => self.temporary(*temporary).map(|_| None)?,
        };
        let initial = || symbol.filter(|_| self.profile.declared_variables).map(|symbol| symbol.shape().initial());
        Ok(Slot {
            value: self.cell(&cell).cloned().or_else(initial),
            shape: symbol.map_or(Shape::Variant, |symbol| symbol.shape().clone()),
            as_new: symbol.is_some_and(|symbol| symbol.is(Modifiers::AS_NEW)),
            through_object: false,
            place: cell.into(),
        })
    }

    /// An alias is made from a slot, so it never leads to another alias.
    fn alias_slot(&self, parameter: &Symbol, place: &Place) -> Result<Slot> {
        let gone = |error: crate::Error| error.about(format_args!("what `{}` stands for is gone", parameter.name));
        if let Cell::Local(frame, symbol) = place.cell {
            let is_own = self.frame(frame).map_err(gone)?.local(symbol).is_none_or(|local| local.value().is_some());
            ensure!(is_own, NoValue, "what `{}` stands for was bound again", parameter.name);
        }
        let slot = self.slot(place.clone()).map_err(gone)?;
        let shape = if slot.shape == Shape::Variant { parameter.shape().clone() } else { slot.shape };
        Ok(Slot { shape, ..slot })
    }

    pub(super) fn part_slot(&self, mut slot: Slot, part: Part) -> Result<Slot> {
        let compound = slot.value.as_ref().and_then(Value::as_compound);
        let Some((compound, offset)) = compound.and_then(|compound| Some((compound, compound.offset(&part)?))) else {
            return Err(self.no_such_part(slot.value.as_ref(), &part).about(self.place_name(&slot.place)));
        };
        slot.place.path.push(part);
        Ok(Slot {
            shape: compound.part_shape(offset).clone(),
            as_new: compound.field(offset).map_or(slot.as_new, |field| field.as_new),
            value: Some(compound.get(offset)),
            ..slot
        })
    }

    pub(super) fn no_such_part(&self, value: Option<&Value>, part: &Part) -> crate::Error {
        match (value.and_then(Value::as_compound), part) {
            (Some(array @ Compound { layout: Layout::Array(_), .. }), Part::Element(indices)) => {
                error!(OutOfBounds, "{} is outside the bounds of {}", indices_label(indices), array.shape())
            }
            _ => error!(TypeMismatch, "{} has no such part", self.brief(value.unwrap_or(&Value::EMPTY))),
        }
    }

    pub(crate) fn slot_value(&self, slot: &Slot) -> Result<Value> {
        slot.value.clone().ok_or_else(|| match slot.place.cell {
            Cell::Entry(..) => error!(OutOfBounds, "{} is absent", self.place_name(&slot.place)),
            _ => error!(NoValue, "nothing is stored in {}", self.place_name(&slot.place)),
        })
    }
}
