// The tile that a block works on, and the stamp that this launch puts on what it publishes.
struct Ticket { u32 tile; u32 stamp; };

// Keeps each point's accumulator at its place in the tile.
struct Stage {
    Accumulator* staged;
    Count first;

    WL_FN bool take(Context& cx, const Result& value, Count position) {
        Accumulator lifted;
        if (!reducer_lift(cx, lifted, value, position)) return false;
        staged[u32(position - first)] = lifted;
        return true;
    }
};

template <class Shuffle> WL_FN Accumulator shuffled(const Accumulator& value, Shuffle shuffle) {
    Words<Accumulator> words = to_words(value);
    WL_UNROLL for (u32 word = 0; word < words.COUNT; ++word) words.at[word] = shuffle(words.at[word]);
    return from_words(words);
}

struct Up {
    u32 distance;
    WL_FN u32 operator()(u32 word) const { return wl::shuffle_up(word, distance); }
};

// The join of the values of this lane and of those below it.
WL_FN Accumulator wave_scan(Context& cx, Accumulator value) {
    WL_UNROLL for (u32 distance = 1; distance < wl::wave_width(); distance *= 2) {
        const Accumulator below = shuffled(value, Up{distance});
        if (wl::thread() % wl::wave_width() >= distance) value = join(cx, below, value);
    }
    return value;
}

// Tiles find their prefixes in a tree of totals, where a node has as many children as a wave has lanes. Level 0 has the
// tiles' own totals, and the last tile under a node publishes that node's. What comes before a tile is then the elder
// siblings of each of its ancestors. So the order of the joins is fixed, and no chain of waits is longer than the tree
// is high.
struct Tree {
    // Each word is 32 bits of a total under a stamp, so it needs no fence and is never cleared.
    u64* words;
    u32 tiles;
    Ticket ticket;

    static WL_FN u32 shift(u32 level) { return level * (wl::wave_width() == 32 ? 5 : 6); }

    WL_FN bool has(u32 level) const { return level < LEVELS && u64(ticket.tile) >> shift(level) != 0; }

    // Whether this tile is the last under its ancestor at a level.
    WL_FN bool closes(u32 level) const { return ((ticket.tile + 1) & ((1ull << shift(level)) - 1)) == 0; }

    WL_FN u64* node(u32 level, u32 number) const {
        for (u32 lower = 0; lower < level; ++lower) number += tiles >> shift(lower);
        return words + u64(number) * Words<Accumulator>::COUNT;
    }

    WL_FN void publish(u32 level, const Accumulator& total) const {
        u64* to = node(level, ticket.tile >> shift(level));
        const Words<Accumulator> parts = to_words(total);
        WL_UNROLL for (u32 word = 0; word < parts.COUNT; ++word) {
            wl::store_relaxed(to + word, u64(ticket.stamp) << 32 | parts.at[word]);
        }
    }

    // The whole wave waits for the elder siblings of this tile's ancestor. Its last lane gets their total.
    WL_FN Accumulator elders(Context& cx, u32 level) const {
        const u32 own = ticket.tile >> shift(level), lane = wl::thread() % wl::wave_width();
        const u64* from = node(level, own - own % wl::wave_width() + lane);
        Words<Accumulator> parts = to_words(identity(cx));
        for (bool waiting = lane < own % wl::wave_width();; wl::pause()) {
            if (waiting) {
                waiting = false;
                WL_UNROLL for (u32 word = 0; word < parts.COUNT; ++word) {
                    const u64 stamped = wl::load_relaxed(from + word);
                    parts.at[word] = u32(stamped);
                    waiting |= u32(stamped >> 32) != ticket.stamp;
                }
            }
            if (wl::ballot(waiting) == 0) return wave_scan(cx, from_words(parts));
        }
    }

    // The same, and if this tile closes the level above, publishes that node.
    WL_FN Accumulator climb(Context& cx, u32 level, Accumulator total) const {
        const bool closing = closes(level + 1);
        for (u32 lower = closing ? 0 : level;; ++lower) {
            const Accumulator before = elders(cx, lower);
            if (closing && is_last_lane()) total = join(cx, before, total);
            if (lower < level) continue;
            if (closing && is_last_lane()) publish(level + 1, total);
            return before;
        }
    }

    static WL_FN bool is_last_lane() { return wl::thread() % wl::wave_width() == wl::wave_width() - 1; }
};

// The high half of the state's first word counts launches, and the low half this launch's tickets.
WL_FN Ticket draw(const Arguments& arguments) {
    const u32 tiles = u32(arguments.tiles), draws = wl::blocks() < tiles ? tiles + wl::blocks() : tiles;
    const u64 drawn = wl::atomic_add(arguments.state, 1);
    const Ticket ticket = {u32(drawn), u32(drawn >> 32) + 1};
    if (ticket.tile == draws - 1) wl::store_relaxed(arguments.state, u64(ticket.stamp) << 32);
    return ticket;
}

// Stamps wrap. Each launch renews one old stamp, so that none lives to be taken for a new one.
WL_FN void renew_stamp(const Arguments& arguments, u32 stamp) {
    u64* word = arguments.state + 1 + stamp % u32(arguments.state_words);
    const u64 seen = wl::load_relaxed(word);
    if (u32(seen >> 32) != stamp) wl::atomic_compare_exchange(word, seen, u64(stamp - 1) << 32);
}

