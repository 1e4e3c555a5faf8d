//! What a class is made of. It is read from the symbols each time, so it follows every edit.

use std::{collections::BTreeSet, sync::Arc};

use super::*;
use crate::{Result, State, model::*};

/// A member that an interface requires of a class.
#[derive(Debug)]
pub struct Requirement<'a> {
    pub name: String,
    pub kind: Kind,
    /// The interface's own member.
    pub origin: &'a Arc<Symbol>,
    pub implementation: Option<&'a Arc<Symbol>>,
}

#[derive(Debug)]
pub struct Handler<'a> {
    pub procedure: &'a Arc<Symbol>,
    pub variable: &'a Arc<Symbol>,
    pub event: &'a Arc<Symbol>,
}

fn is_in_default_interface(member: &Symbol) -> bool {
    member.visibility != Access::Private && (member.kind == Kind::Variable || member.kind.is_procedure())
}

/// `Interface_Member`, `Variable_Event` and `Class_Initialize` are all named this way.
fn joined(prefix: &str, member: &str) -> String {
    format!("{prefix}_{member}")
}

impl State {
    pub fn default_interface(&self, class: SymbolId) -> impl Iterator<Item = &Arc<Symbol>> {
        self.members(class).filter(|member| is_in_default_interface(member))
    }

    pub(super) fn interface_members<'a>(
        &'a self,
        class: SymbolId,
        name: &str,
    ) -> impl Iterator<Item = &'a Arc<Symbol>> {
        let class =
            self.symbols.get(class).map_or(class, |class| self.declaring(class, name, lookup::Namespace::Values));
        self.named(class, name).filter(|member| is_in_default_interface(member))
    }

    pub fn default_member(&self, class: SymbolId) -> Option<&Arc<Symbol>> {
        self.default_interface(class).find(|member| {
            let has_value = member.kind == Kind::Variable || member.kind.has_result();
            member.is(Modifiers::DEFAULT_MEMBER) && member.visibility == Access::Public && has_value
        })
    }

    pub fn events(&self, class: SymbolId) -> impl Iterator<Item = &Arc<Symbol>> {
        self.members_of_kind(class, Kind::Event)
    }

    /// The class that an `Implements` statement names.
    pub(super) fn interface(&self, class: &Symbol, statement: &Implements) -> Result<&Arc<Symbol>> {
        let name = &statement.name;
        let interface = self.required(self.resolve(name, class.project, Context::Type), name)?;
        ensure!(interface.kind == Kind::Class, BadInterface, "{} is not a class", self.title(interface));
        ensure!(interface.id != class.id, BadInterface, "a class cannot implement itself");
        Ok(interface)
    }

    /// The interfaces that a class names, without those that are unknown, repeated or itself.
    pub fn interfaces(&self, class: &Symbol) -> Vec<&Arc<Symbol>> {
        let mut seen = BTreeSet::new();
        let named = class.interfaces().iter().filter_map(|statement| self.interface(class, statement).ok());
        named.filter(|interface| seen.insert(interface.id)).collect()
    }

    /// An object of the class can be held as `wanted`: itself, its bases and interfaces, or theirs.
    pub(crate) fn is_subtype(&self, class: SymbolId, wanted: SymbolId) -> bool {
        let mut seen = BTreeSet::new();
        let mut pending = vec![class];
        while let Some(class) = pending.pop() {
            if class == wanted {
                return true;
            }
            if let Some(class) = self.symbols.get(class).filter(|_| seen.insert(class)) {
                pending.extend(self.interfaces(class).iter().map(|interface| interface.id));
                pending.extend(class.bases());
            }
        }
        false
    }

    pub fn requirements(&self, class: SymbolId, interface: &Symbol) -> Vec<Requirement<'_>> {
        use Kind::{PropertyGet as Get, PropertyLet as Let, PropertySet as Set};
        let mut requirements = Vec::new();
        for origin in self.default_interface(interface.id).filter(|member| member.visibility == Access::Public) {
            let name = joined(&interface.name, &origin.name);
            let kinds: &[Kind] = match origin.shape() {
                _ if origin.kind != Kind::Variable => &[origin.kind],
                Shape::Variant => &[Get, Let, Set],
                // Without its library, only the class's own choice tells an Enum from an object.
                Shape::Foreign(_) if self.member(class, &name, Let).is_some() => &[Get, Let],
                shape if shape.can_hold_object() => &[Get, Set],
                _ => &[Get, Let],
            };
            requirements.extend(kinds.iter().map(|&kind| Requirement {
                name: name.clone(),
                kind,
                origin,
                implementation: self.member(class, &name, kind),
            }));
        }
        requirements
    }

    pub fn handlers(&self, class: SymbolId) -> impl Iterator<Item = Handler<'_>> {
        self.members(class).filter(|member| member.is(Modifiers::WITH_EVENTS)).flat_map(move |variable| {
            let events = variable.shape().symbol().into_iter().flat_map(|source| self.events(source));
            events.filter_map(move |event| {
                Some(Handler { procedure: self.handler(variable, &event.name)?, variable, event })
            })
        })
    }

    /// The Sub that handles an event for a `WithEvents` variable.
    pub(crate) fn handler(&self, variable: &Symbol, event: &str) -> Option<&Arc<Symbol>> {
        self.member(variable.parent, &joined(&variable.name, event), Kind::Sub)
    }

    /// The Sub that an object of a class must run to leave this stage of its life.
    pub(crate) fn lifecycle_handler(&self, class: SymbolId, life: &Life) -> Option<&Arc<Symbol>> {
        let name = match life {
            Life::Initializing(_) => "Class_Initialize",
            Life::Terminating => "Class_Terminate",
            Life::Alive | Life::Resurrected | Life::Fleeting | Life::Kept => return None,
        };
        self.ancestry(class).into_iter().find_map(|class| self.member(class.id, name, Kind::Sub))
    }

    /// The member that a call reaches, through a reference of a declared type or else of Object.
    /// An empty name means the default member.
    pub fn dispatch(
        &self,
        object: ObjectId,
        name: &str,
        through: Option<SymbolId>,
        accessor: Option<Kind>,
    ) -> Result<Resolution<'_>> {
        let class = self.class(self.object(object)?.symbol)?;
        let declared = self.class(through.unwrap_or(class.id))?;
        let fits = self.is_subtype(class.id, declared.id);
        ensure!(fits, TypeMismatch, "{} does not implement `{}`", self.title(class), declared.name);
        let name = match self.default_member(declared.id) {
            Some(default) if name.is_empty() => &default.name,
            _ => name,
        };
        let is_reachable = |member: &&Arc<Symbol>| member.visibility == Access::Public || through.is_some();
        let mut matches: Vec<_> = self.interface_members(declared.id, name).filter(is_reachable).collect();
        if declared.id != class.id && self.derives(class.id, declared.id) && !matches.is_empty() {
            matches = self.interface_members(class.id, name).collect();
        } else if declared.id != class.id && !matches.is_empty() {
            let implementation = joined(&declared.name, name);
            matches = self.named(class.id, &implementation).filter(|member| member.kind.is_procedure()).collect();
        }
        matches.retain(|member| !member.kind.is_accessor() || accessor.is_none_or(|kind| member.kind == kind));
        Ok(self.pick(matches, Tier::Qualified))
    }
}
