use std::{mem::replace, ops::Deref, sync::Arc};

use super::*;

/// It dereferences to its form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    form: Arc<Form>,
    /// How many [stored](Hold::Stored) references it has. Effects keep the count.
    pub references: u64,
    body: Body,
}

/// Its contents, and a value for each of its form's fields. Few objects have both.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Body {
    Instance(Box<[Value]>),
    Contents(Contents),
    Both(Box<(Contents, Box<[Value]>)>),
}

/// A heap is mostly objects.
const _: () = assert!(size_of::<Object>() <= 40);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Only fields.
    Instance,
    List(List),
    Map(Map),
    Sketch(Arc<Sketch>),
    Environment {
        parent: Option<ObjectId>,
    },
}

/// A `WithEvents` variable of `listener` that holds `source`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subscription {
    pub source: ObjectId,
    pub listener: ObjectId,
    pub variable: SymbolId,
}

impl Deref for Object {
    type Target = Form;

    fn deref(&self) -> &Form {
        &self.form
    }
}

impl Object {
    /// No symbol has this id, so the field under it is free to hold how the runtime shows the object.
    pub(crate) const WORDS: SymbolId = SymbolId::GLOBAL;

    /// One with no fields, that nothing holds.
    pub fn new(symbol: SymbolId, life: Life, contents: Contents) -> Self {
        let form = Form { symbol, life, fields: Default::default() }.shared();
        Self { form, references: 0, body: Body::new(contents, Box::default()) }
    }

    /// `None` unless the fields are sorted by id.
    pub fn with_fields(
        symbol: SymbolId,
        life: Life,
        contents: Contents,
        mut fields: Vec<(SymbolId, Value)>,
    ) -> Option<Self> {
        fields.is_sorted_by(|a, b| a.0 < b.0).then(|| Self {
            form: Form { symbol, life, fields: fields.iter().map(|(field, _)| *field).collect() }.shared(),
            references: 0,
            body: Body::new(contents, fields.iter_mut().map(|(_, value)| replace(value, Value::Nothing)).collect()),
        })
    }

    /// The same object with other contents, and no fields.
    pub(crate) fn holding(&self, contents: Contents) -> Self {
        Self { references: self.references, ..Self::new(self.symbol, self.life.clone(), contents) }
    }

    #[inline]
    pub fn contents(&self) -> &Contents {
        match &self.body {
            Body::Instance(_) => &Contents::Instance,
            Body::Contents(contents) => contents,
            Body::Both(both) => &both.0,
        }
    }

    /// `None` for an instance. Whoever changes them must leave them of their kind.
    pub(crate) fn contents_mut(&mut self) -> Option<&mut Contents> {
        match &mut self.body {
            Body::Instance(_) => None,
            Body::Contents(contents) => Some(contents),
            Body::Both(both) => Some(&mut both.0),
        }
    }

    /// How many items or entries it has, if it is a collection.
    pub fn length(&self) -> Option<u64> {
        match self.contents() {
            Contents::List(list) => Some(list.count() as u64),
            Contents::Map(map) => Some(map.count() as u64),
            Contents::Sketch(sketch) => sketch.length,
            Contents::Instance | Contents::Environment { .. } => None,
        }
    }

    /// The environment around it, if it is one.
    pub fn parent(&self) -> Option<ObjectId> {
        if let Contents::Environment { parent } = *self.contents() { parent } else { None }
    }

    pub fn sketch(&self) -> Option<&Sketch> {
        if let Contents::Sketch(sketch) = self.contents() { Some(sketch) } else { None }
    }

