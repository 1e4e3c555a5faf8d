//! Choosing the instruction for a store or a load ahead of time.

use std::sync::Arc;

use arcstr::ArcStr;

use super::lookup::Namespace;
use crate::{
    Result, State,
    model::*,
    state::{Mention, Tag},
};

/// A store or a load, as a compiler sees it.
#[derive(Clone, Debug)]
pub struct Site {
    pub through: Through,
    /// The procedure, module or exact class, if it is known.
    pub scope: Option<SymbolId>,
    pub name: ArcStr,
    pub is_store: bool,
}

impl Site {
    /// What [`crate::Commit::replanned_names`] knows it by.
    pub fn name_hash(&self) -> u64 {
        name::hash(&self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Through {
    Local,
    Module,
    Class,
    Instance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub instruction: Instruction,
    /// Its row in the table of loads through an instance, or zero.
    pub row: u8,
    /// What a direct instruction addresses.
    pub symbol: Option<SymbolId>,
}

/// The contract's `access.proto` says what each one does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    StoreName,
    StoreAddress,
    StoreAddressContext,
    StoreAttr,
    StoreAttrIndex,
    LoadName,
    LoadAttr,
    LoadAddress,
    LoadAddressContext,
    LoadAddressContextCond,
    LoadAttrIndex,
    LoadAttrIndexContext,
    LoadAttrIndexContextCond,
}

/// What a load through an instance does to a value's context.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Keep,
    Bind,
    Unknown,
}

impl Outcome {
    fn of_all(outcomes: impl IntoIterator<Item = Self>) -> Self {
        outcomes.into_iter().reduce(|a, b| if a == b { a } else { Self::Unknown }).unwrap_or(Self::Keep)
    }
}

impl State {
    pub fn plan(&self, Site { through, scope, name, is_store }: &Site) -> Result<Plan> {
        use Instruction::*;
        let scope = scope.map(|scope| match through {
            Through::Local => self.runnable(scope),
            Through::Module => self.module(scope),
            Through::Class | Through::Instance => self.class(scope),
        });
        let scope = scope.transpose()?.map(|scope| scope.id);
        let found = scope.and_then(|scope| match (through, is_store) {
            (Through::Instance, _) => self.field(scope, name),
            (Through::Class, false) => self.attribute(scope, name),
            (Through::Class, true) => self.member(scope, name, Kind::Attribute),
            (Through::Local | Through::Module, _) => {
                let members = self.declared_in(scope, name, Namespace::Values);
                members.filter(|it| it.kind.is_variable() || !is_store).min_by_key(|it| !it.kind.is_variable())
            }
        });
        let (store, load) = match (through, found) {
            (Through::Local, found) if found.is_none_or(|it| it.allocation == Allocation::Local) => {
                (StoreName, LoadName)
            }
            (Through::Instance, field) if !is_store => return Ok(self.plan_load(scope, field, name)),
            (_, None) => (StoreAttrIndex, LoadAttrIndex),
            (Through::Class, _) => (StoreAddressContext, LoadAddress),
            (_, Some(variable)) if variable.allocation == Allocation::Instance => (StoreAttr, LoadAttr),
            _ => (StoreAddress, LoadAddress),
        };
        Ok(Plan { instruction: if *is_store { store } else { load }, row: 0, symbol: found.map(|symbol| symbol.id) })
    }

    fn plan_load(&self, class: Option<SymbolId>, field: Option<&Arc<Symbol>>, name: &str) -> Plan {
        use Instruction::*;
        let attribute = class.and_then(|class| Some((self.attribute(class, name)?, class)));
        let outcome = match (field, attribute) {
            (Some(field), attribute) if attribute.is_none() || self.profile.declared_variables => {
                return Plan { instruction: LoadAttr, row: 0, symbol: Some(field.id) };
            }
            (None, Some((attribute, class))) => {
                let (row, instruction) = match (attribute.kind == Kind::Attribute, self.outcome(attribute, &[class])) {
                    (false, Outcome::Keep) => (1, LoadAddress),
                    (false, _) => (2, LoadAddressContext),
                    (true, Outcome::Keep) => (3, LoadAddress),
                    (true, Outcome::Bind) => (4, LoadAddressContext),
                    (true, Outcome::Unknown) => (5, LoadAddressContextCond),
                };
                return Plan { instruction, row, symbol: Some(attribute.id) };
            }
            // Only some instances have the field.
            (Some(_), Some((attribute, class))) => Outcome::of_all([Outcome::Keep, self.outcome(attribute, &[class])]),
            (_, None) => {
                let members = self.symbols.tagged(Tag::InClass(Mention::name(name)));
                let members = members.filter(|it| self.profile.same_name(&it.name, name));
                let members = members.filter(|it| it.kind == Kind::Variable || self.is_loadable(it));
                Outcome::of_all(members.map(|member| self.outcome(member, &self.family(member.parent))))
            }
        };
        let (row, instruction) = match outcome {
            Outcome::Keep => (6, LoadAttrIndex),
            Outcome::Bind => (7, LoadAttrIndexContext),
            Outcome::Unknown => (8, LoadAttrIndexContextCond),
        };
        Plan { instruction, row, symbol: None }
    }

    /// What loading a class's member does, through an instance of any of these classes.
    fn outcome(&self, member: &Symbol, classes: &[SymbolId]) -> Outcome {
        let binds = |binds| if binds && self.profile.binds_methods { Outcome::Bind } else { Outcome::Keep };
        if member.kind != Kind::Attribute {
            return binds(member.kind.has_parameters());
        }
        let through =
            |owner: Option<SymbolId>| classes.iter().map(move |class| owner.is_some_and(|it| self.derives(*class, it)));
        Outcome::of_all(member.accrued().held.iter().copied().flat_map(through).map(binds))
    }
}
