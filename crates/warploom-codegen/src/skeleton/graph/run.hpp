// A block's first thread leaves `work` only when the others have done with the header. The last to do so resets it.
WL_FN void run(const Arguments& arguments) {
    const u32 stamp = stamp_of(arguments.state);
    if (!wl::barrier_any(arguments.status.control->faulted != 0)) work(arguments, stamp);
    if (wl::thread() != 0) return;
    Header& header = header_of(arguments.state);
    wl::fence();
    if (wl::atomic_add(&header.finished_blocks, 1) + 1 < wl::blocks()) return;
    wl::fence();
    header.tickets = header.finished_tasks = header.finished_blocks = 0;
    header.launches = stamp;
    if (stamp == ~0u) {
        // The stamps have run out, so they start again with clean words.
        for (u64 word = 0; word < arguments.state_words; ++word) words_of(arguments.state)[word] = 0;
        header.launches = 0;
    }
}
