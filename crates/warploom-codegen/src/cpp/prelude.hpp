// What Rust does differently from C++.
namespace wl {

// Rust's cast from a float to an integer: NaN gives 0, and the rest saturates. `beyond` is the greatest value plus 1.
template <class To, class From> WL_FN To saturate(From value, From lowest, From beyond, To least, To greatest) {
    return value != value ? To(0) : value <= lowest ? least : value >= beyond ? greatest : To(value);
}

// Any value moves between lanes as whole words.
template <class T> struct alignas(alignof(T) > 4 ? alignof(T) : 4) WholeWords { T value; };
#define WL_BY_WORDS(name)                                                                   \
    template <class T> WL_FN T name##_value(T value, u32 argument) {                        \
        struct Words { u32 at[sizeof(WholeWords<T>) / 4]; };                                \
        Words words = bit_cast<Words>(WholeWords<T>{value});                                \
        WL_UNROLL for (u32 at = 0; at < sizeof words / 4; ++at) words.at[at] = name(words.at[at], argument); \
        return bit_cast<WholeWords<T>>(words).value;                                        \
    }
WL_BY_WORDS(shuffle) WL_BY_WORDS(shuffle_up) WL_BY_WORDS(shuffle_down) WL_BY_WORDS(shuffle_xor)

// Shared room for one value from each wave of the largest block.
template <class T> WL_FN T* slots_like(T*) {
    WL_SHARED T slots[1024 / MIN_WAVE_WIDTH];
    return slots;
}

// Shared room for one value.
template <class T> WL_FN T* slot_like(T*) {
    WL_SHARED T slot[1];
    return slot;
}

// Lets the compiler move neighbouring parts of an element 16 bytes at a time.
template <class T> WL_FN T* well_aligned(T* pointer) { return (T*)__builtin_assume_aligned(pointer, 16); }

template <class Cx> WL_FN u32 team_size(Cx& cx) { return team_size_of(cx); }

// A work graph's mail, which its skeleton delivers.
template <class T> WL_FN T blank(const T*) { return T{}; }
template <class Cx, class Places, class T> WL_FN bool receive(Cx& cx, const u64* state, const Places& places, T* into) {
    return receive_mail(cx, state, places, into);
}

}  // namespace wl
