//! cuSPARSE: a handle on the run's stream, and a way to call its functions by name.

use std::ffi::c_void;
use std::ptr::null_mut;

use warploom::Platform;

use super::Library;
use crate::prelude::*;

/// Calls a cuSPARSE function by name, with each argument's C type, and turns its status into a `Result`. It is unsafe.
macro_rules! call {
    ($cusparse:expr, $name:ident($($argument:expr => $ty:ty),* $(,)?)) => {
        $cusparse.library.function::<unsafe extern "C" fn($($ty),*) -> i32>(stringify!($name)).and_then(|function| {
            let status = function($($argument),*);
            ensure!(status == 0, "{} returned status {status}", stringify!($name));
            Ok(())
        })
    };
}

#[cfg(feature = "solve")]
pub mod conjugate_gradients;
#[cfg(feature = "reblock")]
pub mod convert;
#[cfg(any(feature = "solve", feature = "spmv"))]
pub mod product;
#[cfg(feature = "trisolve")]
pub mod triangular;

/// `CUSPARSE_DIRECTION_ROW`, `CUSPARSE_INDEX_32I` and `CUDA_R_64F`.
const ROW_DIRECTION: i32 = 0;
const INDEX_32: i32 = 2;
const REAL_64: i32 = 1;

/// A pointer to anything of cuSPARSE's own, or to a buffer for it.
type Opaque = *mut c_void;

/// The library, with a handle that queues work on the run's stream.
pub struct Cusparse {
    library: Library,
    handle: Opaque,
}

impl Cusparse {
    /// Nothing unless the run is on an NVIDIA GPU and the library is installed.
    pub fn open(bench: &Bench) -> Result<Option<Self>> {
        let on_cuda = bench.stream().device().properties().is_some_and(|gpu| gpu.platform == Platform::Cuda);
        let load = || Library::open("cuSPARSE", "WARPLOOM_CUSPARSE", &["libcusparse.so.12", "libcusparse.so"]);
        let Some(library) = on_cuda.then(load).flatten() else { return Ok(None) };
        let mut cusparse = Self { library, handle: null_mut() };
        // SAFETY: these are the functions' signatures, and the stream outlives the handle.
        unsafe {
            call!(cusparse, cusparseCreate(&raw mut cusparse.handle => *mut Opaque))?;
            call!(cusparse, cusparseSetStream(cusparse.handle => Opaque, bench.stream().as_raw() as Opaque => Opaque))?;
        }
        Ok(Some(cusparse))
    }
}

impl Drop for Cusparse {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again. A failure here would change nothing that was measured.
        let _ = unsafe { call!(self, cusparseDestroy(self.handle => Opaque)) };
    }
}
