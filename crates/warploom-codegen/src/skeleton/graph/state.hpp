// What a stream's graphs share. Each launch leaves the counters zero, and stamps its words with a number of its own, so
// that none of them has to be cleared. Counters that are busy at the same time are on different cache lines.
struct Header {
    alignas(128) u32 tickets;
    alignas(128) u32 finished_tasks;
    alignas(128) u32 finished_blocks;
    alignas(128) u32 launches;
};
static_assert(sizeof(Header) == HEADER_BYTES, "the words follow the header");

constexpr u32 NO_PLACE = ~0u;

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

// A node's result as its successors poll it: each word beside a stamp.
template <class T> struct Mail {
    static constexpr u32 WORDS = Words<T>::COUNT;
    u64 at[WORDS];

    static WL_FN u64* box(const u64* state, u32 place) { return words_of(state) + u64(place) * WORDS; }

    WL_FN void load(const u64* box) {
        WL_UNROLL for (u32 word = 0; word < WORDS; word += 2 - WORDS % 2) {
            if constexpr (WORDS % 2 == 0) wl::load_relaxed_pair(box + word, at[word], at[word + 1]);
            else at[word] = wl::load_relaxed(box + word);
        }
    }

    // Zero once all of it has come.
    WL_FN u32 wrong_bits(u32 stamp) const {
        u32 bits = 0;
        WL_UNROLL for (u32 word = 0; word < WORDS; ++word) bits |= u32(at[word] >> 32) ^ stamp;
        return bits;
    }
};

// Waits for the mail of some places, and takes the values. It is false, and they are not values, if the launch has faulted.
template <class Places, class T> WL_FN bool receive_mail(Context& cx, const u64* state, const Places& places, T* into) {
    constexpr u32 BATCH = sizeof(Places) / 4;
    // Lanes that go on together share their instructions, so one that has a large batch stays for a few more polls.
    constexpr u32 PATIENCE = BATCH > 4 ? 8 : 0;
    const u32 stamp = stamp_of(state);
    Mail<T> mail[BATCH];
    const u64* boxes[BATCH];
    u32 wrong_bits[BATCH];
    WL_UNROLL for (u32 input = 0; input < BATCH; ++input) {
        boxes[input] = Mail<T>::box(state, places.at[input] == NO_PLACE ? 0 : places.at[input]);
        wrong_bits[input] = places.at[input] != NO_PLACE;
        WL_UNROLL for (u32 word = 0; word < Mail<T>::WORDS; ++word) mail[input].at[word] = stamped(stamp, 0);
    }
    bool ok = true;
    for (u32 polls = 0, idle_polls = 0; ok; ok = !gives_up(cx.status, polls)) {
        WL_UNROLL for (u32 input = 0; input < BATCH; ++input) if (wrong_bits[input] != 0) mail[input].load(boxes[input]);
        u32 any_wrong = 0;
        WL_UNROLL for (u32 input = 0; input < BATCH; ++input) any_wrong |= wrong_bits[input] = mail[input].wrong_bits(stamp);
        if (PATIENCE > 0 && !wl::any_here(any_wrong != 0)) break;
        if (any_wrong == 0 && ++idle_polls > PATIENCE) break;
        wl::pause();
    }
    WL_UNROLL for (u32 input = 0; input < BATCH; ++input) {
        Words<Pack<T, 1>> words;
        WL_UNROLL for (u32 word = 0; word < words.COUNT; ++word) words.at[word] = u32(mail[input].at[word]);
        ((Pack<T, 1>*)into)[input] = from_words(words);
    }
    return ok;
}
