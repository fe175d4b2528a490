// After a fault these give a valid accumulator all the same, so that every thread reaches its barriers.
WL_FN Accumulator identity(Context& cx) {
    Accumulator accumulator = {};
    reducer_identity(cx, accumulator);
    return accumulator;
}

WL_FN Accumulator join(Context& cx, const Accumulator& left, const Accumulator& right) {
    Accumulator joined;
    return reducer_join(cx, joined, left, right) ? joined : left;
}
