//! Warploom's GPU back ends: they allocate, copy, compile, launch and wait.
