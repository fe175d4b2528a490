//! Write a parallel kernel once, in Rust, and run it on CPUs and GPUs.
//!
//! Three things stay apart: *what* runs (a [`kernel`](macro@kernel)), *over what* (a [`Launch`], with an optional
//! [`Policy`]) and *where* (a [`Stream`] of a [`Device`]).
//!
//! ```
//! use warploom::prelude::*;
//!
//! #[kernel]
//! fn heat(#[index] [i, j]: [usize; 2], next: &mut f64, u: View<f64, 2>, k: f64) {
//!     let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
//!     *next = u[[i, j]] + k * (around - 4.0 * u[[i, j]]);
//! }
//!
//! #[kernel]
//! fn value<T: Real>(x: &T) -> T {
//!     *x
//! }
//!
//! let stream = Device::best()?.stream()?;
//! let u = Array::from_fn([64, 64], |index| if index == [32, 32] { 8.0 } else { 0.0 }, &stream)?;
//! let mut next = Array::zeros([64, 64], &stream)?;
//! heat(&mut next, &u, 0.125).over([1..63, 1..63]).run(&stream)?;
//! assert_eq!(value(&next).reduce(Sum, &stream)?.get()?, 8.0);
//! # Ok::<(), warploom::Error>(())
//! ```

extern crate self as warploom;

mod algorithm;
mod array;
pub mod atomic;
mod backend;
mod device;
mod error;
mod graph;
pub mod lang;
mod launch;
mod offsets;
mod parameter;
mod policy;
mod reducer;
mod stream;
mod sync;
mod team;

pub use algorithm::{Draws, Philox, Sort, SortKey, sort, sort_by_key};
pub use array::{
    Array, ArrayBase, ArrayList, ArrayListMut, ArrayView, ArrayViewMut, ListBase, PinnedMemory, Scalar, UnpooledMemory,
};
pub use array::{Exclusive, Foreign, MAX_RANK, Order, Owned, Ranges, Shape, Shared, Storage, StorageMut, ViewStorage};
pub use atomic::{Atomic, AtomicInteger, Summand};
pub use bytemuck::Zeroable;
pub use device::{Device, Finding};
pub use error::{Error, Result};
pub use graph::WorkGraph;
pub use lang::{Complex, DeviceType, Element, Fault, Field, Integer, Number, Ordered, Real, bf16, c32, c64, f16};
pub use launch::GraphLaunch;
pub use launch::{Bounds, Kernel, Launch, Pending, Report, Scan, Scanning};
pub use offsets::{OffsetInteger, Offsets, Spans};
pub use parameter::{Accumulate, Atomics, Coordinates, Cut, Position, Scratch, Tile, Tiles};
pub use parameter::{Arg, Binding, Constant, LaunchIndex, Row, Scatter, Slice, SliceMut, View, ViewList, ViewMut};
pub use parameter::{InputViews, Inputs};
pub use policy::{BlockReduce, BlockReduceAtomic, Grid, GridStride, Merge, Policy, ThreadDirect, Tiling};
pub use reducer::{All, Any, BitAnd, BitOr, BitXor, Count, Extreme, Max, MaxAt, Min, MinAt, Product, Reducer, Sum};
pub use stream::{Event, Recording, Stream};
pub use team::{Private, Team, Thread};
#[cfg(feature = "emulated")]
pub use warploom_driver::emulated::Options as EmulatedOptions;
pub use warploom_driver::{Error as DriverError, Limits, Platform, Properties};
pub use warploom_macros::{Argument, device, kernel};

/// What most programs need. It has no free functions, so none of yours can be mistaken for one of its.
pub mod prelude {
    pub use warploom_macros::{Argument, device, kernel};

    pub use crate::{Accumulate, Atomic, AtomicInteger, Atomics, Summand};
    pub use crate::{All, Any, BitAnd, BitOr, BitXor, Count, MaxAt, MinAt, Product, Scan};
    pub use crate::{Arg, Binding, Constant, Row, Scatter, View, ViewList, ViewMut};
    pub use crate::{Array, ArrayList, ArrayListMut, ArrayView, ArrayViewMut, Order, Scalar};
    pub use crate::{BlockReduce, BlockReduceAtomic, GridStride, Policy, ThreadDirect, Tiling};
    pub use crate::{Complex, Element, Field, Integer, Number, Ordered, Real, bf16, c32, c64, f16};
    pub use crate::{Device, Max, Min, Reducer, Stream, Sum};
    pub use crate::{InputViews, Inputs, WorkGraph};
    pub use crate::{OffsetInteger, Offsets, Private, Scratch, Spans, Team, Thread, Tile};
}

/// What `#[kernel]` and `#[derive(Argument)]` expand to.
#[doc(hidden)]
pub mod plumbing {
    pub use warploom_codegen::Function;

    pub use crate::launch::{Body, Definition, launch};
    pub use crate::parameter::{Assemble, Fields, reinterpret};
}
