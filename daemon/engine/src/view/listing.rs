//! The parts of a frame, module, object or value, a page at a time.

use std::sync::Arc;

use super::{describe::part_label, *};
use crate::{Result, State, model::*};

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub step: Step,
    pub shape: Option<Shape>,
    pub value: Value,
    pub alias_of: Option<Place>,
}

/// Named parts, then indexed ones.
pub struct Listing<'a> {
    pub named: u64,
    pub indexed: u64,
    /// The parts from the start that was asked for.
    pub variables: Box<dyn Iterator<Item = Variable> + 'a>,
}

impl State {
    pub fn list(&self, route: &Route, start: u64) -> Result<Listing<'_>> {
        let target = self.locate(route)?;
        match self.owner(&target)? {
            Some(owner) => self.list_owner(owner, start),
            None => Ok(self.list_value(self.value_of(&target)?, start)),
        }
    }

    fn list_value(&self, value: Value, start: u64) -> Listing<'_> {
        let Value::Compound(compound) = value else {
            return Listing { named: 0, indexed: 0, variables: Box::new(std::iter::empty()) };
        };
        let count = compound.count();
        let named = if matches!(compound.layout, Layout::Record(_)) { count } else { 0 };
        let variables = (start..count).map(move |offset| {
            let (name, step) = match (compound.field(offset), compound.part(offset)) {
                (_, Part::Element(indices)) => (part_label(&compound, offset), Step::Index(indices)),
                (field, Part::Field(_)) => {
                    let name = field.map(|field| field.name.clone()).unwrap_or_default();
                    (name.to_string(), Step::Member(name))
                }
            };
            let shape = self.profile.declared_variables.then(|| compound.part_shape(offset).clone());
            Variable { name, step, shape, value: compound.get(offset), alias_of: None }
        });
        Listing { named, indexed: count - named, variables: Box::new(variables) }
    }

    fn list_owner(&self, owner: Owner, start: u64) -> Result<Listing<'_>> {
        let symbols = self.variables_of(owner)?;
        let object = if let Owner::Object(id) = owner { Some((id, self.object(id)?)) } else { None };
        let (named, indexed) = (symbols.len(), object.and_then(|(_, object)| object.length()).unwrap_or(0));
        let start = usize::try_from(start).unwrap_or(usize::MAX);
        let variables = symbols.into_iter().skip(start).map(move |symbol| self.variable(owner, symbol));
        let elements = object.into_iter().flat_map(move |(id, it)| self.elements(id, it, start.saturating_sub(named)));
        Ok(Listing { named: named as u64, indexed, variables: Box::new(variables.chain(elements)) })
    }

    /// The variables that have a value for this owner, in the order of declaration.
    fn variables_of(&self, owner: Owner) -> Result<Vec<&Arc<Symbol>>> {
        let scope = self.owner_scope(owner)?;
        let has_value = |symbol: &&Arc<Symbol>| {
            matches!(self.symbol_target(symbol, owner), Ok(Target::Slot(Slot { value: Some(_), .. })))
        };
        let lasting = || {
            let members = self.members(scope).filter(|member| member.kind != Kind::PredeclaredInstance);
            members.filter(|member| member.has_lasting_storage()).filter(has_value)
        };
        let mut symbols: Vec<_> = match owner {
            Owner::Frame(id) => self.frame(id)?.locals.iter().map(|local| &local.symbol).chain(lasting()).collect(),
            Owner::Object(_) if scope == SymbolId::GLOBAL => Vec::new(),
            Owner::Object(id) if !self.profile.declared_variables => {
                self.object(id)?.fields.iter().filter_map(|(field, _)| self.symbols.get(*field)).collect()
            }
            Owner::Object(_) => {
                self.members(scope).filter(|it| it.kind != Kind::PredeclaredInstance).filter(has_value).collect()
            }
            Owner::Scope(_) => lasting().collect(),
        };
        symbols.sort_by_key(|symbol| (symbol.id == scope, symbol.order));
        Ok(symbols)
    }

    fn variable(&self, owner: Owner, symbol: &Symbol) -> Variable {
        let local = match owner {
            Owner::Frame(id) => self.frames.get(&id).and_then(|frame| frame.local(symbol.id)).map(|local| (id, local)),
            _ => None,
        };
        let target = match local {
            Some((frame, _)) => self.slot(Cell::Local(frame, symbol.id).into()).map(Target::Slot),
            None => self.symbol_target(symbol, owner),
        };
        Variable {
            name: symbol.name.to_string(),
            step: Step::Symbol(symbol.id),
            shape: self.profile.declared_variables.then(|| symbol.shape().clone()),
            // Only an alias whose place is gone has no value.
            value: target.and_then(|target| self.value_of(&target)).unwrap_or(Value::Missing),
            alias_of: local.and_then(|(_, local)| match &local.binding {
                Binding::Alias(place) => Some(Place::clone(place)),
                Binding::Own(_) => None,
            }),
        }
    }

    fn elements<'a>(
        &'a self,
        id: ObjectId,
        object: &'a Object,
        start: usize,
    ) -> Box<dyn Iterator<Item = Variable> + 'a> {
        let variable = move |cell, step, value: &Value| Variable {
            name: self.cell_label(&cell),
            step,
            shape: None,
            value: value.clone(),
            alias_of: None,
        };
        match &object.contents {
            Contents::List(items) => {
                Box::new((start..items.len()).map(move |index| {
                    variable(Cell::Item(id, index), Step::Index([index as i64].into()), &items[index])
                }))
            }
            Contents::Map(map) => Box::new(map.entries().skip(start).map(move |Entry { key, value }| {
                variable(Cell::Entry(id, key.clone()), Step::Key(key.clone()), value)
            })),
            Contents::Instance | Contents::Environment { .. } => Box::new(std::iter::empty()),
        }
    }

    /// Objects in the order of their ids: all of them, or those of one class.
    pub fn objects(
        &self,
        class: Option<SymbolId>,
        start: ObjectId,
    ) -> Box<dyn Iterator<Item = (ObjectId, &Object)> + '_> {
        match class {
            Some(class) => Box::new(self.heap.objects_of(class, start).filter_map(|id| Some((id, self.heap.get(id)?)))),
            None => Box::new(self.heap.objects.range(start..).map(|(id, object)| (*id, object.as_ref()))),
        }
    }
}
