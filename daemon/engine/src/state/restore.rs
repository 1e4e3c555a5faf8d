//! Taking a state apart into effects, and building one from effects that came from outside.

use std::sync::Arc;

use super::{Effect, Page, State};
use crate::model::*;

impl State {
    /// A state to [`Self::restore`] effects to.
    pub fn at_revision(profile: Profile, revision: u64) -> Self {
        Self { revision, ..Self::new(profile, Settings::default()) }
    }

    /// Effects that build this state, in an order that [`Self::restore`] accepts.
    pub fn effects(&self) -> impl Iterator<Item = Effect> {
        let symbols = self.members(SymbolId::GLOBAL).flat_map(|symbol| self.subtree(symbol));
        let (first, rest): (Vec<_>, Vec<_>) = self.pages().into_iter().partition(|page| *page <= Page::Lessons);
        (first.into_iter().flat_map(|page| self.page(page)))
            .chain(symbols.map(|symbol| Effect::Symbol(symbol.id, Some(symbol.clone()))))
            .chain(rest.into_iter().filter(|page| *page >= Page::Stacks).flat_map(|page| self.page(page)))
    }

    /// Puts back one of [`Self::effects`].
    pub fn restore(&mut self, effect: Effect) -> Option<()> {
        (self.admits(&effect) && self.has_issued(&effect)).then(|| self.place(effect))?
    }

    /// Whether what an effect puts in place has an id that was given out, and so will not be given to another.
    #[inline]
    pub(crate) fn has_issued(&self, effect: &Effect) -> bool {
        match *effect {
            Effect::Symbol(SymbolId(id), _)
            | Effect::Stack(StackId(id), _)
            | Effect::Frame(FrameId(id), _)
            | Effect::Object(ObjectId(id), _)
            | Effect::Store(Place { cell: Cell::Temporary(TemporaryId(id)), .. }, _) => {
                self.writers.get(&WriterId::of(id)).is_some_and(|writer| id <= writer.last_id)
            }
            _ => true,
        }
    }

    /// Whether an effect keeps true what reads and writes rely on: symbols form a shallow tree, a local has
    /// its symbol's id, a writer's ids only grow, and at most one writer is a mirror. The engine's own effects always do, but a
    /// file's need not.
    #[inline]
    pub(crate) fn admits(&self, effect: &Effect) -> bool {
        matches!(effect, Effect::Location(..) | Effect::Store(..)) || self.keeps_order(effect)
    }

    fn keeps_order(&self, effect: &Effect) -> bool {
        match effect {
            Effect::Writer(_, None) => false,
            Effect::Writer(id, Some(writer)) => {
                let so_far = self.writers.get(id).map_or(0, |old| old.last_id);
                let is_rival = writer.mirror && self.mirror.is_some_and(|mirror| mirror != *id);
                *id <= WriterId::MAX && (so_far..=*id.ids().end()).contains(&writer.last_id) && !is_rival
            }
            Effect::Local(_, id, Some(local)) => local.symbol.id == *id,
            Effect::Symbol(id, None) => self.members(*id).next().is_none(),
            Effect::Symbol(id, Some(symbol)) => {
                let depth = self.lineage(symbol.parent).count();
                // A walk of the tree takes each variable for a leaf.
                let is_branch = |parent: &Arc<Symbol>| !parent.kind.is_variable();
                let is_placed = self.symbols.get(symbol.parent).map_or(symbol.parent == SymbolId::GLOBAL, is_branch)
                    && (is_branch(symbol) || self.members(*id).next().is_none());
                let is_file =
                    |scope: &Arc<Symbol>| scope.id != *id && matches!(scope.kind, Kind::Module | Kind::Project);
                let may_move = |old: &Arc<Symbol>| match old.kind {
                    Kind::Project => false,
                    // The main project takes in those that came before it.
                    kind if kind.is_module() => {
                        old.parent == SymbolId::GLOBAL
                            && self.lineage(symbol.parent).map(|it| it.kind).eq([Kind::Project])
                    }
                    _ => self.lineage(symbol.parent).all(is_file),
                };
                let stays = self.symbols.get(*id).is_none_or(|old| old.parent == symbol.parent || may_move(old));
                symbol.id == *id && *id != SymbolId::GLOBAL && is_placed && stays && depth <= Limits::NESTING + 1
            }
            _ => true,
        }
    }
}
