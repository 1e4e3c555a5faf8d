//! Having the processor fetch what the next operations may use. It changes no answer.
//!
//! In a large session, an operation waits for memory several times in turn, and that costs more than all the rest of
//! it. Here each step is taken for many operations before the next, so their waits overlap.

use super::State;

/// So many objects or symbols stay in the processor's cache by themselves.
const CACHED: usize = 20_000;

impl State {
    pub fn prefetch_objects(&self, ids: impl Iterator<Item = u64>) {
        if self.heap.count() > CACHED {
            // The newest are there already.
            self.heap.objects.prefetch(ids.filter(|id| id.abs_diff(self.last_chosen) > CACHED as u64));
        }
    }

    /// Each is the name of a symbol in the default scope, and maybe one that is to be looked up from within that.
    pub fn prefetch_symbols<'a>(&self, names: impl Iterator<Item = (&'a str, Option<&'a str>)>) {
        if self.symbols.count() > CACHED {
            self.symbols.prefetch(self.default_scope(), &Vec::from_iter(names));
        }
    }
}
