//! What like objects have in common, so that each holds little but its values.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use smallvec::SmallVec;

use super::{Place, SymbolId, recent::Recent};

/// An object with more fields than this serves as a map, and has a form of its own.
const MOST_SHARED_FIELDS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    /// Its class, or an environment's procedure.
    pub symbol: SymbolId,
    pub life: Life,
    /// Sorted. A declared field that is absent has its initial value, so a class can grow at no cost.
    pub(super) fields: SmallVec<[SymbolId; 4]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Life {
    /// Initialize is due. If it fails, the place that the object was created in lets go.
    Initializing(Option<Box<Place>>),
    Alive,
    Terminating,
    /// Terminate has run, or never will.
    Resurrected,
    /// A recording made it only to show a stop, and does not follow it.
    Fleeting,
    /// The daemon made it for a [kept text](super::Value::Kept), and frees it once nothing holds it.
    Kept,
}

impl Life {
    /// The runtime has yet to confirm something, and until then the object stays whole.
    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Initializing(_) | Self::Terminating)
    }
}

impl Hash for Form {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.symbol, &self.fields).hash(hasher);
    }
}

impl Form {
    pub(super) fn shared(self) -> Arc<Self> {
        thread_local!(static FORMS: Recent<Arc<Form>> = Recent::new());
        if self.is_common() { FORMS.with(|forms| forms.share(self, Arc::new)) } else { Arc::new(self) }
    }

    pub(super) fn change<T>(form: &mut Arc<Self>, change: impl FnOnce(&mut Self) -> T) -> T {
        if form.fields.len() > MOST_SHARED_FIELDS {
            return change(Arc::make_mut(form));
        }
        let mut new = Self { fields: SmallVec::from_slice(&form.fields), life: form.life.clone(), ..**form };
        let outcome = change(&mut new);
        *form = new.shared();
        outcome
    }

    fn is_common(&self) -> bool {
        self.fields.len() <= MOST_SHARED_FIELDS && !matches!(self.life, Life::Initializing(Some(_)))
    }

    /// The bytes that it adds to one object. Most forms are shared, but nothing promises that.
    pub(super) fn weight(&self) -> u64 {
        let fields = self.fields.len() as u64;
        if self.is_common() { 6 * fields } else { 200 + 20 * fields }
    }
}
