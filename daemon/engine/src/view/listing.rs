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

/// Which of something's parts to list. The named ones come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    All,
    Named,
    Indexed,
}

pub struct Listing<'a> {
    pub named: u64,
    pub indexed: u64,
    /// The parts from the start that was asked for.
    pub variables: Variables<'a>,
}

type Variables<'a> = Box<dyn Iterator<Item = Variable> + 'a>;

/// How many parts a group has, and a way to list them from an index on.
type Parts<'a> = (u64, Box<dyn FnOnce(u64) -> Variables<'a> + 'a>);

fn indexable<'a>(count: u64, part: impl Fn(u64) -> Variable + 'a) -> Parts<'a> {
    (count, Box::new(move |start| Box::new((start..count).map(part))))
}

fn no_parts<'a>() -> Parts<'a> {
    (0, Box::new(|_| Box::new(std::iter::empty())))
}

/// A global such as `<python>`, in which a runtime tells its dialect something. No expression can name it.
pub(super) fn is_for_dialect(symbol: &Symbol) -> bool {
    symbol.parent == SymbolId::GLOBAL && symbol.name.starts_with('<')
}

impl Variable {
    fn untyped(name: impl Into<String>, step: Step, value: Value) -> Self {
        Self { name: name.into(), step, shape: None, value, alias_of: None }
    }
}

impl State {
    pub fn list(&self, route: &Route, group: Group, start: u64) -> Result<Listing<'_>> {
        let target = self.locate(route)?;
        let ((named, list_named), (indexed, list_indexed)) = match self.owner(&target)? {
            Some(owner @ Owner::Object(id)) => (self.named_parts(owner)?, self.items(id, self.object(id)?)),
            Some(owner) => (self.named_parts(owner)?, no_parts()),
            None => match self.disclosed(&self.value_of(&target)?).meaning().clone() {
                Value::Compound(record) if matches!(record.layout, Layout::Record(_)) => {
                    (self.parts(record), no_parts())
                }
                Value::Compound(array) => (no_parts(), self.parts(array)),
                value => match (value.context(), self.receiver_name()) {
                    (Some(CallContext::Receiver(id)), name) => (
                        indexable(1, move |_| Variable::untyped(name, Step::Member(name.into()), Value::Object(id))),
                        no_parts(),
                    ),
                    _ => (no_parts(), no_parts()),
                },
            },
        };
        let variables = match group {
            Group::Named => list_named(start),
            Group::Indexed => list_indexed(start),
            Group::All => Box::new(list_named(start).chain(list_indexed(start.saturating_sub(named)))),
        };
        let variables = match self.lapse {
            Some(_) => Box::new(variables.map(|variable| Variable { value: Value::NotCaptured, ..variable })),
            None => variables,
        };
        Ok(Listing { named, indexed, variables })
    }

    fn parts(&self, compound: Arc<Compound>) -> Parts<'_> {
        indexable(compound.count(), move |offset| {
            let (name, step) = match (compound.field(offset), compound.part(offset)) {
                (_, Part::Element(indices)) if indices.len() == 1 && self.dialect() != Dialect::Vba => {
                    (format!("[{}]", indices[0]), Step::Index(indices))
                }
                (_, Part::Element(indices)) => (part_label(&compound, offset), Step::Index(indices)),
                (field, Part::Field(_)) => {
                    let name = field.map(|field| field.name.clone()).unwrap_or_default();
                    (name.to_string(), Step::Member(name))
                }
            };
            let shape = self.profile.declared_variables.then(|| compound.part_shape(offset).clone());
            Variable { shape, ..Variable::untyped(name, step, compound.get(offset)) }
        })
    }

    fn named_parts(&self, owner: Owner) -> Result<Parts<'_>> {
        if let Some(sketch) = self.sketch_of(owner) {
            return Ok(indexable(sketch.fields.len() as u64, move |index| {
                let Glimpse { name, value } = &sketch.fields[index as usize];
                Variable::untyped(name.as_str(), Step::Member(name.clone()), value.clone())
            }));
        }
        let symbols = self.variables_of(owner)?;
        Ok(indexable(symbols.len() as u64, move |index| self.variable(owner, symbols[index as usize])))
    }

    /// The variables that have a value for this owner, in the order of declaration.
    pub(crate) fn variables_of(&self, owner: Owner) -> Result<Vec<&Arc<Symbol>>> {
        let scope = self.owner_scope(owner)?;
        let has_value = |symbol: &&Arc<Symbol>| {
            matches!(self.symbol_target(symbol, owner), Ok(Target::Slot(Slot { value: Some(_), .. })))
        };
        let lasting = || {
            let members = self.members(scope).filter(|it| it.kind != Kind::PredeclaredInstance && !is_for_dialect(it));
            members.filter(|member| member.has_lasting_storage()).filter(has_value)
        };
        let mut symbols: Vec<_> = match owner {
            Owner::Frame(id) => self.frame(id)?.locals.iter().map(|local| &local.symbol).chain(lasting()).collect(),
            Owner::Object(_) if scope == SymbolId::GLOBAL => Vec::new(),
            Owner::Object(id) if !self.profile.declared_variables => {
                self.object(id)?.fields().filter_map(|(field, _)| self.symbols.get(field)).collect()
            }
            Owner::Object(_) => {
                let members = self.ancestry(scope).into_iter().flat_map(|class| self.members(class.id));
                members
                    .filter(|it| matches!(it.allocation, Allocation::Instance | Allocation::Local))
                    .filter(has_value)
                    .collect()
            }
            Owner::Scope(_) => lasting().collect(),
        };
        symbols.sort_by_key(|symbol| (symbol.id == scope, symbol.parent == scope, symbol.order));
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

    fn items<'a>(&'a self, id: ObjectId, object: &'a Object) -> Parts<'a> {
        let count = object.length().unwrap_or(0);
        let at = |index: u64| Step::Index([index as i64].into());
        if let Some(sketch) = self.disclosed_sketch(object) {
            return indexable(count, move |index| {
                let (name, value) = sketch.item(index);
                Variable::untyped(name, at(index), value)
            });
        }
        match object.contents() {
            Contents::List(items) => indexable(count, move |index| {
                Variable::untyped(
                    self.cell_label(&Cell::Item(id, index as usize)),
                    at(index),
                    items.get(index as usize).cloned().unwrap_or(Value::NotCaptured),
                )
            }),
            Contents::Map(map) => {
                let entry = move |Entry { key, value }: &Entry| {
                    Variable::untyped(
                        self.cell_label(&Cell::Entry(id, key.clone())),
                        Step::Key(key.clone()),
                        value.clone(),
                    )
                };
                (count, Box::new(move |start| Box::new(map.entries().skip(start.min(count) as usize).map(entry))))
            }
            Contents::Instance | Contents::Environment { .. } | Contents::Sketch(_) => no_parts(),
        }
    }

    /// Objects in the order of their ids: all of them, or those of one class.
    pub fn objects(
        &self,
        class: Option<SymbolId>,
        start: ObjectId,
    ) -> Box<dyn Iterator<Item = (ObjectId, &Object)> + '_> {
        match class {
            Some(class) => Box::new(self.heap.objects_of(class, start)),
            None => Box::new(self.heap.objects(start)),
        }
    }
}
