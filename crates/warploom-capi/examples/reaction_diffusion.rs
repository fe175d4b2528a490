//! The right-hand side of `reaction_diffusion.c`: Fisher's equation on a ring, as a kernel that CVODE calls.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use warploom::prelude::*;

#[kernel]
fn fisher(#[index] i: usize, rate: &mut f64, u: &[f64], diffusion: f64) {
    let (left, right) = (u[(i + u.len() - 1) % u.len()], u[(i + 1) % u.len()]);
    *rate = diffusion * (left - 2.0 * u[i] + right) + u[i] * (1.0 - u[i]);
}

/// Queues `rate = f(u)` on the null stream, where the vector's own work is too. Returns 0, or -1 after an error.
///
/// # Safety
///
/// `device` is a C string, the same in every call. `u` and `rate` are two arrays of `n` doubles on that device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fisher_rate(
    device: *const c_char,
    n: usize,
    u: *mut f64,
    rate: *mut f64,
    diffusion: f64,
) -> i32 {
    static STREAM: OnceLock<warploom::Result<Stream>> = OnceLock::new();
    // SAFETY: the caller's promise, and the null stream is never destroyed.
    let launch = || unsafe {
        let open = || Stream::from_raw(&CStr::from_ptr(device).to_string_lossy().parse()?, std::ptr::null_mut());
        let stream = STREAM.get_or_init(open).as_ref().map_err(Clone::clone)?;
        let (u, mut rate) = (Array::from_raw(u, [n], [1], stream)?, Array::from_raw(rate, [n], [1], stream)?);
        fisher(&mut rate, &u, diffusion).run(stream)
    };
    launch().inspect_err(|error| eprintln!("{error}")).map_or(-1, |()| 0)
}
