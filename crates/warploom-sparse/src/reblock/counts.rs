//! Turns counts of blocks into running totals, or refuses a total that the index type cannot hold.

use warploom::prelude::*;
use warploom::{Result, Scan};

use crate::SparseIndex;
use crate::index::check_fits;

#[kernel]
fn widen<I: SparseIndex>(count: &I) -> usize {
    count.cast_unsigned().to_usize()
}

/// Sums `counts` in place. Their total is at most `bound`; only if that is too much does this wait to see.
pub(super) fn accumulate<I: SparseIndex>(counts: &mut Array<I>, bound: usize, base: I, stream: &Stream) -> Result<()> {
    if bound as u64 > (I::HIGHEST - base).to_u64() {
        let total = widen(&*counts).reduce(Sum, stream)?.get()?;
        check_fits::<I>(total + base.to_usize(), total, "blocks")?;
    }
    counts.scan_in_place(Sum, Scan::Inclusive).run(stream)
}
