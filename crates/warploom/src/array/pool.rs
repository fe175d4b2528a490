//! Host memory for arrays. Large blocks are kept for a moment after use, because the system takes longer to clear fresh
//! pages than most kernels take to fill them.

use std::alloc::Layout;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::pages;
use crate::sync::lock;

/// The allocator reuses smaller blocks well enough.
const SMALLEST_KEPT: usize = 1 << 20;
/// How long a block is kept.
const LIFETIME: Duration = Duration::from_secs(1);
/// Bounds the search for a block.
const MOST_KEPT: usize = 64;

static POOL: LazyLock<Mutex<Pool>> = LazyLock::new(|| {
    pages::around_forks([hold_for_fork, release_in_parent, release_in_child]);
    Mutex::new(Pool::new(pages::available_bytes() / 8))
});

thread_local! {
    /// A child has only the thread that forked, so no other may hold the pool at that moment.
    static HELD: Cell<Option<MutexGuard<'static, Pool>>> = const { Cell::new(None) };
}

extern "C" fn hold_for_fork() {
    let _ = HELD.try_with(|held| held.set(Some(lock(&POOL))));
}

extern "C" fn release_in_parent() {
    drop(HELD.try_with(Cell::take));
}

extern "C" fn release_in_child() {
    if let Ok(Some(mut pool)) = HELD.try_with(Cell::take) {
        pool.is_watched = false;
        pool.shrink_to(0);
    }
}

/// Bytes from the global allocator, with no alignment.
struct Block {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes.
unsafe impl Send for Block {}

impl Block {
    fn new(bytes: usize, zeroed: bool) -> Option<Self> {
        // With no alignment the allocator hands out fresh zero pages, where it would otherwise write them.
        let layout = Layout::array::<u8>(bytes.max(1)).ok()?;
        // SAFETY: the size is not zero.
        let start =
            NonNull::new(unsafe { if zeroed { std::alloc::alloc_zeroed(layout) } else { std::alloc::alloc(layout) } })?;
        pages::prefer_huge(start.as_ptr(), bytes);
        Some(Self { start, layout })
    }

