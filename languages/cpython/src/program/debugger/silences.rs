//! Where a thread is not recorded: while it imports a library, once it is done with the script, and between the
//! parts of a test.

use std::cell::{Cell, RefCell};

use crate::interpreter::{Frame, Thread};

#[derive(Default)]
pub struct Silences {
    /// The innermost is last.
    turns: RefCell<Vec<(u64, Turn)>>,
    /// Whether a thread that has none is silent.
    at_first: Cell<bool>,
}

/// Two of them last as long as the frame with an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Import(usize),
    /// A silence has come to the user's own code.
    Exemption(usize),
    End,
}

impl Silences {
    pub fn start_again(&self, is_silent: bool) {
        self.turns.take();
        self.at_first.set(is_silent);
    }

    #[inline]
    pub fn has(&self, thread: Thread) -> bool {
        self.turns
            .borrow()
            .iter()
            .rfind(|it| it.0 == thread.id())
            .map_or(self.at_first.get(), |it| !matches!(it.1, Turn::Exemption(_)))
    }

    pub fn begin_import(&self, thread: Thread, frame: Frame) {
        self.turns.borrow_mut().push((thread.id(), Turn::Import(frame.address())));
    }

    pub fn end_script(&self, thread: u64) {
        self.turns.borrow_mut().push((thread, Turn::End));
    }

    /// Has a frame be recorded all the same, and says whether it can be.
    pub fn exempt(&self, thread: Thread, frame: Frame) -> bool {
        let has_ended = self.turns.borrow().contains(&(thread.id(), Turn::End));
        self.turns.borrow_mut().extend((!has_ended).then_some((thread.id(), Turn::Exemption(frame.address()))));
        !has_ended
    }

    /// Hears that a frame has ended, and says whether that was an import after which the thread is recorded again.
    #[inline]
    pub fn leave(&self, thread: Thread, frame: Frame) -> bool {
        let last = self.turns.borrow().iter().rposition(|it| it.0 == thread.id());
        let is_its = |&index: &usize| matches!(self.turns.borrow()[index].1, Turn::Import(at) | Turn::Exemption(at) if at == frame.address());
        let ended = last.filter(is_its).map(|index| self.turns.borrow_mut().remove(index).1);
        matches!(ended, Some(Turn::Import(_))) && !self.has(thread)
    }
}
