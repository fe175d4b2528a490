//! Device memory and copies, for callers who have no GPU runtime of their own.

use std::ffi::c_void;

use warploom::prelude::*;

use crate::arguments::{checked, destroy, hand_over, store};
use crate::handle::Handle;
use crate::memory::{addresses, adopt, adopt_apart};
use crate::status::Result;

/// Memory on a device.
#[cfg_attr(false, export)]
pub struct Buffer(Array<u8>);

/// Allocates zeroed memory on the handle's device, in stream order. `pointer` receives its address.
#[cfg_attr(false, export)]
pub unsafe fn create_buffer(
    handle: &Handle,
    buffer: *mut *mut Buffer,
    bytes: usize,
    pointer: *mut *mut c_void,
) -> Result {
    checked("buffer", buffer)?;
    let mut array = Array::<u8>::zeros(bytes.max(1), &handle.stream)?;
    // SAFETY: the crate's contract.
    unsafe {
        store("pointer", pointer, array.as_raw_mut(&handle.stream)?.cast())?;
        hand_over("buffer", buffer, Buffer(array))
    }
}

/// Frees the memory once the work on the handle's stream is done.
#[cfg_attr(false, export)]
pub unsafe fn destroy_buffer(handle: &Handle, buffer: *mut Buffer) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        if let Some(Buffer(array)) = buffer.as_ref() {
            array.as_raw(&handle.stream)?;
        }
        destroy(buffer)
    }
}

/// Copies from the host to the handle's device, in stream order. `source` may be reused at once.
#[cfg_attr(false, export)]
pub unsafe fn upload(handle: &Handle, target: *mut c_void, source: *const c_void, bytes: usize) -> Result {
    // SAFETY: the crate's contract.
    unsafe { transfer((target, &handle.stream), (source, &Device::cpu().stream()?), bytes, handle) }
}

/// Copies from the handle's device to the host, and waits.
#[cfg_attr(false, export)]
pub unsafe fn download(handle: &Handle, target: *mut c_void, source: *const c_void, bytes: usize) -> Result {
    // SAFETY: the crate's contract.
    unsafe { transfer((target, &Device::cpu().stream()?), (source, &handle.stream), bytes, handle) }
}

unsafe fn transfer(
    (target, there): (*mut c_void, &Stream),
    (source, here): (*const c_void, &Stream),
    bytes: usize,
    handle: &Handle,
) -> Result {
    // SAFETY: the crate's contract.
    let (mut to, from) = unsafe {
        let written = [addresses(target.cast::<u8>(), bytes)];
        (
            adopt::<u8>("target", target.cast(), bytes, there)?,
            adopt_apart("source", source.cast(), bytes, &written, here)?,
        )
    };
    Ok(to.copy_from(&from, &handle.stream)?)
}
