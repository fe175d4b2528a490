//! The operations that make one number of a vector. Each is a reducer, and is run in the same three ways.

mod extremes;
mod norms;
mod products;

pub use extremes::{OneBased, Position, iamax, iamax_into, iamin, iamin_into};
pub use norms::{asum, asum_into, nrm2, nrm2_into};
pub use products::{dot, dot_into, dot_wide, dot_wide_into, dotc, dotc_into};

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

/// Defines an operation's function for the host and its function for the device, from its reducer.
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
    };
}

use {elements_kernel, reduction};
