// Visits this thread's share of the points: whole packs, and then in block 0 what lies before and after them.
// Which points a thread gets depends only on their numbers. It stops at its first fault.
template <class Sink> WL_FN void walk(const Arguments& arguments, bool skip, Sink& sink) {
    const Count count = Count(arguments.count), head = WIDTH > 1 ? Count(arguments.head) : 0;
    const Count end = head + (count - head) / WIDTH * WIDTH;
    const Count step = Count(threads()) * WIDTH, tile = step * ITEMS;
    for (Count first = head + wl::block() * tile + wl::thread() * WIDTH; first < end; first += wl::blocks() * tile) {
        if (!visit<true, WIDTH, ITEMS>(arguments, first, step, end, skip, sink)) return;
    }
    if constexpr (WIDTH > 1) {
        if (wl::block() != 0) return;
        for (Count edge = wl::thread(); edge < head + (count - end); edge += threads()) {
            if (!visit<false, 1, 1>(arguments, edge < head ? edge : edge - head + end, 1, count, skip, sink)) return;
        }
    }
}
