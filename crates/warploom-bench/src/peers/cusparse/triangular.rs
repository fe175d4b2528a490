//! cuSPARSE's SpSV, on a lower triangle in CSR with a stored diagonal.

use std::ptr::null_mut;

use warploom_sparse::BlockMatrix;

use super::{Cusparse, INDEX_32, Opaque, REAL_64};
use crate::prelude::*;

static ONE: f64 = 1.0;

/// One system, with a solution of its own.
pub struct LowerSolver<'a> {
    cusparse: &'a Cusparse,
    stream: &'a Stream,
    matrix: Opaque,
    b: Opaque,
    x: Opaque,
    analysis: Opaque,
    solution: Array<f64>,
    buffer: Array<u8>,
}

/// Calls one of SpSV's three functions, which start with the same arguments.
macro_rules! spsv {
    ($solver:expr, $name:ident($($last:tt)*)) => {
        call!($solver.cusparse, $name(
            $solver.cusparse.handle => Opaque, 0 => i32, &raw const ONE => *const f64, $solver.matrix => Opaque,
            $solver.b => Opaque, $solver.x => Opaque, REAL_64 => i32, 0 => i32, $solver.analysis => Opaque, $($last)*
        ))
    };
}

impl Cusparse {
    /// Describes a system. Neither of its parts may move to another stream while the result is in use.
    pub fn lower_solver<'a>(
        &'a self,
        a: &'a BlockMatrix<f64>,
        b: &'a Array<f64>,
        stream: &'a Stream,
    ) -> Result<LowerSolver<'a>> {
        let (order, pattern, null) = (b.len() as i64, a.pattern(), null_mut());
        let (solution, buffer) = (Array::zeros(b.len(), stream)?, Array::zeros(0, stream)?);
        let mut solver =
            LowerSolver { cusparse: self, stream, matrix: null, b: null, x: null, analysis: null, solution, buffer };
        let (offsets, columns) = (pattern.row_offsets().as_raw(stream)?, pattern.columns().as_raw(stream)?);
        let (values, mut bytes) = (a.values().as_raw(stream)?, 0usize);
        let vectors =
            [(&raw mut solver.b, b.as_raw(stream)?), (&raw mut solver.x, solver.solution.as_raw_mut(stream)?)];
        // SAFETY: these are the functions' signatures, and the solver borrows or owns all the arrays.
        unsafe {
            call!(self, cusparseCreateCsr(
                &raw mut solver.matrix => *mut Opaque, order => i64, order => i64, pattern.block_count() as i64 => i64,
                offsets => *const i32, columns => *const i32, values => *const f64,
                INDEX_32 => i32, INDEX_32 => i32, 0 => i32, REAL_64 => i32,
            ))?;
            // Attribute 0 is the triangle and 1 the diagonal; zero means lower, and stored.
            for attribute in 0..2 {
                call!(self, cusparseSpMatSetAttribute(solver.matrix => Opaque, attribute => i32, &0 => &i32, 4 => usize))?;
            }
            for (vector, data) in vectors {
                call!(self, cusparseCreateDnVec(vector => *mut Opaque, order => i64, data => *const f64, REAL_64 => i32))?;
            }
            call!(self, cusparseSpSV_createDescr(&raw mut solver.analysis => *mut Opaque))?;
            spsv!(solver, cusparseSpSV_bufferSize(&raw mut bytes => *mut usize))?;
        }
        solver.buffer = Array::zeros(bytes, stream)?;
        Ok(solver)
    }
}

impl LowerSolver<'_> {
    /// Analyses the matrix afresh.
    pub fn analyse(&mut self) -> Result<()> {
        let buffer = self.buffer.as_raw_mut(self.stream)?;
        // SAFETY: this is the function's signature, and the buffer has the size that was asked for.
        unsafe { spsv!(self, cusparseSpSV_analysis(buffer => *mut u8)) }
    }

    /// Queues a solve, after an analysis.
    pub fn solve(&self) -> Result<()> {
        // SAFETY: this is the function's signature.
        unsafe { spsv!(self, cusparseSpSV_solve()) }
    }

    pub fn solution(&self) -> &Array<f64> {
        &self.solution
    }
}

impl Drop for LowerSolver<'_> {
    fn drop(&mut self) {
        // SAFETY: none of them is used again. A failure here would change nothing that was measured.
        let _ = unsafe {
            [
                call!(self.cusparse, cusparseSpSV_destroyDescr(self.analysis => Opaque)),
                call!(self.cusparse, cusparseDestroyDnVec(self.x => Opaque)),
                call!(self.cusparse, cusparseDestroyDnVec(self.b => Opaque)),
                call!(self.cusparse, cusparseDestroySpMat(self.matrix => Opaque)),
            ]
        };
    }
}
