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
// __syncthreads_or orders only shared memory, and nothing at all in a block of one wave.
WL_FN bool barrier_any(bool vote) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    bool any = __syncthreads_or(vote);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    return any;
}
WL_FN u32 shuffle(u32 value, u32 lane) { return __shfl(value, int(lane % WL_WAVE_WIDTH), WL_WAVE_WIDTH); }
WL_FN u32 shuffle_down(u32 value, u32 distance) { return __shfl_down(value, distance, WL_WAVE_WIDTH); }
WL_FN u32 shuffle_up(u32 value, u32 distance) { return __shfl_up(value, distance, WL_WAVE_WIDTH); }
WL_FN u32 shuffle_xor(u32 value, u32 mask) { return __shfl_xor(value, int(mask % WL_WAVE_WIDTH), WL_WAVE_WIDTH); }
WL_FN u64 ballot(bool vote) { return __ballot(vote); }
WL_FN bool any_here(bool vote) { return __any(vote); }

// The agent is the whole GPU, which on gfx942 spans several L2 caches. Float sums are left to the
// compiler's safe form, since gfx90a's own instruction does nothing on fine-grained memory.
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

template <class T> WL_FN T load_once(const T* pointer, T) { return *pointer; }
template <class T> WL_FN T load_relaxed(const T* pointer) {
    return __hip_atomic_load(pointer, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T> WL_FN T load_acquire(const T* pointer) {
    return __hip_atomic_load(pointer, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T> WL_FN void store_relaxed(T* pointer, Same<T> value) {
    __hip_atomic_store(pointer, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T> WL_FN void store_release(T* pointer, Same<T> value) {
    __hip_atomic_store(pointer, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T> WL_FN void store_to_host(T* pointer, Same<T> value) {
    __hip_atomic_store(pointer, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

WL_FN void fence() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent"); }
WL_FN void fence_system() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, ""); }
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
