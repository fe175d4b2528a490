// What a stream's graphs share. Each launch leaves the counters zero, and stamps its words with a number of its own, so
// that none of them has to be cleared. Counters that are busy at the same time are on different cache lines.
struct Header {
    alignas(128) u32 tickets;
    alignas(128) u32 finished_tasks;
    alignas(128) u32 finished_blocks;
    alignas(128) u32 launches;
};
static_assert(sizeof(Header) == HEADER_BYTES, "the words follow the header");

WL_FN Header& header_of(const u64* state) { return *(Header*)state; }
WL_FN u64* words_of(const u64* state) { return (u64*)state + HEADER_BYTES / 8; }
WL_FN u32 stamp_of(const u64* state) { return header_of(state).launches + 1; }
WL_FN u64 stamped(u32 stamp, u32 word) { return u64(stamp) << 32 | word; }
WL_FN bool has_stamp(u64 word, u32 stamp) { return u32(word >> 32) == stamp; }

// Counts a poll in vain. Now and then it asks whether a node has faulted, since its successors would wait for ever.
WL_FN bool gives_up(const Status& status, u32& polls) {
    return ++polls % 64 == 0 && wl::load_relaxed(&status.control->faulted) != 0;
}

struct Discard {
    WL_FN bool take(Context&, const Result&, Count) { return true; }
};

WL_FN bool run_node(const Arguments& arguments, u32 node) {
    Discard sink;
    return visit<false, 1, 1>(arguments, node, 1, Count(arguments.count), false, sink);
}

// Waits for the stamps on the mail of some places, and takes the values. It is false if the launch has faulted.
template <class Places, class T> WL_FN bool receive_mail(Context& cx, const u64* state, const Places& places, T* into) {
    constexpr u32 BATCH = sizeof(Places) / 4, WORDS = Words<T>::COUNT, NO_PLACE = ~0u;
    // Lanes that go on together share their instructions, so one that has its mail stays for this many more polls.
    constexpr u32 PATIENCE = 8;
    const u32 stamp = stamp_of(state);
    u64 mail[BATCH][WORDS];
    WL_UNROLL for (u32 input = 0; input < BATCH; ++input) {
        WL_UNROLL for (u32 word = 0; word < WORDS; ++word) {
            mail[input][word] = stamped(places.at[input] == NO_PLACE ? stamp : 0, 0);
        }
    }
    for (u32 polls = 0, idle_polls = 0;;) {
        WL_UNROLL for (u32 input = 0; input < BATCH; ++input) {
            WL_UNROLL for (u32 word = 0; word < WORDS; ++word) {
                if (has_stamp(mail[input][word], stamp)) continue;
                mail[input][word] = wl::load_relaxed(words_of(state) + u64(places.at[input]) * WORDS + word);
            }
        }
        u32 wrong_bits = 0;
        WL_UNROLL for (u32 input = 0; input < BATCH; ++input) {
            WL_UNROLL for (u32 word = 0; word < WORDS; ++word) wrong_bits |= u32(mail[input][word] >> 32) ^ stamp;
        }
        const bool has_all = wrong_bits == 0;
        if (!wl::any_here(!has_all) || (has_all && ++idle_polls > PATIENCE)) break;
        if (gives_up(cx.status, polls)) return false;
        wl::pause();
    }
    WL_UNROLL for (u32 input = 0; input < BATCH; ++input) {
        Words<T> words;
        WL_UNROLL for (u32 word = 0; word < WORDS; ++word) words.at[word] = u32(mail[input][word]);
        into[input] = from_words<T>(words);
    }
    return true;
}
