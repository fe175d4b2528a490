//! What the plain rayon loops share: being built for this CPU, and the size of a task.

/// The name of those loops as peers.
pub const RAYON: &str = "rayon";

/// Runs `work`, which must be inlined, with the widest vectors that this CPU has.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        #[target_feature(enable = "avx2,fma,avx512f,avx512vl,avx512dq")]
        fn avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        if has!("avx2") && has!("fma") {
            let wide = has!("avx512f") && has!("avx512vl") && has!("avx512dq");
            // SAFETY: the CPU has the features of each.
            return unsafe { if wide { avx512(work) } else { avx2(work) } };
        }
    }
    work()
}

/// How many of `count` things make one task, so that each thread gets a few.
pub fn share(count: usize) -> usize {
    count.div_ceil(4 * rayon::current_num_threads())
}
