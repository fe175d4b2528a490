//! Warploom's attribute macros. Use them through the `warploom` crate.

mod argument;
mod binding;
mod body;
mod device;
mod kernel;

use proc_macro::TokenStream;

/// Marks a function, `impl`, trait, struct or fieldless enum for use in kernels.
///
/// The item stays ordinary Rust that the host can use too. Put the attribute above `#[derive(PartialEq)]`, so that
/// kernels can compare the type.
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    device::expand(options.into(), item.into()).into()
}

/// Turns a function of one index into one that takes whole arrays and returns a `Launch` of it.
///
/// | In the kernel | The caller passes |
/// |---|---|
/// | `#[index] i: usize`, any integer or an array of them | nothing |
/// | `T` | a value, or a `&Scalar<T>` on the device |
/// | `#[constant] n: T` | a value, which a GPU compiles in |
/// | `&T`, `&mut T`: this index's element | an array, a view or a list |
/// | `View<T, N>`, `&[T]`: read anywhere | an array or a view |
/// | `ViewMut<T, M>`, `Row<T>`, `&mut [T]`: this index's own part | a mutable array with more axes than the launch |
/// | `Scatter<T, N>`: written anywhere, unsafely | a mutable array |
/// | `ViewList<T>` | a list |
/// | a struct that derives `Argument` | its `Args` twin |
///
/// What it returns can be reduced. An `unsafe fn` gives an unsafe launch. `#[kernel(contract)]` lets a GPU fuse
/// products and sums, so that its results may differ from the CPU's.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a `#[device]` struct of kernel parameters be one parameter.
///
/// For `Mesh` it declares `MeshArgs`, with the same fields, in which a caller puts the argument for each. A field
/// may be marked `#[constant]`. The struct's type parameters must be `Element`s.
#[proc_macro_derive(Argument, attributes(constant))]
pub fn argument(item: TokenStream) -> TokenStream {
    argument::expand(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
