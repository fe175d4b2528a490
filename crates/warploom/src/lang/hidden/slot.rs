//! Slots: zero-sized values whose types rustc infers from a function's typed copy, which never runs.

use std::marker::PhantomData;

use super::Type;
use crate::lang::{DeviceType, never};

pub struct Slot<T>(PhantomData<fn() -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

#[inline(always)]
pub fn slot<T>() -> Slot<T> {
    Slot(PhantomData)
}

#[inline(always)]
pub fn slot_of<T>(_: &T) -> Slot<T> {
    slot()
}

#[inline(always)]
pub fn type_of<T: DeviceType>(_: Slot<T>) -> Type {
    T::describe()
}

pub fn value_of<T>(_: Slot<T>) -> T {
    never()
}

pub fn tie<T>(_: Slot<T>, _: T) -> T {
    never()
}

pub fn left<L, R>(_: Slot<(L, R)>, _: L) -> L {
    never()
}

pub fn right<L, R>(_: Slot<(L, R)>, _: R) -> R {
    never()
}

pub fn updated<'a, L, R>(_: Slot<(L, R)>, _: &L) -> &'a mut L {
    never()
}

pub fn constant<T, F: Fn() -> T>(_: Slot<(T, F)>, _: F) -> T {
    never()
}

pub fn report<P, F: Fn(P) -> String>(_: Slot<(P, F)>, _: P, _: F) {}

pub fn leave<T>(_: T) -> ! {
    never()
}
