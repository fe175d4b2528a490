//! A parameter that is the same for every call: from the host, from a device scalar, or baked in.

use std::mem::MaybeUninit;

use warploom_codegen::skeleton::{Leaf, LeafKind, Path, hint};

use super::{Arg, Arguments, Bind, Binding, Cursor, Mode, Parameter, Point, Role};
use crate::lang::Element;
use crate::{ArrayBase, ArrayView, Device, Result, Storage};

/// A value for a GPU to compile into the kernel, so that loops over it unroll and divisions by it are cheap.
///
/// Each new value costs a compilation. After 32 of them, or if its type has padding, it is passed like any other.
/// `#[constant]` on a parameter or field wraps every argument in this.
#[derive(Clone, Copy, Debug)]
pub struct Constant<T>(pub T);

enum Source<'a, T> {
    Host(T),
    Baked(T),
    Device(ArrayView<'a, T, 0>),
}

impl<T: Element> Arg<fn(T)> for T {
    #[inline]
    fn binding(self) -> impl Binding<fn(T)> {
        Source::Host(self)
    }
}

impl<T: Element> Arg<fn(T)> for Constant<T> {
    #[inline]
    fn binding(self) -> impl Binding<fn(T)> {
        Source::Baked(self.0)
    }
}

impl<T: Element> Arg<fn(T)> for ArrayView<'_, T, 0> {
    #[inline]
    fn binding(self) -> impl Binding<fn(T)> {
        Source::Device(self)
    }
}

impl<T: Element, S: Storage> Arg<fn(T)> for &ArrayBase<T, 0, S> {
    #[inline]
    fn binding(self) -> impl Binding<fn(T)> {
        Source::Device(self.view())
    }
}

// SAFETY: its parameter gives a `T`.
unsafe impl<T: Element> Binding<fn(T)> for Source<'_, T> {}

// SAFETY: it writes an address, which is null unless the value is to be read there, and room for the value.
unsafe impl<T: Element> Bind for Source<'_, T> {
    type Parameter = Uniform<T>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let (address, value, hint) = match self {
            Self::Host(value) => (std::ptr::null_mut(), MaybeUninit::new(*value), 0),
            Self::Baked(value) => (std::ptr::null_mut(), MaybeUninit::new(*value), hint::CONSTANT),
            Self::Device(scalar) => {
                arguments.reach(scalar.usage(false));
                (scalar.pointer(), MaybeUninit::uninit(), hint::INDIRECT)
            }
        };
        arguments.push(address);
        let offset = arguments.push(value);
        arguments.finish(offset, hint, Role::Value);
    }

    #[inline(always)]
    fn is_plain(&self, device: &Device, _: &mut Option<usize>) -> bool {
        match self {
            Self::Host(_) | Self::Baked(_) => true,
            Self::Device(scalar) => scalar.usage(false).is_free_on(device),
        }
    }
}

struct Uniform<T>(T);

// SAFETY: the skeleton reads a value's leaf in the same way.
unsafe impl<T: Element> Parameter for Uniform<T> {
    type Value = T;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        leaves.push(Leaf { path: paths[0].clone(), kind: LeafKind::Value(T::describe()) });
        Ok(())
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, _: Mode) -> Self {
        // SAFETY: this is what `bind` wrote, and the launch borrows the scalar.
        unsafe {
            let (address, value) = (cursor.next::<*const T>(), cursor.next::<MaybeUninit<T>>());
            Self(if address.is_null() { value.assume_init() } else { *address })
        }
    }

    #[inline(always)]
    unsafe fn at(&self, _: &Point, _: usize) -> T {
        self.0
    }
}
