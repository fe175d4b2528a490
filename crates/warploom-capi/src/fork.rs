//! Threads for a forked child, which inherits rayon's global pool without them.
//!
//! Plain launches do without helpers that never come. The solver's triangular solves would wait for them.

use std::process;
use std::sync::OnceLock;

use rayon::ThreadPoolBuilder;
use warploom_solve::Outcome;

use crate::status::{Result, fail};

static FIRST_USER: OnceLock<u32> = OnceLock::new();

/// Must precede any launch.
pub fn note_use() {
    FIRST_USER.get_or_init(process::id);
}

/// Runs a solve, in a pool of its own if the global one is another process's.
pub fn with_threads(solve: &mut (dyn FnMut() -> warploom::Result<Outcome> + Send)) -> Result<Outcome> {
    if FIRST_USER.get() == Some(&process::id()) {
        return Ok(solve()?);
    }
    match ThreadPoolBuilder::new().build() {
        Ok(pool) => Ok(pool.install(solve)?),
        Err(error) => fail!(InternalError, "a forked process cannot start its threads: {error}"),
    }
}
