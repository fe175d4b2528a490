// Visits up to PACKS packs of points, `step` apart, of a mapping that has one group.
template <bool WHOLE, int LANES, int PACKS, class Sink>
WL_FN bool visit(const Arguments& arguments, Count first, Count step, Count end, bool skip, Sink& sink) {
    return visit<WHOLE, LANES, PACKS, false>(arguments, Batch{{{first}}, {{step}}, {{end}}}, skip, sink);
}

// Visits this thread's share of the points: its batch of each of its block's tiles, and then in the last block what
// lies before and after the whole packs. Which points a thread gets depends only on their numbers. It stops at its
// first fault.
template <class Sink> WL_FN void walk(const Arguments& arguments, bool skip, Sink& sink) {
    const Count count = Count(arguments.count), head = EDGES ? Count(arguments.head) : 0;
    const Count end = head + (count - head) / WIDTH * WIDTH;
    Batch batch;
    for (Count tile = wl::block(); batch_of(arguments, tile, head, end, batch); tile += wl::blocks()) {
        if constexpr (UNGUARDED) {
            // With no branch between its calls, a thread issues the loads of all before it waits for any.
            if (has(batch, ITEMS - 1)) {
                if (!visit<true, WIDTH, ITEMS, true>(arguments, batch, skip, sink)) return;
                continue;
            }
        }
        if (TILED && !has(batch, 0)) continue;
        if (!visit<true, WIDTH, ITEMS, false>(arguments, batch, skip, sink)) return;
    }
    if constexpr (EDGES) {
        // With no edges a thread ends at once: asking for its block again would show in a short launch.
        if ((head == 0 && end == count) || wl::block() != wl::blocks() - 1) return;
        for (Count edge = wl::thread(); edge < head + (count - end); edge += threads()) {
            if (!visit<false, 1, 1>(arguments, edge < head ? edge : edge - head + end, 1, count, skip, sink)) return;
        }
    }
}
