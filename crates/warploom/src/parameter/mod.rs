//! How a caller's argument becomes a kernel's parameter.
//!
//! An [`Arg`] turns into a [`Binding`], which writes one or more *leaves* into a launch's [`Arguments`]. On the CPU a
//! [`Parameter`] reads the leaves back and gives each call its value; on a GPU the skeleton does so from a [`Leaf`].
//!
//! Values and elements are known to the skeleton. Every other kind is a raw struct that implements [`Locate`], once
//! for all devices, in a file of its own: `row.rs` is the model.

#![allow(refining_impl_trait, reason = "rustc takes two spellings of one `fn(&T)` for different bounds")]

mod accumulate;
mod arguments;
mod atomics;
mod cells;
mod cut;
mod element;
mod fields;
mod index;
mod input_views;
mod inputs;
mod lease;
mod links;
mod list;
mod locate;
mod position;
mod row;
mod scatter;
mod scratch;
mod several;
mod staged;
mod tile;
mod value;
mod view;

use warploom_codegen::skeleton::{Leaf, Path};

pub use accumulate::Accumulate;
pub(crate) use accumulate::{CACHE_SLOTS, Copyable, Placement};
pub use arguments::{Arguments, Cursor};
pub(crate) use arguments::{Follow, Follower, MAX_LEAVES, Ownership, Role};
pub use atomics::Atomics;
pub(crate) use cells::{Cells, hint};
pub use cut::Cut;
pub use fields::{Assemble, Fields, reinterpret};
pub use index::LaunchIndex;
pub(crate) use index::sealed::FromPoint;
pub use input_views::InputViews;
pub use inputs::Inputs;
pub(crate) use links::{Linked, Links};
pub(crate) use list::Table;
pub use list::ViewList;
pub(crate) use locate::{Locate, Located};
pub(crate) use position::unravel;
pub use position::{Coordinates, Position};
pub use row::{Row, SliceMut, ViewMut};
pub use scatter::Scatter;
pub(crate) use scratch::ALIGNMENT as SCRATCH_ALIGNMENT;
pub use scratch::Scratch;
pub(crate) use staged::{Direction, STAGED_POINTS, Stage};
pub use tile::{Tile, Tiles};
pub use value::Constant;
pub use view::{Slice, View};

use crate::{Device, MAX_RANK, Result};

/// What a caller may pass for a kernel's parameter of type `P`, where `F` is `fn(P)`.
///
/// A library type becomes an argument by handing over to the arguments that it is made of:
///
/// ```
/// use warploom::prelude::*;
///
/// struct Temperatures(Array<f64, 2>);
///
/// #[allow(refining_impl_trait)] // rustc misreads the hidden lifetime as a stronger bound.
/// impl Arg<fn(View<f64, 2>)> for &Temperatures {
///     fn binding(self) -> impl Binding<fn(View<f64, 2>)> {
///         Arg::<fn(View<f64, 2>)>::binding(&self.0)
///     }
/// }
/// ```
///
/// Only a mutable borrow can be written:
///
/// ```compile_fail,E0277
/// # use warploom::prelude::*;
/// # #[kernel]
/// # fn clear(x: &mut f64) { *x = 0.0; }
/// # fn misuse(x: &Array<f64>, stream: &Stream) -> warploom::Result<()> {
/// clear(x.view()).run(stream)
/// # }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to this kernel, which takes it as in `{F}`",
    note = "pass `&array` for `&T`, `&[T]` or `View`; `&mut array` for `&mut T`, a row or `Scatter`; and a value or \
            `&Scalar` for `T`. Element types and ranks must match."
)]
pub trait Arg<F> {
    /// Gives up the argument to a launch.
    fn binding(self) -> impl Binding<F>;
}

/// An argument that a launch holds. Only Warploom's own argument types make one; see [`Arg`].
///
/// # Safety
///
/// `F` is `fn(P)`, where `P` is the parameter's value but for its lifetimes, which `F` leaves unnamed.
pub unsafe trait Binding<F>: Bind {}

/// Writes leaves into a launch's arguments.
///
/// # Safety
///
/// It writes what `Parameter` reads and describes, and declares all memory that the parameter can reach.
pub unsafe trait Bind {
    #[doc(hidden)]
    type Parameter: Parameter;

    #[doc(hidden)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>);

    /// Whether it is only values and the elements of contiguous vectors, all on the device and in no recording. The
    /// first vector sets `length`, and the others must have it.
    #[doc(hidden)]
    #[inline(always)]
    fn is_plain(&self, _device: &Device, _length: &mut Option<usize>) -> bool {
        false
    }
}

