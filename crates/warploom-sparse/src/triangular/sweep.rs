//! One triangular solve: a launch over the graph of its steps.

use warploom::Result;
use warploom::lang::on_gpu;
use warploom::prelude::*;

use super::steps::{self, BATCH, Course, Kind, Step};
use super::{Diagonal, NO_ROW, Triangle};
use crate::{BlockMatrix, MatrixView, Pattern, SparseIndex};

/// An analysed triangle. Its methods take only matrices of the pattern that it was made from.
pub(super) struct Sweep {
    pub graph: WorkGraph,
    pub steps: Array<Step>,
    course: Course,
    diagonal: Diagonal,
}

/// The value of an entry of a step's row.
///
/// # Safety
///
/// The step was made from the matrix's pattern, and the entry is one of its inputs or a pivot that it has.
#[device]
#[inline(always)]
unsafe fn value_of<T: Field, I: SparseIndex>(a: &MatrixView<'_, T, I>, course: Course, step: &Step, entry: u32) -> T {
    let ([size, _], [down, across]) = (a.block_shape(), a.strides());
    let ((_, i), (block, j)) = (course.split(step.row), course.split(entry));
    let position = if course.size.divisor == 1 {
        step.first_slot + block
    } else {
        (step.first_slot + block) * size * size + i * down + j * across
    };
    // SAFETY: the caller's promise.
    unsafe { *a.values().get_unchecked(position) }
}

/// A row's pivot, or zero if it has none.
///
/// # Safety
///
/// The step is a row's last, and was made from the matrix's pattern.
#[device]
#[inline(always)]
unsafe fn pivot_of<T: Field, I: SparseIndex>(a: &MatrixView<'_, T, I>, course: Course, step: &Step) -> T {
    // SAFETY: the caller's promise.
    if step.has_pivot { unsafe { value_of(a, course, step, step.end as u32) } } else { T::ZERO }
}

/// # Safety
///
/// The steps and the graph were made from the matrix's pattern.
#[kernel]
unsafe fn substitute<T: Field, I: SparseIndex>(
    (x, inputs): (&mut T, Inputs<T>),
    step: &Step,
    a: MatrixView<T, I>,
    b: View<T>,
    #[constant] course: Course,
    #[constant] is_unit: bool,
) {
    let (step, count) = (*step, inputs.len());
    let divides = !is_unit && step.kind != Kind::Part;
    // SAFETY: the caller's promise.
    let pivot = if divides { unsafe { pivot_of(&a, course, &step) } } else { T::ONE };
    let weight = |input: usize| match step.kind {
        Kind::Join if on_gpu() => -T::ONE,
        // SAFETY: the caller's promise, and the node has an input for each entry that it is to take.
        _ => unsafe { value_of(&a, course, &step, course.entry(&step, input, count)) },
    };
    let start = if step.kind == Kind::Part { T::ZERO } else { b[step.row as usize] };
    let rest = inputs.fold_with::<BATCH, T, T>(start, weight, |rest, weight, known| rest - weight * known);
    assert!(pivot != T::ZERO, "a pivot is zero or missing");
    *x = if divides { rest / pivot } else { rest };
}

/// # Safety
///
/// One step solves each row.
#[kernel]
unsafe fn collect<T: Field>(result: &T, step: &Step, x: Scatter<T>) {
    if step.kind != Kind::Part {
        // SAFETY: the caller's promise.
        unsafe { x.write([step.row as usize], *result) };
    }
}

/// A step's row if its pivot is zero or missing, or if it must be finite and is not.
///
/// # Safety
///
/// The steps were made from the matrix's pattern.
#[kernel]
unsafe fn bad_pivot<T: Field, I: SparseIndex>(step: &Step, a: MatrixView<T, I>, course: Course, finite: bool) -> usize {
    // SAFETY: the caller's promise.
    let pivot = if step.kind == Kind::Part { T::ONE } else { unsafe { pivot_of(&a, course, step) } };
    if pivot == T::ZERO || (finite && !pivot.is_finite()) { step.row as usize } else { NO_ROW }
}

#[kernel]
fn triangular_solve(lowest: usize, base: usize) {
    assert!(lowest == NO_ROW, "the pivot in row {} is zero or missing", lowest + base);
}

impl Sweep {
    pub fn new<I: SparseIndex>(
        pattern: &Pattern<I>,
        triangle: Triangle,
        diagonal: Diagonal,
        stream: &Stream,
    ) -> Result<Self> {
        let (graph, steps, course) = steps::analyse(pattern, triangle, stream)?;
        Ok(Self { graph, steps, course, diagonal })
    }

    /// The vectors have the matrix's length.
    pub fn solve<T: Field, I: SparseIndex>(
        &self,
        matrix: &BlockMatrix<T, I>,
        b: ArrayView<'_, T>,
        x: ArrayViewMut<'_, T>,
        stream: &Stream,
    ) -> Result<()> {
        let run = |results: ArrayViewMut<'_, T>| {
            // SAFETY: the matrix has the analysed pattern.
            let launch =
                unsafe { substitute(results, &self.steps, matrix, b, self.course, self.diagonal == Diagonal::Unit) };
            launch.over_graph(&self.graph).run(stream)
        };
        if self.steps.len() == x.len() {
            return run(if self.course.direction > 0 { x } else { x.reversed(0)? });
        }
        // SAFETY: every node writes its result, and after a fault the launch that would read them is skipped.
        let mut results = unsafe { Array::uninitialized(self.steps.len(), stream) }?;
        run(results.view_mut())?;
        // SAFETY: the analysis gave each row one last step.
        unsafe { collect(&results, &self.steps, x) }.run(stream)
    }

    /// Leaves the lowest row whose pivot is zero or missing, or else [`NO_ROW`].
    pub fn find_bad_pivot<T: Field, I: SparseIndex>(
        &self,
        matrix: &BlockMatrix<T, I>,
        must_be_finite: bool,
        stream: &Stream,
    ) -> Result<Scalar<usize>> {
        // SAFETY: the reduction writes it, and after a fault nothing reads it. The matrix has the analysed pattern.
        unsafe {
            let mut lowest = Scalar::uninitialized([], stream)?;
            bad_pivot(&self.steps, matrix, self.course, must_be_finite).reduce_into(Min, &mut lowest, stream)?;
            Ok(lowest)
        }
    }

    /// Queues a fault that names the lowest row whose pivot is zero or missing, if the solve needs any.
    pub fn require_pivots<T: Field, I: SparseIndex>(&self, matrix: &BlockMatrix<T, I>, stream: &Stream) -> Result<()> {
        if self.diagonal == Diagonal::Unit {
            return Ok(());
        }
        triangular_solve(&self.find_bad_pivot(matrix, false, stream)?, matrix.pattern().base().offset()).run(stream)
    }
}
