//! `Scratch`: a tile that lasts as long as its team, in a GPU's shared memory or a CPU thread's cache.

use std::marker::PhantomData;

use bytemuck::Zeroable;
use warploom_codegen::skeleton::{Leaf, Path};

use super::lease::Lease;
use super::position::packed_strides;
use super::tile::TOO_LARGE;
use super::{Arg, Arguments, Bind, Binding, Cells, Cursor, Locate, Located, Mode, Parameter, Point, Role, Tile};
use crate::lang::{Element, on_gpu};
use crate::team::{barrier, block_scratch, block_size, strided, thread_number};
use crate::{Result, Shape, device};

/// Every scratch tile starts, and ends, on a multiple of this.
pub(crate) const ALIGNMENT: usize = 16;

/// Asks for a row-major [`Tile`] of fast memory for each team.
///
/// All of a kernel's scratch must fit in [`Limits::max_scratch_bytes`](crate::Limits), or the launch is refused.
#[derive(Clone, Copy, Debug)]
pub struct Scratch<T, const N: usize = 1> {
    shape: [usize; N],
    zeroed: bool,
    element: PhantomData<T>,
}

impl<T: Element, const N: usize> Scratch<T, N> {
    /// Every team finds it full of zeros.
    pub fn zeroed(shape: impl Shape<N>) -> Self
    where
        T: Zeroable,
    {
        Self { shape: shape.extents(), zeroed: true, element: PhantomData }
    }

    /// Saves the zeroing.
    ///
    /// # Safety
    ///
    /// Every team writes an element before it reads it.
    pub unsafe fn uninitialized(shape: impl Shape<N>) -> Self {
        Self { shape: shape.extents(), zeroed: false, element: PhantomData }
    }
}

#[device]
#[derive(Clone, Copy)]
struct Room<T, const N: usize> {
    /// The memory on the CPU.
    host: *mut T,
    shape: [usize; N],
    /// On a GPU, bytes from the start of the block's scratch.
    offset: u32,
    /// The size in words of 8 bytes.
    words: u32,
    zeroed: bool,
}

// SAFETY: teams that run at the same time have different memory, and a team meets before it uses its zeros.
#[device]
unsafe impl<T: Element, const N: usize> Locate for Room<T, N> {
    type Value = Tile<'static, T, N>;

    #[inline(always)]
    unsafe fn locate(self, _point: Point, _hint: u8) -> Tile<'static, T, N> {
        let pointer = if on_gpu() { block_scratch(self.offset) as *mut T } else { self.host };
        if self.zeroed {
            // SAFETY: the words are the tile's own, and each thread writes others.
            strided(thread_number(), self.words as usize, block_size(), |word| unsafe {
                *(pointer as *mut u64).add(word) = 0;
            });
            barrier();
        }
        let strides = packed_strides(self.shape, 1);
        let cells = Cells { pointer, shape: self.shape, strides, checked: true, narrow: on_gpu() };
        Tile { cells, origin: [0; N], borrow: PhantomData }
    }
}

impl<T: Element, const N: usize> Arg<fn(Tile<T, N>)> for Scratch<T, N> {
    #[inline]
    fn binding(self) -> impl Binding<fn(Tile<T, N>)> {
        Requested(self)
    }
}

struct Requested<T, const N: usize>(Scratch<T, N>);

// SAFETY: its parameter gives a `Tile`.
unsafe impl<T: Element, const N: usize> Binding<fn(Tile<T, N>)> for Requested<T, N> {}

// SAFETY: it writes a `Room`, and counts its bytes, which planning holds to a limit that fits 31 bits.
unsafe impl<T: Element, const N: usize> Bind for Requested<T, N> {
    type Parameter = HostRoom<T, N>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        const { assert!(N >= 1, "a tile has 1 to 6 axes") };
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= ALIGNMENT, "scratch is aligned to 16 bytes at most") };
        let Scratch { shape, zeroed, .. } = self.0;
        let count = shape.iter().fold(1usize, |count, &extent| count.saturating_mul(extent.max(1)));
        if count >> 32 != 0 {
            arguments.refuse(TOO_LARGE);
        }
        let bytes = if shape.contains(&0) { 0 } else { count.saturating_mul(size_of::<T>()) };
        let (start, bytes) = (arguments.sharing.scratch_bytes, bytes.saturating_add(ALIGNMENT - 1) & !(ALIGNMENT - 1));
        arguments.sharing.scratch_bytes = start.saturating_add(bytes);
        arguments.claim_for_team();
        let host = std::ptr::null_mut::<T>();
        let offset = arguments.push(Room { host, shape, offset: start as u32, words: (bytes / 8) as u32, zeroed });
        arguments.finish(offset, 0, Role::Value);
    }
}

/// The memory that the teams of one piece of a CPU's launch use in turn.
struct HostRoom<T, const N: usize> {
    room: Room<T, N>,
    _memory: Lease,
}

// SAFETY: a GPU calls the same function, which there finds the block's own memory.
unsafe impl<T: Element, const N: usize> Parameter for HostRoom<T, N> {
    type Value = Tile<'static, T, N>;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        Located::<Room<T, N>, false>::describe(paths, leaves)
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, _: Mode) -> Self {
        // SAFETY: this is what `bind` wrote.
        let room = unsafe { cursor.next::<Room<T, N>>() };
        let mut memory = Lease::new(8 * room.words as usize);
        Self { room: Room { host: memory.start(), ..room }, _memory: memory }
    }

    #[inline(always)]
    unsafe fn at(&self, point: &Point, _: usize) -> Self::Value {
        // SAFETY: the caller's promise, and the last team's tile is no longer used.
        unsafe { self.room.locate(*point, 0) }
    }
}
