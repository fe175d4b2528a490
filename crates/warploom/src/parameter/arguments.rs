//! A launch's arguments with their types erased: bytes laid out as a C struct, and what planning needs to know.

use std::mem::MaybeUninit;

use arrayvec::ArrayVec;

use super::{Copyable, Linked, Placement};
use crate::MAX_RANK;
use crate::array::Use;

/// What every GPU accepts as one kernel's arguments.
const CAPACITY: usize = 4096;
/// Kept free for what the skeleton adds after the kernel's own arguments.
const RESERVED: usize = 512;
/// The most arrays and values that a kernel can take, counting each field of a struct.
pub(crate) const MAX_LEAVES: usize = 64;

/// The start of a leaf whose address follows the launch's index. Planning rewrites it when it merges axes.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Follow {
    pub pointer: *mut u8,
    /// In elements, and zero past the rank.
    pub strides: [isize; MAX_RANK],
}

/// What each index owns of an array that follows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ownership {
    Element,
    /// Trailing axes.
    Row,
    /// An element found through a table. The leaf does not start with a [`Follow`].
    Listed,
}

#[derive(Clone, Copy)]
pub(crate) struct Follower {
    /// The extents of the axes that the launch's index runs over.
    pub shape: [usize; MAX_RANK],
    pub rank: usize,
    pub element_bytes: usize,
    pub writes: bool,
    pub owns: Ownership,
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// The same value for every call.
    Value,
    /// An array of this rank that any call may index.
    Whole(usize),
    Follows(Follower),
}

/// One leaf of one launch.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    /// Where its bytes start; for a value, where the value does.
    pub offset: usize,
    /// What a compiled kernel may take for granted.
    pub hint: u8,
    pub role: Role,
}

/// What the arguments ask of the threads that run together.
#[derive(Default)]
pub(crate) struct Sharing {
    /// A bit for each leaf that is a team's tile.
    pub tiles: u64,
    /// The size of all scratch tiles together.
    pub scratch_bytes: usize,
    pub copyable: ArrayVec<Copyable, 8>,
    /// The leaves that read the results of a node's predecessors.
    pub linked: ArrayVec<Linked, 8>,
}

/// The arguments of one launch. It lives on the stack.
pub struct Arguments<'a> {
    /// `CAPACITY` bytes. They lie apart, so that a launch that needs only them does not fill in the other fields.
    bytes: *mut u64,
    length: usize,
    alignment: usize,
    pub(crate) operands: ArrayVec<Operand, MAX_LEAVES>,
    pub(crate) uses: ArrayVec<Use<'a>, { 2 * MAX_LEAVES }>,
    /// The leaf behind each use.
    pub(crate) users: ArrayVec<u8, { 2 * MAX_LEAVES }>,
    pub(crate) sharing: Sharing,
    /// The first leaf that cannot be passed, and why.
    pub(crate) refusal: Option<(usize, &'static str)>,
}

