//! cuBLAS, through the forms of its routines that name their types.

use std::any::TypeId;
use std::convert::identity;
use std::ffi::{c_int, c_void};

use warploom_blas::Float;

use super::{Call, Operands, Routine, bound};
use crate::peers::Library;
use crate::prelude::*;

pub(super) struct Cublas {
    library: Library,
    handle: *mut c_void,
}

/// A `cudaDataType`.
fn code<T: 'static>() -> c_int {
    let codes = [
        (TypeId::of::<f32>(), 0),
        (TypeId::of::<f64>(), 1),
        (TypeId::of::<f16>(), 2),
        (TypeId::of::<c32>(), 4),
        (TypeId::of::<c64>(), 5),
        (TypeId::of::<bf16>(), 14),
    ];
    codes.into_iter().find(|entry| entry.0 == TypeId::of::<T>()).expect("every `Float` is listed").1
}

impl Cublas {
    pub fn open(stream: &Stream) -> Result<Option<Self>> {
        let Some(library) = Library::cublas() else {
            return Ok(None);
        };
        // This makes the device's context current, which is where cuBLAS puts its handle.
        stream.synchronize()?;
        let mut handle = std::ptr::null_mut::<c_void>();
        let (place, raw) = (&raw mut handle, stream.as_raw());
        // SAFETY: these are the functions' signatures, and the stream outlives the handle.
        unsafe {
            ensure!(bound!(library, "cublasCreate_v2", (place) -> c_int, identity)() == 0, "cuBLAS cannot start");
            ensure!(
                bound!(library, "cublasSetStream_v2", (handle, raw) -> c_int, identity)() == 0,
                "cuBLAS refuses the stream"
            );
        }
        Ok(Some(Self { library, handle }))
    }

    /// # Safety
    ///
    /// The operands' vectors and `self` stay valid for as long as the call is made.
    pub unsafe fn prepare<T: Float>(&self, routine: Routine, operands: Operands<T>) -> Result<Call> {
        let (&Self { library, handle }, Operands { length: n, x, y, increment: step, alpha, rotation: [c, s] }) =
            (self, operands);
        let (data, real, compute) = (code::<T>(), code::<T::Real>(), code::<T::Wide>());
        let (real_compute, mut result, mut index) = (code::<<T::Wide as Field>::Real>(), T::ZERO, 0 as c_int);
        // SAFETY: these are the functions' signatures, and the caller vouches for the vectors.
        Ok(unsafe {
            match routine {
                Routine::Scal => {
                    bound!(library, "cublasScalEx", (handle, n, &raw const alpha, compute, x, data, step, compute) -> c_int, identity)
                }
                Routine::Axpy => bound!(library, "cublasAxpyEx",
                    (handle, n, &raw const alpha, compute, x, data, step, y, data, step, compute) -> c_int, identity),
                Routine::Copy => {
                    bound!(library, "cublasCopyEx", (handle, n, x, data, step, y, data, step) -> c_int, identity)
                }
                Routine::Swap => {
                    bound!(library, "cublasSwapEx", (handle, n, x, data, step, y, data, step) -> c_int, identity)
                }
                Routine::Rot => bound!(library, "cublasRotEx",
                    (handle, n, x, data, step, y, data, step, &raw const c, &raw const s, real, compute) -> c_int, identity),
                Routine::Dot => bound!(library, "cublasDotEx",
                    (handle, n, x, data, step, y, data, step, &raw mut result, data, compute) -> c_int, identity),
                Routine::Nrm2 => {
                    bound!(library, "cublasNrm2Ex", (handle, n, x, data, step, &raw mut result, real, real_compute) -> c_int, identity)
                }
                Routine::Asum => {
                    bound!(library, "cublasAsumEx", (handle, n, x, data, step, &raw mut result, real, compute) -> c_int, identity)
                }
                Routine::Iamax => {
                    bound!(library, "cublasIamaxEx", (handle, n, x, data, step, &raw mut index) -> c_int, identity)
                }
            }
        })
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: this is the function's signature, and nothing uses the handle afterwards.
        unsafe {
            if let Ok(destroy) = self.library.function::<unsafe extern "C" fn(*mut c_void) -> c_int>("cublasDestroy_v2")
            {
                destroy(self.handle);
            }
        }
    }
}
