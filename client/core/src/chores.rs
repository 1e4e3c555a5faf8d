//! What a binding must do even while its program is blocked.

use std::collections::VecDeque;

/// A binding does these on a thread of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chore {
    /// Define any wanted source that can be had, put the arming in force, and call [`armed`](crate::Mirror::armed).
    Arm,
    /// Take a turn, and stop the program where it waits if it is still pausing.
    StopBlocked,
    /// Interrupt the request that is being answered, if the arming still says that it is cancelled.
    Cancel,
    Terminate,
}

/// Those that wait, each once. `None` for a binding that does none.
pub(crate) struct Chores(Option<VecDeque<Chore>>);

impl Chores {
    pub fn new(are_done: bool) -> Self {
        Self(are_done.then(VecDeque::new))
    }

    pub fn assign(&mut self, chore: Chore) {
        if let Some(waiting) = self.0.as_mut().filter(|waiting| !waiting.contains(&chore)) {
            waiting.push_back(chore);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_none_or(VecDeque::is_empty)
    }

    pub fn next(&mut self) -> Option<Chore> {
        self.0.as_mut()?.pop_front()
    }
}
