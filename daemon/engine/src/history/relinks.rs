//! What a commit did to symbols, all told.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::Commit;
use crate::model::name;
use crate::{
    model::*,
    state::{Effect, State},
};

/// One symbol, before a commit and after it.
#[derive(Clone, Copy, Debug)]
pub struct Revised<'a> {
    pub id: SymbolId,
    pub old: Option<&'a Arc<Symbol>>,
    pub new: Option<&'a Arc<Symbol>>,
}

impl<'a> Revised<'a> {
    /// Its newest version.
    pub fn symbol(self) -> Option<&'a Arc<Symbol>> {
        self.new.or(self.old)
    }

    /// It is new or gone, has a new version, or has moved.
    pub fn is_relinked(self) -> bool {
        let terms = |symbol: &Arc<Symbol>| (symbol.version, symbol.parent, symbol.visibility);
        self.old.map(terms) != self.new.map(terms)
    }

    pub fn is_moved(self) -> bool {
        self.is_relinked() && self.old.zip(self.new).is_some_and(|(old, new)| old.version == new.version)
    }

    /// Whatever it was before has the address that it had.
    pub fn is_in_place(self) -> bool {
        self.old.is_none_or(|old| self.new.is_some_and(|new| new.parent == old.parent))
    }

    pub fn is_local(self) -> bool {
        self.symbol().is_some_and(|symbol| matches!(symbol.kind, Kind::Parameter | Kind::Local))
    }

    /// Its declaration or its place in the text has changed, other than by a first store.
    pub fn is_edited(self) -> bool {
        let terms = |symbol: &Arc<Symbol>| (Arc::as_ptr(&symbol.declaration), symbol.range);
        self.old.map(terms) != self.new.map(terms) && self.symbol().is_some_and(|symbol| !symbol.implicit)
    }
}

impl Commit {
    /// Each change to a symbol, in order. A symbol may have several.
    pub fn symbol_effects(&self) -> impl Iterator<Item = Revised<'_>> {
        let effects = if self.changes_symbols { &*self.effects } else { &[] };
        effects.iter().zip(&self.inverses).filter_map(|pair| match pair {
            (Effect::Symbol(id, new), Effect::Symbol(_, old)) => {
                Some(Revised { id: *id, old: old.as_ref(), new: new.as_ref() })
            }
            _ => None,
        })
    }

    /// The net change to each of the symbols that are wanted, by id.
    pub fn revised(&self, is_wanted: impl Fn(Revised) -> bool) -> Vec<Revised<'_>> {
        let mut net = BTreeMap::new();
        for change in self.symbol_effects().filter(|change| is_wanted(*change)) {
            net.entry(change.id).or_insert(change).new = change.new;
        }
        net.into_values().collect()
    }

    /// The hashes of the names whose accesses may now have other plans. `None` means any name.
    pub fn replanned_names(&self) -> Option<BTreeSet<u64>> {
        let name = |change: Revised| {
            let symbol = change.symbol()?;
            let is_scope_gone = change.new.is_none() && symbol.kind.is_scope();
            let [old_bases, new_bases] = [change.old, change.new].map(|it| it.map_or(&[][..], |it| it.bases()));
            (!is_scope_gone && old_bases == new_bases).then(|| name::hash(&symbol.name))
        };
        self.symbol_effects().map(name).collect()
    }

    /// The state after it, with the symbols that were there before. It serves only to name those.
    pub fn symbols_before(&self, after: &State) -> State {
        let mut state = after.clone();
        for inverse in self.inverses.iter().rev().filter(|inverse| matches!(inverse, Effect::Symbol(..))) {
            state.apply(inverse.clone());
        }
        state
    }
}
