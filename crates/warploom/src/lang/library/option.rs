//! The methods of `Option`.

#![allow(clippy::manual_map, clippy::manual_unwrap_or, clippy::wrong_self_convention)]

use crate::device;

#[device(extend = OptionMethods)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        !self.is_some()
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    #[track_caller]
    fn unwrap(self) -> T {
        let Some(value) = self else { panic!("called `unwrap` on `None`") };
        value
    }

    #[inline(always)]
    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T {
        if let Some(value) = self { value } else { default() }
    }

    #[inline(always)]
    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Option<U> {
        Some(change(self?))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        if let Some(value) = self { change(value) } else { default }
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U> {
        next(self?)
    }

    fn filter(self, keep: impl FnOnce(&T) -> bool) -> Option<T> {
        let value = self?;
        keep(&value).then_some(value)
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn copied<U: Copy>(self) -> Option<U>
    where
        T: Refers<U>,
    {
        Some(self?.referent())
    }
}

/// A shared reference to a `T`.
#[device]
pub trait Refers<T>: Sized {
    fn referent(self) -> T;
}

#[device]
impl<T: Copy> Refers<T> for &T {
    #[inline(always)]
    fn referent(self) -> T {
        *self
    }
}

#[device(foreign)]
impl<T: PartialEq> PartialEq for Option<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(first), Some(second)) => *first == *second,
            _ => self.is_none() && other.is_none(),
        }
    }
}

#[device(extend = BoolMethods)]
impl bool {
    #[inline(always)]
    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }

    fn then<T, F: FnOnce() -> T>(self, value: F) -> Option<T> {
        if self { Some(value()) } else { None }
    }
}
