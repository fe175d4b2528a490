//! The four policies that SUNDIALS has.

use super::{Grid, Merge, Policy};
use crate::{Device, Result};

/// One thread for each point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadDirect {
    threads: u32,
}

impl ThreadDirect {
    /// Blocks of `threads`, as many as it takes.
    pub const fn new(threads: u32) -> Self {
        Self { threads }
    }
}

impl Policy for ThreadDirect {
    fn grid(&self, items: u64) -> Grid {
        Grid { blocks: items.div_ceil(self.threads.max(1).into()), threads: self.threads }
    }
}

/// A fixed grid, whose threads stride through the points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridStride(Grid);

impl GridStride {
    /// `blocks` blocks of `threads`.
    pub const fn new(threads: u32, blocks: u64) -> Self {
        Self(Grid { blocks, threads })
    }
}

impl Policy for GridStride {
    fn grid(&self, _items: u64) -> Grid {
        self.0
    }
}

macro_rules! block_reduce {
    ($(#[$documentation:meta])* $name:ident, $merge:expr) => {
        $(#[$documentation])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(Grid);

        impl $name {
            /// `blocks` blocks of `threads`, which must be whole waves. With 0 blocks, each thread gets two points.
            pub const fn new(threads: u32, blocks: u64) -> Self {
                Self(Grid { blocks, threads })
            }
        }

        impl Policy for $name {
            fn grid(&self, items: u64) -> Grid {
                reduction_grid(self.0, items)
            }

            fn check(&self, device: &Device) -> Result<()> {
                self.grid(1).check_reduction(device)
            }

            fn merge(&self) -> Merge {
                $merge
            }
        }
    };
}

block_reduce! {
    /// A reduction whose last block merges the results of all, in order. It is repeatable.
    BlockReduce, Merge::Ordered
}

block_reduce! {
    /// A reduction whose blocks merge their results atomically. A sum of floats varies from run to run.
    BlockReduceAtomic, Merge::Atomic
}

fn reduction_grid(asked: Grid, items: u64) -> Grid {
    match asked.blocks {
        0 => Grid { blocks: items.div_ceil(2 * u64::from(asked.threads.max(1))), ..asked },
        _ => asked,
    }
}