WL_FN void deliver(const Arguments& arguments, Context& cx, bool faulted, const Accumulator& total) {
    if (CAN_FAULT && !faulted) {
        wl::fence();
        faulted = wl::load_relaxed(&arguments.status.control->faulted) != 0;
    }
    Output output = {};
    faulted = faulted || !reducer_finish(cx, output, total);
    if (!faulted && arguments.appends) ((Output*)arguments.results)[i64(arguments.count) * arguments.stride] = output;
    if (arguments.ticket != 0) publish((u64*)arguments.total, u32(arguments.ticket), faulted, output);
    else if (!faulted && arguments.total) *(Output*)arguments.total = output;
}

WL_FN void scan_tile(const Arguments& arguments, bool faulted, Ticket ticket) {
    WL_SHARED Accumulator staged[CAPACITY];
    WL_SHARED Accumulator waves[(MAX_THREADS + wl::MIN_WAVE_WIDTH - 1) / wl::MIN_WAVE_WIDTH];
    WL_SHARED Accumulator levels[LEVELS];
    Context cx = {arguments.status};
    const Tree tree = {arguments.state + 1, u32(arguments.tiles), ticket};
    const u32 wave = wl::thread() / wl::wave_width(), wave_count = threads() / wl::wave_width();
    const Count first = Count(ticket.tile) * Count(arguments.tile_points), left = Count(arguments.count) - first;
    u32 points = u32(left < arguments.tile_points ? left : arguments.tile_points);

    // Neighbouring threads call the kernel at neighbouring points.
    Stage stage = {staged, first};
    const u32 step = threads() * WIDTH, packed = points / WIDTH * WIDTH;
    bool sound = true;
    for (u32 place = wl::thread() * WIDTH; sound && place < packed; place += step * ITEMS) {
        sound = visit<true, WIDTH, ITEMS>(arguments, first + place, step, first + packed, faulted, stage);
    }
    if (WIDTH > 1 && sound && packed + wl::thread() < points) {
        sound = visit<false, 1, 1>(arguments, first + packed + wl::thread(), 1, first + points, faulted, stage);
    }
    // A tile with a fault goes on as an empty one, because others are waiting for its total.
    faulted = wl::barrier_any(faulted || !sound);
    if (faulted) {
        points = 0;
        wl::fence();
    }

    // Each thread scans a run of its own. Runs have an odd length, so they start in different banks.
    const u32 start = wl::thread() * u32(arguments.run), end = start + arguments.run < points ? start + arguments.run : points;
    Accumulator running = identity(cx);
    for (u32 place = start; place < end; ++place) running = join(cx, running, staged[place]);
    running = wave_scan(cx, running);
    if (Tree::is_last_lane()) waves[wave] = running;
    const Accumulator lanes_before = shuffled(running, Up{1});
    wl::barrier();
    Accumulator total = identity(cx);
    WL_UNROLL for (u32 other = 0; other < wave_count; ++other) {
        if (other == wave) running = total;
        total = join(cx, total, waves[other]);
    }
    const bool is_last = ticket.tile + 1 == tree.tiles;
    if (wl::thread() == 0 && !is_last) tree.publish(0, total);
    if (wl::thread() % wl::wave_width() != 0) running = join(cx, running, lanes_before);
    for (u32 place = start; place < end; ++place) {
        const Accumulator before = running;
        running = join(cx, running, staged[place]);
        staged[place] = arguments.inclusive ? running : before;
    }

    // Waves take a level each.
    for (u32 level = wave; tree.has(level); level += wave_count) {
        const Accumulator before = tree.climb(cx, level, total);
        if (Tree::is_last_lane()) levels[level] = before;
    }
    wl::barrier();
    Accumulator prefix = identity(cx);
    for (u32 level = 0; tree.has(level); ++level) prefix = join(cx, levels[level], prefix);

    Output* results = (Output*)arguments.results + i64(first + wl::thread()) * arguments.stride;
    for (u32 place = wl::thread(); place < points; place += threads(), results += threads() * arguments.stride) {
        Output output;
        if (reducer_finish(cx, output, join(cx, prefix, staged[place]))) *results = output;
    }
    const bool holds_last_point = points == 0 ? wl::thread() == 0 : start < points && end == points;
    if (is_last && holds_last_point) deliver(arguments, cx, faulted, join(cx, prefix, running));
}

// Tiles are handed out by ticket, so a block only ever waits for blocks that are running.
WL_FN void run(const Arguments& arguments) {
    WL_SHARED Ticket drawn;
    const bool faulted = arguments.status.control->faulted != 0;
    do {
        Ticket ticket = {};
        if (arguments.tiles > 1) {
            if (wl::thread() == 0) drawn = draw(arguments);
            wl::barrier();
            ticket = drawn;
            if (ticket.tile >= arguments.tiles) return;
        }
        scan_tile(arguments, faulted, ticket);
        if (arguments.tiles > 1 && ticket.tile == 0 && wl::thread() == 0) renew_stamp(arguments, ticket.stamp);
    } while (wl::blocks() < arguments.tiles);
}
