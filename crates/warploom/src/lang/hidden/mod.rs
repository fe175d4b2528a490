//! What the macros' output calls. None of it is for users, and any of it may change.

#![allow(missing_docs)]

pub mod item;
mod slot;

use std::cell::RefCell;

use warploom_codegen::{self as codegen, Enum, Item, Layout, Scalar};
pub use warploom_codegen::{Binary, Body, Builtin, Constant, Function, Type};

use super::Element;
use super::fault::{Cause, raise};
pub use super::library::source::{counting, mirrored, through};
pub use super::library::standard::{from_fn, from_raw_parts, from_raw_parts_mut, max, min, replace, swap};
pub use super::twin::pair;
pub use slot::*;

/// The traits whose methods device code can call without importing them.
pub mod methods {
    pub use super::item::{ReadOnly as _, Writable as _};
    pub use crate::lang::library::iterate::{IntoIterate as _, Iterate as _, IterateBack as _};
    pub use crate::lang::library::option::{BoolMethods as _, OptionMethods as _};
    pub use crate::lang::library::pointer::{ConstPointerMethods as _, MutPointerMethods as _};
    pub use crate::lang::library::slice::{ArrayMethods as _, SliceMethods as _};
    pub use crate::lang::library::source::RangeMethods as _;
    pub use crate::lang::library::standard::{Convert as _, ElementMethods as _, OrderMethods as _};
    pub use crate::lang::library::standard::{DoubleOrder as _, SingleOrder as _};
    pub use crate::lang::number::{Bits as _, ComplexMethods as _};
    pub use crate::lang::ops::{Index as _, IndexMut as _, PartialOrd as _};
    pub use crate::lang::{Field as _, Integer as _, Number as _, Ordered as _, Real as _};
}

/// Device code imports each function that it calls over this name. A marked one brings a type, which hides this one.
pub mod unmarked {
    #[diagnostic::on_unimplemented(
        message = "device code cannot call this function, because it is not marked #[device]",
        label = "not marked #[device]",
        note = "put #[device] on the function; call one of the standard library by its full path, as in `std::mem::swap`"
    )]
    pub trait __Marked {}

    pub struct __Function<T = ()>(T);

    impl<T> __Function<T>
    where
        Self: __Marked,
    {
        pub fn on_device() {}
    }

    pub type __Callee = __Function;
}

/// An index in device code, whose check reports a fault and does not panic.
pub struct At<I>(pub I);

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

/// `!`, which stable Rust lets only a function return.
pub type Never = <fn() -> ! as Returns>::Output;

/// Makes any expression a call, which needs no parentheses.
#[inline(always)]
pub fn pass<T>(value: T) -> T {
    value
}

#[cold]
#[inline(never)]
#[track_caller]
pub fn fail<P: Element>(values: P, format: impl Fn(P) -> String) -> ! {
    raise(Cause::Panic(format(values)))
}

#[inline(never)]
pub fn print<P: Element>(values: P, format: impl Fn(P) -> String) {
    print!("{}", format(values));
}

pub fn function<const N: usize>(parameters: [Type; N], result: Type, body: Body) -> Function {
    Function { path: "", parameters: parameters.into(), result, body }
}

pub fn tree(file: &'static str, syntax: &'static [u8], items: &[Item]) -> Body {
    Body::Tree { file, syntax, items: items.to_vec() }
}

type Member = (&'static str, usize, Type);

/// Describes the struct `T` from each field's name, offset and type.
pub fn structure<T, const N: usize>(name: &'static str, fields: fn() -> [Member; N]) -> Type {
    const { assert!(!std::mem::needs_drop::<T>(), "a type that implements `Drop` cannot be used in device code") };
    let layout = Layout { size: size_of::<T>(), align: align_of::<T>() };
    describe_once(name, std::any::type_name::<T>(), layout, &|| fields().into())
}

/// A struct that points to its own kind would be described for ever, so the inner one has no fields to use.
fn describe_once(name: &'static str, path: &'static str, layout: Layout, fields: &dyn Fn() -> Vec<Member>) -> Type {
    thread_local! {
        static OPEN: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    }
    if OPEN.with_borrow(|open| open.contains(&path)) {
        return Type::record(name, codegen::StructKind::Plain, []);
    }
    OPEN.with_borrow_mut(|open| open.push(path));
    let fields = fields().into_iter().map(|(name, offset, ty)| codegen::Field { name: name.into(), ty, offset });
    OPEN.with_borrow_mut(Vec::pop);
    Type::structure(name, fields.collect(), layout)
}

pub fn enumeration<T>(name: &'static str, variants: &[(&'static str, i128)]) -> Type {
    let storage = Scalar::integer(size_of::<T>(), variants.iter().any(|(_, discriminant)| *discriminant < 0));
    Type::Enum(Enum { name, storage, variants: variants.to_vec() }.into())
}

pub fn discriminant<T>(value: i128) -> Constant {
    Constant::Bits(Scalar::integer(size_of::<T>(), false).wrap(value))
}
