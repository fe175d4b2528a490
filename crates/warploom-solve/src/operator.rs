//! What the methods need from a matrix.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{BlockMatrix, SparseIndex};

use crate::Value;

/// A square matrix, known only by what it does to a vector.
///
/// ```
/// use warploom::prelude::*;
/// use warploom_solve::{Control, Identity, Method, Operator};
///
/// #[kernel]
/// fn second_difference(#[index] i: usize, y: &mut f64, x: &[f64]) {
///     let left = if i > 0 { x[i - 1] } else { 0.0 };
///     let right = if i + 1 < x.len() { x[i + 1] } else { 0.0 };
///     *y = 2.0 * x[i] - left - right;
/// }
///
/// struct Rod(usize);
///
/// impl Operator<f64> for Rod {
///     fn size(&self) -> usize {
///         self.0
///     }
///
///     fn apply(&mut self, x: ArrayView<f64>, y: ArrayViewMut<f64>, stream: &Stream) -> warploom::Result<()> {
///         second_difference(y, x).run(stream)
///     }
/// }
///
/// let stream = Device::best()?.stream()?;
/// let (load, mut x) = (Array::filled(3, 2.0, &stream)?, Array::zeros(3, &stream)?);
/// Method::Cg.solve(Rod(3), Identity, &load, &mut x, &Control::default(), &stream)?.or_error()?;
/// assert!((x.to_vec(&stream)?[1] - 4.0).abs() < 1e-8);
/// # Ok::<(), warploom::Error>(())
/// ```
pub trait Operator<T: Value> {
    /// The length of the vectors; where they are split among processes, of this one's part.
    fn size(&self) -> usize;

    /// Queues `y = A x`. Both are contiguous, and `y`'s old values must not be read.
    fn apply(&mut self, x: ArrayView<'_, T>, y: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()>;

    /// Queues `y = A x` and `dot = Σ conj(w) y` over this process's part. Override it to do both in one pass.
    fn apply_and_dot(
        &mut self,
        x: ArrayView<'_, T>,
        mut y: ArrayViewMut<'_, T>,
        w: ArrayView<'_, T>,
        dot: ArrayViewMut<'_, T, 0>,
        stream: &Stream,
    ) -> Result<()> {
        self.apply(x, y.view_mut(), stream)?;
        warploom_blas::dotc_into(w, y.view(), dot, stream)
    }

    /// Replaces each of `sums` by its total over all the processes that share the vectors.
    ///
    /// Every inner product and norm passes through here, and every decision is taken from the totals. So if all
    /// processes get the same bits, they all make the same calls in the same order.
    fn sum_across(&mut self, sums: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        let _ = (sums, stream);
        Ok(())
    }

    /// Whether the methods above only queue work that [`Stream::record`] can hold, and the same work each time.
    ///
    /// If so, and the preconditioner's do too, iterations are replayed in batches and the methods are not called again.
    fn is_recordable(&self) -> bool {
        false
    }

    /// The bytes that a product reads besides the vectors. It only adds to [`Outcome::bytes`](crate::Outcome::bytes).
    fn bytes(&self) -> usize {
        0
    }
}

impl<T: Value, I: SparseIndex> Operator<T> for &BlockMatrix<T, I> {
    fn size(&self) -> usize {
        self.shape()[0]
    }

    fn apply(&mut self, x: ArrayView<'_, T>, y: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        self.multiply(T::ONE, x, T::ZERO, y, stream)
    }

    fn apply_and_dot(
        &mut self,
        x: ArrayView<'_, T>,
        y: ArrayViewMut<'_, T>,
        w: ArrayView<'_, T>,
        dot: ArrayViewMut<'_, T, 0>,
        stream: &Stream,
    ) -> Result<()> {
        self.multiply_and_dot(x, y, w, dot, stream)
    }

    fn is_recordable(&self) -> bool {
        true
    }

    fn bytes(&self) -> usize {
        self.product_bytes()
    }
}

impl<T: Value, O: Operator<T> + ?Sized> Operator<T> for &mut O {
    fn size(&self) -> usize {
        (**self).size()
    }

    fn apply(&mut self, x: ArrayView<'_, T>, y: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        (**self).apply(x, y, stream)
    }

    fn apply_and_dot(
        &mut self,
        x: ArrayView<'_, T>,
        y: ArrayViewMut<'_, T>,
        w: ArrayView<'_, T>,
        dot: ArrayViewMut<'_, T, 0>,
        stream: &Stream,
    ) -> Result<()> {
        (**self).apply_and_dot(x, y, w, dot, stream)
    }

    fn sum_across(&mut self, sums: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        (**self).sum_across(sums, stream)
    }

    fn is_recordable(&self) -> bool {
        (**self).is_recordable()
    }

    fn bytes(&self) -> usize {
        (**self).bytes()
    }
}
