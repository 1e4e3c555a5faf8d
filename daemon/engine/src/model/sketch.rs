use std::borrow::Cow;

use arcstr::ArcStr;

use super::{Opaque, Value, weight::shared};

const BLANK: &str = "<not captured>";

/// What a runtime has shown of an object that it keeps itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sketch {
    pub shown: Opaque,
    /// How many items it has, if it is a collection.
    pub length: Option<u64>,
    pub fields: Vec<Glimpse>,
    /// The index of the first of `items`. Those outside are not captured.
    pub start: u64,
    pub items: Vec<Glimpse>,
    /// A stop showed it, so only its [outline](Self::outline) outlasts that stop.
    pub is_fleeting: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Glimpse {
    /// An item may have none.
    pub name: ArcStr,
    pub value: Value,
}

impl Sketch {
    pub fn new(shown: Opaque, length: Option<u64>) -> Self {
        Self { shown, length, fields: Vec::new(), start: 0, items: Vec::new(), is_fleeting: false }
    }

    /// Its type and length alone.
    pub fn outline(&self) -> Self {
        Self::new(Opaque { type_name: self.shown.type_name.clone(), text: String::new() }, self.length)
    }

    /// One of which only the type is known, and not even whether it has items.
    pub(crate) fn blank(type_name: &str) -> Self {
        Self::new(Opaque { type_name: type_name.into(), text: BLANK.into() }, None)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.shown.text == BLANK && self.length.is_none() && self.fields.is_empty()
    }

    /// The name and value of an item.
    pub(crate) fn item(&self, index: u64) -> (Cow<'_, str>, Value) {
        let item = index.checked_sub(self.start).and_then(|offset| self.items.get(usize::try_from(offset).ok()?));
        let name = item.map(|item| item.name.as_str()).filter(|name| !name.is_empty());
        (
            name.map_or_else(|| format!("[{index}]").into(), Cow::from),
            item.map_or(Value::NotCaptured, |it| it.value.clone()),
        )
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Glimpse> {
        self.fields.iter().chain(&self.items)
    }

    /// The bytes that it takes beside its parts' values.
    pub(crate) fn weight(&self) -> u64 {
        let names: u64 = self.parts().map(|part| size_of::<ArcStr>() as u64 + shared(part.name.len())).sum();
        size_of::<Self>() as u64 + self.shown.weight() + names
    }
}
