//! `Accumulate`: an array that any call may add to, through copies that are private to a block or a CPU thread.

use std::marker::PhantomData;
use std::mem::offset_of;
use std::ptr::NonNull;

use warploom_codegen::skeleton::{Leaf, LeafKind, Path};

use super::cells::view_methods;
use super::lease::Lease;
use super::locate::program;
use super::position::{packed_strides, unravel};
use super::{Arg, Arguments, Bind, Binding, Cells, Cursor, Locate, Mode, Parameter, Point, Position, hint};
use crate::atomic::Summand;
use crate::lang::{Element, never, on_gpu, tree_of};
use crate::launch::translate;
use crate::team::{barrier, block_scratch, block_size, require_phase, strided, thread_number};
use crate::{ArrayViewMut, Result, device};

/// A piece of a CPU's launch copies an array this long, however few points it has.
const ALWAYS_COPIED: usize = 4096;

/// An array that a kernel only adds to. The caller passes `&mut array` or an [`ArrayViewMut`].
///
/// Where it pays, calls add to private copies, which are added to the array before the launch ends; so it stays fast
/// when many calls meet at one element. The order of a sum of floats varies from run to run.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn count(letter: &u8, counts: Accumulate<u32>) {
///     counts.add((*letter - b'a') as usize, 1);
/// }
///
/// let stream = Device::best()?.stream()?;
/// let mut counts = Array::zeros(3, &stream)?;
/// count(&Array::from_slice(b"abacab", &stream)?, &mut counts).run(&stream)?;
/// assert_eq!(counts.to_vec(&stream)?, [3, 2, 1]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[device]
#[derive(Clone, Copy)]
pub struct Accumulate<'a, T, const N: usize = 1> {
    cells: Cells<T, N>,
    /// Whether no other thread has these cells.
    alone: bool,
    borrow: PhantomData<&'a T>,
}

view_methods!(Accumulate);

#[device]
impl<T: Summand, const N: usize> Accumulate<'_, T, N> {
    /// Adds to an element. Integers wrap. An index out of bounds is a fault.
    #[inline(always)]
    #[track_caller]
    pub fn add<P: Position<N>>(&self, index: P, value: T) {
        require_phase();
        let address = self.cells.address(index.coordinates());
        // SAFETY: the address is an element's, and every access to it is atomic or by this thread.
        unsafe {
            if !on_gpu() && self.alone {
                *address = (*address).plus(value);
            } else {
                T::add_to(address, value);
            }
        }
    }
}

/// Where a block keeps its copies. Those of one element lie side by side, and each lane uses one of them.
#[device]
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    /// In bytes, from the start of the block's scratch.
    pub offset: u32,
    /// A power of two.
    pub copies: u32,
}

/// An array of which the launch's plan may give each block copies.
#[derive(Clone, Copy)]
pub(crate) struct Copyable {
    pub leaf: usize,
    pub bytes: usize,
    /// The offset of its [`Placement`] in the arguments.
    pub placement: usize,
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Target<T, const N: usize> {
    cells: Cells<T, N>,
    placement: Placement,
}

#[device]
impl<T: Summand, const N: usize> Target<T, N> {
    /// The block's copies of the element with a row-major number.
    #[inline(always)]
    fn copies_of(&self, number: usize) -> *mut T {
        let first = block_scratch(self.placement.offset) as *mut T;
        first.wrapping_offset((number * self.placement.copies as usize) as isize)
    }

    /// A view of the row-major copy at `pointer`.
    #[inline(always)]
    fn copy_at(&self, pointer: *mut T, stride: usize) -> Cells<T, N> {
        Cells { pointer, strides: packed_strides(self.cells.shape, stride), ..self.cells }
    }

    /// Adds a copy's element to the array's.
    ///
    /// # Safety
    ///
    /// The number is an element's.
    #[inline(always)]
    unsafe fn merge(&self, number: usize, sum: T) {
        if sum != T::ZERO {
            // SAFETY: the caller's promise, and every access to the array is atomic.
            unsafe { T::add_to(self.cells.address_unchecked(unravel(number, self.cells.shape)), sum) };
        }
    }

    /// # Safety
    ///
    /// All threads of the block call it, and the hint is the plan's.
    unsafe fn open(self, hint: u8) {
        if hint & hint::COPIED != 0 {
            let count = self.cells.len() * self.placement.copies as usize;
            // SAFETY: the plan made room for the copies, and each thread writes other elements.
            strided(thread_number(), count, block_size(), |at| unsafe { *self.copies_of(0).add(at) = T::ZERO });
            barrier();
        }
    }

    /// # Safety
    ///
    /// As for [`Target::open`], which has been called.
    unsafe fn close(self, hint: u8) {
        if hint & hint::COPIED != 0 {
            barrier();
            let copies = self.placement.copies as usize;
            // SAFETY: the number is an element's, and nothing writes the copies any more.
            strided(thread_number(), self.cells.len(), block_size(), |number| unsafe {
                let mut sum = T::ZERO;
                for turn in 0..copies {
                    // Neighbouring lanes start at different copies, and so in different banks.
                    sum = sum.plus(*self.copies_of(number).add((number + turn) & (copies - 1)));
                }
                self.merge(number, sum);
            });
        }
    }
}

// SAFETY: a GPU adds atomically, to the array or to a copy.
#[device]
unsafe impl<T: Summand, const N: usize> Locate for Target<T, N> {
    type Value = Accumulate<'static, T, N>;

