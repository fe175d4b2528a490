//! Memory that a CPU thread lends to one piece of a launch, and keeps for the next.

use std::cell::RefCell;

/// Larger memory is freed when it is given back.
const MOST_KEPT_BYTES: usize = 1 << 20;

/// A cache line, so that the widest vectors are aligned and no two threads share one.
#[repr(C, align(64))]
struct Line([u8; 64]);

thread_local! {
    /// Empty vectors with room. There are never more than the thread has had out at once.
    static SPARE: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
}

/// Uninitialised bytes, aligned to a cache line.
pub(super) struct Lease(Vec<Line>);

impl Lease {
    pub fn new(bytes: usize) -> Self {
        let mut lines = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        lines.reserve_exact(bytes.div_ceil(size_of::<Line>()));
        Self(lines)
    }

    #[inline(always)]
    pub fn start<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.0.capacity() * size_of::<Line>() <= MOST_KEPT_BYTES {
            // A thread that is ending has no use for it.
            let _ = SPARE.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.0)));
        }
    }
}
