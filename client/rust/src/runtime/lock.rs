//! A lock that a forked child can use. Those of `parking_lot` share one table, where the parent's threads still wait.

use std::{
    ops::{Deref, DerefMut},
    sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError},
    time::Instant,
};

/// A panic does not spoil it.
#[derive(Debug, Default)]
pub struct Lock<T>(Mutex<T>);

/// It is empty only during a wait.
pub struct Held<'a, T>(Option<MutexGuard<'a, T>>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> Held<'_, T> {
        Held(Some(self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    #[inline]
    pub fn try_lock(&self) -> Option<Held<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(Held(Some(guard))),
            Err(TryLockError::Poisoned(error)) => Some(Held(Some(error.into_inner()))),
            Err(TryLockError::WouldBlock) => None,
        }
    }
}

impl<T> Held<'_, T> {
    /// Lets go until there is news or any deadline has passed, and says whether it was in time.
    pub fn wait(&mut self, news: &Condvar, deadline: Option<Instant>) -> bool {
        self.0 = self.0.take().map(|guard| match deadline.map(|it| it.saturating_duration_since(Instant::now())) {
            Some(patience) => news.wait_timeout(guard, patience).unwrap_or_else(PoisonError::into_inner).0,
            None => news.wait(guard).unwrap_or_else(PoisonError::into_inner),
        });
        deadline.is_none_or(|it| Instant::now() < it)
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("no wait is under way")
    }
}

impl<T> DerefMut for Held<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("no wait is under way")
    }
}
