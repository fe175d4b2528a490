//! The three ways of holding an array's memory, and the conversions that borrow it.

use std::sync::Arc;

use super::{ArrayBase, ArrayView, ArrayViewMut, Buffer};
use crate::lang::Element;

/// The storage of an [`Array`](crate::Array).
pub struct Owned(pub(super) Arc<Buffer>);

/// The storage of an [`ArrayView`].
#[derive(Clone, Copy)]
pub struct Shared<'a>(pub(super) Option<&'a Arc<Buffer>>);

/// The storage of an [`ArrayViewMut`].
pub struct Exclusive<'a>(pub(super) Option<&'a Arc<Buffer>>);

pub(super) mod sealed {
    use super::{Arc, Buffer};

    pub trait Holds {
        const MUTABLE: bool;

        /// A host slice has none.
        fn buffer(&self) -> Option<&Arc<Buffer>>;
    }

    pub trait Splits {
        /// # Safety
        ///
        /// Mutable copies are used for disjoint elements.
        unsafe fn duplicate(&self) -> Self;
    }
}

/// [`Owned`], [`Shared`] or [`Exclusive`].
pub trait Storage: sealed::Holds + Send + Sync {}

/// [`Owned`] or [`Exclusive`].
pub trait StorageMut: Storage {}

/// [`Shared`] or [`Exclusive`].
pub trait ViewStorage: Storage + sealed::Splits {}

impl sealed::Holds for Owned {
    const MUTABLE: bool = true;

    #[inline]
    fn buffer(&self) -> Option<&Arc<Buffer>> {
        Some(&self.0)
    }
}

impl Storage for Owned {}
impl StorageMut for Owned {}
impl StorageMut for Exclusive<'_> {}

macro_rules! view_storage {
    ($storage:ident, $view:ident, mutable: $mutable:literal, $borrow:ident, $($mut:tt)?) => {
        impl sealed::Holds for $storage<'_> {
            const MUTABLE: bool = $mutable;

            #[inline]
            fn buffer(&self) -> Option<&Arc<Buffer>> {
                self.0
            }
        }

        impl sealed::Splits for $storage<'_> {
            unsafe fn duplicate(&self) -> Self {
                Self(self.0)
            }
        }

        impl Storage for $storage<'_> {}
        impl ViewStorage for $storage<'_> {}

        impl<'a, T: Element> From<&'a $($mut)? [T]> for $view<'a, T> {
            #[inline]
            fn from(slice: &'a $($mut)? [T]) -> Self {
                let shape = [slice.len()];
                Self { pointer: slice.$borrow() as *mut T, shape, strides: [1], storage: $storage(None) }
            }
        }

        impl<'a, T: Element> From<&'a $($mut)? Vec<T>> for $view<'a, T> {
            #[inline]
            fn from(vector: &'a $($mut)? Vec<T>) -> Self {
                Self::from(&$($mut)? vector[..])
            }
        }

        impl<'a, T: Element, const LENGTH: usize> From<&'a $($mut)? [T; LENGTH]> for $view<'a, T> {
            #[inline]
            fn from(array: &'a $($mut)? [T; LENGTH]) -> Self {
                Self::from(&$($mut)? array[..])
            }
        }
    };
}

view_storage!(Shared, ArrayView, mutable: false, as_ptr,);
view_storage!(Exclusive, ArrayViewMut, mutable: true, as_mut_ptr, mut);

impl<'a, T: Element, const N: usize, S: Storage> From<&'a ArrayBase<T, N, S>> for ArrayView<'a, T, N> {
    #[inline]
    fn from(array: &'a ArrayBase<T, N, S>) -> Self {
        array.view()
    }
}

impl<'a, T: Element, const N: usize, S: StorageMut> From<&'a mut ArrayBase<T, N, S>> for ArrayViewMut<'a, T, N> {
    #[inline]
    fn from(array: &'a mut ArrayBase<T, N, S>) -> Self {
        array.view_mut()
    }
}

impl<'a, T: Element, const N: usize> From<ArrayViewMut<'a, T, N>> for ArrayView<'a, T, N> {
    #[inline]
    fn from(view: ArrayViewMut<'a, T, N>) -> Self {
        view.with_storage(Shared(view.storage.0))
    }
}
