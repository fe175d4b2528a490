//! `&T` and `&mut T`: the element of an array at a call's index.

use std::marker::PhantomData;

use warploom_codegen::skeleton::{Leaf, LeafKind, Path};

use super::{Arguments, Bind, Binding, Cursor, Follow, Follower, Mode, Ownership, Parameter, Point, Role};
use super::{array_arguments, hint};
use crate::array::{Exclusive, Shared, span};
use crate::lang::Element;
use crate::{ArrayBase, Device, MAX_RANK, Result, Storage};

array_arguments!(shared [const N: usize,] N, fn(&T), fn(&T), Elements::<_, _, _, &'static T>::new);
array_arguments!(mutable [const N: usize,] N, fn(&mut T), fn(&mut T), Elements::<_, _, _, &'static mut T>::new);

/// `&'static T` or `&'static mut T`.
pub(super) trait Reference: 'static {
    type Target: Element;
    const WRITES: bool;

    /// # Safety
    ///
    /// The element may be borrowed so for as long as the result is used.
    unsafe fn to(element: *mut Self::Target) -> Self;
}

impl<T: Element> Reference for &'static T {
    type Target = T;
    const WRITES: bool = false;

    #[inline(always)]
    unsafe fn to(element: *mut T) -> Self {
        // SAFETY: the caller's promise.
        unsafe { &*element }
    }
}

impl<T: Element> Reference for &'static mut T {
    type Target = T;
    const WRITES: bool = true;

    #[inline(always)]
    unsafe fn to(element: *mut T) -> Self {
        // SAFETY: the caller's promise.
        unsafe { &mut *element }
    }
}

/// Describes an array whose first `rank` axes follow the launch's index.
#[inline(always)]
pub(super) fn following<T: Element, const N: usize, S: Storage>(
    array: &ArrayBase<T, N, S>,
    rank: usize,
    writes: bool,
    owns: Ownership,
) -> (Follow, Role) {
    let (mut shape, mut strides) = ([1; MAX_RANK], [0; MAX_RANK]);
    shape[..rank].copy_from_slice(&array.shape()[..rank]);
    // An array with rows of no length has indices but no memory for them to move through.
    if owns == Ownership::Element || !array.is_empty() {
        strides[..rank].copy_from_slice(&array.strides()[..rank]);
    }
    let follower = Follower { shape, rank, element_bytes: size_of::<T>(), writes, owns };
    (Follow { pointer: array.pointer().cast(), strides }, Role::Follows(follower))
}

struct Elements<T, const N: usize, S, R>(ArrayBase<T, N, S>, PhantomData<R>);

impl<T, const N: usize, S, R> Elements<T, N, S, R> {
    #[inline(always)]
    fn new(view: ArrayBase<T, N, S>) -> Self {
        Self(view, PhantomData)
    }
}

// SAFETY: its parameter gives a `&T`.
unsafe impl<T: Element, const N: usize> Binding<fn(&T)> for Elements<T, N, Shared<'_>, &'static T> {}
// SAFETY: its parameter gives a `&mut T`, and a mutable view has another element for each index.
unsafe impl<T: Element, const N: usize> Binding<fn(&mut T)> for Elements<T, N, Exclusive<'_>, &'static mut T> {}

// SAFETY: it writes a `Follow`, and planning keeps the index within the shape that it declares.
unsafe impl<T: Element, const N: usize, S: Storage, R: Reference<Target = T>> Bind for Elements<T, N, S, R> {
    type Parameter = Strided<R>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let (follow, role) = following(&self.0, N, R::WRITES, Ownership::Element);
        arguments.reach(self.0.usage(R::WRITES));
        let offset = arguments.push(follow);
        arguments.finish(offset, hint::narrow_if(span(&self.0.shape(), &self.0.strides())), role);
    }

    #[inline(always)]
    fn is_plain(&self, device: &Device, length: &mut Option<usize>) -> bool {
        matches!((&self.0.shape()[..], &self.0.strides()[..]), (&[own], [1]) if *length.get_or_insert(own) == own)
            && self.0.usage(R::WRITES).is_free_on(device)
    }
}

struct Strided<R: Reference> {
    follow: Follow,
    /// Where `follow` was read from.
    source: *const Follow,
    line: Option<bool>,
    run: *mut R::Target,
    stride: isize,
}

// SAFETY: the skeleton finds an element's address in the same way.
unsafe impl<R: Reference> Parameter for Strided<R> {
    type Value = R;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        let kind = LeafKind::Element {
            ty: <R::Target as crate::lang::DeviceType>::describe(),
            writes: R::WRITES,
            locate: None,
        };
        leaves.push(Leaf { path: paths[0].clone(), kind });
        Ok(())
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        let source = cursor.pass::<Follow>();
        // SAFETY: this is what `bind` wrote.
        let follow = unsafe { source.read_unaligned() };
        let stride = if mode.unit { 1 } else { follow.strides[mode.axis] };
        Self { follow, source, line: mode.line, run: follow.pointer.cast(), stride }
    }

    #[inline(always)]
    unsafe fn start_run(&mut self, first: &Point) {
        let offset = match self.line {
            None => offset_at(self.follow.strides, *first),
            Some(true) => first[0] * self.stride,
            // Six strides for each array would not fit in registers, and copying them to the stack takes longer than
            // a short launch does.
            // SAFETY: the arguments outlive the loop.
            Some(false) => offset_at(unsafe { std::hint::black_box(self.source).read_unaligned() }.strides, *first),
        };
        // SAFETY: the point is within the array's shape.
        self.run = unsafe { self.follow.pointer.cast::<R::Target>().offset(offset) };
    }

    #[inline(always)]
    unsafe fn at(&self, _: &Point, step: usize) -> R {
        // SAFETY: the point is within the array's shape, and no other call has it.
        unsafe { R::to(self.run.offset(step as isize * self.stride)) }
    }
}

/// How many elements from the pointer of a [`Follow`] a point is.
#[crate::device]
#[inline(always)]
pub(super) fn offset_at(strides: [isize; MAX_RANK], point: Point) -> isize {
    let near = point[0] * strides[0] + point[1] * strides[1] + point[2] * strides[2];
    near + point[3] * strides[3] + point[4] * strides[4] + point[5] * strides[5]
}
