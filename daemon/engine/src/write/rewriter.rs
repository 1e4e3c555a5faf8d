//! Putting other values in place of some that an effect holds.

use std::sync::Arc;

use stillframe_expr::Scalar;

use crate::{
    model::*,
    state::{Effect, State},
};

/// Given a name and a value, it gives what to put in the value's place, if anything.
type Leaf<'a> = &'a mut dyn FnMut(&str, &Value) -> Option<Value>;

/// Each method gives `None`, or false, where nothing changes.
pub(super) struct Rewriter<'a> {
    pub state: &'a State,
    pub leaf: Leaf<'a>,
    pub is_fleeting: bool,
}

impl Rewriter<'_> {
    pub fn effect(&mut self, effect: &Effect) -> Option<Effect> {
        let mut effect = (self.is_fleeting && !matches!(effect, Effect::Location(..)) || effect.may_hold_text())
            .then(|| effect.clone())?;
        let has_changed = match &mut effect {
            Effect::Store(Place { cell: Cell::Entry(_, key), .. }, Some(value)) => {
                // The entry was there before the stop that shows its value.
                let has_changed =
                    if self.is_fleeting { self.value(name_of(key), value) } else { self.entry(key, value) };
                has_changed || matches!(key, Value::Withheld(_) | Value::Fleeting(_))
            }
            Effect::Store(place, Some(value)) => self.value(&self.state.last_name(place), value),
            Effect::Local(_, _, Some(local)) => self.local(local),
            Effect::Frame(_, Some(frame)) => {
                let Frame { locals, receiver, .. } = SharedFrame::make_mut(frame);
                self.locals(locals) | any_of(receiver, |receiver| self.value("", receiver))
            }
            Effect::Object(_, Some(object)) if object.sketch()?.is_fleeting => false,
            Effect::Object(_, Some(object)) => match object.contents_mut()? {
                Contents::Sketch(sketch) if self.is_fleeting => {
                    !std::mem::replace(&mut Arc::make_mut(sketch).is_fleeting, true)
                }
                Contents::Sketch(sketch) => self.sketch(Arc::make_mut(sketch)),
                _ => false,
            },
            Effect::Splice { insert, .. } => {
                // As in `--password X`, or a header's name and value.
                let mut before = String::new();
                any_of(insert, |item| {
                    let flag = text_of(item).filter(|text| text.len() < 64 && text.contains('-')).unwrap_or_default();
                    let name = std::mem::replace(&mut before, flag.into());
                    self.value(&name, item)
                })
            }
            Effect::Entry { entry: Some(entry), .. } => self.entry(&mut entry.key, &mut entry.value),
            Effect::Raise(exception) => self.value("", &mut exception.message),
            Effect::Output { text, .. } => self.value("", text),
            _ => false,
        };
        has_changed.then_some(effect)
    }

    fn locals(&mut self, locals: &mut Locals) -> bool {
        let mut all = Vec::from_iter(locals.iter().cloned());
        any_of(&mut all, |local| self.local(local)).then(|| *locals = all.into_iter().collect()).is_some()
    }

    fn local(&mut self, Local { symbol, binding }: &mut Local) -> bool {
        if let Binding::Own(value) = binding { self.value(&symbol.name, value) } else { false }
    }

    fn entry(&mut self, key: &mut Value, value: &mut Value) -> bool {
        self.value(name_of(key), value) | self.whole("", key)
    }

    fn sketch(&mut self, sketch: &mut Sketch) -> bool {
        let mut has_changed =
            any_of(sketch.fields.iter_mut().chain(&mut sketch.items), |it| self.value(&it.name, &mut it.value));
        if (self.leaf)("", &Value::Opaque(sketch.shown.clone().into())).is_some() {
            (sketch.shown.text, has_changed) = ("<withheld>".into(), true);
        }
        for item in sketch.fields.iter_mut().chain(&mut sketch.items) {
            if (self.leaf)("", &Scalar::String(item.name.clone()).into()).is_some() {
                (item.name, has_changed) = ("[<withheld>]".into(), true);
            }
        }
        has_changed
    }

    /// An array or a record keeps its form, so that later stores into it still fit.
    fn value(&mut self, name: &str, value: &mut Value) -> bool {
        let Value::Compound(compound) = value else { return self.whole(name, value) };
        let parts: Vec<_> = compound.stored().map(|(offset, part)| (offset, part.clone())).collect();
        any_of(parts, |(offset, mut part)| {
            let has_changed = self.value(compound.field(offset).map_or(name, |field| &field.name), &mut part);
            has_changed.then(|| Arc::make_mut(compound).set(offset, part)).is_some()
        })
    }

    fn whole(&mut self, name: &str, value: &mut Value) -> bool {
        let is_bare = matches!(value, Value::Object(_) | Value::Symbol(_) | Value::NotCaptured);
        let is_concealed = matches!(value, Value::Withheld(_) | Value::Fleeting(_));
        let new = if is_bare || is_concealed { None } else { (self.leaf)(name, value) };
        new.map(|new| *value = new).is_some()
    }
}

/// Visits all, where `any` would stop at the first.
fn any_of<T>(items: impl IntoIterator<Item = T>, change: impl FnMut(T) -> bool) -> bool {
    items.into_iter().map(change).fold(false, |so_far, has_changed| so_far | has_changed)
}

pub(super) fn name_of(key: &Value) -> &str {
    text_of(key.as_key()).unwrap_or_default()
}

fn text_of(value: &Value) -> Option<&str> {
    match value.meaning() {
        Value::Scalar(Scalar::String(text)) => Some(text),
        Value::Bytes(bytes) => str::from_utf8(bytes).ok(),
        Value::Opaque(opaque) => Some(&opaque.text),
        _ => None,
    }
}
