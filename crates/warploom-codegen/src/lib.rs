//! Translates Warploom's kernels to C++.
