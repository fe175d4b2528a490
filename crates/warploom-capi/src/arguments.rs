//! Checks the pointers, sizes and enums that C passes, and passes objects back.

use std::ffi::c_void;

use crate::status::{Failure, Result, Status, fail};

/// Refuses a pointer that cannot be followed.
#[inline]
pub fn checked<T>(name: &str, pointer: *const T) -> Result<*mut T> {
    if pointer.is_null() {
        fail!(InvalidPointer, "`{name}` is null");
    } else if !pointer.is_aligned() {
        fail!(InvalidPointer, "`{name}` is {pointer:p}, which is not a multiple of {}", align_of::<T>());
    }
    Ok(pointer.cast_mut())
}

#[inline]
pub fn object<T>(name: &str, pointer: *mut c_void) -> Result<*mut T> {
    if name == "handle" && pointer.is_null() {
        fail!(InvalidHandle, "the handle is null");
    }
    checked(name, pointer.cast())
}

pub fn unknown(name: &str, value: i32) -> Failure {
    Failure(Status::InvalidValue, format!("`{name}` is {value}, which its enum does not have"))
}

pub fn size(name: &str, value: impl Into<i64>) -> Result<usize> {
    let value = value.into();
    usize::try_from(value).or_else(|_| fail!(InvalidSize, "`{name}` is {value}, but must not be negative"))
}

/// Writes an output that is on the host.
pub unsafe fn store<T>(name: &str, place: *mut T, value: T) -> Result {
    // SAFETY: the crate's contract.
    unsafe { checked(name, place)?.write(value) };
    Ok(())
}

/// Gives C a new object.
pub unsafe fn hand_over<T>(name: &str, place: *mut *mut T, object: T) -> Result {
    checked(name, place)?;
    // SAFETY: the crate's contract.
    unsafe { store(name, place, Box::into_raw(Box::new(object))) }
}

/// Drops an object from [`hand_over`], or nothing if it is null.
pub unsafe fn destroy<T>(object: *mut T) -> Result {
    if !object.is_null() {
        // SAFETY: it came from a box, and C gives it up.
        drop(unsafe { Box::from_raw(object) });
    }
    Ok(())
}