impl<'a> Arguments<'a> {
    /// Calls `work` with empty arguments, made in place because they are too large to move.
    #[inline(always)]
    pub(crate) fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        let mut place = MaybeUninit::<Self>::uninit();
        let (this, mut bytes) = (place.as_mut_ptr(), MaybeUninit::<[u64; CAPACITY / 8]>::uninit());
        // SAFETY: every field that needs a value gets one, and none of them owns anything that needs dropping.
        work(unsafe {
            (&raw mut (*this).bytes).write(bytes.as_mut_ptr().cast());
            (&raw mut (*this).length).write(0);
            (&raw mut (*this).alignment).write(8);
            (&raw mut (*this).operands).write(ArrayVec::new());
            (&raw mut (*this).uses).write(ArrayVec::new());
            (&raw mut (*this).users).write(ArrayVec::new());
            (&raw mut (*this).sharing).write(Sharing::default());
            (&raw mut (*this).refusal).write(None);
            place.assume_init_mut()
        })
    }

    /// Appends a field of the current leaf, and gives its offset.
    #[inline(always)]
    pub(crate) fn push<T: Copy>(&mut self, field: T) -> usize {
        let end = self.length.next_multiple_of(align_of::<T>()) + size_of::<T>();
        if end > CAPACITY - RESERVED || align_of::<T>() > RESERVED {
            self.refuse("does not fit in the 3584 bytes that a kernel's arguments may take; pass it in an array");
            return 0;
        }
        self.append(field)
    }

    /// Appends a field of the skeleton's, after all leaves.
    #[inline(always)]
    pub(crate) fn append<T: Copy>(&mut self, field: T) -> usize {
        if size_of::<T>() == 0 {
            return self.length;
        }
        let offset = self.length.next_multiple_of(align_of::<T>());
        self.length = offset + size_of::<T>();
        self.alignment = self.alignment.max(align_of::<T>());
        assert!(self.length <= CAPACITY, "a skeleton's fields exceed the room kept for them");
        // SAFETY: it ends within the capacity.
        unsafe { self.bytes.byte_add(offset).cast::<T>().write_unaligned(field) };
        offset
    }

    /// Declares memory that the current leaf reaches.
    #[inline(always)]
    pub(crate) fn reach(&mut self, memory: Use<'a>) {
        // There is room for two a leaf, so if these are full then the launch is refused for its number of leaves.
        let _ = (self.uses.try_push(memory), self.users.try_push(self.operands.len() as u8));
    }

    /// Declares that the current leaf is a team's tile.
    #[inline(always)]
    pub(crate) fn claim_for_team(&mut self) {
        // A leaf past the last bit is refused.
        self.sharing.tiles |= 1u64.wrapping_shl(self.operands.len() as u32);
    }

    /// Says where a block keeps its copies of an array, in a launch that is not refused.
    pub(crate) fn place(&mut self, copyable: Copyable, placement: Placement) {
        // SAFETY: the leaf's binding wrote an aligned `Placement` there.
        unsafe { self.overwrite(copyable.placement, placement) };
    }

    /// # Safety
    ///
    /// A leaf has an aligned `T` at the offset.
    pub(crate) unsafe fn overwrite<T: Copy>(&mut self, offset: usize, field: T) {
        // SAFETY: the caller's promise.
        unsafe { self.bytes.byte_add(offset).cast::<T>().write(field) };
    }

    /// Ends the current leaf.
    #[inline(always)]
    pub(crate) fn finish(&mut self, offset: usize, hint: u8, role: Role) {
        if self.operands.try_push(Operand { offset, hint, role }).is_err() {
            self.refuse("is past the 64 arrays and values that a kernel may take");
        }
    }

    /// Fails the launch, blaming the current leaf.
    #[cold]
    pub(crate) fn refuse(&mut self, reason: &'static str) {
        self.refusal.get_or_insert((self.operands.len(), reason));
    }

    /// The start of an operand that follows the index and is not listed, in a launch that is not refused.
    #[inline]
    pub(crate) fn follow(&mut self, operand: usize) -> &mut Follow {
        let Operand { offset, role, .. } = &self.operands[operand];
        debug_assert!(matches!(role, Role::Follows(follower) if follower.owns != Ownership::Listed));
        // SAFETY: such a leaf starts with an aligned `Follow`.
        unsafe { &mut *self.bytes.byte_add(*offset).cast() }
    }

    /// The whole struct. Padding is among the bytes, so they are only to be copied or read back as their fields.
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the capacity is a multiple of every alignment that is let in.
        unsafe {
            std::slice::from_raw_parts(self.bytes.cast(), (self.length + self.alignment - 1) & !(self.alignment - 1))
        }
    }
}

/// Reads fields back in the order in which they were pushed.
pub struct Cursor {
    start: *const u8,
    offset: usize,
}

impl Cursor {
    #[inline(always)]
    pub(crate) fn new(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr(), offset: 0 }
    }

    /// # Safety
    ///
    /// The next field is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn next<T: Copy>(&mut self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.pass::<T>().read_unaligned() }
    }

    /// Moves past the next field, and gives its address.
    #[inline(always)]
    pub(crate) fn pass<T>(&mut self) -> *const T {
        let offset = if size_of::<T>() == 0 { self.offset } else { self.offset.next_multiple_of(align_of::<T>()) };
        self.offset = offset + size_of::<T>();
        self.start.wrapping_add(offset).cast()
    }
}
