//! `[&T; K]` and `[&mut T; K]`: the elements of several arrays at a call's index, each moved as a lone one would be.

use std::marker::PhantomData;

use warploom_codegen::skeleton::{Leaf, Path};

use super::{Arg, Arguments, Bind, Binding, Cursor, Mode, Parameter, Point};
use crate::lang::Element;
use crate::{ArrayView, ArrayViewMut, Device, Result};

macro_rules! several {
    ($view:ident: $reference:ty) => {
        #[allow(refining_impl_trait)] // rustc misreads the hidden lifetime as a stronger bound.
        impl<T: Element, const N: usize, const K: usize> Arg<fn([$reference; K])> for [$view<'_, T, N>; K] {
            #[inline]
            fn binding(self) -> impl Binding<fn([$reference; K])> {
                Several(self.map(Arg::<fn($reference)>::binding), PhantomData)
            }
        }
    };
}

several!(ArrayView: &T);
several!(ArrayViewMut: &mut T);

/// The bindings, or the parameters, of an array's entries.
struct Several<Entry, const K: usize, F = ()>([Entry; K], PhantomData<F>);

// SAFETY: it is only made above, where `F` is an array of what its entries give.
unsafe impl<Entry: Bind, const K: usize, F> Binding<F> for Several<Entry, K, F> {}

// SAFETY: all entries are written, in the order in which they are read.
unsafe impl<Entry: Bind, const K: usize, F> Bind for Several<Entry, K, F> {
    type Parameter = Several<Entry::Parameter, K>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        for entry in &self.0 {
            entry.bind(arguments);
        }
    }

    #[inline(always)]
    fn is_plain(&self, device: &Device, length: &mut Option<usize>) -> bool {
        self.0.iter().all(|entry| entry.is_plain(device, length))
    }
}

// SAFETY: a GPU assigns each leaf to the entry that its path names.
unsafe impl<Entry: Parameter, const K: usize> Parameter for Several<Entry, K> {
    type Value = [Entry::Value; K];

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        (0..K).try_for_each(|number| Entry::describe(&[paths[0].entry(number)], leaves))
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        // SAFETY: the caller's promise covers all entries.
        Self(std::array::from_fn(|_| unsafe { Entry::decode(cursor, mode) }), PhantomData)
    }

    #[inline(always)]
    unsafe fn start_run(&mut self, first: &Point) {
        for entry in &mut self.0 {
            // SAFETY: the caller's promise covers all entries.
            unsafe { entry.start_run(first) };
        }
    }

    #[inline(always)]
    unsafe fn at(&self, point: &Point, step: usize) -> Self::Value {
        // SAFETY: the caller's promise covers all entries.
        std::array::from_fn(|number| unsafe { self.0[number].at(point, step) })
    }
}
