//! What a caller may see of a mirror's values.

use std::borrow::Cow;

use stillframe_expr::Error as Failure;

use crate::{Result, State, model::*, state::Page};

impl State {
    /// The value as this caller sees it, with its runtime's words if it has any.
    pub fn disclosed<'a>(&self, value: &'a Value) -> &'a Value {
        match value {
            Value::Fleeting(value) => self.disclosed(value),
            Value::Withheld(withheld) => {
                withheld.secret.as_ref().filter(|_| self.clearance == Clearance::Secrets).unwrap_or(value)
            }
            _ => value,
        }
    }

    /// What a value means, for whoever must compute with it.
    pub(super) fn known<'a>(&self, value: &'a Value) -> Result<&'a Value> {
        match self.disclosed(value).meaning() {
            Value::NotCaptured => Err(Failure::NotCaptured.into()),
            Value::Withheld(_) => Err(Failure::Withheld.into()),
            meaning => Ok(meaning),
        }
    }

    pub(super) fn hides(&self, sketch: &Sketch) -> bool {
        sketch.is_fleeting && self.clearance < Clearance::Sketches
    }

    /// Whether a key may be one that a map withholds, so that any answer would judge a guess.
    pub(crate) fn hides_entry(&self, object: ObjectId, key: &Value) -> bool {
        if self.mirror.is_none() || self.clearance >= Clearance::Keys {
            return false;
        }
        let Some(Contents::Map(map)) = self.heap.get(object).map(Object::contents) else { return false };
        let is_withheld = |entry: &Entry| entry.key.is_withheld();
        map.entry(key).map_or_else(|| map.entries().any(is_withheld), is_withheld)
    }

    pub(super) fn disclosed_sketch<'a>(&self, object: &'a Object) -> Option<Cow<'a, Sketch>> {
        let sketch = object.sketch()?;
        Some(if self.hides(sketch) { Cow::Owned(sketch.outline()) } else { Cow::Borrowed(sketch) })
    }

    /// How its runtime shows an object, if it has said and this caller may see it.
    pub fn object_words<'a>(&self, object: &'a Object) -> Option<&'a Opaque> {
        match (object.sketch(), object.field(Object::WORDS).map(|words| self.disclosed(words))) {
            (Some(sketch), _) => Some(&sketch.shown).filter(|_| !self.hides(sketch)),
            (_, Some(Value::Opaque(words))) => Some(words),
            _ => None,
        }
    }

    /// Fails once the program has run on unrecorded, as any value may be out of date.
    pub(super) fn check_followed(&self) -> Result<()> {
        self.lapse.as_ref().map_or(Ok(()), |lapse| Err(error!(NoValue, "{lapse}")))
    }

    /// What its censor has learned, oldest first and sealed, each with the revision that it came after.
    pub fn lessons(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.lessons.iter().map(|(revision, sealed)| (*revision, sealed.as_slice()))
    }

    /// Whether it has a secret only sealed. Its recording cannot go on so, as that may be a map's key.
    pub fn lacks_secrets(&self) -> bool {
        self.pages().into_iter().any(|page| self.lacks_secrets_on(page))
    }

    pub fn lacks_secrets_on(&self, page: Page) -> bool {
        fn is_lacking(value: &Value) -> bool {
            match value {
                Value::Withheld(withheld) => withheld.secret.is_none() && !withheld.sealed.is_empty(),
                Value::Compound(compound) => compound.stored().any(|(_, part)| is_lacking(part)),
                _ => false,
            }
        }
        let mut lacks = false;
        self.page(page).for_each(|effect| effect.values(&mut |value| lacks |= is_lacking(value)));
        lacks
    }
}