    /// In the order of their ids.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (SymbolId, &Value)> {
        self.form.fields.iter().copied().zip(self.body.values())
    }

    pub(crate) fn field(&self, symbol: SymbolId) -> Option<&Value> {
        self.body.values().get(self.form.fields.binary_search(&symbol).ok()?)
    }

    pub(crate) fn field_mut(&mut self, symbol: SymbolId) -> Option<&mut Value> {
        self.body.values_mut().get_mut(self.form.fields.binary_search(&symbol).ok()?)
    }

    pub(crate) fn swap_field(&mut self, symbol: SymbolId, value: Option<Value>) -> Option<Value> {
        match (self.form.fields.binary_search(&symbol), value) {
            (Ok(index), Some(value)) => Some(replace(&mut self.body.values_mut()[index], value)),
            (Ok(index), None) => {
                Form::change(&mut self.form, |form| form.fields.remove(index));
                Some(self.body.resize(|values| values.remove(index)))
            }
            (Err(index), Some(value)) => {
                self.body.resize(|values| {
                    values.reserve_exact(1);
                    values.insert(index, value);
                });
                Form::change(&mut self.form, |form| form.fields.insert(index, symbol));
                None
            }
            (Err(_), None) => None,
        }
    }

    pub(crate) fn swap_life(&mut self, life: Life) -> Life {
        Form::change(&mut self.form, |form| replace(&mut form.life, life))
    }

    pub(crate) fn swap_class(&mut self, class: SymbolId) -> SymbolId {
        Form::change(&mut self.form, |form| replace(&mut form.symbol, class))
    }

    pub(crate) fn values(&self, visit: &mut impl FnMut(&Value)) {
        self.body.values().iter().for_each(&mut *visit);
        match self.contents() {
            Contents::Instance | Contents::Environment { parent: None } => {}
            Contents::List(List::Short(items)) => items.iter().for_each(visit),
            Contents::List(list) => list.items().for_each(visit),
            Contents::Map(map) => map.entries().flat_map(|entry| [&entry.key, &entry.value]).for_each(visit),
            Contents::Sketch(sketch) => sketch.parts().for_each(|part| visit(&part.value)),
            Contents::Environment { parent: Some(parent) } => visit(&Value::Object(*parent)),
        }
    }

    pub(crate) fn held(&self, visit: &mut impl FnMut(ObjectId, Hold)) {
        let hold = self.hold();
        self.values(&mut |value| value.held_as(hold, visit));
    }

    /// Whether its values are stored.
    pub(crate) fn hold(&self) -> Hold {
        if self.sketch().is_some_and(|sketch| sketch.is_fleeting) { Hold::Unstored } else { Hold::Stored }
    }

    /// Reads both ends of its values, and so has the processor fetch them. What it gives means nothing.
    pub(crate) fn touch(&self) -> bool {
        let is_empty = |value: &Value| matches!(value, Value::Nothing);
        match self.contents() {
            Contents::Map(map) => {
                map.few().iter().step_by(2).chain(map.few().last()).fold(false, |any, slot| any | slot.is_none())
            }
            Contents::List(List::Short(items)) => {
                items.first().is_some_and(is_empty) | items.last().is_some_and(is_empty)
            }
            _ => self.body.values().first().is_some_and(is_empty) | self.body.values().last().is_some_and(is_empty),
        }
    }

    pub(crate) fn weight(&self) -> u64 {
        let mut weight = self.overhead();
        self.values(&mut |value| weight += value.weight());
        weight
    }

    /// The bytes that it takes beside its values.
    pub(crate) fn overhead(&self) -> u64 {
        let contents = match self.contents() {
            Contents::Instance | Contents::Environment { .. } => 0,
            Contents::List(list) => list.overhead(),
            Contents::Map(map) => map.overhead(),
            Contents::Sketch(sketch) => sketch.weight(),
        };
        let both = if let Body::Both(_) = self.body { 48 } else { 0 };
        size_of::<Self>() as u64 + self.form.weight() + contents + both
    }
}

impl Body {
    fn new(contents: Contents, values: Box<[Value]>) -> Self {
        match contents {
            Contents::Instance => Self::Instance(values),
            _ if values.is_empty() => Self::Contents(contents),
            _ => Self::Both(Box::new((contents, values))),
        }
    }

    #[inline]
    fn values(&self) -> &[Value] {
        match self {
            Self::Instance(values) => values,
            Self::Contents(_) => &[],
            Self::Both(both) => &both.1,
        }
    }

    #[inline]
    fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Instance(values) => values,
            Self::Contents(_) => &mut [],
            Self::Both(both) => &mut both.1,
        }
    }

    fn resize<T>(&mut self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        let (contents, values) = match replace(self, Self::Instance(Box::default())) {
            Self::Instance(values) => (Contents::Instance, values),
            Self::Contents(contents) => (contents, Box::default()),
            Self::Both(both) => *both,
        };
        let mut values = values.into_vec();
        let outcome = change(&mut values);
        *self = Self::new(contents, values.into());
        outcome
    }
}
