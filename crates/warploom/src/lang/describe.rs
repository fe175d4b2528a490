//! How types and constants describe themselves to the translator.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::{Range, RangeFrom, RangeFull, RangeTo, RangeToInclusive};
use std::sync::Arc;

use warploom_codegen::{Constant, Scalar, Type};

use super::hidden::{discriminant, enumeration, structure};
use super::{Complex, bf16, f16};

/// A type that device code can hold. `#[device]` implements it for a struct or enum.
///
/// # Safety
/// The description must be true to the type's layout and fields.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in device code",
    label = "not a device type",
    note = "mark your own struct or enum #[device]; to pass a function, wrap it in a closure"
)]
pub unsafe trait DeviceType {
    /// Its layout.
    fn describe() -> Type;

    /// Its value, for baking into a kernel.
    fn constant(&self) -> Constant;
}

/// Plain data that means the same on every device, so that arrays can hold it and kernels can take it by value.
///
/// Numbers, `bool`, and arrays, tuples and `#[device]` `Copy` types made of those are elements.
///
/// # Safety
/// It must hold no address, and [`DeviceType::describe`] must give its exact layout.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to a device",
    note = "an element is a number, or an array, tuple or #[device] `Copy` type of elements"
)]
pub unsafe trait Element: DeviceType + Copy + Send + Sync + 'static {}

const _: () = assert!(usize::BITS == 64, "Warploom needs a 64-bit host, as GPUs do");

macro_rules! scalars {
    ($($ty:ty: $scalar:ident, $bits:expr;)*) => {$(
        // SAFETY: the dialect's scalar has the same size and meaning.
        unsafe impl DeviceType for $ty {
            fn describe() -> Type {
                Type::Scalar(Scalar::$scalar)
            }

            fn constant(&self) -> Constant {
                Constant::Bits(Scalar::$scalar.wrap($bits(*self) as i128))
            }
        }
        // SAFETY: as above.
        unsafe impl Element for $ty {}
    )*};
}

scalars! {
    bool: Bool, u8::from; f32: F32, f32::to_bits; f64: F64, f64::to_bits;
    u8: U8, u8::from; u16: U16, u16::from; u32: U32, u32::from; u64: U64, u64::from; usize: U64, usize::from;
    i8: I8, i8::from; i16: I16, i16::from; i32: I32, i32::from; i64: I64, i64::from; isize: I64, isize::from;
}

/// Describes other crates' types whose fields are public.
macro_rules! structs {
    ($($name:literal $ty:ty, <$($generic:ident),*> { $($field:tt: $part:ty),* })*) => {$(
        // SAFETY: every field is listed, at rustc's own offset.
        unsafe impl<$($generic: DeviceType),*> DeviceType for $ty {
            fn describe() -> Type {
                structure::<Self, _>($name, || [$((stringify!($field), offset_of!(Self, $field), <$part>::describe())),*])
            }

            fn constant(&self) -> Constant {
                Constant::Parts(vec![$(self.$field.constant()),*])
            }
        }
    )*};
}

structs! {
    "Complex" Complex<T>, <T> { re: T, im: T }
    "Range" Range<T>, <T> { start: T, end: T }
    "RangeFrom" RangeFrom<T>, <T> { start: T }
    "RangeTo" RangeTo<T>, <T> { end: T }
    "RangeToInclusive" RangeToInclusive<T>, <T> { end: T }
    "RangeFull" RangeFull, <> {}
}

// SAFETY: it is two elements.
unsafe impl<T: Element> Element for Complex<T> {}

macro_rules! tuples {
    ($(($($field:tt $part:ident)*))*) => {$(
        structs!("Tuple" ($($part,)*), <$($part),*> { $($field: $part),* });
        // SAFETY: it is made of elements.
        unsafe impl<$($part: Element),*> Element for ($($part,)*) {}
    )*};
}

tuples! {
    () (0 A) (0 A 1 B) (0 A 1 B 2 C) (0 A 1 B 2 C 3 D) (0 A 1 B 2 C 3 D 4 E) (0 A 1 B 2 C 3 D 4 E 5 F)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G) (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H) (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J) (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L)
}

macro_rules! halves {
    ($($ty:ident)*) => {$(
        // SAFETY: it is a transparent `u16`.
        unsafe impl DeviceType for $ty {
            fn describe() -> Type {
                structure::<Self, _>(stringify!($ty), || [("bits", 0, u16::describe())])
            }

            fn constant(&self) -> Constant {
                Constant::Parts(vec![self.to_bits().constant()])
            }
        }
        // SAFETY: as above.
        unsafe impl Element for $ty {}
    )*};
}

halves!(f16 bf16);

/// Describes a type whose description and value are each one expression.
macro_rules! described {
    ($([$($generics:tt)*] $ty:ty: $describe:expr, |$this:pat_param| $constant:expr;)*) => {$(
        // SAFETY: each description below is what the translator makes of that type.
        unsafe impl<$($generics)*> DeviceType for $ty {
            fn describe() -> Type {
                $describe
            }

            fn constant(&self) -> Constant {
                let $this = self;
                $constant
            }
        }
    )*};
}

described! {
    [T: DeviceType, const N: usize] [T; N]: Type::Array(Arc::new(T::describe()), N), |all| all[..].constant();
    [T: DeviceType] [T]: Type::Slice(Arc::new(T::describe())), |all| Constant::Parts(all.iter().map(T::constant).collect());
    [T: DeviceType + ?Sized] &T: T::describe().reference(false), |to| Constant::Reference(Box::new(T::constant(to)));
    [T: DeviceType + ?Sized] &mut T: T::describe().reference(true), |to| Constant::Reference(Box::new(T::constant(to)));
    [T: DeviceType] *const T: T::describe().pointer(), |to| if to.is_null() { Constant::Zero } else { to.addr().constant() };
    [T: DeviceType] *mut T: T::describe().pointer(), |to| to.cast_const().constant();
    [T: ?Sized] PhantomData<T>: structure::<Self, _>("PhantomData", || []), |_| Constant::Zero;
    [T: DeviceType] Option<T>: T::describe().optional(),
        |option| option.as_ref().map_or(Constant::Zero, |value| Constant::Parts(vec![true.constant(), value.constant()]));
    [] Ordering: enumeration::<Self>("Ordering", &[("Less", -1), ("Equal", 0), ("Greater", 1)]),
        |ordering| discriminant::<Self>(*ordering as i128);
}

// SAFETY: it is made of elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}
// SAFETY: it has no bytes.
unsafe impl<T: Send + Sync + 'static + ?Sized> Element for PhantomData<T> {}
// SAFETY: it is an `i8`.
unsafe impl Element for Ordering {}
