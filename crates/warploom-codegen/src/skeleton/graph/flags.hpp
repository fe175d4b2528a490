// Call it after a fence.
WL_FN void raise_flag(const Arguments& arguments, u32 place, u32 stamp) {
    wl::store_relaxed(words_of(arguments.state) + place, stamped(stamp, 0));
}

// The edges whose flags a thread has yet to see. It looks at a batch of them at a time, and then moves on by `step`.
struct Edges {
    static constexpr u32 BATCH = 4;
    u32 next, end, step;

    // Goes on as far as the flags are up, and says whether that is to the end. It never waits.
    WL_FN bool advance(const Arguments& arguments, u32 stamp) {
        for (; next < end; next += step) {
            u32 places[BATCH];
            WL_UNROLL for (u32 edge = 0; edge < BATCH; ++edge) {
                places[edge] = arguments.places[arguments.predecessors[next + edge < end ? next + edge : next]];
            }
            bool are_up = true;
            WL_UNROLL for (u32 edge = 0; edge < BATCH; ++edge) {
                are_up &= has_stamp(wl::load_relaxed(words_of(arguments.state) + places[edge]), stamp);
            }
            if (!are_up) return false;
        }
        return true;
    }
};

// The block's next piece. There is another barrier before it draws again.
WL_FN u32 draw_ticket(const Arguments& arguments) {
    WL_SHARED u32 ticket;
    if (wl::thread() == 0) ticket = wl::atomic_add(&header_of(arguments.state).tickets, 1);
    wl::barrier();
    return ticket;
}
