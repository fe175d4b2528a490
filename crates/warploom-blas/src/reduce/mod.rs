//! The operations that make one number of a vector. Each is a reducer, and is run in the same three ways.

mod batched;
mod extremes;
mod norms;
mod products;

pub use extremes::*;
pub use norms::*;
pub use products::*;

/// Defines the kernel `$name::$name`, which hands its elements to a reducer. Errors and profilers show its name.
macro_rules! elements_kernel {
    ($name:ident([$($vector:ident),+]; $arity:literal)) => {
        mod $name {
            use warploom::prelude::*;

            #[kernel]
            pub fn $name<T: Element>($($vector: &T),+) -> [T; $arity] {
                [$(*$vector),+]
            }
        }
    };
}

/// Defines an operation's three functions from its reducer.
macro_rules! reduction {
    (
        $(#[$documentation:meta])*
        $name:ident, $into:ident, $batched:ident: fn$(<$generic:ident>)?([$($vector:ident),+]: [$data:ty; $arity:literal]) -> $output:ty = $reducer:ty
    ) => {
        super::elements_kernel!($name([$($vector),+]; $arity));

        $(#[$documentation])*
        #[inline]
        pub fn $name$(<$generic: Float>)?($($vector: impl Arg<fn(&$data)>,)+ stream: &Stream) -> Result<$output> {
            $name::$name($($vector),+).reduce(<$reducer>::default(), stream)?.get()
        }

        #[doc = concat!("[`", stringify!($name), "`] that leaves its result on the device. It does not wait, and can be recorded.")]
        #[inline]
        pub fn $into<'a $(, $generic: Float)?>(
            $($vector: impl Arg<fn(&$data)>,)+
            result: impl Into<ArrayViewMut<'a, $output, 0>>,
            stream: &Stream,
        ) -> Result<()> {
            $name::$name($($vector),+).reduce_into(<$reducer>::default(), result, stream)
        }

        #[doc = concat!("[`", stringify!($name), "`] for each vector of a batch. It does not wait, and can be recorded.")]
        pub fn $batched<'a $(, $generic: Float)?>(
            $($vector: impl $crate::Batch<$data>,)+
            results: impl Into<ArrayViewMut<'a, $output>>,
            stream: &Stream,
        ) -> Result<()> {
            let pair = super::pair!($($vector),+);
            super::batched::reduce_each::<$data, $reducer, $arity>(stringify!($batched), pair, results.into(), stream)
        }
    };
}

macro_rules! pair {
    ($x:ident) => {
        ($x, $x)
    };
    ($x:ident, $y:ident) => {
        ($x, $y)
    };
}

use {elements_kernel, pair, reduction};
