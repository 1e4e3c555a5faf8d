//! Where a thread is not recorded: while it imports a library, and once it is done with the script.

use std::cell::RefCell;

use crate::interpreter::{Frame, Thread};

/// The innermost is last.
#[derive(Default)]
pub struct Silences(RefCell<Vec<(u64, Turn)>>);

/// Two of them last as long as the frame with an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Import(usize),
    /// An import has come to the user's own code.
    Exemption(usize),
    End,
}

impl Silences {
    #[inline]
    pub fn has(&self, thread: Thread) -> bool {
        self.0.borrow().iter().rfind(|it| it.0 == thread.id()).is_some_and(|it| !matches!(it.1, Turn::Exemption(_)))
    }

    pub fn begin_import(&self, thread: Thread, frame: Frame) {
        self.0.borrow_mut().push((thread.id(), Turn::Import(frame.address())));
    }

    pub fn end_script(&self, thread: u64) {
        self.0.borrow_mut().push((thread, Turn::End));
    }

    /// Has a frame be recorded all the same, and says whether it can be.
    pub fn exempt(&self, thread: Thread, frame: Frame) -> bool {
        let has_ended = self.0.borrow().contains(&(thread.id(), Turn::End));
        self.0.borrow_mut().extend((!has_ended).then_some((thread.id(), Turn::Exemption(frame.address()))));
        !has_ended
    }

    /// Hears that a frame has ended, and says whether that was an import after which the thread is recorded again.
    #[inline]
    pub fn leave(&self, thread: Thread, frame: Frame) -> bool {
        let last = self.0.borrow().iter().rposition(|it| it.0 == thread.id());
        let is_its = |&index: &usize| matches!(self.0.borrow()[index].1, Turn::Import(at) | Turn::Exemption(at) if at == frame.address());
        let ended = last.filter(is_its).map(|index| self.0.borrow_mut().remove(index).1);
        matches!(ended, Some(Turn::Import(_))) && !self.has(thread)
    }
}
