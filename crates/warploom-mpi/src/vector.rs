//! A vector of which each rank has a run.

use warploom::prelude::*;
use warploom::{Result, Zeroable};
use warploom_solve::Value;

use crate::{Partition, Placed, gather};

#[kernel]
fn place<T: Element>(#[index] i: usize, value: &T, first: usize) -> (T, usize) {
    (*value, first + i)
}

/// A vector that is split among the ranks.
///
/// A reference to it stands for this rank's part in a kernel's arguments, a BLAS call or a solve.
pub struct DistributedVector<'w, T> {
    partition: Partition<'w>,
    local: Array<T>,
}

impl<'w, T: Element> DistributedVector<'w, T> {
    /// Takes this rank's part, without a copy.
    pub fn new(partition: &Partition<'w>, local: Array<T>) -> Result<Self> {
        let (own, device) = (partition.own(), partition.world().stream().device());
        if local.len() != own.len() {
            refuse!("this rank owns elements {own:?} of the vector, but has {}", local.len());
        } else if local.device() != device {
            refuse!("the vector's part is on {}, but this rank's device is {device}", local.device());
        }
        Ok(Self { partition: partition.clone(), local })
    }

    /// One value everywhere.
    pub fn filled(partition: &Partition<'w>, value: T) -> Result<Self> {
        Self::new(partition, Array::filled(partition.own().len(), value, partition.world().stream())?)
    }

    /// Computes this rank's elements on the host, from their indices in the whole vector.
    pub fn from_fn(partition: &Partition<'w>, mut element: impl FnMut(usize) -> T) -> Result<Self> {
        let own = partition.own();
        Self::new(partition, Array::from_fn(own.len(), |[i]| element(own.start + i), partition.world().stream())?)
    }

    /// Who owns what.
    pub fn partition(&self) -> &Partition<'w> {
        &self.partition
    }

    /// This rank's part.
    pub fn local(&self) -> ArrayView<'_, T> {
        self.local.view()
    }

    /// This rank's part, to write.
    pub fn local_mut(&mut self) -> ArrayViewMut<'_, T> {
        self.local.view_mut()
    }

    /// This rank's part, as an array of its own.
    pub fn into_local(self) -> Array<T> {
        self.local
    }

    /// Folds all ranks' elements. Positions are indices in the whole vector. Collective.
    pub fn reduce<R: Reducer<T>>(&self, reducer: R) -> Result<R::Output> {
        self.partition.world().reduce(place::<T>(&self.local, self.partition.own().start), Placed(reducer))
    }
}

impl<'w, T: Element + Zeroable> DistributedVector<'w, T> {
    /// Zeros.
    pub fn zeros(partition: &Partition<'w>) -> Result<Self> {
        Self::new(partition, Array::zeros(partition.own().len(), partition.world().stream())?)
    }

    /// Deals out a vector that rank 0 has, on any device. The other ranks' `whole` is ignored. Collective.
    pub fn scatter(partition: &Partition<'w>, whole: Option<ArrayView<'_, T>>) -> Result<Self> {
        let mut vector = Self::zeros(partition)?;
        gather::scatter(partition.world(), whole, [partition.len()], |rank| [partition.of(rank)], vector.local_mut())?;
        Ok(vector)
    }

    /// The whole vector in rank 0's host memory, and nothing on the others. Collective.
    pub fn gather(&self) -> Result<Option<Array<T>>> {
        let partition = &self.partition;
        gather::gather(partition.world(), [partition.len()], |rank| [partition.of(rank)], self.local())
    }
}

impl<T: Value> DistributedVector<'_, T> {
    /// The sum of `conj(self) * other`. Collective.
    pub fn dot(&self, other: &Self) -> Result<T> {
        self.partition.check_same(&other.partition, "the second vector")?;
        let world = self.partition.world();
        let mut own = Scalar::new(T::ZERO, world.stream())?;
        warploom_blas::dotc_into(self.local(), other.local(), own.view_mut(), world.stream())?;
        world.combine(own.get(world.stream())?, Sum)
    }

    /// The Euclidean length, with no overflow or underflow on the way. Collective.
    pub fn norm(&self) -> Result<T::Real> {
        let world = self.partition.world();
        let mut length = [warploom_blas::nrm2(self.local(), world.stream())?];
        world.link.join(&mut length, Real::hypot)?;
        Ok(length[0])
    }
}

/// Lets a reference to a distributed type stand for its field `local`.
macro_rules! stands_for_local {
    ([$($generics:tt)*] $name:ty, $rank:tt) => {
        stands_for_local!(@one [$($generics)*] $name, $rank, ArrayView,);
        stands_for_local!(@one [$($generics)*] $name, $rank, ArrayViewMut, mut);
    };
    (@one [$($generics:tt)*] $name:ty, $rank:tt, $view:ident, $($mut:tt)?) => {
        impl<'a, $($generics)*> From<&'a $($mut)? $name> for $view<'a, T, $rank> {
            fn from(whole: &'a $($mut)? $name) -> Self {
                (&$($mut)? whole.local).into()
            }
        }

        #[allow(refining_impl_trait, reason = "the bounds are the trait's own")]
        impl<'a, P, $($generics)*> Arg<P> for &'a $($mut)? $name
        where
            &'a $($mut)? Array<T, $rank>: Arg<P>,
        {
            fn binding(self) -> impl Binding<P> {
                (&$($mut)? self.local).binding()
            }
        }
    };
}
pub(crate) use stands_for_local;

stands_for_local!([T: Element] DistributedVector<'_, T>, 1);
