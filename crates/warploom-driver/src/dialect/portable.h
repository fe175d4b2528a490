// What needs no help from the platform, or gets it only on some.
namespace wl {
#ifndef WL_HAS_BF16_CONVERSION
WL_FN u16 f32_to_bf16(f32 value) {
    u32 bits = bit_cast<u32>(value);
    if (value != value) return u16(bits >> 16 | 0x40);
    return u16((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
#endif

#ifndef WL_IN_DEVICE_MEMORY
#define WL_IN_DEVICE_MEMORY(pointer) (pointer)
#endif

#ifndef WL_HAS_PAIR_LOADS
WL_FN void load_relaxed_pair(const u64* pointer, u64& first, u64& second) {
    first = load_relaxed(pointer);
    second = load_relaxed(pointer + 1);
}
#endif

#ifndef WL_HAS_BIT_INTRINSICS
WL_FN u32 count_ones(u32 value) { return __builtin_popcount(value); }
WL_FN u32 count_ones(u64 value) { return __builtin_popcountll(value); }
WL_FN u32 leading_zeros(u32 value) { return value ? __builtin_clz(value) : 32; }
WL_FN u32 leading_zeros(u64 value) { return value ? __builtin_clzll(value) : 64; }
WL_FN u32 multiply_high(u32 a, u32 b) { return u32(u64(a) * b >> 32); }
WL_FN u64 multiply_high(u64 a, u64 b) { return u64((unsigned __int128)a * b >> 64); }
#endif
}
