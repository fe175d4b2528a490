// The team's size as a constant, for `wl::team_size`.
WL_FN u32 team_size_of(const Context&) { return threads(); }

// Every thread of a team has the same result, and the first hands it on. It stays with its team even if that faults.
template <class Sink> struct Leader {
    Sink& sink;

    WL_FN bool take(Context& cx, const Result& value, Count position) {
        if (wl::thread() == 0) sink.take(cx, value, position);
        return true;
    }
};

// Gives each point to a whole block. After a fault it is false, and the thread must end without meeting any other:
// barriers and shuffles do not wait for threads that have ended.
template <class Sink> WL_FN bool traverse(const Arguments& arguments, bool skip, Sink& sink) {
    if (wl::barrier_any(skip)) return false;
    open(arguments);
    Leader<Sink> leader = {sink};
    const Count count = Count(arguments.count);
    for (Count position = wl::block(); position < count; position += wl::blocks()) {
        // The next team takes over the scratch of the last.
        if (position != wl::block()) wl::barrier();
        if (!visit<false, 1, 1>(arguments, position, 1, count, false, leader)) return false;
    }
    close(arguments);
    return true;
}
