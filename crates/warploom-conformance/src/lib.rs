//! Checks that every device runs Warploom's kernel language as rustc does. All of it is in `tests/`.
