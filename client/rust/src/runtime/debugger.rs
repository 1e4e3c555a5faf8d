//! The calls that an interpreter makes.

use std::rc::Rc;

use stillframe_core::{self as core, Handle, Loaded};

use super::{
    Identity, Inspector, Mutation, Options, Procedure, Site, Source,
    follower::{Follower, Interrupted},
    program::Key,
};
use crate::proto::{Channel, Range, Thrown};

/// One program's debugger, for one thread. `S` is its [`Inspector::Scope`].
///
/// Clones are cheap and share it, so an interpreter that holds one can still lend itself to [`at`](Self::at).
/// With no daemon it warns once on standard error, and every call does nothing.
#[derive(Clone)]
pub struct Debugger<S>(Rc<Follower<S>>);

impl<S: Clone> Debugger<S> {
    /// Creates a session that mirrors this program. `STILLFRAME_SESSION` overrides its name.
    pub fn connect(name: &str, options: Options) -> Self {
        Self(Rc::new(Follower::new(name, options)))
    }

    /// Adds a source, or replaces the one with this path. The path is absolute, or any name for text with no file.
    pub fn source(
        &self,
        path: &str,
        text: &str,
        statements: &[Range],
        procedures: impl IntoIterator<Item = Procedure>,
    ) -> Source {
        let (path, text, procedures) = (path.into(), text.into(), procedures.into_iter().collect());
        let source = core::Source { path, text, statements: statements.into(), procedures, ..Default::default() };
        let mut mirror = self.0.link.lock();
        let loaded = if mirror.is_open() { mirror.load(source) } else { Loaded::default() };
        if mirror.arming().may_bind_to(loaded) {
            mirror.commit();
        }
        mirror.keep_pace();
        drop(mirror);
        if let Some(old) = loaded.replaces.filter(|old| *old != loaded.id) {
            self.0.hand_over(old, loaded.id);
        }
        Source::new(loaded.id, statements)
    }

    /// Enters a function, until the guard is dropped. With no name it enters the source's top level, whose scope is
    /// then kept as the module's.
    pub fn frame(&self, source: &Source, name: Option<&str>, scope: S) -> Frame<S> {
        let activation = self.0.is_open().then(|| self.0.push(name, Some(scope), source.site(0, 0).0.source));
        Frame { debugger: self.clone(), key: self.0.key(), activation }
    }

    /// Runs on a coroutine's stack, until the guard is dropped. The stack stays visible while it has a [`Frame`].
    pub fn task(&self, key: u64, name: &str) -> Task<S> {
        let previous = self.0.key();
        self.0.switch(Some(key), name);
        Task { debugger: self.clone(), previous }
    }

    /// Call this before each statement. It is a local check, which blocks only if the program stops here.
    #[inline]
    pub fn at(&self, Site(site): Site, inspector: &mut impl Inspector<Scope = S>) -> Result<(), Interrupted> {
        self.0.at(site, inspector)
    }

    /// Call this after the program's last statement, so that a recording that compares sees what it did.
    pub fn at_end(&self, inspector: &mut impl Inspector<Scope = S>) {
        self.0.at_end(inspector);
    }

    /// Call this where an exception is raised, before any frame is left. A recording keeps it, and the program
    /// stops if a debugger asked for that.
    pub fn raised(&self, thrown: Thrown, inspector: &mut impl Inspector<Scope = S>) -> Result<(), Interrupted> {
        self.0.raised(thrown, inspector)
    }

    /// Call this with a function's result, just before its [`Frame`] is dropped. A recording keeps it.
    pub fn returned<I: Inspector<Scope = S>>(&self, result: &I::Value, inspector: &mut I) {
        self.0.returned(result, inspector);
    }

    /// Call this after each store, also one that the inspector makes. It does nothing unless the program is recorded.
    ///
    /// Leave out a call's arguments and the parts that an object is made with: the inspector is asked for those.
    #[inline]
    pub fn changed<I: Inspector<Scope = S>>(&self, mutation: Mutation<S, I::Value>, inspector: &mut I) {
        self.0.recording().inspect(|recording| recording.report(mutation, self.0.cause_of_change(), inspector));
    }

    /// Says that a [numbered](Identity::numbered) object has gone, so that its number can be used again.
    pub fn freed(&self, number: u64) {
        self.0.recording().inspect(|recording| recording.free(&Identity::numbered(number)));
    }

    /// Shows debuggers what the program has written to its standard output. A recording keeps it.
    pub fn output(&self, text: &str) {
        self.output_on(Channel::Stdout, text);
    }

    /// The same, for any channel.
    pub fn output_on(&self, channel: Channel, text: &str) {
        let mut mirror = self.0.link.lock();
        mirror.write(channel, text);
        mirror.keep_pace();
    }

    /// Says that the program has ended. Later calls do nothing.
    pub fn close(&self, exit_code: i32) {
        self.0.close(exit_code);
    }

    /// The same for one that has failed, with the cause in a line. An uncaught exception gives that by itself.
    pub fn fail(&self, exit_code: i32, cause: &str) {
        self.0.ending.set(cause.into());
        self.close(exit_code);
    }
}

/// A function that has not returned. Dropping it leaves the function, and any that it called.
#[must_use = "the frame ends when this is dropped"]
pub struct Frame<S: Clone> {
    debugger: Debugger<S>,
    key: Key,
    activation: Option<Handle>,
}

impl<S: Clone> Drop for Frame<S> {
    fn drop(&mut self) {
        // Each is dropped out here, since its scope may own the frames of a coroutine.
        while self.activation.and_then(|activation| self.debugger.0.pop(self.key, activation)).is_some() {}
    }
}

/// A coroutine that is running. Dropping it goes back to the stack that resumed it.
#[must_use = "the task is parked when this is dropped"]
pub struct Task<S: Clone> {
    debugger: Debugger<S>,
    previous: Key,
}

impl<S: Clone> Drop for Task<S> {
    fn drop(&mut self) {
        self.debugger.0.switch(self.previous, "task");
    }
}
