//! Keeping meanings up to date as definitions come and go, in any order.
//!
//! A change disturbs the declarations that mention the changed name, and those that depend on them. They are all
//! worked out again before anything reads them, dependencies first, so the cost follows the edit and not the session.

use std::{collections::BTreeSet, mem::take, sync::Arc};

use foldhash::HashSet;

use super::{Fate, Transaction};
use crate::state::Mention;
use crate::{
    model::*,
    state::{Effect, State},
};

#[derive(Debug, Default)]
pub(super) struct Unsettled {
    symbols: Vec<SymbolId>,
    /// Each with the one module that it matters to, if it is private.
    mentions: Vec<(Mention, Option<SymbolId>)>,
    /// What projects see of each other has changed.
    everything: bool,
}

impl Unsettled {
    fn name_of(&mut self, symbol: &Symbol) {
        let is_top_level = symbol.module == SymbolId::GLOBAL || symbol.module == symbol.id;
        self.mentions.push((Mention::name(&symbol.name), (!symbol.exported && !is_top_level).then_some(symbol.module)));
    }

    /// Disturbs what depends on a symbol by its position rather than by its name.
    fn neighbours_of(&mut self, state: &State, symbol: &Symbol) {
        match symbol.kind {
            Kind::Field => self.symbols.push(symbol.parent),
            Kind::EnumMember => {
                let next = state.members_from(symbol.parent, symbol.order.saturating_add(1)).next();
                self.symbols.extend(next.map(|next| next.id));
            }
            Kind::Project => self.everything = true,
            _ => {}
        }
    }

    /// Every disturbed symbol, including those that only depend on one.
    fn close(mut self, state: &State) -> BTreeSet<SymbolId> {
        if self.everything {
            self.symbols.extend(state.symbols.dependent());
        }
        let (mut symbols, mut mentions) = (BTreeSet::new(), HashSet::default());
        loop {
            if let Some((mention, module)) = self.mentions.pop() {
                if mentions.insert((mention, module)) {
                    self.symbols.extend(state.symbols.mentioning(mention, module));
                }
            } else if let Some(id) = self.symbols.pop() {
                if let Some(symbol) = state.symbols.get(id).filter(|_| symbols.insert(id)) {
                    self.neighbours_of(state, symbol);
                    if symbol.kind.is_constant() || symbol.kind == Kind::Type {
                        self.name_of(symbol);
                    }
                }
            } else {
                return symbols;
            }
        }
    }
}

impl Transaction<'_> {
    pub fn configure(&mut self, settings: Settings) {
        self.settle();
        if settings.defaults && !self.state.settings.defaults {
            self.unsettled.mentions.push((Mention::DEFAULTS, None));
        }
        if settings != self.state.settings {
            self.record(Effect::Settings(settings));
        }
    }

    /// Its meaning depends on no other symbol, so it need not wait.
    pub(super) fn stands_alone(&self, symbol: &Symbol) -> bool {
        !matches!(symbol.kind, Kind::Type | Kind::EnumMember) && Mention::all_in(symbol).is_empty()
    }

    pub(super) fn added(&mut self, symbol: &Symbol, in_new_parent: bool) {
        if !self.stands_alone(symbol) {
            self.unsettled.symbols.push(symbol.id);
        }
        self.note_if_suspect(symbol);
        // Only its own procedure sees a variable, and all of a new one is still to be worked out.
        if !(in_new_parent && matches!(symbol.kind, Kind::Parameter | Kind::Local)) {
            self.disturb(symbol);
        }
    }

    /// Marks what depends on a symbol that has come, gone or changed.
    pub(super) fn disturb(&mut self, symbol: &Symbol) {
        self.unsettled.name_of(symbol);
        self.unsettled.neighbours_of(self.state, symbol);
    }

    pub(super) fn replaced(&mut self, old: &Arc<Symbol>, new: &Symbol) {
        if new.kind.is_module() {
            // A module's text changes with every edit, and nothing depends on it.
            let terms =
                |module: &Symbol| (module.name.clone(), module.modifiers, module.visibility, module.directives());
            if terms(old) != terms(new) {
                for symbol in self.state.subtree(old) {
                    self.unsettled.symbols.push(symbol.id);
                    self.unsettled.name_of(symbol);
                }
            }
            return;
        }
        let is_moved = old.order != new.order && matches!(new.kind, Kind::Field | Kind::Enum | Kind::EnumMember);
        if is_moved || old.declaration != new.declaration || old.visibility != new.visibility {
            self.moved(old, new);
        }
    }

    pub(super) fn moved(&mut self, old: &Symbol, new: &Symbol) {
        self.unsettled.symbols.push(new.id);
        self.disturb(old);
        self.disturb(new);
    }

    pub(super) fn note_if_suspect(&mut self, symbol: &Symbol) {
        if symbol.meaning.problem.is_some() || symbol.kind == Kind::Class {
            self.notes.suspect.insert(symbol.id);
        }
    }

    /// Works out everything that was disturbed.
    #[inline]
    pub(super) fn settle(&mut self) {
        let Unsettled { symbols, mentions, everything } = &self.unsettled;
        if !symbols.is_empty() || !mentions.is_empty() || *everything {
            self.settle_all();
        }
    }

    /// The search keeps its own stack, as chains can be any length.
    fn settle_all(&mut self) {
        let mut pending = take(&mut self.unsettled).close(self.state);
        let mut waiting = HashSet::default();
        let mut stack = Vec::new();
        while let Some(id) = stack.last().or(pending.first()).copied().filter(|_| !self.has_written_too_much()) {
            let symbol = self.state.symbols.get(id).cloned();
            if pending.remove(&id) {
                waiting.insert(id);
                if stack.is_empty() {
                    stack.push(id);
                }
                let dependencies = symbol.iter().flat_map(|symbol| self.state.dependencies(symbol));
                stack.extend(dependencies.filter(|dependency| pending.contains(dependency)));
                continue;
            }
            stack.pop();
            if let Some(symbol) = symbol.filter(|_| waiting.contains(&id)) {
                let meaning = self.state.derive(&symbol, &|other| waiting.contains(&other));
                waiting.remove(&id);
                self.adopt(&symbol, meaning);
            }
        }
    }

    /// Gives a symbol its meaning. Its values stay only if its type is the same.
    fn adopt(&mut self, old: &Symbol, meaning: Meaning) {
        if meaning == old.meaning {
            return self.note_if_suspect(old);
        }
        let new = Arc::new(Symbol { meaning, ..old.clone() });
        self.record(Effect::Symbol(new.id, Some(new.clone())));
        self.note_if_suspect(&new);
        let Some(shape) = old.meaning.shape.as_ref().filter(|shape| *shape != new.shape()) else { return };
        if shape.is_same_type(new.shape()) {
            // Only names differ, such as those of a record's fields.
            self.rewrite_storage(&new, |state, value| Some(state.conform(value.clone(), new.shape()).unwrap_or(value)));
        } else if new.has_lasting_storage() {
            self.rewrite_storage(&new, |_, _| None);
            self.notes.change(self.state, Fate::Reset, &new);
        }
    }
}
