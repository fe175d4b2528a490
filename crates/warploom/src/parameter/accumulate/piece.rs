//! On the CPU, each piece of a launch adds to a copy of its own with plain instructions.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard};

use warploom_codegen::skeleton::{Leaf, LeafKind, Path};

use super::recent::{Recent, Slot, slot_count};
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

/// What one piece of a CPU's launch adds to. What it has kept to itself is merged when the piece ends.
pub(super) struct Piece<T: Summand, const N: usize> {
    value: Accumulate<'static, T, N>,
    _memory: Private<T, N>,
}

/// A [`Header`] in leased memory, followed by a copy's sums or by slots for recent ones.
///
/// Dropping it reads only this pointer. If the address of any part of a [`Piece`] reached a function, the whole piece
/// would stay in memory, and the loop would read it again after each addition.
struct Private<T: Summand, const N: usize>(NonNull<Header<T, N>>);

#[repr(align(64))]
struct Header<T, const N: usize> {
    target: Target<T, N>,
    /// How many slots follow; none if it is a copy.
    slots: usize,
    _memory: Lease,
}

impl<T: Summand, const N: usize> Private<T, N> {
    fn new(target: Target<T, N>, slots: usize) -> Self {
        let bytes = if slots == 0 { target.cells.len() * size_of::<T>() } else { slots * size_of::<Slot<T>>() };
        let mut memory = Lease::new(size_of::<Header<T, N>>() + bytes);
        // SAFETY: the memory is aligned and has room for both, and zero bytes are the number zero or an empty slot.
        unsafe {
            let header = NonNull::new_unchecked(memory.start::<Header<T, N>>());
            header.write(Header { target, slots, _memory: memory });
            Self::sums(header).cast::<u8>().write_bytes(0, bytes);
            Self(header)
        }
    }

    #[inline(always)]
    fn sums(header: NonNull<Header<T, N>>) -> *mut T {
        header.as_ptr().wrapping_add(1).cast()
    }

    /// # Safety
    ///
    /// The header's memory is being dropped, within its launch.
    #[inline(never)]
    unsafe fn merge(header: NonNull<Header<T, N>>) {
        // SAFETY: the header is read once, and keeps what follows alive. A copy is as long as the array.
        unsafe {
            let Header { target, slots, _memory } = header.read();
            if slots > 0 {
                let slots = std::slice::from_raw_parts(Self::sums(header).cast::<Slot<T>>(), slots);
                return slots.iter().for_each(|slot| slot.flush());
            }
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

impl<T: Summand, const N: usize> Drop for Private<T, N> {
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
        let is_copied = target.cells.len() <= ALWAYS_COPIED.max(2 * mode.points);
        let count = if is_copied { 0 } else { slot_count(mode.points) };
        let memory = Private::new(target, count);
        let sums = Private::sums(memory.0);
        let (cells, recent) = if is_copied {
            (target.copy_at(sums, 1), None)
        } else {
            (target.cells, Some(Recent { slots: sums.cast(), count }))
        };
        Self { value: Accumulate { cells, recent, cache: None, borrow: PhantomData }, _memory: memory }
    }

    #[inline(always)]
    unsafe fn at(&self, _: &Point, _: usize) -> Self::Value {
        self.value
    }
}
