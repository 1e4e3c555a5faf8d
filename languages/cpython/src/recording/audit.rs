//! Going round everything that is followed, for the changes that nothing foretold.

use super::{Body, Cause, Scribe};
use crate::interpreter::{Builtins, Handle, Obj};

/// A program starts with the credit to look at so many parts, which for a small one is all of them at every statement.
const FIRST_CREDIT: isize = 1 << 20;
/// It earns one part for so many statements, and spends a few at a time.
const STATEMENTS_A_PART: u64 = 4;
const FEWEST_PARTS: isize = 32;
const MOST_PARTS: usize = 4096;
/// Nothing foretells what else an import changes. In a larger heap, the usual round finds that.
const PARTS_AFTER_AN_IMPORT: usize = 10_000;

pub(super) struct Round {
    /// The slot that is next.
    cursor: usize,
    credit: isize,
    /// How many changes have been sent, apart from the parts that new objects were first seen with.
    pub changes: u64,
}

impl Default for Round {
    fn default() -> Self {
        Self { cursor: 0, credit: FIRST_CREDIT, changes: 0 }
    }
}

impl Scribe<'_, '_> {
    /// Looks at what data breakpoints watch, and at as much else as the program has earned. A statement is next.
    #[inline(always)]
    pub fn audit_a_little(&mut self) {
        self.heap.round.credit += isize::from(self.now().is_multiple_of(STATEMENTS_A_PART));
        for index in 0..self.heap.watched.handles.len() {
            self.verify(self.heap.watched.handles[index], true);
        }
        if self.heap.round.credit >= FEWEST_PARTS {
            self.heap.round.credit -= self.audit(MOST_PARTS.min(self.heap.round.credit as usize), true) as isize;
        }
    }

    /// Looks at about so many parts, or at all once, and returns how many.
    pub fn audit(&mut self, most: usize, is_before_statement: bool) -> usize {
        self.settle();
        let (mut parts, mut left) = (0, self.heap.shadows.len());
        while parts < most && left > 0 {
            let slot = self.heap.round.cursor % self.heap.shadows.len();
            parts += self.heap.registry.at(slot).map_or(1, |handle| self.verify(handle, is_before_statement));
            (self.heap.round.cursor, left) = (slot + 1, left - 1);
        }
        parts
    }

    /// Looks at what every import changes, which is `sys.modules` and the packages, and then at some of the rest.
    pub fn audit_after_import(&mut self) {
        let (py, registry) = (self.py, &self.heap.registry);
        let has_path = |it: Obj| it.entry(intern!(py, "__path__").into()).is_some();
        let packages = self.heap.homes.namespaces().filter(|&it| registry.object(py, it).is_some_and(has_path));
        let modules = Builtins::of_sys(py, "modules").and_then(|it| registry.find((&it).into()));
        for handle in Vec::from_iter(packages.chain(modules)) {
            self.verify(handle, false);
        }
        self.audit(PARTS_AFTER_AN_IMPORT, false);
    }

    /// Looks at everything, and describes the first thing that had changed.
    #[cfg(debug_assertions)]
    pub fn find_a_miss(&mut self) -> Option<String> {
        self.settle();
        let handles = Vec::from_iter((0..self.heap.shadows.len()).filter_map(|slot| self.heap.registry.at(slot)));
        let missed = Vec::from_iter(handles.into_iter().filter(|&handle| {
            let before = self.heap.round.changes;
            self.verify(handle, true);
            self.heap.round.changes != before
        }));
        let object = self.heap.registry.object(self.py, *missed.first()?)?;
        Some(crate::showing::gently(&object.own(), crate::showing::WIDTH))
    }

    /// Sends again whatever referred to something that is no longer followed. Says whether there was any such thing.
    #[inline(always)]
    pub fn repair(&mut self) -> bool {
        let has_retired = self.heap.has_retired;
        if has_retired {
            self.refresh_all();
        }
        has_retired
    }

    #[cold]
    fn refresh_all(&mut self) {
        while std::mem::take(&mut self.heap.has_retired) {
            for slot in 0..self.heap.shadows.len() {
                if let Some(handle) = self.heap.registry.at(slot) {
                    self.because(Cause::Sighting, |it| it.refresh(handle));
                }
            }
            self.settle();
        }
    }

    /// What it finds was changed since it last looked, by no one knows which statement.
    pub(super) fn verify(&mut self, handle: Handle, is_before_statement: bool) -> usize {
        let Some(value) = self.heap.registry.object(self.py, handle) else { return 1 };
        let shadow = &self.heap.shadows[handle.slot()];
        let can_change = match &shadow.body {
            Body::Object(_) => !value.is_tuple() || self.portrays,
            Body::Class(_) | Body::Namespace(_) => true,
            Body::Bare | Body::Constant(_) | Body::Text => false,
        };
        if !can_change || shadow.marks > 0 {
            return 1;
        }
        let cause = if self.cause == Cause::Sighting { self.cause } else { Cause::Since(shadow.seen.min(self.now())) };
        let parts = self.because(cause, |it| it.refresh(handle));
        self.heap.shadows[handle.slot()].seen += u64::from(is_before_statement);
        parts
    }
}
