//! An operator and a preconditioner as the methods' kernels use them, with every sum taken across processes.

use warploom::Result;
use warploom::prelude::*;

use crate::{Operator, Preconditioner, Value};

pub(super) struct System<'s, T: Value> {
    pub operator: &'s mut dyn Operator<T>,
    pub preconditioner: &'s mut dyn Preconditioner<T>,
    /// What kernels multiply by in place of preconditioning: the diagonal if it is fused, and otherwise ones.
    pub weights: Array<T>,
    pub is_fused: bool,
    /// The squared length of residual at which a pass ends.
    pub goal: Scalar<T::Real>,
    total: Array<T>,
}

/// Sets `r`, which holds `A x`, to the residual. Gives a measure of it that is far from overflow.
#[kernel]
fn subtract_from<T: Field>(r: &mut T, b: &T) -> T {
    *r = *b - *r;
    T::from_real(r.l1_norm())
}

#[kernel]
fn shrink<T: Field>(r: &mut T, divisor: T) -> T {
    *r = r.unscale(divisor.re());
    T::from_real(r.norm_sqr())
}

impl<'s, T: Value> System<'s, T> {
    pub fn new(
        operator: &'s mut dyn Operator<T>,
        preconditioner: &'s mut dyn Preconditioner<T>,
        stream: &Stream,
    ) -> Result<Self> {
        let (mut weights, is_fused) = (Array::filled(operator.size(), T::ONE, stream)?, preconditioner.is_diagonal());
        if is_fused {
            preconditioner.apply(weights.to_array(stream)?.view(), weights.view_mut(), stream)?;
        }
        let (goal, total) = (Scalar::new(T::Real::ZERO, stream)?, Array::zeros(1, stream)?);
        Ok(Self { operator, preconditioner, weights, is_fused, goal, total })
    }

    pub fn is_recordable(&self) -> bool {
        self.operator.is_recordable() && (self.is_fused || self.preconditioner.is_recordable())
    }

    /// The length of the vectors over all processes, as nearly as `T` can count.
    pub fn count_unknowns(&mut self, stream: &Stream) -> Result<usize> {
        let own = T::from_real(T::Real::from_f64(self.operator.size() as f64));
        self.total.copy_from_slice(&[own], stream)?;
        Ok(self.read_total(stream)?.to_f64() as usize)
    }

    /// Queues `y = A x`, and `Σ conj(w) y` into the one element of `sum`.
    pub fn apply_and_sum(
        &mut self,
        [x, w]: [&Array<T>; 2],
        y: &mut Array<T>,
        mut sum: ArrayViewMut<'_, T>,
        stream: &Stream,
    ) -> Result<()> {
        self.operator.apply_and_dot(x.view(), y.view_mut(), w.view(), sum.at_mut(0)?, stream)?;
        self.operator.sum_across(sum, stream)
    }

    /// Preconditions `r` into `z`, unless a kernel has already done so with the weights.
    pub fn precondition_unfused(&mut self, r: ArrayView<'_, T>, z: &mut Array<T>, stream: &Stream) -> Result<()> {
        if self.is_fused { Ok(()) } else { self.preconditioner.apply(r, z.view_mut(), stream) }
    }

    /// Sets `r` to `b − A x` scaled to length one, and returns the length that it had. No `x` stands for zero.
    pub fn unit_residual(
        &mut self,
        b: ArrayView<'_, T>,
        x: Option<&Array<T>>,
        mut r: ArrayViewMut<'_, T>,
        stream: &Stream,
    ) -> Result<f64> {
        match x {
            Some(x) => self.operator.apply(x.view(), r.view_mut(), stream)?,
            None => r.fill(T::ZERO, stream)?,
        }
        subtract_from(r.view_mut(), b).reduce_into(Sum, self.total.at_mut(0)?, stream)?;
        let measure = self.read_total(stream)?;
        if measure == T::Real::ZERO || !measure.to_f64().is_finite() {
            return Ok(measure.to_f64());
        }
        // Squares are summed only after this first division, so that they neither overflow nor vanish.
        shrink(r.view_mut(), T::from_real(measure)).reduce_into(Sum, self.total.at_mut(0)?, stream)?;
        let rest = self.read_total(stream)?.sqrt();
        shrink(r, T::from_real(rest)).reduce_into(Sum, self.total.at_mut(0)?, stream)?;
        Ok(measure.to_f64() * rest.to_f64())
    }

    fn read_total(&mut self, stream: &Stream) -> Result<T::Real> {
        self.operator.sum_across(self.total.view_mut(), stream)?;
        Ok(self.total.to_vec(stream)?[0].re())
    }
}
