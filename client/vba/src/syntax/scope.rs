//! Finds repeated declarations, which the daemon would refuse without saying where they are.

use std::collections::HashSet;

use stillframe_proto::Definition;

use super::{Position, Result};
use crate::fold;

/// Refuses a second declaration of one name and kind in a scope, or in any scope inside it.
pub fn check_unique(scope: &Definition) -> Result<()> {
    let key = |member: &Definition| (fold(&member.name), member.kind);
    if scope.members.len() > 1 {
        let mut seen = HashSet::with_capacity(scope.members.len());
        if let Some(second) = scope.members.iter().find(|member| !seen.insert(key(member))) {
            let first = scope.members.iter().find(|member| key(member) == key(second)).unwrap_or(second);
            let message = format!("`{}` is already declared on line {}", second.name, Position::of(first.range).line);
            return Err(Position::of(second.range).fault(message));
        }
    }
    scope.members.iter().try_for_each(check_unique)
}
