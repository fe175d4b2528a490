//! Keys as unsigned numbers in the same order, and the digit of them that one pass looks at.

use crate::prelude::*;

/// The bits in a digit.
pub(super) const DIGIT_BITS: u32 = 8;
/// How many different digits there are.
pub(super) const DIGITS: usize = 1 << DIGIT_BITS;

/// What can be sorted by: every integer, and every float in the order of [`f64::total_cmp`].
///
/// A type of your own can be one, with an `impl` marked `#[device]`.
///
/// # Safety
///
/// [`rank`](Self::rank) depends on the key alone: a sort asks twice, and trusts the answers to agree.
#[device]
pub unsafe trait SortKey: Element {
    /// An unsigned integer.
    type Rank: Integer;

    /// A number that rises with the key.
    fn rank(self) -> Self::Rank;
}

macro_rules! keys {
    ($($key:ident: $rank:ident),*; |$this:ident| $body:block) => {$(
        // SAFETY: it is arithmetic on the key's bits.
        #[device]
        unsafe impl SortKey for $key {
            type Rank = $rank;

            #[inline(always)]
            fn rank($this) -> $rank $body
        }
    )*};
}

keys!(u8: u8, u16: u16, u32: u32, u64: u64, usize: usize, i8: u8, i16: u16, i32: u32, i64: u64, isize: usize; |self| {
    (self ^ Self::MIN) as Self::Rank
});

keys!(f16: u16, bf16: u16, f32: u32, f64: u64; |self| {
    let (bits, sign) = (self.to_bits(), !(Self::Rank::MAX >> 1));
    if bits & sign == 0 { bits | sign } else { !bits }
});

/// Which bits of a rank a pass sorts by, and which way.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Digit {
    pub shift: u32,
    pub mask: u32,
    /// All ones for a descending sort, and otherwise zero.
    pub flip: u32,
}

#[device]
impl Digit {
    /// A key's digit, which is below [`DIGITS`].
    #[inline(always)]
    pub fn of<K: SortKey>(self, key: K) -> usize {
        (((key.rank() >> self.shift).to_u64() as u32 ^ self.flip) & self.mask) as usize % DIGITS
    }
}
