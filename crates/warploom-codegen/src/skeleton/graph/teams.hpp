// Each block takes one node at a time. A thread that faults meets no other again, so it leaves them a note.
WL_FN void work(const Arguments& arguments, u32 stamp) {
    WL_SHARED u32 has_faulted;
    if (wl::thread() == 0) has_faulted = 0;
    for (u32 place; (place = draw_ticket(arguments)) < arguments.pieces;) {
        const u32 node = arguments.order[place];
        const u32 first = arguments.offsets[node] + wl::thread() * Edges::BATCH;
        Edges edges = {first, arguments.offsets[node + 1], threads() * Edges::BATCH};
        bool ok = true;
        for (u32 polls = 0;; wl::pause()) {
            const bool is_waiting = ok && !edges.advance(arguments, stamp);
            if (is_waiting) ok = !gives_up(arguments.status, polls);
            if (!wl::barrier_any(is_waiting)) break;
        }
        if (first < edges.end) wl::fence();
        if (wl::barrier_any(!ok)) return;
        if (!run_node(arguments, node)) {
            wl::atomic_or(&has_faulted, 1);
            return;
        }
        wl::barrier();
        if (has_faulted != 0) return;
        if (wl::thread() == 0) {
            wl::fence();
            raise_flag(arguments, place, stamp);
        }
    }
}
