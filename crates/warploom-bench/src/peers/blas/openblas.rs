//! OpenBLAS with 32-bit integers, through its Fortran names. SciPy's builds put `scipy_` before them.

use std::ffi::{CStr, c_char, c_int};

use warploom_blas::Float;

use super::{Call, Operands, Routine, bound};
use crate::peers::Library;
use crate::prelude::*;

pub(super) struct OpenBlas {
    library: Library,
    prefix: &'static str,
}

fn succeeded<T>(result: T) -> c_int {
    std::hint::black_box(result);
    0
}

impl OpenBlas {
    /// Gives it as many threads as Warploom has.
    pub fn open() -> Result<Option<Self>> {
        let files = ["libscipy_openblas.so", "libopenblas.so.0"];
        let Some(library) = Library::open("OpenBLAS", "WARPLOOM_OPENBLAS", &files) else { return Ok(None) };
        let threads = c_int::try_from(rayon::current_num_threads())?;
        // SAFETY: these are the functions' signatures, and the text is a constant.
        unsafe {
            let describe = |prefix| {
                library.function::<unsafe extern "C" fn() -> *const c_char>(&format!("{prefix}openblas_get_config"))
            };
            let prefix = if describe("scipy_").is_ok() { "scipy_" } else { "" };
            let description = CStr::from_ptr(describe(prefix)?()).to_string_lossy();
            ensure!(!description.contains("USE64BITINT"), "{description} takes 64-bit integers");
            eprintln!("peer: {description}, on {threads} threads");
            bound!(library, &format!("{prefix}openblas_set_num_threads"), (threads) -> (), succeeded)();
            Ok(Some(Self { library, prefix }))
        }
    }

    /// There is no call for a 16-bit type.
    ///
    /// # Safety
    ///
    /// The operands' vectors stay valid for as long as the call is made.
    pub unsafe fn prepare<T: Float>(&self, routine: Routine, operands: Operands<T>) -> Result<Option<Call>> {
        let (real, complex) = match size_of::<T::Real>() {
            4 => ("s", "c"),
            8 => ("d", "z"),
            _ => return Ok(None),
        };
        let (letter, mixed) = if T::IS_COMPLEX { (complex, format!("{real}{complex}")) } else { (real, real.into()) };
        let name = match routine {
            Routine::Nrm2 | Routine::Asum => format!("{mixed}{routine:?}"),
            Routine::Dot if T::IS_COMPLEX => format!("{letter}dotu"),
            Routine::Rot if T::IS_COMPLEX => format!("{letter}{real}rot"),
            Routine::Iamax => format!("i{letter}amax"),
            _ => format!("{letter}{routine:?}"),
        };
        let (library, name) = (self.library, &format!("{}{}_", self.prefix, name.to_lowercase()));
        let Operands { length: n, x, y, increment: step, alpha, rotation: [c, s] } = operands;
        // SAFETY: these are the functions' signatures, and the caller vouches for the vectors.
        Ok(Some(unsafe {
            match routine {
                Routine::Scal => {
                    bound!(library, name, (&raw const n, &raw const alpha, x, &raw const step) -> (), succeeded)
                }
                Routine::Axpy => bound!(library, name,
                    (&raw const n, &raw const alpha, x, &raw const step, y, &raw const step) -> (), succeeded),
                Routine::Copy | Routine::Swap => {
                    bound!(library, name, (&raw const n, x, &raw const step, y, &raw const step) -> (), succeeded)
                }
                Routine::Rot => bound!(library, name,
                    (&raw const n, x, &raw const step, y, &raw const step, &raw const c, &raw const s) -> (), succeeded),
                Routine::Dot => {
                    bound!(library, name, (&raw const n, x, &raw const step, y, &raw const step) -> T, succeeded)
                }
                Routine::Nrm2 | Routine::Asum => {
                    bound!(library, name, (&raw const n, x, &raw const step) -> T::Real, succeeded)
                }
                Routine::Iamax => bound!(library, name, (&raw const n, x, &raw const step) -> c_int, succeeded),
            }
        }))
    }
}