    #[inline(always)]
    unsafe fn locate(self, _point: Point, hint: u8) -> Accumulate<'static, T, N> {
        let mut cells = self.cells.specialised(hint);
        if hint & hint::COPIED != 0 {
            let copies = self.placement.copies as usize;
            let own = self.copies_of(0).wrapping_offset((thread_number() & (copies - 1)) as isize);
            cells = Cells { narrow: true, checked: cells.checked, ..self.copy_at(own, copies) };
        }
        Accumulate { cells, alone: false, borrow: PhantomData }
    }
}

/// Implements [`Arg`] for one way of passing a mutable array.
macro_rules! summed {
    ($([$($generics:tt)*] $argument:ty, $rank:tt;)*) => {$(
        impl<T: Summand, $($generics)*> Arg<fn(Accumulate<T, $rank>)> for $argument {
            #[inline]
            fn binding(self) -> impl Binding<fn(Accumulate<T, $rank>)> {
                Summed(Into::<ArrayViewMut<T, $rank>>::into(self))
            }
        }
    )*};
}

summed! {
    [const N: usize, S: crate::StorageMut] &mut crate::ArrayBase<T, N, S>, N;
    [const N: usize] ArrayViewMut<'_, T, N>, N;
    [] &mut [T], 1;
    [] &mut Vec<T>, 1;
}

struct Summed<'a, T, const N: usize>(ArrayViewMut<'a, T, N>);

// SAFETY: its parameter gives an `Accumulate`.
unsafe impl<T: Summand, const N: usize> Binding<fn(Accumulate<T, N>)> for Summed<'_, T, N> {}

// SAFETY: it writes the `Target` of the array that it declares.
unsafe impl<T: Summand, const N: usize> Bind for Summed<'_, T, N> {
    type Parameter = Piece<T, N>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        const { assert!(N >= 1, "one sum is a reduction, or an array of one element") };
        let leaf = arguments.operands.len();
        Cells::bind_whole(&self.0, true, |cells| Target { cells, placement: Placement::default() }, arguments);
        if let Some(operand) = arguments.operands.get(leaf) {
            let placement = operand.offset + offset_of!(Target<T, N>, placement);
            // An array past the few that there is room to list is added to directly.
            let _ =
                arguments.sharing.copyable.try_push(Copyable { leaf, bytes: self.0.len() * size_of::<T>(), placement });
        }
    }
}

/// What one piece of a CPU's launch adds to. Its copy, if it has one, is merged when the piece ends.
struct Piece<T: Summand, const N: usize> {
    value: Accumulate<'static, T, N>,
    _copy: Option<PrivateCopy<T, N>>,
}

/// A [`Header`] in leased memory, followed by the sums.
///
/// Dropping it reads only this pointer. If the address of any part of a [`Piece`] reached a function, the whole piece
/// would stay in memory, and the loop would read it again after each addition.
struct PrivateCopy<T: Summand, const N: usize>(NonNull<Header<T, N>>);

#[repr(align(64))]
struct Header<T, const N: usize> {
    target: Target<T, N>,
    _memory: Lease,
}

impl<T: Summand, const N: usize> PrivateCopy<T, N> {
    fn new(target: Target<T, N>) -> Self {
        let mut memory = Lease::new(size_of::<Header<T, N>>() + target.cells.len() * size_of::<T>());
        // SAFETY: the memory is aligned and has room for both, and zero bytes are the number zero.
        unsafe {
            let header = NonNull::new_unchecked(memory.start::<Header<T, N>>());
            header.write(Header { target, _memory: memory });
            Self::sums(header).write_bytes(0, target.cells.len());
            Self(header)
        }
    }

    #[inline(always)]
    fn sums(header: NonNull<Header<T, N>>) -> *mut T {
        header.as_ptr().wrapping_add(1).cast()
    }

    /// # Safety
    ///
    /// The header is a copy's that is being dropped, within its launch.
    #[inline(never)]
    unsafe fn merge(header: NonNull<Header<T, N>>) {
        // SAFETY: the header is read once, and keeps the sums alive. They are as many as the array's elements.
        unsafe {
            let Header { target, _memory } = header.read();
            (0..target.cells.len()).for_each(|number| target.merge(number, *Self::sums(header).add(number)));
        }
    }
}

impl<T: Summand, const N: usize> Drop for PrivateCopy<T, N> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: a piece ends before its launch does.
        unsafe { Self::merge(self.0) }
    }
}

// SAFETY: both add every value to the array before the launch ends.
unsafe impl<T: Summand, const N: usize> Parameter for Piece<T, N> {
    type Value = Accumulate<'static, T, N>;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        // SAFETY: the closures are never run.
        let (open, close) = unsafe {
            let open = tree_of(|| never::<Target<T, N>>().open_on_device(never()));
            (translate(open)?, translate(tree_of(|| never::<Target<T, N>>().close_on_device(never())))?)
        };
        let kind = LeafKind::Copied { locate: program::<Target<T, N>>()?, open: open.into(), close: close.into() };
        leaves.push(Leaf { path: paths[0].clone(), kind });
        Ok(())
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        // SAFETY: this is what `bind` wrote.
        let mut target = unsafe { cursor.next::<Target<T, N>>() };
        target.cells = target.cells.specialised(mode.hint);
        let (mut cells, mut copy) = (target.cells, None);
        if target.cells.len() <= ALWAYS_COPIED.max(2 * mode.points) {
            let made = PrivateCopy::new(target);
            (cells, copy) = (target.copy_at(PrivateCopy::sums(made.0), 1), Some(made));
        }
        Self { value: Accumulate { cells, alone: copy.is_some(), borrow: PhantomData }, _copy: copy }
    }

    #[inline(always)]
    unsafe fn at(&self, _: &Point, _: usize) -> Self::Value {
        self.value
    }
}
