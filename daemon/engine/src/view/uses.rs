//! Tables, link ids, and which bodies and declarations name a symbol.

use std::{collections::BTreeMap, sync::Arc};

use stillframe_expr::Expr;

use super::*;
use crate::{
    State,
    model::*,
    state::{Mention, Tag},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Global,
    File,
    /// That of a procedure, a class or a type.
    Inner,
}

/// A version of a symbol, whose body or declaration may name others.
#[derive(Clone, Copy, Debug)]
pub struct User<'a> {
    pub symbol: &'a Arc<Symbol>,
    /// It has been replaced, and a live frame still runs it.
    pub is_stale: bool,
}

/// A use, and the scope that it is written in.
pub(crate) type Written = (Use, SymbolId);

impl State {
    pub fn table(&self, symbol: &Symbol) -> Table {
        let is_private = symbol.visibility == Access::Private || !self.profile.tiered_lookup;
        match self.symbols.get(symbol.parent) {
            None => Table::Global,
            Some(parent) => match parent.kind {
                Kind::Project => Table::Global,
                Kind::Module if is_private => Table::File,
                Kind::Module => Table::Global,
                Kind::Enum if symbol.kind == Kind::EnumMember => self.table(parent),
                _ => Table::Inner,
            },
        }
    }

    /// `g7`, `f7` or `p7`.
    pub fn link(&self, symbol: &Symbol) -> String {
        let table = match self.table(symbol) {
            Table::Global => 'g',
            Table::File => 'f',
            Table::Inner => 'p',
        };
        format!("{table}{}", symbol.id)
    }

    /// What a name in a procedure's body means.
    pub fn resolve_use(&self, Use { name, is_type }: &Use, scope: SymbolId) -> Resolution<'_> {
        self.resolve(name, scope, if *is_type { Context::Type } else { Context::Value })
    }

    /// What each qualifier of a name could mean, and then the name itself.
    pub(crate) fn meanings(&self, (written, scope): &Written) -> Vec<Vec<SymbolId>> {
        let ids = |resolution: Resolution| resolution.candidates().iter().map(|symbol| symbol.id).collect();
        if written.is_type {
            return vec![ids(self.resolve_use(written, *scope))];
        }
        let names: Vec<_> = name::segments(&written.name).map(|segment| segment.name).take(Limits::NESTING).collect();
        (1..=names.len()).map(|count| ids(self.resolve_value(&names[..count], self.viewer(*scope)))).collect()
    }

    /// The names in a symbol's declaration and in its body.
    pub(crate) fn written_in(&self, symbol: &Symbol) -> Vec<Written> {
        let declared = symbol.declared_type.iter().map(|it| Use { name: it.name.clone(), is_type: true });
        let constants = symbol.expressions().flat_map(Expr::references).filter_map(dotted_names);
        let constants = constants.map(|names| Use { name: names.join(".").into(), is_type: false });
        // A stale frame's procedure may be gone.
        let body = if self.symbols.get(symbol.id).is_some() { symbol.id } else { symbol.module };
        let declarer = self.declarer(symbol).scope;
        declared.chain(constants).map(|it| (it, declarer)).chain(symbol.uses().map(|it| (it.clone(), body))).collect()
    }

    /// Whatever has one of these symbols' names written in it, by id. A stale version comes after the present one.
    pub(crate) fn possible_users<'a>(&self, named: impl IntoIterator<Item = &'a Arc<Symbol>>) -> Vec<User<'_>> {
        let mut users = BTreeMap::new();
        for mention in named.into_iter().map(|symbol| Mention::name(&symbol.name)) {
            let declarations = self.symbols.mentioning(mention, None).filter_map(|id| self.symbols.get(id));
            for symbol in self.symbols.tagged(Tag::Uses(mention)).chain(declarations) {
                users.insert((symbol.id, None), User { symbol, is_stale: false });
            }
        }
        for symbol in self.frames.values().filter(|frame| self.is_stale(frame)).map(|frame| &frame.procedure) {
            users.insert((symbol.id, Some(symbol.version)), User { symbol, is_stale: true });
        }
        users.into_values().collect()
    }

    /// A symbol with what shares its fate: a property's other accessors, or an Enum's members.
    pub(crate) fn unit<'a>(&'a self, symbol: &'a Arc<Symbol>) -> Vec<&'a Arc<Symbol>> {
        match symbol.kind {
            Kind::Enum => self.subtree(symbol).collect(),
            kind if kind.is_accessor() => {
                self.named(symbol.parent, &symbol.name).filter(|it| it.kind.is_accessor()).collect()
            }
            _ => vec![symbol],
        }
    }

    /// The other bodies and declarations that name a symbol, by id.
    pub fn users<'a>(&'a self, symbol: &'a Arc<Symbol>) -> Vec<User<'a>> {
        let unit = self.unit(symbol);
        let is_in_unit = |id: &SymbolId| unit.iter().any(|member| member.id == *id);
        let names_it = |written: &Written| self.meanings(written).iter().flatten().any(is_in_unit);
        let mut users = self.possible_users(unit.iter().copied());
        users.retain(|user| !is_in_unit(&user.symbol.id) && self.written_in(user.symbol).iter().any(names_it));
        users.dedup_by_key(|user| user.symbol.id);
        users
    }
}
