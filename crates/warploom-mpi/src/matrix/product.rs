//! The product with a vector, whose foreign elements travel while the rank's own blocks are multiplied.

use warploom::Result;
use warploom::prelude::*;
use warploom_solve::{Operator, Value};
use warploom_sparse::SparseIndex;

use super::DistributedMatrix;
use super::split::Layout;
use crate::DistributedVector;
use crate::exchange::Exchange;

pub(super) struct Workspace<T> {
    exchange: Exchange<T>,
    /// The foreign elements of x, if they arrive in pinned memory: a product reads each many times.
    ghosts: Option<Array<T>>,
    /// The product with the coupling.
    extra: Array<T>,
    extra_dot: Scalar<T>,
}

impl<T: Field> Workspace<T> {
    pub fn new(layout: &Layout<'_>) -> Result<Self> {
        let (world, stream) = (layout.rows.world(), layout.rows.world().stream());
        let [sends, receives] = [&layout.sent, &layout.received].map(|counts| counts.iter().copied().enumerate());
        let ghosts = (!world.takes_device_memory()).then(|| Array::zeros(layout.ghost_columns.len(), stream));
        Ok(Self {
            exchange: Exchange::new(world, sends, receives)?,
            ghosts: ghosts.transpose()?,
            extra: Array::zeros(layout.coupled_rows.len(), stream)?,
            extra_dot: Scalar::new(T::ZERO, stream)?,
        })
    }
}

#[kernel]
fn pack<T: Element>(packed: &mut T, index: &usize, x: View<T, 1>) {
    *packed = x[*index];
}

/// # Safety
///
/// No two calls have the same `row`.
#[kernel]
unsafe fn add_at<T: Field>(row: &usize, extra: &T, y: Scatter<T, 1>) {
    // SAFETY: the caller's promise.
    unsafe { y.write([*row], y.read([*row]) + *extra) };
}

#[kernel]
fn dot_at<T: Field>(row: &usize, extra: &T, w: View<T, 1>) -> T {
    w[*row].conj() * *extra
}

#[kernel]
fn add<T: Field>(total: &mut T, part: T) {
    *total += part;
}

impl<'w, T: Field, I: SparseIndex> DistributedMatrix<'w, T, I> {
    /// Computes y = αAx + βy. With β = 0, y is not read. Collective.
    ///
    /// Every run with the same ranks and devices gives the same bits.
    pub fn multiply(
        &self,
        alpha: T,
        x: &DistributedVector<'w, T>,
        beta: T,
        y: &mut DistributedVector<'w, T>,
    ) -> Result<()> {
        self.columns().check_same(x.partition(), "x")?;
        self.rows().check_same(y.partition(), "y")?;
        let (x, stream) = (x.local(), self.stream());
        self.couple(alpha, x, y.local_mut(), stream, |y| self.own.multiply(alpha, x, beta, y, stream))
    }

    /// Has `multiply_own` set y during the exchange, and then adds α times the coupling's product.
    fn couple(
        &self,
        alpha: T,
        x: ArrayView<'_, T>,
        mut y: ArrayViewMut<'_, T>,
        stream: &Stream,
        multiply_own: impl FnOnce(ArrayViewMut<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let (Workspace { exchange, ghosts, extra, .. }, layout) = (&mut *self.workspace.borrow_mut(), &self.layout);
        if x.len() != layout.columns.own().len() {
            refuse!("this rank owns elements {:?} of x, but has {}", layout.columns.own(), x.len());
        }
        if !layout.exported.is_empty() {
            pack::<T>(&mut exchange.outgoing.array, &layout.exported, x).run(stream)?;
        }
        exchange.during(self.world(), stream, || multiply_own(y.view_mut()))?;
        if extra.is_empty() {
            return Ok(());
        }
        if let Some(ghosts) = ghosts {
            ghosts.copy_from(&exchange.incoming.array, stream)?;
        }
        let ghosts = ghosts.as_ref().unwrap_or(&exchange.incoming.array);
        self.coupling.multiply(alpha, ghosts, T::ZERO, &mut *extra, stream)?;
        // SAFETY: the coupled rows rise.
        unsafe { add_at::<T>(&layout.coupled_rows, &*extra, y) }.run(stream)
    }
}

impl<T: Value, I: SparseIndex> Operator<T> for &DistributedMatrix<'_, T, I> {
    fn size(&self) -> usize {
        self.rows().own().len()
    }

    fn apply(&mut self, x: ArrayView<'_, T>, y: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        self.couple(T::ONE, x, y, stream, |y| self.own.multiply(T::ONE, x, T::ZERO, y, stream))
    }

    fn apply_and_dot(
        &mut self,
        x: ArrayView<'_, T>,
        y: ArrayViewMut<'_, T>,
        w: ArrayView<'_, T>,
        mut dot: ArrayViewMut<'_, T, 0>,
        stream: &Stream,
    ) -> Result<()> {
        self.couple(T::ONE, x, y, stream, |y| self.own.multiply_and_dot(x, y, w, dot.view_mut(), stream))?;
        let Workspace { extra, extra_dot, .. } = &mut *self.workspace.borrow_mut();
        if extra.is_empty() {
            return Ok(());
        }
        dot_at::<T>(&self.layout.coupled_rows, &*extra, w).reduce_into(Sum, &mut *extra_dot, stream)?;
        add::<T>(dot, &*extra_dot).run(stream)
    }

    fn sum_across(&mut self, sums: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        self.world().sum_in_place(sums, stream)
    }

    fn is_recordable(&self) -> bool {
        self.world().size() == 1
    }

    fn bytes(&self) -> usize {
        self.own.product_bytes() + self.coupling.product_bytes()
    }
}
