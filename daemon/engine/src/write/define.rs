//! Defining, redefining and removing symbols. What they then mean is worked out later, in `settle`.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashSet;

use super::placement;
use super::{Fate, Transaction};
use crate::{Result, model::*, state::Effect};

/// What becomes of the members of a project, module or class that a new definition leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unlisted {
    Stay,
    Go,
}

/// `None` is the global scope.
type Parent = Option<Arc<Symbol>>;

/// Where a definition goes.
#[derive(Clone, Copy)]
struct Spot<'a> {
    parent: Option<&'a Symbol>,
    /// `None` keeps its order, or puts it last.
    order: Option<u32>,
    /// The parent was only just added, and stands for its members in the receipt.
    in_new_parent: bool,
}

impl Transaction<'_> {
    /// With no parent, a module goes in the default scope and anything else in the global one.
    pub fn define(&mut self, parent: Option<SymbolId>, definition: Definition) -> Result<SymbolId> {
        let (parent, existing) = self.find_key(parent, &definition)?;
        if let Some(existing) = existing {
            return Err(error!(AlreadyDefined, "{} is already defined; redefine it", self.state.title(&existing)));
        }
        self.reconcile(Spot::within(parent.as_deref()), definition, Unlisted::Stay)
    }

    pub fn redefine(&mut self, parent: Option<SymbolId>, definition: Definition) -> Result<SymbolId> {
        let (parent, mut existing) = self.find_key(parent, &definition)?;
        if let (Some(module), None) = (&parent, &existing) {
            existing = self.bring_back(module, &definition)?;
        }
        let Declaration { name, kind, .. } = &definition.declaration;
        ensure!(existing.is_some(), SymbolNotFound, "there is no {kind} `{name}` to redefine; define it");
        self.reconcile(Spot::within(parent.as_deref()), definition, Unlisted::Stay)
    }

    pub fn replace_module(&mut self, parent: Option<SymbolId>, definition: Definition) -> Result<SymbolId> {
        let Declaration { name, kind, .. } = &definition.declaration;
        ensure!(kind.is_module(), WrongKind, "the {kind} `{name}` is not a module or class");
        let (parent, _) = self.find_key(parent, &definition)?;
        self.reconcile(Spot::within(parent.as_deref()), definition, Unlisted::Go)
    }

    pub fn undefine(&mut self, id: SymbolId) -> Result<()> {
        let symbol = self.state.symbol(id)?.clone();
        let is_predeclared = symbol.kind == Kind::PredeclaredInstance;
        ensure!(!is_predeclared, WrongKind, "redefine the class `{}` to drop its predeclared instance", symbol.name);
        self.remove(&symbol);
        Ok(())
    }

    pub fn unload_module(&mut self, id: SymbolId) -> Result<()> {
        self.state.module(id)?;
        self.prune(id, |member| member.kind == Kind::PredeclaredInstance);
        Ok(())
    }

    pub fn compose_class(&mut self, id: SymbolId, interfaces: Vec<Implements>) -> Result<()> {
        let class = self.state.class(id)?.clone();
        let header = Header { interfaces, ..class.header.as_deref().cloned().unwrap_or_default() };
        let declaration = Declaration { header: Some(Box::new(header)), ..Declaration::clone(&class) };
        let parent = self.state.symbols.get(class.parent).cloned();
        self.put(Spot::within(parent.as_deref()), Definition { range: class.range, ..declaration.into() })?;
        self.accrue(id, |accrued| accrued.composed = true)
    }

    /// Defines the variable that a first store needs.
    pub(super) fn define_implicit(&mut self, scope: SymbolId, kind: Kind, name: ArcStr) -> Result<Arc<Symbol>> {
        let parent = self.parent(scope)?;
        let declaration = Declaration::new(kind, name);
        placement::check(self.state, parent.as_deref(), &declaration)?;
        let id = SymbolId(self.new_id(None)?);
        let placed = placement::place(self.state, parent.as_deref(), id, Arc::new(declaration));
        let mut symbol = Symbol { implicit: true, order: self.next_order(scope), ..placed };
        if self.terms.is_fleeting && symbol.is_named_by_data() {
            Arc::make_mut(&mut symbol.declaration).modifiers |= Modifiers::FLEETING;
        }
        Ok(self.add(symbol, false))
    }

    fn parent(&self, id: SymbolId) -> Result<Parent> {
        (id != SymbolId::GLOBAL).then(|| self.state.symbol(id).cloned()).transpose()
    }

    /// The parent, and the symbol that it already has with this definition's name and kind.
    fn find_key(
        &self,
        parent: Option<SymbolId>,
        Definition { declaration, .. }: &Definition,
    ) -> Result<(Parent, Option<Arc<Symbol>>)> {
        let default = || if declaration.kind.is_module() { self.state.default_scope() } else { SymbolId::GLOBAL };
        let parent = parent.unwrap_or_else(default);
        Ok((self.parent(parent)?, self.state.member(parent, &declaration.name, declaration.kind).cloned()))
    }

    /// Makes a symbol and its members match a definition.
    fn reconcile(&mut self, spot: Spot, mut definition: Definition, unlisted: Unlisted) -> Result<SymbolId> {
        placement::check(self.state, spot.parent, &definition.declaration)?;
        let members = std::mem::take(&mut definition.members);
        let effects_before = self.effect_count();
        let may_become_main =
            definition.declaration.kind == Kind::Project && self.state.default_scope() == SymbolId::GLOBAL;
        let (symbol, is_new) = self.put(spot, definition)?;
        if symbol.kind == Kind::Parameter && self.state.profile.declares_parameters() {
            self.notes.suspect.insert(symbol.parent);
        }
        self.check_bases(&symbol)?;
        let is_unchanged = self.effect_count() == effects_before;
        let is_container = symbol.kind.is_module() || symbol.kind == Kind::Project;
        let is_whole = is_new || !is_container || unlisted == Unlisted::Go;
        let inside = |listed: &HashSet<SymbolId>| Spot {
            parent: Some(&symbol),
            order: is_whole.then_some(listed.len() as u32),
            in_new_parent: is_new,
        };

        let becomes_main = may_become_main && !symbol.is(Modifiers::LIBRARY);
        let mut listed = if becomes_main { self.take_in_modules(symbol.id)? } else { HashSet::default() };
        for member in members {
            let id = self.reconcile(inside(&listed), member, unlisted)?;
            ensure!(
                listed.insert(id),
                AlreadyDefined,
                "{} is declared twice",
                self.state.title(self.state.symbol(id)?)
            );
        }
        if symbol.kind == Kind::Class {
            listed.extend(self.predeclare(inside(&listed), &symbol)?);
        }
        if is_whole && !is_new {
            self.prune(symbol.id, |member| listed.contains(&member.id) || member.implicit);
            self.move_implicit_last(symbol.id, listed.len() as u32);
        }
        // A procedure's variables are part of it.
        if symbol.kind.is_procedure() && is_unchanged && self.effect_count() > effects_before {
            self.record(Effect::Symbol(symbol.id, Some(Arc::new(next_version(Symbol::clone(&symbol))))));
        }
        Ok(symbol.id)
    }

    /// Moves the modules that were defined before there was a main project into it, and returns them.
    fn take_in_modules(&mut self, project: SymbolId) -> Result<HashSet<SymbolId>> {
        let mut modules = HashSet::default();
        // A procedure that has moved to the global scope stays there, and belongs to its file's project.
        let roots: Vec<_> =
            self.state.members(SymbolId::GLOBAL).filter(|it| it.module != SymbolId::GLOBAL).cloned().collect();
        for root in roots {
            if let Some(rival) = self.state.member(project, &root.name, root.kind) {
                return Err(error!(AlreadyDefined, "{} is defined outside its project too", self.state.title(rival)));
            }
            for old in self.state.subtree(&root).cloned().collect::<Vec<_>>() {
                let mut new = Symbol { project, ..Symbol::clone(&old) };
                if old.id == root.module {
                    (new.parent, new.order) = (project, self.next_order(project));
                    modules.insert(new.id);
                }
                self.record(Effect::Symbol(new.id, Some(Arc::new(new))));
            }
        }
        Ok(modules)
    }

    /// Gives a class its predeclared instance, or takes away one that it no longer asks for.
    fn predeclare(&mut self, inside: Spot, class: &Symbol) -> Result<Option<SymbolId>> {
        const KIND: Kind = Kind::PredeclaredInstance;
        if class.is(Modifiers::PREDECLARED) {
            let instance = Declaration { modifiers: Modifiers::AS_NEW, ..Declaration::new(KIND, class.name.clone()) };
            return Ok(Some(self.put(inside, Definition { range: class.range, ..instance.into() })?.0.id));
        }
        if let Some(instance) = self.state.member(class.id, &class.name, KIND).cloned() {
            self.remove(&instance);
        }
        Ok(None)
    }

    /// Adds or replaces one symbol, and says whether it is new.
    fn put(
        &mut self,
        spot: Spot,
        Definition { id, declaration, range, .. }: Definition,
    ) -> Result<(Arc<Symbol>, bool)> {
        let parent = spot.parent.map(|parent| parent.id).unwrap_or_default();
        let Some(old) = self.state.member(parent, &declaration.name, declaration.kind).cloned() else {
            let id = SymbolId(self.new_id(id)?);
            let order = spot.order.unwrap_or_else(|| self.next_order(parent));
            let symbol = self.add(
                Symbol { order, range, ..placement::place(self.state, spot.parent, id, declaration.into()) },
                spot.in_new_parent,
            );
            if !spot.in_new_parent {
                self.notes.change(self.state, Fate::Added, &symbol);
            }
            return Ok((symbol, true));
        };
        let declaration = if *old.declaration == declaration { old.declaration.clone() } else { declaration.into() };
        let is_same = Arc::ptr_eq(&declaration, &old.declaration) && range == old.range;
        let placed = placement::place(self.state, spot.parent, old.id, declaration).succeeding(&old);
        // A procedure that has moved to the global scope keeps its file.
        let new = Symbol {
            order: spot.order.unwrap_or(old.order),
            range,
            module: old.module,
            project: old.project,
            ..placed
        };
        Ok((self.replace(&old, if is_same { new } else { next_version(new) }), false))
    }

    fn add(&mut self, mut symbol: Symbol, in_new_parent: bool) -> Arc<Symbol> {
        if self.stands_alone(&symbol) {
            symbol.meaning = self.state.derive(&symbol, &|_| false);
        }
        let symbol = Arc::new(symbol);
        self.record(Effect::Symbol(symbol.id, Some(symbol.clone())));
        self.added(&symbol, in_new_parent);
        symbol
    }

    fn replace(&mut self, old: &Arc<Symbol>, new: Symbol) -> Arc<Symbol> {
        if new.allocation != old.allocation {
            self.rewrite_storage(old, |_, _| None);
            self.notes.change(self.state, Fate::Reset, &new);
        } else if new.has_lasting_storage() {
            self.notes.kept.insert(new.id);
        }
        self.note_if_suspect(&new);
        if new == **old {
            return old.clone();
        }
        let new = Arc::new(new);
        self.record(Effect::Symbol(new.id, Some(new.clone())));
        self.replaced(old, &new);
        if new.bases() != old.bases() {
            self.shed_fields(self.state.family(new.id));
        }
        new
    }

    pub(super) fn prune(&mut self, parent: SymbolId, stays: impl Fn(&Symbol) -> bool) {
        let gone: Vec<_> = self.state.members(parent).filter(|member| !stays(member)).cloned().collect();
        gone.iter().for_each(|member| self.remove(member));
    }

    /// Keeps the orders of a parent's members distinct.
    fn move_implicit_last(&mut self, parent: SymbolId, first: u32) {
        let implicit: Vec<_> = self.state.members(parent).filter(|member| member.implicit).cloned().collect();
        for (order, symbol) in (first..).zip(implicit).filter(|(order, symbol)| *order != symbol.order) {
            self.record(Effect::Symbol(symbol.id, Some(Arc::new(Symbol { order, ..Symbol::clone(&symbol) }))));
        }
    }

    fn remove(&mut self, root: &Arc<Symbol>) {
        self.notes.change(self.state, Fate::Removed, root);
        let symbols: Vec<_> = self.state.subtree(root).cloned().collect();
        for symbol in &symbols {
            // With its code gone, an object cannot be terminated.
            if symbol.kind == Kind::Class {
                let objects: Vec<_> = self.state.heap.objects_of(symbol.id, ObjectId::MIN).map(|(id, _)| id).collect();
                objects.into_iter().for_each(|object| self.free(object));
            }
            self.rewrite_storage(symbol, |_, _| None);
        }
        for symbol in symbols.iter().rev() {
            self.record(Effect::Symbol(symbol.id, None));
            self.disturb(symbol);
            if symbol.kind == Kind::Class {
                self.shed_fields(self.state.family(symbol.id));
            }
        }
    }

    pub(super) fn next_order(&self, parent: SymbolId) -> u32 {
        self.state.members(parent).next_back().map_or(0, |last| last.order.saturating_add(1))
    }
}

/// What was compiled for the old definition does not serve the new one.
fn next_version(symbol: Symbol) -> Symbol {
    Symbol { version: symbol.version.saturating_add(1), ..symbol }.accruing(|it| (it.content, it.reads) = (None, None))
}

impl<'a> Spot<'a> {
    fn within(parent: Option<&'a Symbol>) -> Self {
        Self { parent, order: None, in_new_parent: false }
    }
}