    fn bytes(&self) -> usize {
        self.layout.size()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { std::alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// The large blocks that are out of use, and an account of those in use.
struct Pool {
    /// Each with the time of its return, oldest first.
    kept: VecDeque<(Block, Instant)>,
    limit: usize,
    used: usize,
    /// The most that `used` has been since the pool was last idle.
    peak: usize,
    is_watched: bool,
}

impl Pool {
    fn new(limit: usize) -> Self {
        Self { kept: VecDeque::new(), limit, used: 0, peak: 0, is_watched: false }
    }

    /// Frees the oldest blocks until at most `bytes` are kept.
    fn shrink_to(&mut self, bytes: usize) {
        while self.kept.len() > MOST_KEPT || self.kept.iter().map(|kept| kept.0.bytes()).sum::<usize>() > bytes {
            self.kept.pop_front();
        }
    }

    fn take(&mut self, bytes: usize, zeroed: bool) -> Option<Block> {
        // Zeros are always fresh pages, which cost nothing until they are touched.
        let fits = |size: usize| !zeroed && size >= bytes && size - bytes <= bytes / 8;
        let sizes = self.kept.iter().map(|kept| kept.0.bytes()).enumerate().rev();
        let block = match sizes.filter(|&(_, size)| fits(size)).min_by_key(|&(_, size)| size) {
            Some((position, _)) => self.kept.remove(position)?.0,
            None => {
                // What is kept may add a quarter to the most that the program needs.
                let needed = self.used.saturating_add(bytes);
                let peak = self.peak.max(needed);
                self.shrink_to(peak - needed + peak / 4);
                Block::new(bytes, zeroed).or_else(|| {
                    self.shrink_to(0);
                    Block::new(bytes, zeroed)
                })?
            }
        };
        self.used += block.bytes();
        self.peak = self.peak.max(self.used);
        Some(block)
    }

    fn give_back(&mut self, block: Block, now: Instant) {
        self.used -= block.bytes();
        if block.bytes() <= self.limit {
            // SAFETY: the block is the pool's, and its next user writes before it reads.
            unsafe { pages::allow_reclaiming(block.start.as_ptr(), block.bytes()) };
            self.kept.push_back((block, now));
            self.shrink_to(self.limit);
        }
    }

    /// Frees the blocks whose time is up, and says how long the next has left.
    fn expire(&mut self, now: Instant) -> Option<Duration> {
        self.kept.retain(|kept| now < kept.1 + LIFETIME);
        if self.kept.is_empty() {
            (self.peak, self.is_watched) = (self.used, false);
        }
        self.kept.front().map(|kept| kept.1 + LIFETIME - now)
    }

    /// Makes sure that a thread will free what is kept. It ends when nothing is.
    fn watch(&mut self) {
        if self.is_watched || self.kept.is_empty() {
            return;
        }
        let next_wait = || lock(&POOL).expire(Instant::now());
        let thread = std::thread::Builder::new().name("warploom-pool".into());
        self.is_watched = thread.spawn(move || std::iter::from_fn(next_wait).for_each(std::thread::sleep)).is_ok();
        if !self.is_watched {
            self.shrink_to(0);
        }
    }
}

/// Frees all that is kept.
pub(crate) fn trim() {
    lock(&POOL).shrink_to(0);
}

/// An allocation on the host.
pub(super) struct HostMemory(Option<Block>);

impl HostMemory {
    /// At least `bytes`, and their address.
    pub fn allocate(bytes: usize, zeroed: bool) -> Option<(Self, *mut u8)> {
        let small = if bytes < SMALLEST_KEPT { Block::new(bytes, zeroed) } else { None };
        let block = small.or_else(|| lock(&POOL).take(bytes.max(SMALLEST_KEPT), zeroed))?;
        let start = block.start.as_ptr();
        Some((Self(Some(block)), start))
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if let Some(block) = self.0.take().filter(|block| block.bytes() >= SMALLEST_KEPT) {
            let mut pool = lock(&POOL);
            pool.give_back(block, Instant::now());
            pool.watch();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pool that has had blocks of these sizes in use at once, full of ones.
    fn after(sizes: &[usize], limit: usize, now: Instant) -> Pool {
        let mut pool = Pool::new(limit);
        for block in sizes.iter().map(|&size| pool.take(size, false).unwrap()).collect::<Vec<_>>() {
            // SAFETY: they are the block's bytes.
            unsafe { block.start.write_bytes(1, block.bytes()) };
            pool.give_back(block, now);
        }
        pool
    }

    fn kept(pool: &Pool) -> Vec<usize> {
        pool.kept.iter().map(|kept| kept.0.bytes()).collect()
    }

    #[test]
    fn the_closest_block_is_reused_but_never_for_zeros() {
        let mut pool = after(&[880, 810, 790, 4000], 10_000, Instant::now());
        assert_eq!(pool.take(800, false).unwrap().bytes(), 810);
        let zeros = pool.take(880, true).unwrap();
        // SAFETY: they are the block's bytes, and initialised.
        assert_eq!(unsafe { std::slice::from_raw_parts(zeros.start.as_ptr(), 880) }, [0; 880]);
        assert_eq!(kept(&pool), [880, 790, 4000]);
    }

    #[test]
    fn what_is_kept_is_bounded() {
        assert_eq!(kept(&after(&[400, 500, 300, 1001], 1000, Instant::now())), [500, 300]);
        assert_eq!(kept(&after(&[8; 100], 1000, Instant::now())).len(), MOST_KEPT);
    }

    #[test]
    fn new_sizes_push_out_old_ones() {
        let mut pool = after(&[600, 200], 10_000, Instant::now());
        let _first = pool.take(100, false);
        assert_eq!(kept(&pool), [600, 200]);
        let _second = pool.take(700, false);
        assert_eq!(kept(&pool), [200]);
    }

    #[test]
    #[cfg_attr(miri, ignore = "Miri stops at an allocation that fails")]
    fn a_failure_empties_the_pool() {
        let mut pool = after(&[600], 10_000, Instant::now());
        assert!(pool.take(usize::MAX / 2, false).is_none());
        assert_eq!((kept(&pool), pool.used, pool.peak), (vec![], 0, 600));
    }

    #[test]
    fn idle_blocks_are_freed() {
        let start = Instant::now();
        let mut pool = after(&[600], 10_000, start);
        assert_eq!(pool.expire(start + LIFETIME / 4), Some(LIFETIME * 3 / 4));
        assert_eq!(pool.expire(start + LIFETIME), None);
        assert_eq!((kept(&pool), pool.peak), (vec![], 0));
    }

    #[test]
    #[cfg(all(target_os = "linux", not(miri)))]
    fn a_child_can_allocate_though_another_thread_held_the_pool() {
        let (sender, is_held) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            let _pool = lock(&POOL);
            sender.send(()).unwrap();
            std::thread::sleep(Duration::from_millis(50));
        });
        is_held.recv().unwrap();
        let mut status = -1;
        // SAFETY: the child only allocates, and ends.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(20);
                libc::_exit(HostMemory::allocate(SMALLEST_KEPT, false).map_or(1, |kept| {
                    std::mem::forget(kept);
                    0
                }));
            }
            libc::waitpid(child, &raw mut status, 0);
        }
        assert_eq!(status, 0);
    }
}
