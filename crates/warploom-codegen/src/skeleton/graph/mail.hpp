template <class T> WL_FN void send_mail(const u64* state, u32 place, u32 stamp, const T& value) {
    const Words<T> words = to_words(value);
    WL_UNROLL for (u32 word = 0; word < words.COUNT; ++word) {
        wl::store_relaxed(Mail<T>::box(state, place) + word, stamped(stamp, words.at[word]));
    }
}

// Each wave takes slices of a level, so its lanes wait only for other waves, and may do so in lockstep.
WL_FN void work(const Arguments& arguments, u32 stamp) {
    const u32 lane = wl::thread() % wl::wave_width();
    for (bool ok = true; ok;) {
        const u32 slice = wl::shuffle(lane == 0 ? wl::atomic_add(&header_of(arguments.state).tickets, 1) : 0, 0);
        if (slice >= arguments.pieces) break;
        const u32 place = arguments.slices[slice] + lane;
        if (place < arguments.slices[slice + 1]) {
            const u32 node = arguments.order[place];
            ok = run_node(arguments, node);
            if (ok) send_mail(arguments.state, place, stamp, result_of(arguments, node));
        }
        ok = wl::ballot(!ok) == 0;
    }
    wl::barrier();
}
