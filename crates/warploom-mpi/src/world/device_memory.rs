//! Asks the MPI library, at run time, whether it can take a GPU's memory.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;

use warploom::{Platform, Stream};

/// Whether messages may go straight from the stream's device. If so, it has been made current for MPI to find.
pub(super) fn offer(stream: &Stream) -> bool {
    let Some(gpu) = stream.device().properties() else { return true };
    let queries: &[&CStr] = match gpu.platform {
        Platform::Hip => &[c"MPIX_Query_rocm_support", c"MPIX_Query_hip_support"],
        _ => &[c"MPIX_Query_cuda_support"],
    };
    let says_yes = |name: &&CStr| {
        // SAFETY: where a library has one of these, it is `int (void)`.
        unsafe { function::<extern "C" fn() -> c_int>(libc::RTLD_DEFAULT, name) }.is_some_and(|query| query() == 1)
    };
    let is_declined = std::env::var_os("WARPLOOM_MPI_PINNED").is_some_and(|value| value != "0");
    !is_declined && queries.iter().any(says_yes) && make_current(stream, gpu.platform, gpu.ordinal) == Some(true)
}

/// Warploom selects a GPU only for the length of each call, but MPI works in the thread's current context.
fn make_current(stream: &Stream, platform: Platform, ordinal: usize) -> Option<bool> {
    // SAFETY: only loaded libraries are opened, the signatures are their headers', and the stream is live.
    unsafe {
        let loaded = |name: &CStr| {
            Some(libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD)).filter(|library| !library.is_null())
        };
        match platform {
            Platform::Cuda => {
                let (cuda, mut context) = (loaded(c"libcuda.so.1")?, null_mut());
                let find = function::<extern "C" fn(*mut c_void, *mut *mut c_void) -> c_int>(cuda, c"cuStreamGetCtx")?;
                let select = function::<extern "C" fn(*mut c_void) -> c_int>(cuda, c"cuCtxSetCurrent")?;
                Some(find(stream.as_raw(), &mut context) == 0 && select(context) == 0)
            }
            Platform::Hip => {
                let hip = loaded(c"libamdhip64.so.7").or_else(|| loaded(c"libamdhip64.so.6"))?;
                Some(function::<extern "C" fn(c_int) -> c_int>(hip, c"hipSetDevice")?(ordinal as c_int) == 0)
            }
            _ => Some(true),
        }
    }
}

/// # Safety
///
/// `library` is a handle for `dlsym`, and `F` is the pointer type of its function `name`, if it has one.
unsafe fn function<F>(library: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: the caller's promise, and a null address is `None`.
    unsafe { std::mem::transmute_copy(&libc::dlsym(library, name.as_ptr())) }
}
