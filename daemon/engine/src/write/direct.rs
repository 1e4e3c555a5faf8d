//! The short way for the stores that make up most of a recording.
//!
//! Each method has the effects of [`Transaction::set_value`] with a route of one step, and leaves to that whatever is
//! not plain: a typed or new variable, an alias, and every refusal.

use std::{
    collections::hash_map::Entry::{Occupied, Vacant},
    sync::Arc,
};

use arcstr::ArcStr;
use foldhash::HashMap;
use stillframe_expr::Scalar;

use super::{Operand, Transaction, store::check_nesting};
use crate::{
    Result,
    model::*,
    state::{Effect, State},
    view::{Route, Step},
};

/// What a batch has found out about its symbols. It holds until one of them changes, other than by a first store.
#[derive(Debug, Default)]
pub(super) struct Resolved {
    /// By a scope and the address of a name.
    variables: HashMap<(SymbolId, usize), Variable>,
    /// Whether a new frame of each procedure starts with no variable.
    bare: HashMap<SymbolId, bool>,
}

#[derive(Debug)]
struct Variable {
    /// Kept, so that no other name can come to have its address.
    _name: ArcStr,
    symbol: Arc<Symbol>,
}

impl Resolved {
    /// Hears of a symbol's next version, while the state still has the one before.
    pub fn follow(&mut self, state: &State, next: Option<&Symbol>) {
        // A first store defines only a name that meant no variable, and no attribute is remembered here.
        let is_by_store =
            |it: &Symbol| it.implicit && (it.kind == Kind::Attribute || state.symbols.get(it.id).is_none());
        if !next.is_some_and(is_by_store) {
            *self = Self::default();
        }
    }

    #[inline(always)]
    fn variable(&mut self, state: &State, scope: SymbolId, name: &ArcStr) -> Option<&Arc<Symbol>> {
        let variable = match self.variables.entry((scope, name.as_ptr().addr())) {
            Occupied(known) => known.into_mut(),
            Vacant(new) => {
                new.insert(Variable { symbol: state.untyped_variable(scope, name)?.clone(), _name: name.clone() })
            }
        };
        Some(&variable.symbol)
    }

    pub fn is_bare(&mut self, state: &State, procedure: SymbolId) -> bool {
        let has_default = |member: &Arc<Symbol>| member.is(Modifiers::OPTIONAL | Modifiers::PARAM_ARRAY);
        !state.profile.declared_variables
            && *self.bare.entry(procedure).or_insert_with(|| !state.members(procedure).any(has_default))
    }
}

