//! When the signatures of two procedures agree.

use std::sync::Arc;

use crate::{Reason, State, model::*};

impl State {
    pub(crate) fn parameters(&self, procedure: SymbolId) -> Vec<&Arc<Symbol>> {
        self.members_of_kind(procedure, Kind::Parameter).collect()
    }

    pub(crate) fn is_by_ref(&self, parameter: &Symbol) -> bool {
        parameter.is(Modifiers::BY_REF) || self.profile.declared_variables && !parameter.is(Modifiers::BY_VAL)
    }

    fn is_passed_alike(&self, a: &Symbol, b: &Symbol) -> bool {
        a.shape().may_be_same_type(b.shape()) && self.is_by_ref(a) == self.is_by_ref(b)
    }

    /// One can stand in for the other. The names of their parameters may differ.
    pub(super) fn has_same_signature(&self, a: &Symbol, b: &Symbol) -> bool {
        let optionality = |parameter: &Symbol| parameter.modifiers & (Modifiers::OPTIONAL | Modifiers::PARAM_ARRAY);
        a.shape().may_be_same_type(b.shape())
            && pairwise(&self.parameters(a.id), &self.parameters(b.id), |a, b| {
                self.is_passed_alike(a, b) && optionality(a) == optionality(b) && a.meaning.value == b.meaning.value
            })
    }

    /// What is wrong with the accessors of one property, which come in the order Get, Let, Set.
    pub(super) fn property_problem(&self, accessors: &[&Arc<Symbol>]) -> Option<Reason> {
        let mut signatures = Vec::new();
        for accessor in accessors.iter().filter(|_| self.profile.declared_variables) {
            let mut indexes = self.parameters(accessor.id);
            let typed = if accessor.kind == Kind::PropertyGet { Some(*accessor) } else { indexes.pop() };
            let Some(typed) = typed else { return Some(Reason::ArgumentRequired) };
            signatures.push((accessor.kind, indexes, typed.shape()));
        }
        let [(first_kind, first_indexes, first_type), others @ ..] = &signatures[..] else { return None };
        let is_consistent = others.iter().all(|(kind, indexes, shape)| {
            let has_right_type = match kind {
                Kind::PropertyLet => *first_kind != Kind::PropertyGet || shape.may_be_same_type(first_type),
                _ => shape.can_hold_object(),
            };
            let alike = |a: &Symbol, b: &Symbol| self.profile.same_name(&a.name, &b.name) && self.is_passed_alike(a, b);
            has_right_type && pairwise(indexes, first_indexes, alike)
        });
        (!is_consistent).then_some(Reason::InconsistentProperty)
    }
}

fn pairwise(a: &[&Arc<Symbol>], b: &[&Arc<Symbol>], agree: impl Fn(&Symbol, &Symbol) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
}
