//! Shared state that survives a panic in another thread, and lists that are read without a lock.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// Locks a mutex whose contents are consistent between any two statements that can panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A list that only grows.
pub(crate) struct Chain<T>(OnceLock<Box<(T, Chain<T>)>>);

impl<T> Chain<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.get(), |link| link.1.0.get()).map(|link| &link.0)
    }

    pub fn push(&self, item: T) -> &T {
        let mut item = Some(item);
        let mut rest = self;
        loop {
            let link = rest.0.get_or_init(|| Box::new((item.take().expect("it is taken once"), Self::new())));
            if item.is_none() {
                return &link.0;
            }
            rest = &link.1;
        }
    }
}
