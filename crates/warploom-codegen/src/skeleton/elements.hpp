struct Axis { i64 lower; u64 extent; u64 multiplier; u64 shift; };
template <class T> struct Strided { T* pointer; i64 strides[6]; };

// Takes the coordinate along an axis out of a point's number.
WL_FN Count take(Count& position, const Axis& axis) {
    const Count quotient = (wl::multiply_high(position, Count(axis.multiplier)) + position) >> u32(axis.shift);
    const Count remainder = position - quotient * Count(axis.extent);
    position = quotient;
    return remainder;
}

// Neighbouring elements in registers. Where they are ALIGNED, they move in one access.
template <class T, int WIDTH> struct Pack { T at[WIDTH]; };
template <int BYTES> struct alignas(BYTES) Access { u32 words[BYTES / 4]; };

template <bool ALIGNED, int WIDTH, class T> WL_FN Pack<T, WIDTH> load(const T* first, i64 stride) {
    if constexpr (ALIGNED) {
        return wl::bit_cast<Pack<T, WIDTH>>(*(const Access<sizeof(T) * WIDTH>*)first);
    } else {
        Pack<T, WIDTH> pack;
        // An element that is only to be written may hold anything, so it is copied as a struct and not read as a T.
        typedef Pack<T, 1> One;
        WL_UNROLL for (int lane = 0; lane < WIDTH; ++lane) *(One*)&pack.at[lane] = *(const One*)(first + lane * stride);
        return pack;
    }
}

template <bool ALIGNED, int WIDTH, class T> WL_FN void store(T* first, i64 stride, const Pack<T, WIDTH>& pack) {
    if constexpr (ALIGNED) {
        *(Access<sizeof(T) * WIDTH>*)first = wl::bit_cast<Access<sizeof(T) * WIDTH>>(pack);
    } else {
        WL_UNROLL for (int lane = 0; lane < WIDTH; ++lane) first[lane * stride] = pack.at[lane];
    }
}
