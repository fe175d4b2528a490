//! Warploom's attribute macros. Use them through the `warploom` crate.

mod body;
mod device;

use proc_macro::TokenStream;

/// Marks a function, `impl`, trait, struct or fieldless enum for use in kernels.
///
/// The item stays ordinary Rust that the host can use too. Put the attribute above `#[derive(PartialEq)]`, so that
/// kernels can compare the type.
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    device::expand(options.into(), item.into()).into()
}
