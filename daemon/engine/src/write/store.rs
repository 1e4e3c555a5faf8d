//! Storing and removing values.

use std::sync::Arc;

use super::Transaction;
use crate::view::{Slot, Target, dotted_names};
use crate::{
    Error, Result,
    model::*,
    state::{Effect, State},
    view::{Expression, Owner, Route},
};

/// A value, given or fetched.
#[derive(Clone, Debug)]
pub enum Operand {
    Value(Value),
    Route(Route),
}

impl Transaction<'_> {
    pub fn set_value(&mut self, route: &Route, operand: Operand) -> Result<()> {
        let value = self.fetch(operand)?;
        let target = match self.view().locate(route)? {
            Target::Unborn(owner, name) => self.first_store(owner, name)?,
            target => target,
        };
        let slot = self.slot_of(target, route)?;
        let about = |error: Error| error.about(self.state.place_name(&slot.place));
        let value = self.state.conform(value, &slot.shape).map_err(about)?;
        self.write(slot.place, value)
    }

    pub fn delete_value(&mut self, route: &Route) -> Result<()> {
        let slot = self.assignable(route)?;
        self.state.slot_value(&slot)?;
        let Slot { place, shape, .. } = slot;
        let is_declared = self.state.profile.declared_variables;
        match place.cell {
            _ if !place.path.is_empty() => return self.write(place, shape.initial()),
            Cell::Item(list, start) => self.record(Effect::Splice { list, start, remove: 1, insert: Box::default() }),
            Cell::Entry(map, key) => {
                let ticket = self.map(map)?.ticket(&key).unwrap_or_default();
                self.record(Effect::Entry { map, ticket, entry: None });
            }
            Cell::Local(frame, symbol) if !is_declared => self.record(Effect::Local(frame, symbol, None)),
            Cell::Local(..) | Cell::Temporary(_) => return self.write(place, shape.initial()),
            Cell::Static(_) | Cell::Field(..) => self.put_in_cell(place.cell, None),
        }
        Ok(())
    }

    /// VBA's `ReDim`, or with no bounds `Erase`.
    pub fn resize_array(&mut self, route: &Route, bounds: Vec<Bounds>, preserve: bool) -> Result<()> {
        Bounds::check_declared(&bounds)?;
        let slot = self.assignable(route)?;
        let name = || self.state.place_name(&slot.place);
        let old = slot.value.as_ref().and_then(Value::as_compound);
        let old_shape = old.map(Compound::shape).filter(|shape| shape.as_array().is_some());
        let element = match &slot.shape {
            Shape::Array(array) if array.fixed => return Err(error!(NotAssignable, "{} is a fixed array", name())),
            Shape::Array(array) => &array.element,
            Shape::Variant => old_shape.as_ref().filter(|_| preserve).map_or(&Shape::Variant, Shape::element),
            shape => return Err(error!(TypeMismatch, "{} is of type {shape}, not an array", name())),
        };
        let shape = ArrayShape { element: element.clone(), bounds: bounds.into(), fixed: false };
        let mut new = Compound::new(Layout::Array(Arc::new(shape.clone())));
        if let Some((old, old_shape)) = old.zip(old_shape.as_ref().and_then(Shape::as_array)).filter(|_| preserve) {
            ensure!(
                can_preserve(&old_shape.bounds, &shape.bounds),
                OutOfBounds,
                "only the last upper bound of {} can change",
                name()
            );
            for (offset, value) in old.stored() {
                if let Some(offset) = new.offset(&old.part(offset)) {
                    new.set(offset, value.clone());
                }
            }
        }
        self.write(slot.place, new.into())
    }

    /// With no start, it works at the end.
    pub fn splice_list(&mut self, list: ObjectId, start: Option<u64>, remove: u64, insert: Vec<Value>) -> Result<()> {
        let Contents::List(items) = self.state.object(list)?.contents() else {
            return Err(error!(WrongKind, "{} is not a list", self.state.object_name(list)));
        };
        let length = items.count() as u64;
        let start = start.unwrap_or(length.saturating_sub(remove));
        let fits = start.checked_add(remove).is_some_and(|end| end <= length);
        ensure!(fits, OutOfBounds, "cannot remove {remove} items at {start} from a list of {length}");
        insert.iter().try_for_each(|item| check_nesting(self.state, 0, item))?;
        self.record(Effect::Splice { list, start: start as usize, remove: remove as usize, insert: insert.into() });
        Ok(())
    }

    pub fn hold(&mut self, id: Option<u64>, operand: Operand) -> Result<TemporaryId> {
        let value = self.fetch(operand)?;
        let temporary = TemporaryId(self.new_id(id)?);
        self.write(Cell::Temporary(temporary).into(), value)?;
        Ok(temporary)
    }

    pub fn release(&mut self, temporary: TemporaryId) -> Result<()> {
        self.state.temporary(temporary)?;
        self.put_in_cell(Cell::Temporary(temporary), None);
        Ok(())
    }

    pub(super) fn fetch(&mut self, operand: Operand) -> Result<Value> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Route(route) => Ok(self.view().read(&route)?.0),
        }
    }

    /// The variable, field or element that a route leads to.
    pub(super) fn assignable(&mut self, route: &Route) -> Result<Slot> {
        let target = self.view().locate(route)?;
        self.slot_of(target, route)
    }

    fn slot_of(&self, target: Target, route: &Route) -> Result<Slot> {
        if let Target::Slot(slot) = target {
            return Ok(slot);
        }
        self.state.value_of(&target)?;
        let names =
            if let Some(Expression::Vba(expression)) = &route.expression { dotted_names(expression) } else { None };
        let subject = names.map_or_else(|| "that".into(), |names| format!("`{}`", names.join(".")));
        Err(error!(
            NotAssignable,
            "{subject} is a constant or a computed value; assign to a variable, field or element"
        ))
    }

    fn first_store(&mut self, owner: Owner, name: arcstr::ArcStr) -> Result<Target> {
        let scope = self.state.owner_scope(owner)?;
        let known = self.state.named(scope, &name).find(|symbol| symbol.kind.is_variable());
        let variable = match (self.state.symbols.get(scope).cloned(), owner) {
            (Some(class), Owner::Object(_)) if class.kind == Kind::Class => {
                let field = self.state.field(scope, &name).cloned();
                field.map_or_else(|| self.define_implicit(scope, Kind::Variable, name), Ok)?
            }
            (Some(class), _) if class.kind == Kind::Class => self.attribute_for_store(&class, name)?,
            (parent, _) => {
                let kind = if parent.is_some_and(|it| it.kind.is_procedure()) { Kind::Local } else { Kind::Variable };
                known.cloned().map_or_else(|| self.define_implicit(scope, kind, name), Ok)?
            }
        };
        self.state.symbol_target(&variable, owner)
    }

    /// Puts a value that already fits into a place that was just located.
    pub(super) fn write(&mut self, place: Place, value: Value) -> Result<()> {
        check_nesting(self.state, place.path.len(), &value)?;
        let is_stored = self.state.cell(&place.cell).is_some();
        match place.cell {
            _ if !place.path.is_empty() => {
                if !is_stored {
                    let initial = self.state.slot(place.cell.clone().into())?.value;
                    self.record(Effect::Store(place.cell.clone().into(), initial));
                }
                self.record(Effect::Store(place, Some(value)));
            }
            Cell::Local(frame, symbol) if !is_stored => {
                let local = Local { symbol: self.state.symbol(symbol)?.clone(), binding: Binding::Own(value) };
                self.record(Effect::Local(frame, symbol, Some(local)));
            }
            Cell::Entry(map, key) if !is_stored => {
                self.add_entry(map, self.map(map)?.next_ticket(), Entry { key, value })?;
            }
            cell => self.put_in_cell(cell, Some(value)),
        }
        Ok(())
    }

    pub(super) fn add_entry(&mut self, map: ObjectId, ticket: u64, entry: Entry) -> Result<()> {
        [&entry.value, &entry.key].into_iter().try_for_each(|part| check_nesting(self.state, 0, part))?;
        self.record(Effect::Entry { map, ticket, entry: Some(Box::new(entry)) });
        Ok(())
    }

    pub(super) fn put_in_cell(&mut self, cell: Cell, mut value: Option<Value>) {
        match cell {
            Cell::Field(listener, variable) => {
                if value.is_some() {
                    self.keep_name(variable);
                }
                self.subscribe(listener, variable, value.as_ref().and_then(Value::as_object))
            }
            Cell::Static(variable) => value = self.for_static(variable, value),
            _ => {}
        }
        self.record_each([(cell.clone(), value.clone()), (cell, value)], |(cell, value)| {
            Effect::Store(cell.into(), value)
        });
    }

    /// Replaces or removes a variable's value in every cell that outlasts a call.
    pub(super) fn rewrite_storage(&mut self, variable: &Symbol, rewrite: impl Fn(&State, Value) -> Option<Value>) {
        let owners = match variable.allocation {
            Allocation::None => return,
            Allocation::Global | Allocation::Module => Vec::new(),
            Allocation::Instance => {
                self.state.class_around(variable.id).map(|it| self.state.family(it)).unwrap_or_default()
            }
            // Environments hold locals.
            Allocation::Local => vec![variable.parent],
        };
        let objects = owners.into_iter().flat_map(|owner| self.state.heap.objects_of(owner, ObjectId::MIN));
        let cells = objects.map(|(id, _)| Cell::Field(id, variable.id)).chain([Cell::Static(variable.id)]);
        let stored: Vec<_> = cells.filter_map(|cell| Some((self.state.cell(&cell)?.clone(), cell))).collect();
        for (old, cell) in stored {
            let new = rewrite(self.state, old.clone());
            if new != Some(old) {
                self.put_in_cell(cell, new);
            }
        }
    }

    fn map(&self, id: ObjectId) -> Result<&Map> {
        match self.state.object(id)?.contents() {
            Contents::Map(map) => Ok(map),
            _ => Err(error!(WrongKind, "{} is not a map", self.state.object_name(id))),
        }
    }
}

#[inline]
pub(super) fn check_nesting(state: &State, depth: usize, value: &Value) -> Result<()> {
    if depth == 0 && matches!(value, Value::Scalar(_) | Value::Object(_)) {
        return Ok(());
    }
    let most = Limits::NESTING.min(state.limits.value_depth.into());
    let fits = depth + value.depth() <= most;
    ensure!(fits, LimitExceeded, "arrays and records nest at most {most} deep (--max-value-depth)");
    Ok(())
}

fn can_preserve(old: &[Bounds], new: &[Bounds]) -> bool {
    match (old.split_last(), new.split_last()) {
        (None, _) => true,
        (Some((old_last, old_rest)), Some((new_last, new_rest))) => {
            old_rest == new_rest && old_last.lower == new_last.lower
        }
        (Some(_), None) => false,
    }
}
