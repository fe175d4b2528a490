// The dialect for the host's compiler. Whatever makes a thread wait is handed to the scheduler in Rust.
#define WL_FN inline
#define WL_COLD __attribute__((noinline))
// The scheduler gives each block its own copy of the module's thread-local storage.
#define WL_SHARED static __thread
#define WL_CONSTANT static const
#define WL_UNROLL
#define WL_EXPORT extern "C" __attribute__((visibility("default")))
#define WL_KERNEL(name, Arguments, max_threads, min_blocks)                            \
    static_assert((min_blocks) >= 0, "min_blocks is a constant");                      \
    WL_EXPORT const u32 wl_shape[3] = {sizeof(Arguments), alignof(Arguments), max_threads}; \
    WL_EXPORT void name##_kernel(const Arguments& arguments)

#define WL_MATH(name, ...) extern "C" { f32 name##f(__VA_ARGS__(f32)); f64 name(__VA_ARGS__(f64)); }
#define WL_TWO(T) T, T
#define WL_THREE(T) T, T, T
#define WL_ONE(T) T
#define WL_WITH_INT(T) T, int
#define WL_UNARY(a, b, c, d) WL_MATH(a, WL_ONE) WL_MATH(b, WL_ONE) WL_MATH(c, WL_ONE) WL_MATH(d, WL_ONE)
#define WL_BINARY(a, b, c, d) WL_MATH(a, WL_TWO) WL_MATH(b, WL_TWO) WL_MATH(c, WL_TWO) WL_MATH(d, WL_TWO)
WL_UNARY(sqrt, cbrt, fabs, logb) WL_UNARY(floor, ceil, trunc, round) WL_UNARY(rint, nearbyint, erf, erfc)
WL_UNARY(exp, exp2, exp10, expm1) WL_UNARY(log, log2, log10, log1p) WL_UNARY(sin, cos, tan, tgamma)
WL_UNARY(asin, acos, atan, lgamma) WL_UNARY(sinh, cosh, tanh, asinh) WL_MATH(acosh, WL_ONE) WL_MATH(atanh, WL_ONE)
WL_BINARY(pow, atan2, hypot, fmod) WL_BINARY(fmin, fmax, fdim, copysign) WL_MATH(remainder, WL_TWO)
WL_MATH(nextafter, WL_TWO) WL_MATH(fma, WL_THREE) WL_MATH(ldexp, WL_WITH_INT) WL_MATH(scalbn, WL_WITH_INT)

// The shim's own code is left unchecked, which saves compile time; `touch` checks the callers' pointers.
#define WL_SHIM inline __attribute__((no_sanitize("undefined")))

