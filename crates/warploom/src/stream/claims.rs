//! Keeps a replay apart from other uses of its arrays.
//!
//! A recording uses arrays without borrowing them, so for those arrays alone the rule of one writer or many readers
//! is kept at run time. All of a call's arrays are claimed at once, so claims cannot deadlock.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::Result;
use crate::array::Use;
use crate::error::refuse;
use crate::sync::lock;

struct Table {
    /// A claim's number, a buffer's address, and whether it is written.
    held: Vec<(u64, usize, bool)>,
    next_number: u64,
    waiting: usize,
}

static TABLE: Mutex<Table> = Mutex::new(Table { held: Vec::new(), next_number: 0, waiting: 0 });
static RELEASED: Condvar = Condvar::new();

/// The right to use some recorded arrays, until it is dropped.
pub(super) struct Claim(u64);

impl Claim {
    #[cold]
    pub fn of_uses(uses: &[Use<'_>]) -> Result<Self> {
        let wanted = || {
            uses.iter().flat_map(|used| {
                let recorded = used.buffers().iter().filter(|buffer| buffer.is_recorded());
                recorded.map(|buffer| (Arc::as_ptr(buffer).addr(), used.writes))
            })
        };
        let mut table = lock(&TABLE);
        while wanted().any(|(buffer, writes)| table.held.iter().any(|held| held.1 == buffer && (held.2 || writes))) {
            // A pool thread may be running this call on top of the very one that it would wait for.
            if rayon::current_thread_index().is_some() {
                refuse!("a recorded array is in use elsewhere, and a thread of rayon's pool cannot wait for it");
            }
            table.waiting += 1;
            table = RELEASED.wait(table).unwrap_or_else(PoisonError::into_inner);
            table.waiting -= 1;
        }
        table.next_number += 1;
        let number = table.next_number;
        table.held.extend(wanted().map(|(buffer, writes)| (number, buffer, writes)));
        Ok(Self(number))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut table = lock(&TABLE);
        table.held.retain(|held| held.0 != self.0);
        if table.waiting > 0 {
            RELEASED.notify_all();
        }
    }
}
