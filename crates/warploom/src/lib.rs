//! Write a parallel kernel once, in Rust, and run it on CPUs and GPUs.
