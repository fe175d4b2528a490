//! Reads and writes matrix files for Warploom.
