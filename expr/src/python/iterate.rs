//! Iteration, which is as lazy as Python's.

use std::{cell::RefCell, rc::Rc};

use super::{Result, kind::Kind, machine::Machine, refuse, type_error, value::Value, value_error};
use crate::{Error, ObjectKind};

/// What the consumer of an iteration needs. A set that the expression made, or a large one, has an order that only Python knows.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Matters,
    Indifferent,
    /// It was indifferent, and has been given items in another order than Python's.
    Lost,
}

type Source = dyn FnMut(&Machine, &mut Order) -> Result<Option<Value>>;

pub struct Iter(Box<Source>);

impl Iter {
    pub fn new(source: impl FnMut(&Machine, &mut Order) -> Result<Option<Value>> + 'static) -> Self {
        Self(Box::new(source))
    }

    pub fn over(mut items: impl Iterator<Item = Value> + 'static) -> Self {
        Self::new(move |_, _| Ok(items.next()))
    }

    /// The items of a plain sequence or table at some positions.
    pub fn at(value: Value, mut positions: impl Iterator<Item = usize> + 'static) -> Self {
        Self::new(move |machine, _| positions.next().map(|position| machine.item(&value, position)).transpose())
    }

    pub fn next(&mut self, machine: &Machine, order: &mut Order) -> Result<Option<Value>> {
        machine.budget.operations(1)?;
        match (self.0)(machine, order) {
            Ok(Some(item)) => item.depth().map(|_| Some(item)),
            // It would end a `map` quietly, and be another exception in a generator.
            Err(Error::Raises(raised)) if raised == "StopIteration" => refuse("a `StopIteration` inside an iteration"),
            other => other,
        }
    }
}

impl From<Iter> for Value {
    fn from(iter: Iter) -> Self {
        Self::Iterator(Rc::new(RefCell::new(iter)))
    }
}

pub fn unknown_order<T>() -> Result<T> {
    Err(Error::Refused("only the running program knows the order of a new or large set, so use `sorted`".into()))
}

/// Runs work that can do without the order of sets, unless it fails: another order might fail in another way.
pub fn in_any_order<T>(work: impl FnOnce(&mut Order) -> Result<T>) -> Result<T> {
    let mut order = Order::Indifferent;
    match work(&mut order) {
        Err(Error::Raises(_)) if order == Order::Lost => unknown_order(),
        outcome => outcome,
    }
}

impl Machine<'_> {
    pub fn iterate(&self, value: &Value) -> Result<Iter> {
        self.budget.operations(2)?;
        if let Value::Class(class) = value
            && self.lineage(class)?.is_enum()
        {
            return Ok(Iter::over(self.members(class, "__iter__")?.into_iter()));
        }
        let methods: &[_] = if value.kind() == Kind::Other { &["__iter__", "__getitem__"] } else { &["__iter__"] };
        Ok(match self.plain(value, methods)? {
            Value::Iterator(shared) => Iter::new(move |machine, order| shared.borrow_mut().next(machine, order)),
            Value::Str(text) => {
                let mut at = 0;
                Iter::over(std::iter::from_fn(move || {
                    let character = text[at..].chars().next()?;
                    at += character.len_utf8();
                    Some(character.to_string().into())
                }))
            }
            plain => match self.count(&plain)? {
                Some(count @ 2..)
                    if plain.kind().is_set() && (matches!(plain, Value::Table(..)) || !self.is_in_order(count)) =>
                {
                    let mut positions = 0..count;
                    Iter::new(move |machine, order| {
                        *order = if *order == Order::Matters { return unknown_order() } else { Order::Lost };
                        positions.next().map(|position| machine.item(&plain, position)).transpose()
                    })
                }
                Some(count) => Iter::at(plain, 0..count),
                None => return type_error(format!("'{}' object is not iterable", value.type_name())),
            },
        })
    }

    /// What iterating over a plain collection gives at a position within its length.
    pub fn item(&self, collection: &Value, position: usize) -> Result<Value> {
        Ok(match collection {
            Value::Bytes(bytes) => Value::Int(bytes[position].into()),
            Value::Range(range) => Value::Int(range.at(position)),
            Value::Sequence(_, sequence) => sequence.items[position].clone(),
            Value::Table(Kind::Values, table) => table.values[position].clone(),
            Value::Table(Kind::Items, table) => {
                self.tuple([&table.keys, &table.values].map(|it| it[position].clone()))?
            }
            Value::Table(_, table) => table.keys[position].clone(),
            Value::Object(object) if object.storage == ObjectKind::List => self.stored_item(object, position)?.value,
            _ => self.table(collection)?.keys.get(position).cloned().ok_or(Error::NotCaptured)?,
        })
    }

    /// All that a plain collection holds, whatever its `__iter__` would say.
    pub fn items(&self, collection: &Value) -> Result<Vec<Value>> {
        let count = self.count(collection)?.unwrap_or(0);
        self.budget.operations(count)?;
        (0..count).map(|position| self.item(collection, position)).collect()
    }

    pub fn list(&self, iterable: &Value) -> Result<Vec<Value>> {
        self.collect(iterable, &mut Order::Matters)
    }

    pub fn collect(&self, iterable: &Value, order: &mut Order) -> Result<Vec<Value>> {
        let (mut iter, mut items) = (self.iterate(iterable)?, Vec::new());
        while let Some(item) = iter.next(self, order)? {
            self.budget.operations(1)?;
            items.push(item);
        }
        Ok(items)
    }

    pub fn reversed(&self, value: &Value) -> Result<Iter> {
        let plain = self.plain(value, &["__reversed__", "__getitem__", "__len__"])?;
        match self.count(&plain)?.filter(|_| !plain.kind().is_set()) {
            Some(_) if plain.kind() == Kind::Str => Ok(Iter::over(self.list(&plain)?.into_iter().rev())),
            Some(count) => Ok(Iter::at(plain, (0..count).rev())),
            None => type_error(format!("'{}' object is not reversible", value.type_name())),
        }
    }

    /// Takes one item from each iterable, until any of them ends.
    pub fn zip(&self, iterables: &[Value], strict: bool) -> Result<Iter> {
        let mut iters = iterables.iter().map(|it| self.iterate(it)).collect::<Result<Vec<_>>>()?;
        Ok(Iter::new(move |machine, _| {
            let mut items = Vec::new();
            for (position, iter) in iters.iter_mut().enumerate() {
                match iter.next(machine, &mut Order::Matters)? {
                    Some(item) if items.len() == position => items.push(item),
                    None if !strict => return Ok(None),
                    None if items.is_empty() => {}
                    _ => return value_error("zip() arguments have different lengths"),
                }
            }
            if items.is_empty() { Ok(None) } else { machine.sequence(Kind::Tuple, items).map(Some) }
        }))
    }
}
