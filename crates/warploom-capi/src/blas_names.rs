//! The handle behind the CBLAS and Fortran names, and the one routine that has only those names.

use std::ffi::{CStr, c_void};
use std::io::Write;
use std::sync::LazyLock;

use warploom::Device;

use crate::handle::Handle;
use crate::level1::{Extent, Vectors, reductions};
use crate::status::{Status, guard, warploom_last_error};

static CPU: LazyLock<Option<Handle>> = LazyLock::new(|| Handle::new(&Device::cpu()).ok());

/// Makes a call with the CPU's handle. BLAS has no statuses, so a failure is printed, as by `xerbla`.
pub fn on_cpu(call: &mut dyn FnMut(*mut c_void) -> Status) {
    if call(CPU.as_ref().map_or(std::ptr::null(), std::ptr::from_ref).cast_mut().cast()) != Status::Success {
        // SAFETY: it is a C string that lasts until this thread's next failure.
        let message = unsafe { CStr::from_ptr(warploom_last_error()) };
        let _ = writeln!(std::io::stderr(), "{}", message.to_string_lossy());
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cblas_sdsdot(n: i32, alpha: f32, x: *mut f32, incx: i32, y: *mut f32, incy: i32) -> f32 {
    let vector = |name, address, step: i32| Vectors::single(name, address, step.into());
    let (extent, mut sum) = (Extent { length: n.into(), count: None }, 0.0);
    let result = &raw mut sum;
    // SAFETY: the crate's contract.
    let call = |handle| unsafe {
        let handle = &*crate::arguments::object("handle", handle)?;
        reductions::dot_wide(handle, extent, vector("x", x, incx), vector("y", y, incy), result)
    };
    on_cpu(&mut |handle| guard("sdsdot", &|| call(handle)));
    (f64::from(alpha) + sum) as f32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sdsdot_(n: &i32, alpha: &f32, x: *mut f32, incx: &i32, y: *mut f32, incy: &i32) -> f32 {
    // SAFETY: the crate's contract.
    unsafe { cblas_sdsdot(*n, *alpha, x, *incx, y, *incy) }
}
