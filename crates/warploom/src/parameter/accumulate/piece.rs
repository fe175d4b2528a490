//! On the CPU, each piece of a launch adds to a copy of its own with plain instructions.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard};

use warploom_codegen::skeleton::{Leaf, LeafKind, Path};

use super::{Accumulate, Target};
use crate::Result;
use crate::atomic::Summand;
use crate::lang::{never, tree_of};
use crate::launch::translate;
use crate::parameter::lease::Lease;
use crate::parameter::locate::program;
use crate::parameter::{Cursor, Mode, Parameter, Point, unravel};
use crate::sync::lock;

/// A piece of a CPU's launch copies an array this long, however few points it has.
const ALWAYS_COPIED: usize = 4096;
/// Tries for a turn to merge, before the thread sleeps.
const SPINS: usize = 512;

/// What one piece of a CPU's launch adds to. Its copy, if it has one, is merged when the piece ends.
pub(super) struct Piece<T: Summand, const N: usize> {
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
            let sums = std::slice::from_raw_parts(Self::sums(header), target.cells.len()).iter().enumerate();
            if sums.len() > ALWAYS_COPIED {
                return sums.for_each(|(number, &sum)| target.merge(number, sum));
            }
            // Every piece has a copy, so merges that take turns are the only accesses to the array.
            let _turn = take_turn();
            for (number, &sum) in sums.filter(|&(_, &sum)| sum != T::ZERO) {
                let element = target.cells.address_unchecked(unravel(number, target.cells.shape));
                *element = (*element).plus(sum);
            }
        }
    }
}

/// Waits until no other small copy is being merged. That is far sooner than a sleeping thread would wake, and far
/// cheaper than atomic additions that fight over the same few cache lines.
fn take_turn() -> MutexGuard<'static, ()> {
    static MERGING: Mutex<()> = Mutex::new(());
    for _ in 0..SPINS {
        if let Ok(turn) = MERGING.try_lock() {
            return turn;
        }
        (0..8).for_each(|_| std::hint::spin_loop());
    }
    lock(&MERGING)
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
        Self { value: Accumulate { cells, alone: copy.is_some(), cache: None, borrow: PhantomData }, _copy: copy }
    }

    #[inline(always)]
    unsafe fn at(&self, _: &Point, _: usize) -> Self::Value {
        self.value
    }
}