/// A place in a launch's index space. Axes past its rank are zero.
pub type Point = [isize; MAX_RANK];

/// How a CPU loop runs. Except in the strided fallback, all of it is literal once the loop is inlined.
#[derive(Clone, Copy)]
pub struct Mode {
    /// The axis of the innermost loop.
    pub axis: usize,
    /// Whether every element argument has a stride of one along it.
    pub unit: bool,
    /// For a kernel with no index, whose rank is known only at run time: whether that is one.
    pub line: Option<bool>,
    /// The bits of [`hint`] that hold for every view.
    pub hint: u8,
    /// About how many points the loop visits.
    pub points: usize,
    /// A `Stage`, if the hint says that rows are staged.
    pub stage: *mut u8,
}

/// The state from which a CPU loop makes a parameter for each call.
///
/// # Safety
///
/// The leaves that it describes give a GPU the same values.
pub unsafe trait Parameter: 'static {
    /// What the kernel gets, with lifetimes `'static`.
    type Value;

    /// The rank that it needs the launch to have, with its axes left as they are; otherwise zero.
    const RANK: usize = 0;

    /// Whether it has bounds checks that [`hint::PROVEN`] drops.
    const CHECKS: bool = false;

    /// How many of its leaves are rows that [`hint::STAGED`] applies to.
    const STAGEABLE: usize = 0;

    /// Adds its leaves. There is one path for each parameter that it stands for.
    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()>;

    /// Reads its leaves.
    ///
    /// # Safety
    ///
    /// The cursor is at what its binding wrote, and `mode` is true of the launch.
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self;

    /// Moves to a run of points along the innermost axis.
    ///
    /// # Safety
    ///
    /// The point is one of the launch's.
    #[inline(always)]
    unsafe fn start_run(&mut self, _first: &Point) {}

    /// Copies the staged rows of a run in or out.
    ///
    /// # Safety
    ///
    /// The run is the caller's to visit, and has at most [`STAGED_POINTS`] points.
    #[inline(always)]
    unsafe fn stage(&self, _first: &Point, _length: usize, _direction: Direction) {}

    /// The value at `point`, which is `step` places into the run.
    ///
    /// # Safety
    ///
    /// The point is one of the launch's, and is visited once.
    unsafe fn at(&self, point: &Point, step: usize) -> Self::Value;
}

/// Implements [`Arg`] for every way of passing an array, given a function from its view to its binding.
///
/// `$rank` is the rank of arrays and views; `$vector` is the parameter when the argument is a host slice instead.
macro_rules! array_arguments {
    (shared [$($generics:tt)*] $rank:tt, $parameter:ty, $vector:ty, $binding:expr) => {
        array_arguments!(@one [$($generics)* S: $crate::Storage] &$crate::ArrayBase<T, $rank, S>, $parameter, ArrayView, $rank, $binding);
        array_arguments!(@one [$($generics)*] $crate::ArrayView<'_, T, $rank>, $parameter, ArrayView, $rank, $binding);
        array_arguments!(@one [] &[T], $vector, ArrayView, 1, $binding);
        array_arguments!(@one [] &Vec<T>, $vector, ArrayView, 1, $binding);
    };
    (mutable [$($generics:tt)*] $rank:tt, $parameter:ty, $($vector:ty)?, $binding:expr) => {
        array_arguments!(@one [$($generics)* S: $crate::StorageMut] &mut $crate::ArrayBase<T, $rank, S>, $parameter, ArrayViewMut, $rank, $binding);
        array_arguments!(@one [$($generics)*] $crate::ArrayViewMut<'_, T, $rank>, $parameter, ArrayViewMut, $rank, $binding);
        $(
            array_arguments!(@one [] &mut [T], $vector, ArrayViewMut, 1, $binding);
            array_arguments!(@one [] &mut Vec<T>, $vector, ArrayViewMut, 1, $binding);
        )?
    };
    (@one [$($generics:tt)*] $argument:ty, $parameter:ty, $view:ident, $rank:tt, $binding:expr) => {
        impl<T: $crate::lang::Element, $($generics)*> $crate::Arg<$parameter> for $argument {
            #[inline]
            fn binding(self) -> impl $crate::Binding<$parameter> {
                $binding(Into::<$crate::$view<T, $rank>>::into(self))
            }
        }
    };
}
pub(crate) use array_arguments;