impl Transaction<'_> {
    /// Stores in a variable of the frame, object or module with an id.
    #[inline]
    pub fn store_named(&mut self, owner: u64, name: &ArcStr, value: Value) -> Result<()> {
        self.settle();
        let Some(frame) = self.state.frames.get(&FrameId(owner)).filter(|frame| frame.has_begun()) else {
            return self.store_outside_frames(owner, name, value);
        };
        let (id, variable) = (FrameId(owner), self.resolved.variable(self.state, frame.procedure.id, name));
        // A frame that is older than an edit has its variables by the names that they had.
        let present = variable.and_then(|it| frame.local(it.id).filter(|local| Arc::ptr_eq(&local.symbol, it)));
        match present.or_else(|| frame.locals.named(name, self.state.profile)) {
            Some(Local { symbol, binding: Binding::Own(_) }) if matches!(symbol.shape(), Shape::Variant) => {
                let symbol = symbol.id;
                check_nesting(self.state, 0, &value)?;
                self.record_each([copy(&value), value], |value| {
                    Effect::Store(Cell::Local(id, symbol).into(), Some(value))
                });
                Ok(())
            }
            Some(_) => self.store_at(owner, Step::Member(name.clone()), value),
            None => match variable {
                Some(symbol) if symbol.allocation == Allocation::Local && frame.local(symbol.id).is_none() => {
                    check_nesting(self.state, 0, &value)?;
                    let local = |(symbol, value): (Arc<Symbol>, _)| {
                        Effect::Local(id, symbol.id, Some(Local { symbol, binding: Binding::Own(value) }))
                    };
                    let parts = [(symbol.clone(), copy(&value)), (symbol.clone(), value)];
                    self.record_each(parts, local);
                    Ok(())
                }
                _ => self.store_at(owner, Step::Member(name.clone()), value),
            },
        }
    }

    fn store_outside_frames(&mut self, owner: u64, name: &ArcStr, value: Value) -> Result<()> {
        let (state, resolved) = (&*self.state, &mut self.resolved);
        let cell = match state.heap.get(ObjectId(owner)) {
            Some(object) if object.symbol == SymbolId::GLOBAL || object.sketch().is_some() => None,
            Some(object) => (resolved.variable(state, object.symbol, name))
                .filter(|field| matches!(field.allocation, Allocation::Instance | Allocation::Local))
                .map(|field| Cell::Field(ObjectId(owner), field.id)),
            None => (resolved.variable(state, SymbolId(owner), name))
                .filter(|variable| variable.allocation == Allocation::Module && variable.module.0 == owner)
                .map(|variable| Cell::Static(variable.id)),
        };
        let Some(cell) = cell else { return self.store_at(owner, Step::Member(name.clone()), value) };
        check_nesting(self.state, 0, &value).map(|()| self.put_in_cell(cell, Some(value)))
    }

    /// Stores in an item of the list with an id, or an entry of the map.
    pub fn store_element(&mut self, owner: u64, step: Step, value: Value) -> Result<()> {
        self.settle();
        let (state, id) = (&*self.state, ObjectId(owner));
        match (state.heap.get(id).map(Object::contents), &step) {
            (Some(Contents::List(list)), Step::Index(indices))
                if let [index] = **indices
                    && (0..list.count() as i64).contains(&index) =>
            {
                check_nesting(state, 0, &value)?;
                let store = |value| Effect::Store(Cell::Item(id, index as usize).into(), Some(value));
                self.record_each([copy(&value), value], store);
            }
            (Some(Contents::Map(map)), Step::Key(key)) if !state.hides_entry(id, key) => match map.entry(key) {
                Some(Entry { key, .. }) => self.store_in_entry(id, [copy(key), copy(key)], value)?,
                None => self.add_entry(id, map.next_ticket(), Entry { key: copy(key), value })?,
            },
            _ => return self.store_at(owner, step, value),
        }
        Ok(())
    }

    /// The same for a key that is text. A small map that has it already needs no copy of it.
    #[inline]
    pub fn store_under_text(&mut self, owner: u64, text: &ArcStr, value: Value) -> Result<()> {
        match self.view().heap.get(ObjectId(owner)).map(Object::contents) {
            Some(Contents::Map(map)) if let Some(key) = map.text_among_few(text) => {
                let keys = [copy(key), copy(key)];
                self.store_in_entry(ObjectId(owner), keys, value)
            }
            _ => self.store_element(owner, Step::Key(Scalar::String(text.clone()).into()), value),
        }
    }

    #[inline(always)]
    fn store_in_entry(&mut self, map: ObjectId, [key, same_key]: [Value; 2], value: Value) -> Result<()> {
        check_nesting(self.state, 0, &value)?;
        let store = |(key, value)| Effect::Store(Cell::Entry(map, key).into(), Some(value));
        self.record_each([(key, copy(&value)), (same_key, value)], store);
        Ok(())
    }

    fn store_at(&mut self, owner: u64, step: Step, value: Value) -> Result<()> {
        let route = Route { origin: self.state.origin_with_id(owner)?, expression: None, steps: [step].into() };
        self.set_value(&route, Operand::Value(value))
    }
}

/// A clone. The commonest values stay in registers, where the derived one would pass them through memory.
#[inline(always)]
fn copy(value: &Value) -> Value {
    match value {
        Value::Scalar(Scalar::LongLong(integer)) => Scalar::LongLong(*integer).into(),
        Value::Scalar(Scalar::String(text)) => Scalar::String(text.clone()).into(),
        Value::Object(object) => Value::Object(*object),
        other => other.clone(),
    }
}
