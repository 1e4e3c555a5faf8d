//! Symbols by id, and the indexes that keep every lookup independent of their number.

use std::{hint::black_box, sync::Arc};

use imbl::OrdSet;
use stillframe_expr::Expr;

use super::{
    group_index::{GroupIndex, find_all},
    id_map::IdMap,
    name_index::NameIndex,
};
use crate::model::*;

/// Enough that a million exports leave each group small, and so cheap to copy when an older state shares it.
const EXPORT_GROUPS: u64 = 1 << 14;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SymbolTable {
    by_id: IdMap<Arc<Symbol>, 32>,
    /// Each scope's members. Names are held as hashes, so whoever looks one up must compare it too.
    by_name: NameIndex,
    by_order: GroupIndex,
    exports: GroupIndex,
    /// What is mentioned, the module that mentions it, and the declaration that does.
    mentions: OrdSet<(Mention, SymbolId, SymbolId)>,
    tags: OrdSet<(Tag, SymbolId)>,
}

/// Something that any number of symbols can have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    /// Its body has this name in it.
    Uses(Mention),
    /// It is a class's member of this name, where methods are bound.
    InClass(Mention),
    Derives(SymbolId),
    Annotated,
    Stub,
    /// It is a class of this project whose members need no qualifier.
    GlobalClass(SymbolId),
    Project,
}

/// Something that a declaration's meaning depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mention(u64);

impl Mention {
    /// The switch that gives fixed arrays their bounds.
    pub const DEFAULTS: Self = Self(0);

    pub fn name(name: &str) -> Self {
        Self(name::hash(name))
    }

    pub fn all_in(declaration: &Declaration) -> Vec<Self> {
        let mut mentions = Vec::new();
        if let Some(declared) = &declaration.declared_type {
            if Shape::intrinsic(&declared.name).is_none() {
                mentions.extend(name::segments(&declared.name).map(|segment| Self::name(segment.name)));
            }
            mentions.extend(declared.is_fixed_array().then_some(Self::DEFAULTS));
        }
        for mut reference in declaration.expressions().flat_map(Expr::references) {
            while let Expr::Member(base, _) | Expr::Index(base, _) = reference {
                if let Expr::Member(_, member) = reference {
                    mentions.push(Self::name(member));
                }
                reference = base;
            }
            if let Expr::Name(name) = reference {
                mentions.push(Self::name(name));
            }
        }
        mentions
    }
}

impl SymbolTable {
    pub fn count(&self) -> usize {
        self.by_id.count()
    }

    pub fn get(&self, id: SymbolId) -> Option<&Arc<Symbol>> {
        self.by_id.get(id.0)
    }

