//! Writes random functions for the suite to run as plain Rust and as kernels.
//!
//! `WARPLOOM_RANDOM_SEED` picks other functions, and `WARPLOOM_RANDOM_KERNELS` says how many.

mod program;

use std::fmt::Write;
use std::path::PathBuf;

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=generator");
    let first = setting("WARPLOOM_RANDOM_SEED", 1);
    let mut text = String::new();
    for seed in first..first + setting("WARPLOOM_RANDOM_KERNELS", 10) {
        let _ = writeln!(text, "agree! {{ seed_{seed}:\n{}}}", program::function(seed));
    }
    std::fs::write(PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it")).join("random.rs"), text)
}
