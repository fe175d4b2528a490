//! Conjugate gradients with Jacobi as usually written: cuSPARSE's product, and cuBLAS with scalars on the host.

use std::ptr::null_mut;

use warploom_sparse::BlockMatrix;

use super::product::with_product;
use super::{Cusparse, Opaque};
use crate::peers::Library;
use crate::prelude::*;

const LEFT_SIDE: i32 = 0;

/// cuBLAS, on vectors of one length. Its methods are unsafe because they trust their pointers to be such vectors.
struct Vectors {
    library: Library,
    handle: Opaque,
    length: i32,
}

impl Vectors {
    unsafe fn dot(&self, x: *const f64, y: *const f64) -> Result<f64> {
        let mut result = 0.0;
        // SAFETY: this is the function's signature, and the caller vouches for the vectors.
        unsafe {
            call!(self, cublasDdot_v2(
                self.handle => Opaque, self.length => i32, x => *const f64, 1 => i32, y => *const f64, 1 => i32,
                &raw mut result => *mut f64,
            ))
        }?;
        Ok(result)
    }

    unsafe fn axpy(&self, alpha: f64, x: *const f64, y: *mut f64) -> Result<()> {
        // SAFETY: as in `dot`.
        unsafe {
            call!(self, cublasDaxpy_v2(
                self.handle => Opaque, self.length => i32, &alpha => *const f64, x => *const f64, 1 => i32,
                y => *mut f64, 1 => i32,
            ))
        }
    }

    unsafe fn scal(&self, alpha: f64, x: *mut f64) -> Result<()> {
        // SAFETY: as in `dot`.
        unsafe {
            call!(self, cublasDscal_v2(
                self.handle => Opaque, self.length => i32, &alpha => *const f64, x => *mut f64, 1 => i32,
            ))
        }
    }

    unsafe fn weigh(&self, weights: *const f64, r: *const f64, z: *mut f64) -> Result<()> {
        // SAFETY: as in `dot`.
        unsafe {
            call!(self, cublasDdgmm(
                self.handle => Opaque, LEFT_SIDE => i32, self.length => i32, 1 => i32, r => *const f64,
                self.length => i32, weights => *const f64, 1 => i32, z => *mut f64, self.length => i32,
            ))
        }
    }

    /// Solves to 1e-8 from `x = p = 0` and `r = b`, where `multiply` queues `q = A p`. Returns the iterations.
    unsafe fn solve(
        &self,
        [x, r, z, p, q]: [*mut f64; 5],
        weights: *const f64,
        multiply: &dyn Fn() -> Result<()>,
    ) -> Result<usize> {
        // SAFETY: the caller vouches for the vectors.
        unsafe {
            let (goal, mut previous) = (1e-16 * self.dot(r, r)?, 1.0);
            for iteration in 1..=100_000 {
                self.weigh(weights, r, z)?;
                let rho = self.dot(r, z)?;
                self.scal(rho / previous, p)?;
                self.axpy(1.0, z, p)?;
                multiply()?;
                let alpha = rho / self.dot(p, q)?;
                self.axpy(alpha, p, x)?;
                self.axpy(-alpha, q, r)?;
                if self.dot(r, r)? <= goal {
                    return Ok(iteration);
                }
                previous = rho;
            }
        }
        bail!("cuBLAS' conjugate gradients did not converge")
    }
}

/// Times an iteration, over whole solves of `A x = b`, as the case's peer. `weights` is the inverse of the diagonal.
pub fn time_iteration(
    case: &mut Case,
    cusparse: &Cusparse,
    a: &BlockMatrix<f64>,
    [b, weights]: [&Array<f64>; 2],
    stream: &Stream,
) -> Result<()> {
    let Some(library) = Library::cublas() else {
        return Ok(());
    };
    ensure!(a.shape() == [b.len(), weights.len()] && b.len() == weights.len(), "the lengths differ");
    let mut vectors = Vectors { library, handle: null_mut(), length: b.len().try_into()? };
    let stride = b.len().next_multiple_of(64);
    let mut room = Array::<f64, 2>::zeros([5, stride], stream)?;
    let (first, weights) = (room.as_raw_mut(stream)?, weights.as_raw(stream)?);
    let all @ [_, _, _, p, q] = std::array::from_fn(|row| first.wrapping_add(row * stride));
    let (mut times, mut iterations) = (Vec::new(), 0);
    // SAFETY: these are the functions' signatures, and the vectors are live and of the matrix's length.
    unsafe {
        call!(vectors, cublasCreate_v2(&raw mut vectors.handle => *mut Opaque))?;
        call!(vectors, cublasSetStream_v2(vectors.handle => Opaque, stream.as_raw() as Opaque => Opaque))?;
        with_product(cusparse, a, (p, q), stream, |multiply| {
            for _ in 0..5 {
                room.fill(0.0, stream)?;
                room.view_mut().indexed::<1>(0, 1)?.sliced(0..b.len())?.copy_from(b.view(), stream)?;
                stream.synchronize()?;
                let start = std::time::Instant::now();
                iterations = vectors.solve(all, weights, multiply)?;
                times.push(start.elapsed().as_secs_f64() * 1e6 / iterations as f64);
            }
            Ok(())
        })?;
        call!(vectors, cublasDestroy_v2(vectors.handle => Opaque))?;
    }
    case.peer_us("cuSPARSE + cuBLAS", median(times));
    case.note("peer_iterations", iterations);
    Ok(())
}
