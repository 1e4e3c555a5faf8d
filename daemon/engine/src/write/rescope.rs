//! Moving symbols between tables. A body holds names and values are kept by id, so only the symbols themselves change.

use std::{collections::BTreeMap, sync::Arc};

use super::Transaction;
use super::placement;
use crate::{
    Result,
    model::*,
    state::{Effect, State},
    view::Moves,
};
use crate::{state::Tag, view::Destination};

#[derive(Debug)]
pub struct Rescoped {
    pub moves: Moves,
    /// How many bodies use a moved symbol.
    pub bodies: u64,
    /// Stubs, whose uses are unknown.
    pub unchecked: Vec<SymbolId>,
}

impl Rescoped {
    pub const MOST_UNCHECKED: usize = 1_000;
}

impl Transaction<'_> {
    pub fn annotate(&mut self, id: SymbolId, annotation: Annotation) -> Result<()> {
        const MOST: usize = 8;
        let symbol = self.state.symbol(id)?;
        let annotations = &symbol.accrued().annotations;
        ensure!(annotations.len() < MOST, LimitExceeded, "a symbol has at most {MOST} annotations; clear them");
        let is_plain = annotation.data.iter().all(|value| matches!(value, Value::Scalar(_)));
        ensure!(is_plain, BadAnnotation, "an annotation's data holds only scalars");
        if !annotations.contains(&annotation) {
            self.accrue(id, |accrued| accrued.annotations.push(annotation))?;
        }
        Ok(())
    }

    pub fn clear_annotations(&mut self, id: SymbolId) -> Result<()> {
        self.accrue(id, |accrued| accrued.annotations.clear())
    }

    /// Makes all the moves, and then compares the tables with those that were.
    pub fn rescope(&mut self) -> Result<Rescoped> {
        let before = self.view().clone();
        let destinations = destinations(&before)?;
        for (id, destination) in &destinations {
            self.relocate(&before, *id, *destination)?;
        }
        let units = destinations.keys().filter_map(|id| before.symbols.get(*id)).flat_map(|it| before.unit(it));
        let moved = units.map(|symbol| symbol.id).collect();
        let unchecked = before.symbols.tagged(Tag::Stub).map(|stub| stub.id).take(Rescoped::MOST_UNCHECKED).collect();
        let moves = Moves { after: self.view().clone(), symbols: destinations.into_keys().collect(), moved, before };
        Ok(Rescoped { bodies: moves.check()?, moves, unchecked })
    }

    /// Fetches the variable or type with this definition's id from another module of the project. Like any
    /// definition, and unlike a move, it may change what names mean.
    pub(super) fn bring_back(&mut self, home: &Symbol, definition: &Definition) -> Result<Option<Arc<Symbol>>> {
        let Definition { id, declaration: Declaration { name, kind, .. }, .. } = definition;
        let before = self.state.clone();
        let is_neighbour = |module: &Symbol| module.kind == Kind::Module && module.project == home.project;
        let is_meant = |it: &&Arc<Symbol>| {
            matches!(kind, Kind::Variable | Kind::Type | Kind::Enum)
                && it.kind == *kind
                && before.profile.same_name(&it.name, name)
                && is_neighbour(home)
                && before.symbols.get(it.parent).is_some_and(|host| is_neighbour(host))
        };
        let Some(moved) = id.and_then(|id| before.symbols.get(SymbolId(id))).filter(is_meant) else { return Ok(None) };
        self.relocate(&before, moved.id, Destination::File(home.id))?;
        Ok(Some(moved.clone()))
    }

    fn relocate(&mut self, before: &State, id: SymbolId, destination: Destination) -> Result<()> {
        let (root, is_tiered) = (before.symbol(id)?, before.profile.tiered_lookup);
        let (parent, access) = match destination {
            Destination::Global => (if is_tiered { root.parent } else { SymbolId::GLOBAL }, Access::Public),
            Destination::File(module) => (module, Access::Private),
        };
        let has_home = root.kind.is_procedure() && root.module != SymbolId::GLOBAL;
        if let Some(home) =
            before.symbols.get(root.module).filter(|home| has_home && ![home.id, SymbolId::GLOBAL].contains(&parent))
        {
            return Err(error!(StillReferenced, "{} holds the body of {}", before.title(home), before.title(root)));
        }
        let declaration = Arc::new(Declaration {
            access: if is_tiered { Some(access) } else { root.access },
            ..Declaration::clone(root)
        });
        for old in before.subtree(root) {
            let is_root = old.id == id;
            let (parent, declaration) = if is_root { (parent, &declaration) } else { (old.parent, &old.declaration) };
            let placed = placement::place(
                self.state,
                self.state.symbols.get(parent).map(Arc::as_ref),
                old.id,
                declaration.clone(),
            );
            let mut new = Symbol {
                order: if parent == old.parent { old.order } else { self.next_order(parent) },
                implicit: old.implicit,
                ..placed.succeeding(old)
            };
            if is_root && has_home {
                // Its body stays in its file, and goes on seeing that file's names.
                (new.module, new.project) = (old.module, old.project);
            }
            let new = Arc::new(new.accruing(|accrued| accrued.annotations.retain(|_| !is_root)));
            self.record(Effect::Symbol(new.id, Some(new.clone())));
            self.moved(old, &new);
        }
        Ok(())
    }
}

/// Where each marked symbol goes. A property's accessors go together.
fn destinations(state: &State) -> Result<BTreeMap<SymbolId, Destination>> {
    let mut destinations = BTreeMap::new();
    for marked in state.symbols.tagged(Tag::Annotated) {
        let conflict = || error!(ConflictingAnnotations, "{} is marked for two destinations", state.title(marked));
        let [annotation] = &marked.accrued().annotations[..] else { return Err(conflict()) };
        let destination = state.destination(marked, annotation)?;
        let is_alike = |it: &&Arc<Symbol>| it.parent == marked.parent && state.table(it) == state.table(marked);
        for symbol in state.unit(marked).into_iter().filter(is_alike) {
            if *destinations.entry(symbol.id).or_insert(destination) != destination {
                return Err(conflict());
            }
        }
    }
    Ok(destinations)
}
