struct Fold {
    Accumulator total;

    WL_FN bool take(Context& cx, const Result& value, Count position) {
        Accumulator lifted;
        if (!reducer_lift(cx, lifted, value, position)) return false;
        total = join(cx, total, lifted);
        return true;
    }
};

// The total of all threads of the block, in thread 0. A barrier must come between two calls.
WL_FN Accumulator block_total(Context& cx, Accumulator total) {
    WL_SHARED Accumulator waves[(MAX_THREADS + wl::MIN_WAVE_WIDTH - 1) / wl::MIN_WAVE_WIDTH];
    const u32 lane = wl::thread() % wl::wave_width();
    WL_UNROLL for (u32 distance = wl::wave_width() / 2; distance > 0; distance /= 2) {
        Words<Accumulator> words = to_words(total);
        WL_UNROLL for (u32 word = 0; word < words.COUNT; ++word) words.at[word] = wl::shuffle_down(words.at[word], distance);
        if (lane < distance) total = join(cx, total, from_words(words));
    }
    if (lane == 0) waves[wl::thread() / wl::wave_width()] = total;
    wl::barrier();
    if (wl::thread() == 0) {
        for (u32 wave = 1; wave < threads() / wl::wave_width(); ++wave) total = join(cx, total, waves[wave]);
    }
    return total;
}

// Whether this is the last block to get here. If so, it sees what thread 0 of each block wrote before.
WL_FN bool is_last_block(Control* control) {
    bool last = false;
    if (wl::thread() == 0) {
        wl::fence();
        last = wl::atomic_add(&control->finished, 1) == wl::blocks() - 1;
        wl::fence();
        if (last) control->finished = 0;
    }
    return wl::barrier_any(last);
}

template <int BYTES> struct Unsigned { typedef u32 Type; };
template <> struct Unsigned<8> { typedef u64 Type; };

// Each gives the total of all blocks to thread 0 of the last, and says whether this is that block.
template <class T> WL_FN bool merge_atomically(const Arguments& arguments, Context& cx, T& total) {
    typedef typename Unsigned<sizeof(T)>::Type Bits;
    Bits* shared = (Bits*)&arguments.status.control->total;
    // The word holds its difference from the identity, so that it can start and end as zero.
    const Bits neutral = ADDS ? 0 : wl::bit_cast<Bits>(identity(cx));
    if (wl::thread() == 0) {
        if constexpr (ADDS) {
            wl::atomic_add((T*)shared, total);
        } else {
            for (Bits seen = wl::load_relaxed(shared);;) {
                const Bits joined = wl::bit_cast<Bits>(join(cx, wl::bit_cast<T>(Bits(seen ^ neutral)), total)) ^ neutral;
                const Bits found = joined == seen ? seen : wl::atomic_compare_exchange(shared, seen, joined);
                if (found == seen) break;
                seen = found;
            }
        }
    }
    if (!is_last_block(arguments.status.control)) return false;
    if (wl::thread() == 0) total = wl::bit_cast<T>(Bits(wl::atomic_exchange(shared, 0) ^ neutral));
    return true;
}

template <class T> WL_FN bool merge_in_order(const Arguments& arguments, Context& cx, T& total) {
    Words<T>* partials = (Words<T>*)arguments.partials;
    if (wl::thread() == 0) partials[wl::block()] = to_words(total);
    if (!is_last_block(arguments.status.control)) return false;
    total = identity(cx);
    for (u32 block = wl::thread(); block < wl::blocks(); block += threads()) {
        total = join(cx, total, from_words(partials[block]));
    }
    total = block_total(cx, total);
    return true;
}

template <class T> WL_FN bool merge(const Arguments& arguments, Context& cx, T& total) {
    if constexpr (ATOMIC && sizeof(T) >= 4) return merge_atomically(arguments, cx, total);
    else return merge_in_order(arguments, cx, total);
}

// Counts a block whose team has left after a fault. If it is the last, it says that there is no result.
WL_FN void retire(const Arguments& arguments) {
    Control* control = arguments.status.control;
    if (wl::thread() != 0) return;
    wl::fence();
    if (wl::atomic_add(&control->finished, 1) != wl::blocks() - 1) return;
    wl::fence();
    control->finished = 0;
    control->total = 0;
    if (TO_HOST) publish((u64*)arguments.result, u32(arguments.ticket), true, Output{});
}

WL_FN void run(const Arguments& arguments) {
    Context cx = {arguments.status};
    bool faulted = arguments.status.control->faulted != 0;
    Fold fold = {identity(cx)};
    if (!traverse(arguments, faulted, fold)) return retire(arguments);
    Accumulator total = block_total(cx, fold.total);
    if (wl::blocks() > 1 && !merge(arguments, cx, total)) return;
    if (wl::thread() != 0) return;

    if (CAN_FAULT) faulted = wl::load_relaxed(&arguments.status.control->faulted) != 0;
    Output output = {};
    faulted = faulted || !reducer_finish(cx, output, total);
    if (TO_HOST) publish((u64*)arguments.result, u32(arguments.ticket), faulted, output);
    else if (!faulted) *(Output*)arguments.result = output;
}
