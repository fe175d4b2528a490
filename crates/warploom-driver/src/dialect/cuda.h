// The dialect in CUDA's terms, for sm_70 and later.
#define WL_FN __device__ __forceinline__
#define WL_COLD __device__ __noinline__
#define WL_SHARED __shared__
#define WL_CONSTANT static __device__ const
#define WL_UNROLL _Pragma("unroll")
// __grid_constant__ lets the body take the arguments' address without copying them to local memory.
#define WL_KERNEL(name, Arguments, max_threads, min_blocks)               \
    extern "C" __global__ void __launch_bounds__(max_threads, min_blocks) \
        WL_SYMBOL(name##_kernel)(const __grid_constant__ Arguments arguments)

extern __shared__ __align__(16) u8 wl_scratch[];

namespace wl {
template <class To, class From> WL_FN To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "bit_cast keeps the size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

WL_FN u32 thread() { return threadIdx.x; }
WL_FN u32 threads() { return blockDim.x; }
WL_FN u32 block() { return blockIdx.x; }
WL_FN u32 blocks() { return gridDim.x; }
WL_FN u32 wave_width() { return 32; }
WL_FN u8* scratch() { return wl_scratch; }

WL_FN void barrier() { __syncthreads(); }
WL_FN bool barrier_any(bool vote) { return __syncthreads_or(vote); }
WL_FN u32 shuffle(u32 value, u32 lane) { return __shfl_sync(~0u, value, lane); }
WL_FN u32 shuffle_down(u32 value, u32 distance) { return __shfl_down_sync(~0u, value, distance); }
WL_FN u32 shuffle_up(u32 value, u32 distance) { return __shfl_up_sync(~0u, value, distance); }
WL_FN u32 shuffle_xor(u32 value, u32 mask) { return __shfl_xor_sync(~0u, value, mask); }
WL_FN u64 ballot(bool vote) { return __ballot_sync(~0u, vote); }
WL_FN bool any_here(bool vote) { return __any_sync(__activemask(), vote); }

template <int size> struct WordOf;
template <> struct WordOf<4> { typedef u32 Type; };
template <> struct WordOf<8> { typedef u64 Type; };
template <class T> using Word = typename WordOf<sizeof(T)>::Type;

template <class T> WL_FN T atomic_add(T* pointer, Same<T> value) { return atomicAdd(pointer, value); }
template <> WL_FN i64 atomic_add(i64* pointer, i64 value) { return atomicAdd((u64*)pointer, u64(value)); }
template <class T> WL_FN T atomic_min(T* pointer, Same<T> value) { return atomicMin(pointer, value); }
template <class T> WL_FN T atomic_max(T* pointer, Same<T> value) { return atomicMax(pointer, value); }
#define WL_BITWISE(name, call)                                                 \
    template <class T> WL_FN T name(T* pointer, Same<T> value) {               \
        return bit_cast<T>(call((Word<T>*)pointer, bit_cast<Word<T>>(value))); \
    }
WL_BITWISE(atomic_and, atomicAnd)
WL_BITWISE(atomic_or, atomicOr)
WL_BITWISE(atomic_xor, atomicXor)
WL_BITWISE(atomic_exchange, atomicExch)
template <class T> WL_FN T atomic_compare_exchange(T* pointer, Same<T> expected, Same<T> value) {
    return bit_cast<T>(atomicCAS((Word<T>*)pointer, bit_cast<Word<T>>(expected), bit_cast<Word<T>>(value)));
}

#define WL_LOAD(name, code)                                                                                       \
    template <class T> WL_FN T name(const T* pointer) {                                                           \
        Word<T> word;                                                                                             \
        if constexpr (sizeof(T) == 4) asm volatile(code ".b32 %0, [%1];" : "=r"(word) : "l"(pointer) : "memory"); \
        else asm volatile(code ".b64 %0, [%1];" : "=l"(word) : "l"(pointer) : "memory");                          \
        return bit_cast<T>(word);                                                                                 \
    }
#define WL_STORE(name, code)                                                                                    \
    template <class T> WL_FN void name(T* pointer, Same<T> value) {                                             \
        Word<T> word = bit_cast<Word<T>>(value);                                                                \
        if constexpr (sizeof(T) == 4) asm volatile(code ".b32 [%0], %1;" ::"l"(pointer), "r"(word) : "memory"); \
        else asm volatile(code ".b64 [%0], %1;" ::"l"(pointer), "l"(word) : "memory");                          \
    }
WL_LOAD(load_relaxed, "ld.relaxed.gpu")
WL_LOAD(load_in_block, "ld.relaxed.cta.global")
WL_LOAD(load_acquire, "ld.acquire.gpu")
#define WL_HAS_PAIR_LOADS
WL_FN void load_relaxed_pair(const u64* pointer, u64& first, u64& second) {
    asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];" : "=l"(first), "=l"(second) : "l"(pointer) : "memory");
}
WL_STORE(store_relaxed, "st.relaxed.gpu")
WL_STORE(store_release, "st.release.gpu")
WL_STORE(store_to_host, "st.release.sys")

template <class T> WL_FN T load_pack(const T* pointer, T, bool once) {
    if constexpr (sizeof(T) == 16) {
        struct alignas(16) Pair { u64 first, second; } pair;
        if (!once) pair = *(const Pair*)pointer;
        else asm volatile("ld.global.cs.v2.b64 {%0, %1}, [%2];" : "=l"(pair.first), "=l"(pair.second) : "l"(pointer));
        return bit_cast<T>(pair);
    } else if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        Word<T> word;
        if (!once) word = *(const Word<T>*)pointer;
        else if constexpr (sizeof(T) == 4) asm volatile("ld.global.cs.b32 %0, [%1];" : "=r"(word) : "l"(pointer));
        else asm volatile("ld.global.cs.b64 %0, [%1];" : "=l"(word) : "l"(pointer));
        return bit_cast<T>(word);
    } else {
        return *pointer;
    }
}

// __threadfence() is sequentially consistent, which costs more and is not promised.
WL_FN void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
WL_FN void fence_system() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }
WL_FN void pause() { asm volatile("nanosleep.u32 20;" ::: "memory"); }
WL_FN u64 clock() { return clock64(); }

WL_FN f32 f16_to_f32(u16 bits) {
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
WL_FN u16 f32_to_f16(f32 value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
#if __CUDA_ARCH__ >= 800
#define WL_HAS_BF16_CONVERSION
WL_FN u16 f32_to_bf16(f32 value) {
    u16 bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
#endif

#define WL_HAS_BIT_INTRINSICS
WL_FN u32 count_ones(u32 value) { return __popc(value); }
WL_FN u32 count_ones(u64 value) { return __popcll(value); }
WL_FN u32 leading_zeros(u32 value) { return __clz(value); }
WL_FN u32 leading_zeros(u64 value) { return __clzll(value); }
WL_FN u32 reverse_bits(u32 value) { return __brev(value); }
WL_FN u64 reverse_bits(u64 value) { return __brevll(value); }
WL_FN u32 multiply_high(u32 a, u32 b) { return __umulhi(a, b); }
WL_FN u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }
}
