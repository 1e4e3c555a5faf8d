//! The names that could end an expression.

use std::collections::BTreeSet;

use stillframe_expr::Budget;

use super::{evaluate::Observer, listing::is_for_dialect, lookup::Namespace, *};
use crate::{Result, State, model::*};

impl State {
    /// Those that start as the text's last name does, and that its origin can see.
    pub fn completions(&self, origin: Origin, text: &str) -> Result<BTreeSet<String>> {
        let budget = Budget::default();
        let observer = Observer::new(self, origin, &budget)?;
        let before = text.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        let start = &text[before.len()..];
        let mut names = match before.strip_suffix('.') {
            // A qualifier that is half typed, or means nothing, has no members.
            Some(before) => self.member_names(origin, last_reference(before)).unwrap_or_default(),
            None => self.visible_names(origin, observer),
        };
        names.retain(|name| name.get(..start.len()).is_some_and(|it| self.profile.same_name(it, start)));
        Ok(names)
    }

    fn member_names(&self, origin: Origin, qualifier: &str) -> Result<BTreeSet<String>> {
        let route =
            Route { origin, expression: Some(self.parse(qualifier, self.dialect())?), steps: Default::default() };
        let mut names: BTreeSet<_> = self.list(&route, Group::Named, 0)?.variables.map(|it| it.name).collect();
        if let Some(owner) = self.owner_at(&route)?.filter(|owner| self.sketch_of(*owner).is_none()) {
            names.extend(self.value_names(self.owner_scope(owner)?));
        }
        Ok(names)
    }

    fn visible_names(&self, origin: Origin, observer: Observer) -> BTreeSet<String> {
        let viewer = observer.viewer;
        let projects = self.libraries(viewer.project).into_iter().map(|library| library.id).chain([viewer.project]);
        let modules = projects.flat_map(|project| self.members(project)).filter(|_| self.profile.tiered_lookup);
        let scopes = self.scopes(viewer.scope).chain(modules).map(|scope| scope.id).chain([SymbolId::GLOBAL]);
        let mut names: BTreeSet<_> = scopes.flat_map(|scope| self.value_names(scope)).collect();
        names.retain(|name| self.lookup(name, viewer, Namespace::Values).symbol().is_some());
        if let Origin::Frame(frame) = origin {
            let locals = self.frames.get(&frame).into_iter().flat_map(|frame| frame.locals.iter());
            names.extend(locals.map(|local| local.symbol.name.to_string()));
        }
        names
    }

    fn value_names(&self, scope: SymbolId) -> impl Iterator<Item = String> {
        let enums = self.members_of_kind(scope, Kind::Enum).flat_map(|enumeration| self.members(enumeration.id));
        let values = self.members(scope).chain(enums).filter(|member| self.belongs(member.kind, Namespace::Values));
        values.filter(|member| !is_for_dialect(member)).map(|member| member.name.to_string())
    }
}

/// The `a(1).b` that `x + a(1).b` ends in.
fn last_reference(text: &str) -> &str {
    let mut depth = 0_usize;
    let belongs = |letter: char| match letter {
        ')' | ']' => {
            depth += 1;
            true
        }
        '(' | '[' => depth.checked_sub(1).map(|outer| depth = outer).is_some(),
        _ => depth > 0 || letter.is_alphanumeric() || letter == '_' || letter == '.',
    };
    &text[text.trim_end_matches(belongs).len()..]
}
