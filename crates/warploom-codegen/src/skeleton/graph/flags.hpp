// Call it after a fence.
WL_FN void raise_flag(const Arguments& arguments, u32 place, u32 stamp) {
    wl::store_relaxed(words_of(arguments.state) + place, stamped(stamp, 0));
}

// The edges whose flags a thread has yet to see. It looks at a batch of them at a time, and then moves on by `step`.
struct Edges {
    static constexpr u32 BATCH = 4;
    u32 next, end, step;
    // Those of the batch whose flags were still down.
    u32 places[BATCH] = {NO_PLACE, NO_PLACE, NO_PLACE, NO_PLACE};

    // Goes on as far as the flags are up, and says whether that is to the end. It never waits.
    WL_FN bool advance(const Arguments& arguments, u32 stamp) {
        for (;; next += step) {
            u64 flags[BATCH];
            WL_UNROLL for (u32 edge = 0; edge < BATCH; ++edge) {
                const bool is_seen = places[edge] == NO_PLACE;
                flags[edge] = is_seen ? stamped(stamp, 0) : wl::load_relaxed(words_of(arguments.state) + places[edge]);
            }
            u32 common_bits = NO_PLACE;
            WL_UNROLL for (u32 edge = 0; edge < BATCH; ++edge) {
                common_bits &= places[edge] = has_stamp(flags[edge], stamp) ? NO_PLACE : places[edge];
            }
            if (common_bits != NO_PLACE || next >= end) return common_bits == NO_PLACE;
            WL_UNROLL for (u32 edge = 0; edge < BATCH; ++edge) {
                if (next + edge < end) places[edge] = arguments.places[arguments.predecessors[next + edge]];
            }
        }
    }
};

// The block's next piece. There is another barrier before it draws again.
WL_FN u32 draw_ticket(const Arguments& arguments) {
    WL_SHARED u32 ticket;
    if (wl::thread() == 0) ticket = wl::atomic_add(&header_of(arguments.state).tickets, 1);
    wl::barrier();
    return ticket;
}
