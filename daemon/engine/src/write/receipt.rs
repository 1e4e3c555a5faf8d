//! What a batch reports.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Reason, history::Commit, model::*, state::State, view::Diagnostic};

const MOST_CHANGES: usize = 10_000;
const MOST_DIAGNOSTICS: usize = 1_000;

#[derive(Debug, Default)]
pub struct Receipt {
    pub revision: u64,
    pub due: Vec<Due>,
    pub changes: Vec<Change>,
    pub diagnostics: Vec<Diagnostic>,
    pub changes_truncated: bool,
    pub diagnostics_truncated: bool,
}

/// A procedure that the runtime must run on an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Due {
    pub kind: DueKind,
    pub object: ObjectId,
    /// The global scope, if the procedure was undefined while it was due.
    pub procedure: SymbolId,
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DueKind {
    Initialize,
    Terminate,
    Handler,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub fate: Fate,
    pub path: String,
    pub kind: Kind,
    /// How many objects were migrated, or frames left stale.
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Added,
    Removed,
    Kept,
    Reset,
    Migrated,
    Stale,
}

/// A receipt in the making.
#[derive(Debug, Default)]
pub(super) struct Notes {
    receipt: Receipt,
    /// Variables that were defined again, and not reset so far.
    pub kept: BTreeSet<SymbolId>,
    /// Classes whose objects have other fields now.
    pub migrated: BTreeSet<SymbolId>,
    /// Symbols that may have diagnostics.
    pub suspect: BTreeSet<SymbolId>,
}

impl Notes {
    pub fn due(&mut self, due: Option<Due>) {
        self.receipt.due.extend(due);
    }

    pub fn change(&mut self, state: &State, fate: Fate, symbol: &Symbol) {
        self.kept.remove(&symbol.id);
        if symbol.allocation == Allocation::Instance && fate != Fate::Kept {
            self.migrated.extend(state.class_around(symbol.id).into_iter().flat_map(|class| state.family(class)));
        }
        if symbol.allocation != Allocation::Local {
            self.report(state, fate, symbol, 0);
        }
    }

    fn report(&mut self, state: &State, fate: Fate, symbol: &Symbol, count: u64) {
        if self.receipt.changes.len() < MOST_CHANGES {
            self.receipt.changes.push(Change { fate, path: state.path(symbol), kind: symbol.kind, count });
        } else {
            self.receipt.changes_truncated = true;
        }
    }

    fn report_stale(&mut self, commit: &Commit, state: &State) {
        let replaced = commit.symbol_effects().filter(|change| change.old.is_some() && change.is_relinked());
        let replaced: BTreeSet<_> = replaced.map(|change| change.id).collect();
        let mut counts = BTreeMap::new();
        for frame in state.frames.values().take_while(|_| !replaced.is_empty()) {
            let procedure = &frame.procedure;
            if [procedure.id, procedure.module].iter().any(|id| replaced.contains(id)) && state.is_stale(frame) {
                counts.entry(procedure.id).or_insert((procedure, 0)).1 += 1;
            }
        }
        counts.into_values().for_each(|(procedure, count)| self.report(state, Fate::Stale, procedure, count));
    }

    pub fn into_receipt(mut self, commit: &Commit, state: &State) -> Receipt {
        for class in std::mem::take(&mut self.migrated).into_iter().filter_map(|id| state.symbols.get(id)) {
            if let count @ 1.. = state.heap.count_of(class.id) {
                self.report(state, Fate::Migrated, class, count as u64);
            }
        }
        if !state.frames.is_empty() {
            self.report_stale(commit, state);
        }
        for symbol in std::mem::take(&mut self.kept).into_iter().filter_map(|id| state.symbols.get(id)) {
            self.change(state, Fate::Kept, symbol);
        }
        let mut receipt = self.receipt;
        let suspects = self.suspect.into_iter().filter_map(|id| state.symbols.get(id));
        receipt.diagnostics = suspects.flat_map(|symbol| state.own_diagnostics(symbol)).collect();
        // Names from outside are normal and can be many, so they must not crowd out a real problem.
        receipt.diagnostics.sort_by_key(|diagnostic| diagnostic.error.reason == Reason::UnboundName);
        receipt.diagnostics_truncated = receipt.diagnostics.len() > MOST_DIAGNOSTICS;
        receipt.diagnostics.truncate(MOST_DIAGNOSTICS);
        // The batch itself may have confirmed or freed an object.
        receipt.due.retain(|due| match due.kind {
            DueKind::Handler => state.heap.get(due.object).is_some(),
            kind => state.due(due.object).is_some_and(|still| still.kind == kind),
        });
        receipt
    }
}

impl State {
    /// The Initialize and Terminate calls that wait for confirmation, from an object's id on.
    pub fn waiting(&self, start: ObjectId) -> impl Iterator<Item = Due> {
        self.heap.waiting.range(start..).filter_map(|object| self.due(*object))
    }

    pub(super) fn due(&self, id: ObjectId) -> Option<Due> {
        let object = self.heap.get(id).filter(|object| object.life.is_waiting())?;
        let kind = if object.life == Life::Terminating { DueKind::Terminate } else { DueKind::Initialize };
        let procedure = self.lifecycle_handler(object.symbol, &object.life).map(|it| it.id).unwrap_or_default();
        Some(Due { kind, object: id, procedure, path: self.path_of(procedure).unwrap_or_default() })
    }
}
