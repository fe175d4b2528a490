//! The kernel language on every device, against plain Rust.

#[macro_use]
mod agreement;

mod control;
mod data;
mod faults;
mod functions;
mod numbers;

#[allow(unused, unused_comparisons, arithmetic_overflow, clippy::all)]
mod random {
    include!(concat!(env!("OUT_DIR"), "/random.rs"));
}

#[test]
fn what_a_gpu_cannot_run_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
