//! Running on without a daemon.

use std::cell::RefCell;

use super::{lookout::warn, mirror::Mirror};
use crate::Error;

/// A mirror for as long as its daemon lasts.
pub(super) struct Link<S>(RefCell<Option<Mirror<S>>>);

impl<S> Link<S> {
    pub fn new(mirror: Result<Mirror<S>, Error>) -> Self {
        Self(RefCell::new(mirror.inspect_err(warn).ok()))
    }

    /// Does nothing once the daemon is lost, which the first failure means. `action` must not call the interpreter.
    #[inline]
    pub fn with<T>(&self, action: impl FnOnce(&mut Mirror<S>) -> Result<T, Error>) -> Option<T> {
        let result = action(self.0.try_borrow_mut().ok()?.as_mut()?);
        result.inspect_err(|error| self.lose(error)).ok()
    }

    pub fn take(&self) -> Option<Mirror<S>> {
        self.0.try_borrow_mut().ok()?.take()
    }

    #[cold]
    fn lose(&self, error: &Error) {
        if let Some(mirror) = self.take() {
            mirror.stream.lookout.warn_once(error);
        }
    }
}
