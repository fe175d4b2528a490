//! What the operating system is told and asked about the pages under host arrays.

pub(super) use system::{allow_reclaiming, around_forks, available_bytes, prefer_huge};

#[cfg(all(target_os = "linux", not(miri)))]
mod system {
    const HUGE_PAGE: usize = 2 << 20;

    /// Gives advice on the whole huge pages of a range. It may well be refused.
    ///
    /// # Safety
    ///
    /// The advice changes no contents that anyone relies on.
    unsafe fn advise(start: *mut u8, bytes: usize, advice: i32) {
        let skipped = start.align_offset(HUGE_PAGE);
        let length = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            // SAFETY: the caller's promise.
            unsafe { libc::madvise(start.wrapping_add(skipped).cast(), length, advice) };
        }
    }

    /// Asks for large pages. Otherwise touching an array for the first time costs more than most kernels.
    pub fn prefer_huge(start: *mut u8, bytes: usize) {
        // SAFETY: it changes no contents.
        unsafe { advise(start, bytes, libc::MADV_HUGEPAGE) }
    }

    /// Lets the system take back pages, if it runs short before they are next written.
    ///
    /// # Safety
    ///
    /// The range is the caller's, and none of it is read before it is written again.
    pub unsafe fn allow_reclaiming(start: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { advise(start, bytes, libc::MADV_FREE) }
    }

    /// Has a thread that forks call the first function before, and then the second in the parent and the third in the
    /// child.
    pub fn around_forks([before, parent, child]: [extern "C" fn(); 3]) {
        // SAFETY: they are safe functions.
        unsafe { libc::pthread_atfork(Some(before), Some(parent), Some(child)) };
    }

    /// The machine's memory, or the process's limit if that is less.
    pub fn available_bytes() -> usize {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the calls write only `limit`.
        let sizes = unsafe {
            libc::getrlimit(libc::RLIMIT_AS, &raw mut limit);
            [libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)]
        };
        let [pages, page_bytes] = sizes.map(|size| usize::try_from(size).unwrap_or(0));
        pages.saturating_mul(page_bytes).min(usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX))
    }
}

/// Elsewhere nothing is known, so nothing is kept.
#[cfg(not(all(target_os = "linux", not(miri))))]
mod system {
    pub fn prefer_huge(_start: *mut u8, _bytes: usize) {}

    pub unsafe fn allow_reclaiming(_start: *mut u8, _bytes: usize) {}

    pub fn around_forks(_handlers: [extern "C" fn(); 3]) {}

    pub fn available_bytes() -> usize {
        0
    }
}
