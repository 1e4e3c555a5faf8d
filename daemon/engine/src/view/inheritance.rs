//! Base classes, class attributes, and the context that a value takes as it is loaded.

use std::sync::Arc;

use foldhash::HashSet;
use smallvec::{SmallVec, smallvec};

use super::{lookup::Namespace, *};
use crate::{Error, Result, State, model::*, state::Tag};

impl State {
    /// A class, then its ancestors: depth first, left to right, and a shared base after all that derive from it.
    pub fn ancestry(&self, class: SymbolId) -> SmallVec<[&Arc<Symbol>; 2]> {
        let Some(class) = self.symbols.get(class) else { return SmallVec::new() };
        if class.bases().is_empty() {
            return smallvec![class];
        }
        let (mut finished, mut seen) = (SmallVec::<[_; 2]>::new(), HashSet::from_iter([class.id]));
        let mut path = vec![(class, class.bases().iter())];
        while let Some((class, bases)) = path.last_mut() {
            match bases.by_ref().rev().find_map(|base| self.symbols.get(*base).filter(|_| seen.insert(*base))) {
                Some(base) => path.push((base, base.bases().iter())),
                None => {
                    finished.push(*class);
                    path.pop();
                }
            }
        }
        finished.reverse();
        finished
    }

    /// A class, then all that derive from it.
    pub(crate) fn family(&self, class: SymbolId) -> Vec<SymbolId> {
        let (mut family, mut seen, mut next) = (vec![class], HashSet::from_iter([class]), 0);
        while let Some(&base) = family.get(next) {
            family.extend(self.symbols.tagged(Tag::Derives(base)).map(|it| it.id).filter(|id| seen.insert(*id)));
            next += 1;
        }
        family
    }

    pub(crate) fn derives(&self, class: SymbolId, ancestor: SymbolId) -> bool {
        class == ancestor || self.ancestry(class).iter().any(|it| it.id == ancestor)
    }

    /// The value is an instance of the class, or of one that derives from it.
    pub(crate) fn is_compatible(&self, value: &Value, class: SymbolId) -> bool {
        value.as_object().and_then(|id| self.heap.get(id)).is_some_and(|object| self.derives(object.symbol, class))
    }

    /// The scope itself, unless it is a class and only an ancestor declares the name.
    pub(super) fn declaring(&self, scope: &Symbol, name: &str, namespace: Namespace) -> SymbolId {
        let ancestry = (!scope.bases().is_empty()).then(|| self.ancestry(scope.id));
        let declares = |class: &&Arc<Symbol>| self.declared_in(class.id, name, namespace).next().is_some();
        ancestry.into_iter().flatten().find(declares).map_or(scope.id, |class| class.id)
    }

    /// The field that an instance of a class keeps under a name. One that a first store defined is not inherited.
    pub(crate) fn field(&self, class: SymbolId, name: &str) -> Option<&Arc<Symbol>> {
        let field = |it: &Arc<Symbol>| {
            self.member(it.id, name, Kind::Variable).filter(|field| it.id == class || !field.implicit)
        };
        self.ancestry(class).into_iter().find_map(field)
    }

    /// What a class or its nearest ancestor has under a name, other than a field.
    pub(super) fn attribute(&self, class: SymbolId, name: &str) -> Option<&Arc<Symbol>> {
        self.ancestry(class).into_iter().find_map(|class| {
            let members = self.declared_in(class.id, name, Namespace::Values);
            // A store rebinds the name of a procedure or class.
            members.filter(|member| self.is_loadable(member)).min_by_key(|member| member.kind != Kind::Attribute)
        })
    }

    pub(super) fn is_loadable(&self, member: &Symbol) -> bool {
        match member.kind {
            Kind::Attribute => self.profile.declared_variables || self.statics.contains_key(&member.id),
            kind => kind != Kind::Variable,
        }
    }

    /// What a name means in a class, or in one of its instances. A field hides an attribute.
    pub(super) fn class_part(&self, owner: Owner, class: SymbolId, name: &arcstr::ArcStr) -> Result<Target> {
        let (is_declared, is_instance) = (self.profile.declared_variables, matches!(owner, Owner::Object(_)));
        let field = self.field(class, name).filter(|_| is_instance || is_declared);
        let field = field.map(|field| self.symbol_target(field, owner)).transpose()?;
        if let Some(field @ Target::Slot(Slot { value: Some(_), .. })) = field {
            return Ok(field);
        }
        match self.attribute(class, name) {
            Some(own) if own.kind == Kind::Attribute && own.parent == class && !is_instance => {
                self.symbol_target(own, owner)
            }
            // A store would not reach it, and would create something in front of it.
            Some(_) if !is_declared => Ok(Target::Unborn(owner, name.clone())),
            Some(_) if is_instance && self.profile.binds_methods => self.inherited(owner, name).map(Target::Value),
            Some(attribute) => self.symbol_target(attribute, owner),
            None if is_declared => Err(Error::unbound(name)),
            None => Ok(field.unwrap_or_else(|| Target::Unborn(owner, name.clone()))),
        }
    }

    /// The value that an instance or a class has from a class's attribute.
    pub(super) fn inherited(&self, owner: Owner, name: &str) -> Result<Value> {
        let class = self.class(self.owner_scope(owner)?).ok();
        let attribute = class.and_then(|class| self.attribute(class.id, name)).ok_or_else(|| Error::unbound(name))?;
        let value = self.value_of(&self.symbol_target(attribute, owner)?)?;
        Ok(match (owner, value.method_of()) {
            (Owner::Object(id), Some(class))
                if self.profile.binds_methods && self.is_compatible(&Value::Object(id), class) =>
            {
                value.in_context(CallContext::Receiver(id))
            }
            _ => value,
        })
    }

    /// A procedure as a value. One that a class declares is its method.
    pub(super) fn callable(&self, procedure: &Symbol) -> Value {
        let context = procedure.is_attribute.then_some(CallContext::Owner(procedure.parent));
        Value::Callable(Arc::new(Callable { procedure: procedure.id, environment: None, context, shown: None }))
    }
}
