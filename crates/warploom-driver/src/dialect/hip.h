// The dialect in HIP's terms.
#define WL_FN __device__ inline __attribute__((always_inline))
#define WL_COLD __device__ __attribute__((noinline))
#define WL_SHARED __shared__
#define WL_CONSTANT static __device__ const
#define WL_UNROLL _Pragma("unroll")
// min_blocks is left out: HIP's second bound counts waves of one SIMD unit, not blocks.
#define WL_KERNEL(name, Arguments, max_threads, min_blocks) \
    extern "C" __global__ void __launch_bounds__(max_threads) WL_SYMBOL(name##_kernel)(const Arguments arguments)

extern __shared__ __attribute__((aligned(16))) u8 wl_scratch[];

namespace wl {
template <class To, class From> WL_FN To bit_cast(From from) { return __builtin_bit_cast(To, from); }

WL_FN u32 thread() { return threadIdx.x; }
// blockDim.x allows for a last block that is smaller, at the cost of a load from memory in every lane.
WL_FN u32 threads() { return __builtin_amdgcn_workgroup_size_x(); }
WL_FN u32 block() { return blockIdx.x; }
WL_FN u32 blocks() { return gridDim.x; }
WL_FN u32 wave_width() { return WL_WAVE_WIDTH; }
WL_FN u8* scratch() { return wl_scratch; }

WL_FN void barrier() { __syncthreads(); }
// __syncthreads_or relies on the first lane of each wave, and gives a stale answer once thread 0 has ended.
WL_FN bool barrier_any(bool vote) {
    WL_SHARED u32 any;
    __hip_atomic_store(&any, 0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    barrier();
    if (vote) __hip_atomic_store(&any, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    barrier();
    const u32 answer = __hip_atomic_load(&any, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    barrier();
    // The compiler is shown that the whole wave has one answer, so that what follows needs no masks.
    return __builtin_amdgcn_readfirstlane(answer);
}
WL_FN u32 shuffle(u32 value, u32 lane) { return __shfl(value, int(lane % WL_WAVE_WIDTH), WL_WAVE_WIDTH); }
WL_FN u32 shuffle_down(u32 value, u32 distance) { return __shfl_down(value, distance, WL_WAVE_WIDTH); }
WL_FN u32 shuffle_up(u32 value, u32 distance) { return __shfl_up(value, distance, WL_WAVE_WIDTH); }
WL_FN u32 shuffle_xor(u32 value, u32 mask) { return __shfl_xor(value, int(mask % WL_WAVE_WIDTH), WL_WAVE_WIDTH); }
WL_FN u64 ballot(bool vote) { return __ballot(vote); }
WL_FN bool any_here(bool vote) { return __any(vote); }

// The agent is the whole GPU, which on gfx942 spans several L2 caches. The compiler chooses between a loop and an
// instruction for a float sum. Either is right on the coarse-grained memory of hipMalloc.
#define WL_ATOMIC(name, builtin)                                                    \
    template <class T> WL_FN T name(T* pointer, Same<T> value) {                    \
        return builtin(pointer, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
    }
WL_ATOMIC(atomic_add, __hip_atomic_fetch_add)
WL_ATOMIC(atomic_min, __hip_atomic_fetch_min)
WL_ATOMIC(atomic_max, __hip_atomic_fetch_max)
WL_ATOMIC(atomic_and, __hip_atomic_fetch_and)
WL_ATOMIC(atomic_or, __hip_atomic_fetch_or)
WL_ATOMIC(atomic_xor, __hip_atomic_fetch_xor)
WL_ATOMIC(atomic_exchange, __hip_atomic_exchange)
template <class T> WL_FN T atomic_compare_exchange(T* pointer, Same<T> expected, Same<T> value) {
    __hip_atomic_compare_exchange_strong(pointer, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                         __HIP_MEMORY_SCOPE_AGENT);
    return expected;
}

// A pointer that might be to scratch gets slower, "flat" accesses. Without the integer the casts would cancel.
template <class T> WL_FN T* in_device_memory(T* pointer) { return (T*)(__attribute__((address_space(1))) T*)u64(pointer); }
#define WL_IN_DEVICE_MEMORY(pointer) wl::in_device_memory(pointer)

template <class T> WL_FN T load_pack(const T* pointer, T, bool) {
    struct alignas(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16 ? sizeof(T) : alignof(T)) Pack { T value; };
    return ((const Pack*)pointer)->value;
}
template <class T> WL_FN T load_relaxed(const T* pointer) {
    return __hip_atomic_load(pointer, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T> WL_FN T load_in_block(const T* pointer) {
    return __hip_atomic_load(pointer, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}
template <class T> WL_FN T load_acquire(const T* pointer) {
    return __hip_atomic_load(pointer, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T> WL_FN void store_relaxed(T* pointer, Same<T> value) {
    __hip_atomic_store(pointer, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// On gfx9 a release writes the L2 cache back, and must wait for that. Before 2026 LLVM drops the wait if no load or
// store is pending, so a flag could overtake the data. It cannot drop one that is written out.
WL_FN void finish_release() {
#if WL_WAVE_WIDTH == 64
    asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#endif
}
#define WL_SCOPE(fence, store, name, scope)                                \
    WL_FN void fence() {                                                   \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, name);                    \
        finish_release();                                                  \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, name);                    \
    }                                                                      \
    template <class T> WL_FN void store(T* pointer, Same<T> value) {       \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, name);                    \
        finish_release();                                                  \
        __hip_atomic_store(pointer, value, __ATOMIC_RELAXED, scope);       \
    }
WL_SCOPE(fence, store_release, "agent", __HIP_MEMORY_SCOPE_AGENT)
WL_SCOPE(fence_system, store_to_host, "", __HIP_MEMORY_SCOPE_SYSTEM)

WL_FN void pause() { __builtin_amdgcn_s_sleep(1); }
// The cycle counter of gfx11 has only 20 bits; this one has 64 on every GPU.
WL_FN u64 clock() { return wall_clock64(); }

WL_FN f32 f16_to_f32(u16 bits) { return bit_cast<_Float16>(bits); }
WL_FN u16 f32_to_f16(f32 value) {
    // Without this the narrowing is folded into the multiply before it, and -0 becomes +0.
    asm("" : "+v"(value));
    return bit_cast<u16>(_Float16(value));
}

WL_FN u32 reverse_bits(u32 value) { return __builtin_bitreverse32(value); }
WL_FN u64 reverse_bits(u64 value) { return __builtin_bitreverse64(value); }
}
