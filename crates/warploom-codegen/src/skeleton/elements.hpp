struct Axis { i64 lower; u64 extent; u64 multiplier; u64 shift; };
template <class T> struct Strided { T* pointer; i64 strides[6]; };

// Takes the coordinate along an axis out of a point's number.
WL_FN Count take(Count& position, const Axis& axis) {
    const Count quotient = (wl::multiply_high(position, Count(axis.multiplier)) + position) >> u32(axis.shift);
    const Count remainder = position - quotient * Count(axis.extent);
    position = quotient;
    return remainder;
}

// Neighbouring elements in registers. By their alignment they move one by one, in one access, as 32-bit words, or as
// those between a first and a last element.
enum Fit { LOOSE, PACKED, WORDS, INNER_WORDS };
template <class T, int WIDTH> struct Pack { T at[WIDTH]; };
template <int BYTES> struct alignas(BYTES) Access { u32 words[BYTES / 4]; };

template <Fit FIT, int WIDTH, class T> WL_FN Pack<T, WIDTH> load(const T* first, i64 stride) {
    first = WL_IN_DEVICE_MEMORY(first);
    if constexpr (FIT == PACKED) {
        return wl::bit_cast<Pack<T, WIDTH>>(*(const Access<sizeof(T) * WIDTH>*)first);
    } else if constexpr (FIT != LOOSE) {
        constexpr int LEAD = FIT == INNER_WORDS;
        Pack<u16, WIDTH> halves;
        if (LEAD) halves.at[0] = *(const u16*)first, halves.at[WIDTH - 1] = *(const u16*)(first + WIDTH - 1);
        WL_UNROLL for (int lane = LEAD; lane < WIDTH - LEAD; lane += 2) {
            const u32 word = *(const u32*)(first + lane);
            halves.at[lane] = u16(word), halves.at[lane + 1] = u16(word >> 16);
        }
        return wl::bit_cast<Pack<T, WIDTH>>(halves);
    } else if constexpr (WIDTH == 1) {
        // An element that is only to be written may hold anything, so it is copied as a struct and not read as a T.
        return *(const Pack<T, 1>*)first;
    } else {
        Pack<T, WIDTH> pack;
        typedef Pack<T, 1> One;
        WL_UNROLL for (int lane = 0; lane < WIDTH; ++lane) *(One*)&pack.at[lane] = *(const One*)(first + lane * stride);
        return pack;
    }
}

template <Fit FIT, int WIDTH, class T> WL_FN void store(T* first, i64 stride, const Pack<T, WIDTH>& pack) {
    first = WL_IN_DEVICE_MEMORY(first);
    if constexpr (FIT == PACKED) {
        *(Access<sizeof(T) * WIDTH>*)first = wl::bit_cast<Access<sizeof(T) * WIDTH>>(pack);
    } else if constexpr (WIDTH == 1) {
        *first = pack.at[0];
    } else {
        WL_UNROLL for (int lane = 0; lane < WIDTH; ++lane) first[lane * stride] = pack.at[lane];
    }
}
