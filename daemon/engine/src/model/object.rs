use std::{
    mem::{replace, take},
    ops::Deref,
    sync::Arc,
};

use super::*;

/// It dereferences to its form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    form: Arc<Form>,
    /// How many slots hold it. Effects keep the count.
    pub references: u64,
    pub contents: Contents,
    /// One for each of its form's fields.
    values: Box<[Value]>,
}

/// A heap is mostly objects.
const _: () = assert!(size_of::<Object>() <= 56);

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
        Self { form, references: 0, contents, values: Box::default() }
    }

    /// `None` unless the fields are sorted by id.
    pub fn with_fields(
        symbol: SymbolId,
        life: Life,
        contents: Contents,
        fields: Vec<(SymbolId, Value)>,
    ) -> Option<Self> {
        fields.is_sorted_by(|a, b| a.0 < b.0).then(|| Self {
            form: Form { symbol, life, fields: fields.iter().map(|(field, _)| *field).collect() }.shared(),
            references: 0,
            contents,
            values: fields.into_iter().map(|(_, value)| value).collect(),
        })
    }

    /// The same object with other contents, and no fields.
    pub(crate) fn holding(&self, contents: Contents) -> Self {
        Self { references: self.references, ..Self::new(self.symbol, self.life.clone(), contents) }
    }

    /// How many items or entries it has, if it is a collection.
    pub fn length(&self) -> Option<u64> {
        match &self.contents {
            Contents::List(list) => Some(list.count() as u64),
            Contents::Map(map) => Some(map.count() as u64),
            Contents::Sketch(sketch) => sketch.length,
            Contents::Instance | Contents::Environment { .. } => None,
        }
    }

    /// The environment around it, if it is one.
    pub fn parent(&self) -> Option<ObjectId> {
        if let Contents::Environment { parent } = self.contents { parent } else { None }
    }

    pub fn sketch(&self) -> Option<&Sketch> {
        if let Contents::Sketch(sketch) = &self.contents { Some(sketch) } else { None }
    }

    /// In the order of their ids.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (SymbolId, &Value)> {
        self.form.fields.iter().copied().zip(&self.values)
    }

    pub(crate) fn field(&self, symbol: SymbolId) -> Option<&Value> {
        self.values.get(self.form.fields.binary_search(&symbol).ok()?)
    }

    pub(crate) fn field_mut(&mut self, symbol: SymbolId) -> Option<&mut Value> {
        self.values.get_mut(self.form.fields.binary_search(&symbol).ok()?)
    }

    pub(crate) fn swap_field(&mut self, symbol: SymbolId, value: Option<Value>) -> Option<Value> {
        match (self.form.fields.binary_search(&symbol), value) {
            (Ok(index), Some(value)) => Some(replace(&mut self.values[index], value)),
            (Ok(index), None) => {
                let mut values = take(&mut self.values).into_vec();
                let old = values.remove(index);
                self.values = values.into();
                Form::change(&mut self.form, |form| form.fields.remove(index));
                Some(old)
            }
            (Err(index), Some(value)) => {
                let mut values = take(&mut self.values).into_vec();
                values.reserve_exact(1);
                values.insert(index, value);
                self.values = values.into();
                Form::change(&mut self.form, |form| form.fields.insert(index, symbol));
                None
            }
            (Err(_), None) => None,
        }
    }

    pub(crate) fn swap_life(&mut self, life: Life) -> Life {
        Form::change(&mut self.form, |form| replace(&mut form.life, life))
    }

    pub(crate) fn values(&self, visit: &mut impl FnMut(&Value)) {
        self.values.iter().for_each(&mut *visit);
        match &self.contents {
            Contents::Instance | Contents::Environment { parent: None } => {}
            Contents::List(list) => list.items().for_each(visit),
            Contents::Map(map) => map.entries().flat_map(|entry| [&entry.key, &entry.value]).for_each(visit),
            Contents::Sketch(sketch) => sketch.parts().for_each(|part| visit(&part.value)),
            Contents::Environment { parent: Some(parent) } => visit(&Value::Object(*parent)),
        }
    }

    /// The bytes that it takes beside its values.
    pub(crate) fn overhead(&self) -> u64 {
        let contents = match &self.contents {
            Contents::Instance | Contents::Environment { .. } => 0,
            Contents::List(list) => list.overhead(),
            Contents::Map(map) => map.overhead(),
            Contents::Sketch(sketch) => sketch.weight(),
        };
        size_of::<Self>() as u64 + self.form.weight() + contents
    }
}