    /// The members of a scope that may have this name. A module's include those of its Enums.
    pub fn candidates(&self, scope: SymbolId, name: &str) -> impl Iterator<Item = &Arc<Symbol>> + use<'_> {
        self.by_name.get(scope, name::hash(name)).filter_map(|member| self.get(member))
    }

    /// The exported symbols of a project that may have this name.
    pub fn export_candidates(&self, project: SymbolId, name: &str) -> impl Iterator<Item = &Arc<Symbol>> + use<'_> {
        let (group, key) = export_key(project, name);
        let found = self.exports.range(group, key..=key).filter_map(|export| self.get(export));
        found.filter(move |export| export.project == project)
    }

    pub(super) fn prefetch(&self, project: SymbolId, names: &[(&str, Option<&str>)]) {
        let scopes = find_all(names.iter().map(|(scope, _)| self.by_name.search(project, name::hash(scope))));
        let lookups = scopes.iter().zip(names).filter_map(|(scope, (_, name))| scope.zip(*name));
        let found = find_all(lookups.flat_map(|(scope, name)| {
            let (group, key) = export_key(project, name);
            [self.by_name.search(scope, name::hash(name)), (&self.exports, group, key)]
        }));
        let mut symbols = self.by_id.get_all(scopes.iter().chain(&found).flatten().map(|id| id.0));
        let parents = Vec::from_iter(symbols.iter().map(|symbol| symbol.parent.0));
        symbols.extend(self.by_id.get_all(parents.into_iter()));
        let declarations = Vec::from_iter(symbols.iter().map(|symbol| (&*symbol.declaration, symbol.exported)));
        let names = Vec::from_iter(black_box(declarations).iter().map(|(it, _)| (it.name.as_str(), it.kind)));
        black_box(names);
    }

    pub fn global_classes(&self, project: SymbolId) -> impl Iterator<Item = &Arc<Symbol>> {
        self.tagged(Tag::GlobalClass(project))
    }

    pub fn projects(&self) -> impl Iterator<Item = &Arc<Symbol>> {
        self.tagged(Tag::Project)
    }

    /// The members whose order is in a range.
    pub fn members(
        &self,
        parent: SymbolId,
        orders: std::ops::RangeInclusive<u32>,
    ) -> impl DoubleEndedIterator<Item = &Arc<Symbol>> {
        let (first, last) = orders.into_inner();
        self.by_order.range(parent.0, first.into()..=last.into()).filter_map(|member| self.get(member))
    }

    /// The declarations that mention something, in one module or in all.
    pub fn mentioning(&self, mention: Mention, module: Option<SymbolId>) -> impl Iterator<Item = SymbolId> {
        let (first, last) = module.map_or((SymbolId::MIN, SymbolId::MAX), |module| (module, module));
        self.mentions.range((mention, first, SymbolId::MIN)..=(mention, last, SymbolId::MAX)).map(|entry| entry.2)
    }

    /// The declarations that mention anything.
    pub fn dependent(&self) -> impl Iterator<Item = SymbolId> {
        self.mentions.iter().map(|entry| entry.2)
    }

    /// In the order of their ids.
    pub fn tagged(&self, tag: Tag) -> impl Iterator<Item = &Arc<Symbol>> {
        self.tags.range((tag, SymbolId::MIN)..=(tag, SymbolId::MAX)).filter_map(|(_, id)| self.get(*id))
    }

    /// In order, from an id on.
    pub fn from(&self, start: SymbolId) -> impl Iterator<Item = &Arc<Symbol>> {
        self.by_id.from(start.0).map(|(_, symbol)| symbol)
    }

    pub(super) fn swap(&mut self, id: SymbolId, symbol: Option<Arc<Symbol>>) -> Option<Arc<Symbol>> {
        let old = self.by_id.swap(id.0, symbol.clone());
        let indexed_as = |symbol: &Arc<Symbol>| {
            let Symbol { parent, module, project, order, exported, is_attribute, .. } = **symbol;
            (
                Arc::as_ptr(&symbol.declaration),
                symbol.accrued.as_ref().map(Arc::as_ptr),
                [parent, module, project],
                order,
                [exported, is_attribute],
            )
        };
        if old.as_ref().map(indexed_as) != symbol.as_ref().map(indexed_as) {
            old.iter().for_each(|old| self.unindex(old));
            symbol.iter().for_each(|new| self.index(new));
        }
        old
    }

    fn index(&mut self, symbol: &Symbol) {
        if symbol.exported {
            let (group, key) = export_key(symbol.project, &symbol.name);
            self.exports.insert(group, (key, symbol.id));
        }
        self.tags.extend(tags(symbol).map(|tag| (tag, symbol.id)));
        naming_scopes(symbol).for_each(|scope| self.by_name.insert(scope, (name::hash(&symbol.name), symbol.id)));
        self.by_order.insert(symbol.parent.0, (symbol.order.into(), symbol.id));
        for mention in Mention::all_in(symbol) {
            self.mentions.insert((mention, symbol.module, symbol.id));
        }
    }

    fn unindex(&mut self, symbol: &Symbol) {
        if symbol.exported {
            let (group, key) = export_key(symbol.project, &symbol.name);
            self.exports.remove(group, (key, symbol.id));
        }
        tags(symbol).for_each(|tag| _ = self.tags.remove(&(tag, symbol.id)));
        naming_scopes(symbol).for_each(|scope| self.by_name.remove(scope, (name::hash(&symbol.name), symbol.id)));
        self.by_order.remove(symbol.parent.0, (symbol.order.into(), symbol.id));
        for mention in Mention::all_in(symbol) {
            self.mentions.remove(&(mention, symbol.module, symbol.id));
        }
    }
}

fn tags(symbol: &Symbol) -> impl Iterator<Item = Tag> {
    let flags = [
        symbol.is_attribute.then(|| Tag::InClass(Mention::name(&symbol.name))),
        (!symbol.accrued().annotations.is_empty()).then_some(Tag::Annotated),
        symbol.present_content().filter(|content| content.kind == ContentKind::Stub).map(|_| Tag::Stub),
        symbol.is(Modifiers::GLOBAL_NAMESPACE).then_some(Tag::GlobalClass(symbol.project)),
        (symbol.kind == Kind::Project).then_some(Tag::Project),
    ];
    let names = symbol.uses().flat_map(|written| name::segments(&written.name));
    let uses = names.map(|segment| Tag::Uses(Mention::name(segment.name)));
    uses.chain(symbol.bases().iter().copied().map(Tag::Derives)).chain(flags.into_iter().flatten())
}

fn naming_scopes(symbol: &Symbol) -> impl Iterator<Item = SymbolId> {
    [symbol.parent].into_iter().chain((symbol.kind == Kind::EnumMember).then_some(symbol.module))
}

/// An export's group, and its number there.
fn export_key(project: SymbolId, name: &str) -> (u64, u64) {
    let key = name::hash(name).wrapping_add(project.0);
    (key % EXPORT_GROUPS, key)
}
