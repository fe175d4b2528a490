// Runs part of a wide level, each node soon after it is ready. The loop is the whole wave's.
WL_FN bool run_part(const Arguments& arguments, u32 place, u32 end, u32 stamp) {
    // Lanes that run together share their fences, so those that are ready stay for this many more polls.
    constexpr u32 PATIENCE = 8;
    bool pending = place < end, ok = true;
    const u32 node = pending ? arguments.order[place] : 0;
    Edges edges = {arguments.offsets[node], arguments.offsets[node + 1], Edges::BATCH};
    for (u32 polls = 0, idle_polls = 0;; wl::pause()) {
        const bool is_ready = pending && edges.advance(arguments, stamp);
        const u64 waiting = wl::ballot(pending && !is_ready);
        idle_polls = wl::ballot(is_ready) != 0 && idle_polls <= PATIENCE ? idle_polls + 1 : 0;
        if (is_ready && (waiting == 0 || idle_polls > PATIENCE)) {
            wl::fence();
            ok = run_node(arguments, node);
            wl::fence();
            if (ok) raise_flag(arguments, place, stamp);
            pending = false;
        } else if (pending && gives_up(arguments.status, polls)) {
            pending = ok = false;
        }
        if (wl::ballot(pending) == 0) return !wl::barrier_any(!ok);
    }
}

// Runs a stretch of narrow levels with only barriers between them. Every later node waits for one of its last level, so
// the count of finished tasks stops at this one's number, and says that all before it have finished.
WL_FN bool run_stretch(const Arguments& arguments, u32 task, u32 level, u32 first, u32 end, u32 stamp) {
    bool ok = true;
    if (wl::thread() == 0 && task > 0) {
        for (u32 polls = 0; ok && wl::load_acquire(&header_of(arguments.state).finished_tasks) < task; wl::pause()) {
            ok = !gives_up(arguments.status, polls);
        }
    }
    for (u32 start = first; start < end;) {
        const u32 place = start + wl::thread();
        start = arguments.level_starts[++level];
        const u32 node = place < start ? arguments.order[place] : 0;
        if (wl::barrier_any(!ok)) return false;
        if (place < start) ok = run_node(arguments, node);
    }
    if (wl::barrier_any(!ok)) return false;
    wl::fence();
    if (task + 1 < arguments.pieces) {
        for (u32 place = first + wl::thread(); place < end; place += threads()) raise_flag(arguments, place, stamp);
    }
    return true;
}

WL_FN void work(const Arguments& arguments, u32 stamp) {
    for (u32 task; (task = draw_ticket(arguments)) < arguments.pieces;) {
        const u32* row = arguments.tasks + 2 * u64(task);
        const u32 first = row[0], level = row[1], end = row[2];
        const bool ok = level == NO_LEVEL ? run_part(arguments, first + wl::thread(), end, stamp)
                                          : run_stretch(arguments, task, level, first, end, stamp);
        if (!ok) return;
        if (wl::thread() == 0) {
            wl::fence();
            wl::atomic_add(&header_of(arguments.state).finished_tasks, 1);
        }
    }
}
