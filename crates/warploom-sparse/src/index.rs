//! The integer types that a pattern's indices can have, and the limits that each sets.

use warploom::{Integer, OffsetInteger, Result};

/// The type of a pattern's row offsets and block columns: `i32`, `i64`, `u32` or `u64`.
///
/// It limits the number of blocks and of block columns. Positions in the values are always 64-bit.
pub trait SparseIndex: OffsetInteger + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! sparse_indices {
    ($($ty:ty)*) => {$(
        impl sealed::Sealed for $ty {}
        impl SparseIndex for $ty {}
    )*};
}

sparse_indices!(i32 i64 u32 u64);

/// Refuses a `count` of things, such as "blocks", unless `I` can hold the number `highest` that they call for.
pub(crate) fn check_fits<I: Integer>(highest: usize, count: usize, things: &str) -> Result<()> {
    if highest as u64 > I::HIGHEST.to_u64() {
        let cure = if I::BITS < 64 { "; use 64-bit indices" } else { "" };
        refuse!("{count} {things} are too many for `{}`{cure}", std::any::type_name::<I>());
    }
    Ok(())
}
