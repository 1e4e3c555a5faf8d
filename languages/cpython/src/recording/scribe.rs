//! Writing to a recording: who is said to have made a change, and when.

use pyo3::prelude::*;
use stillframe_core::{Batch, Course, Name};

use super::{Heap, Language, messages::plain_exception, values::Reach};
use crate::{
    interpreter::{Handle, Obj},
    link::Guard,
};

/// Why a change is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The running statement made it.
    Write,
    /// It was so already, or a debugger has made it so.
    Sighting,
    /// One of the statements from this one on made it.
    Since(u64),
}

#[derive(Default)]
pub(super) struct Clock {
    /// How many statements have begun.
    pub statements: u64,
    /// The last in which another frame came to run.
    moved: u64,
}

/// What data breakpoints watch.
#[derive(Default)]
pub(super) struct Watched {
    /// The arming that it is from.
    revision: u64,
    /// Each owner, with the name of a variable or field unless it is any item.
    places: Vec<(u64, Option<Name>)>,
    pub handles: Vec<Handle>,
    pub was_written: bool,
}

/// A heap and its mirror, for as long as one event lasts.
pub struct Scribe<'a, 'py> {
    pub py: Python<'py>,
    pub heap: &'a mut Heap,
    pub mirror: Guard<'a>,
    pub(super) language: &'a dyn Language,
    pub(super) portrays: bool,
    pub(super) cause: Cause,
}

impl<'a, 'py> Scribe<'a, 'py> {
    #[inline(always)]
    pub fn new(py: Python<'py>, heap: &'a mut Heap, mirror: Guard<'a>, language: &'a dyn Language) -> Self {
        if heap.registry.has_dead() {
            heap.reap();
        }
        let mut scribe = Self { py, heap, mirror, language, portrays: language.portrays(), cause: Cause::Write };
        if scribe.heap.watched.revision != scribe.mirror.arming().revision {
            scribe.watch();
        }
        scribe
    }

    /// Says whether the program should wait for the daemon.
    #[inline(always)]
    pub fn finish(mut self) -> bool {
        self.settle();
        if self.heap.epoch != self.mirror.epoch() {
            // The session started afresh during a wait, and would refuse what has been added since.
            let sequence = self.mirror.batch.acknowledge();
            self.mirror.batch.replace(sequence);
        }
        self.mirror.flush_if_full();
        self.mirror.publish() && self.mirror.is_behind()
    }

    #[inline]
    pub fn batch(&mut self) -> &mut Batch {
        &mut self.mirror.batch
    }

    #[inline]
    pub fn because<T>(&mut self, cause: Cause, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cause, cause);
        let outcome = work(self);
        self.cause = outer;
        outcome
    }

    /// The number of the statement that runs.
    #[inline]
    pub fn now(&self) -> u64 {
        self.heap.clock.statements
    }

    /// Says that a statement is next.
    #[inline(always)]
    pub fn advance(&mut self, frame: u64, line: u32, column: u32) {
        self.advancing().advance(frame, line, column);
    }

    /// The same for one that is under way.
    pub fn meet_line(&mut self, frame: u64, line: u32) {
        self.advancing().sighting();
        self.batch().advance(frame, line, 0);
    }

    /// For the operation that says so.
    #[inline(always)]
    pub fn advancing(&mut self) -> &mut Batch {
        self.settle();
        while let Some(object) = self.heap.gone.pop() {
            self.mirror.batch.destroy(object);
            self.breathe();
        }
        self.heap.clock.statements += 1;
        self.batch()
    }

    /// Keeps an exception in a frame, and sends it at once, as the program may be about to die.
    pub fn raise(&mut self, frame: u64, error: Obj, course: Course) {
        self.settle();
        self.batch().raise_with(frame, course, plain_exception(error));
        self.mirror.hurry();
    }

    /// Gives a frame the result that it is about to be popped with.
    #[inline]
    pub fn result(&mut self, frame: u64, value: Obj<'py>) {
        let (_, packed) = self.pack(&value.own(), Reach::Deep);
        self.batch().result(frame, packed);
    }

    /// For an operation after which another frame runs.
    #[inline]
    pub fn moving(&mut self) -> &mut Batch {
        self.settle();
        self.heap.clock.moved = self.heap.clock.statements;
        self.batch()
    }

    pub fn is_watching(&self) -> bool {
        !self.heap.watched.places.is_empty()
    }

    /// Whether a data breakpoint may have been hit since this was last asked.
    #[inline]
    pub fn take_written(&mut self) -> bool {
        std::mem::take(&mut self.heap.watched.was_written)
    }

    /// For an operation that changes a variable or field, or with no name an item or entry.
    #[inline]
    pub(super) fn changing(&mut self, owner: u64, name: Option<Name>) -> &mut Batch {
        let Heap { clock, watched, .. } = &mut *self.heap;
        match self.cause {
            Cause::Write => {}
            Cause::Sighting => self.mirror.batch.sighting(),
            Cause::Since(first) if first == clock.statements && clock.moved < first => {}
            Cause::Since(first) => self.mirror.batch.late((clock.statements + 1).saturating_sub(first)),
        }
        if self.cause != Cause::Sighting {
            watched.was_written |= watched.places.contains(&(owner, name));
            self.heap.round.changes += 1;
        }
        self.batch()
    }

    /// The number of a name, if it is a string.
    #[inline]
    pub fn name(&mut self, name: Obj) -> Option<Name> {
        if let Some(&(_, number)) = self.heap.names.get(&name.address()) {
            return Some(number);
        }
        let text = name.string().filter(|_| name.is_str())?;
        let number = self.batch().name(&stillframe_core::text::name_for(&text));
        if name.is_interned() {
            self.heap.names.insert(name.address(), (name.keep(), number));
        }
        Some(number)
    }

    /// Sends a batch that is full, in the middle of a long piece of work.
    #[inline]
    pub(super) fn breathe(&mut self) {
        if self.mirror.batch.is_full() && self.heap.epoch == self.mirror.epoch() {
            self.mirror.flush();
            self.mirror.wait(None, |mirror| (!mirror.is_behind()).then_some(()));
        }
    }

    #[cold]
    fn watch(&mut self) {
        let (revision, breakpoints) = (self.mirror.arming().revision, self.mirror.arming().breakpoints.clone());
        let name = |it: &stillframe_client::proto::Watched| {
            (it.owner, (!it.name.is_empty()).then(|| self.mirror.batch.name(&it.name)))
        };
        let places = Vec::from_iter(breakpoints.watched().iter().map(name));
        if places != self.heap.watched.places {
            let find =
                |&(owner, _): &(u64, _)| self.heap.homes.namespace_of(owner).or_else(|| self.heap.handle_with(owner));
            self.heap.watched.handles = places.iter().filter_map(find).collect();
        }
        (self.heap.watched.revision, self.heap.watched.places) = (revision, places);
    }
}