namespace wl {
namespace shim {
// These two mirror `Reason` and `Context` in emulated/context.rs.
enum Reason : u32 { BARRIER, BARRIER_ANY, SHUFFLE, BALLOT, PAUSE, POLL, WRITE, FINDING };
struct Context {
    u32 thread, threads, block, blocks, wave_width, polls;
    bool lockstep, progressed;
    u8* scratch;
    const char* finding;
    u64 (*suspend)(Context*, Reason, u32 line, u32 value, u32 lane);
};
// Any initial value but zero puts it at the start of the thread-local storage, where the scheduler expects it.
static __thread Context* context = (Context*)1;
WL_EXPORT Context** wl_context() { return &context; }

WL_SHIM u64 suspend(Reason reason, u32 line, u32 value = 0, u32 lane = 0) {
    return context->suspend(context, reason, line, value, lane);
}
WL_SHIM void report(const char* finding, u32 line) {
    context->finding = finding;
    suspend(FINDING, line);
}
WL_SHIM void touch(const void* pointer, u64 size, u32 line) {
    if (!pointer || u64(pointer) % size) report("an atomic access through a null or misaligned pointer", line);
}

// A lone atomic load is not a wait, and must not cost the thread a fibre.
WL_SHIM void poll(u32 line) {
    if (++context->polls >= 16) suspend(POLL, line);
}
template <class T> WL_SHIM T load(const T* pointer, u32 line) {
    touch(pointer, sizeof(T), line);
    poll(line);
    T value;
    __atomic_load(pointer, &value, __ATOMIC_SEQ_CST);
    return value;
}

// Every atomic write. One that would change nothing counts as a poll.
template <class T, class Update> WL_SHIM T update(T* pointer, u32 line, Update update) {
    T old = load(pointer, line), value = update(old);
    if (__builtin_memcmp(&old, &value, sizeof old) == 0) return old;
    if (context->lockstep) suspend(WRITE, line);
    while (!__atomic_compare_exchange(pointer, &old, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        value = update(old);
    context->progressed = true;
    context->polls = 0;
    return old;
}
template <class T> WL_SHIM T sum(T a, T b) { return a + b; }
WL_SHIM i32 sum(i32 a, i32 b) { return i32(u32(a) + u32(b)); }
WL_SHIM i64 sum(i64 a, i64 b) { return i64(u64(a) + u64(b)); }

// The sanitizer's runtime, which would otherwise end the process. Each record starts with its location.
struct Location { const char* file; u32 line; };
#define WL_FINDING(name, text)                                            \
    __attribute__((used, no_sanitize("undefined"), visibility("hidden"))) \
    void name(Location*) asm("__ubsan_handle_" #name);                    \
    void name(Location* location) { report(text, location->line); }
WL_FINDING(add_overflow_abort, "signed overflow")
WL_FINDING(sub_overflow_abort, "signed overflow")
WL_FINDING(mul_overflow_abort, "signed overflow")
WL_FINDING(negate_overflow_abort, "signed overflow")
WL_FINDING(divrem_overflow_abort, "a division by zero, or one that overflows")
WL_FINDING(shift_out_of_bounds_abort, "a shift out of range")
WL_FINDING(out_of_bounds_abort, "an index outside its array")
WL_FINDING(type_mismatch_v1_abort, "an access through a null or misaligned pointer")
WL_FINDING(float_cast_overflow_abort, "a float that does not fit its integer type")
WL_FINDING(load_invalid_value_abort, "a bool or enum with an invalid value")
WL_FINDING(builtin_unreachable, "code that was marked unreachable")
WL_FINDING(missing_return, "a function that ends without returning")
}

template <class To, class From> WL_SHIM To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "bit_cast keeps the size");
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

WL_SHIM u32 thread() { return shim::context->thread; }
WL_SHIM u32 threads() { return shim::context->threads; }
WL_SHIM u32 block() { return shim::context->block; }
WL_SHIM u32 blocks() { return shim::context->blocks; }
WL_SHIM u32 wave_width() { return shim::context->wave_width; }
WL_SHIM u8* scratch() { return shim::context->scratch; }

#define WL_LINE u32 line = __builtin_LINE()
WL_SHIM void barrier(WL_LINE) { shim::suspend(shim::BARRIER, line); }
WL_SHIM bool barrier_any(bool vote, WL_LINE) { return shim::suspend(shim::BARRIER_ANY, line, vote); }
WL_SHIM u64 ballot(bool vote, WL_LINE) { return shim::suspend(shim::BALLOT, line, vote); }
WL_SHIM bool any_here(bool vote) { return vote; }
WL_SHIM u32 shuffle(u32 value, u32 lane, WL_LINE) {
    return u32(shim::suspend(shim::SHUFFLE, line, value, lane % wave_width()));
}
WL_SHIM u32 shuffle_down(u32 value, u32 distance, WL_LINE) {
    u32 lane = thread() % wave_width();
    return shuffle(value, distance < wave_width() - lane ? lane + distance : lane, line);
}
WL_SHIM u32 shuffle_up(u32 value, u32 distance, WL_LINE) {
    u32 lane = thread() % wave_width();
    return shuffle(value, distance <= lane ? lane - distance : lane, line);
}
WL_SHIM u32 shuffle_xor(u32 value, u32 mask, WL_LINE) { return shuffle(value, thread() ^ mask, line); }

#define WL_ATOMIC(name, result)                                            \
    template <class T> WL_SHIM T name(T* pointer, Same<T> value, WL_LINE) { \
        return shim::update(pointer, line, [=](T old) -> T { return result; }); \
    }
WL_ATOMIC(atomic_add, shim::sum(old, value))
WL_ATOMIC(atomic_min, value < old ? value : old)
WL_ATOMIC(atomic_max, value > old ? value : old)
WL_ATOMIC(atomic_and, old & value)
WL_ATOMIC(atomic_or, old | value)
WL_ATOMIC(atomic_xor, old ^ value)
WL_ATOMIC(atomic_exchange, value)
template <class T> WL_SHIM T atomic_compare_exchange(T* pointer, Same<T> expected, Same<T> value, WL_LINE) {
    return shim::update(pointer, line, [=](T old) { return old == expected ? value : old; });
}
template <class T> WL_FN T load_pack(const T* pointer, T, bool) {
    struct alignas(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16 ? sizeof(T) : alignof(T)) Pack { T value; };
    return ((const Pack*)pointer)->value;
}
template <class T> WL_FN T load_in_block(const T* pointer) { return *pointer; }
template <class T> WL_SHIM T load_relaxed(const T* pointer, WL_LINE) { return shim::load(pointer, line); }
template <class T> WL_SHIM T load_acquire(const T* pointer, WL_LINE) { return shim::load(pointer, line); }
#define WL_STORE(name) \
    template <class T> WL_SHIM void name(T* pointer, Same<T> value, WL_LINE) { atomic_exchange(pointer, value, line); }
WL_STORE(store_relaxed)
WL_STORE(store_release)
WL_STORE(store_to_host)

WL_SHIM void fence() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
WL_SHIM void fence_system() { fence(); }
WL_SHIM void pause(WL_LINE) { shim::suspend(shim::PAUSE, line); }
// Time passes when it is read, so a wait with a deadline is no deadlock.
WL_SHIM u64 clock() {
    static u64 ticks;
    shim::context->progressed = true;
    return __atomic_add_fetch(&ticks, 100, __ATOMIC_RELAXED);
}

WL_SHIM f32 f16_to_f32(u16 bits) {
    u32 sign = u32(bits & 0x8000) << 16, rest = u32(bits & 0x7fff) << 13;
    if ((bits & 0x7c00) == 0x7c00) return bit_cast<f32>(sign | 0x7f800000 | rest);
    return bit_cast<f32>(sign | bit_cast<u32>(bit_cast<f32>(rest) * 0x1p112f));
}
WL_SHIM u16 f32_to_f16(f32 value) {
    u32 sign = bit_cast<u32>(value) >> 16 & 0x8000, rest = bit_cast<u32>(value) & 0x7fffffff;
    if (rest >= 0x47800000) return u16(sign | (rest > 0x7f800000 ? 0x7e00 : 0x7c00));
    // Below the smallest normal f16, adding one half leaves the rounded result in the low bits.
    if (rest < 0x38800000) return u16(sign | (bit_cast<u32>(bit_cast<f32>(rest) + 0.5f) & 0xffff));
    return u16(sign | (rest - 0x38000000 + 0xfff + (rest >> 13 & 1)) >> 13);
}

WL_SHIM u64 reverse_bits(u64 value) {
    u64 reversed = 0;
    for (u32 bit = 0; bit < 64; bit++) reversed = reversed << 1 | (value >> bit & 1);
    return reversed;
}
WL_SHIM u32 reverse_bits(u32 value) { return u32(reverse_bits(u64(value)) >> 32); }
}
