// Walks the points between the opening and the closing of the block's private copies. Every thread comes back.
template <class Sink> WL_FN bool traverse(const Arguments& arguments, bool skip, Sink& sink) {
    open(arguments);
    walk(arguments, skip, sink);
    close(arguments);
    return true;
}
