//! Where a helper finds the variables of each module.

use std::collections::BTreeMap;

use crate::SourceId;

/// What the latest top-level frame of each source was given.
pub struct ModuleScopes<S> {
    pub by_source: BTreeMap<SourceId, S>,
    /// Each replaced source that has not run since, with the one that now has its scope.
    heirs: BTreeMap<SourceId, SourceId>,
}

impl<S> Default for ModuleScopes<S> {
    fn default() -> Self {
        Self { by_source: BTreeMap::new(), heirs: BTreeMap::new() }
    }
}

impl<S> ModuleScopes<S> {
    /// The earlier source lets go of it, so that the debugger keeps no old variables alive.
    pub fn hand_over(&mut self, old: SourceId, new: SourceId) {
        if let Some(scope) = self.by_source.remove(&old) {
            self.by_source.insert(new, scope);
        }
        self.heirs.insert(old, new);
        self.heirs.values_mut().filter(|heir| **heir == old).for_each(|heir| *heir = new);
    }

    /// The scope to give a replaced source, the first time that it runs again.
    #[inline]
    pub fn revive(&mut self, source: SourceId) -> Option<&S> {
        self.by_source.get(&self.heirs.remove(&source)?)
    }
}
