//! The standard operator traits, for types whose operators also run on a GPU.
//!
//! `#[device]` on an `impl std::ops::Mul` implements [`Mul`] too, and on a generic function it adds [`Mul`] wherever a
//! bound names the standard trait. Only host code that is generic over operators has to name these.

use std::any::type_name;
use std::cmp::Ordering;

use warploom_codegen::Function;

use super::fault::{Cause, catch, raise};
use super::hidden::{Slot, pair};
use super::{Call, Callee, DeviceType};

/// A primitive, or a reference to one: the translator knows their operators.
#[doc(hidden)]
pub trait Primitive: Copy {
    /// The value and the type's least value, if it is an integer.
    fn integer(self) -> Option<(i128, i128)>;
}

impl<T: Primitive> Primitive for &T {
    #[inline(always)]
    fn integer(self) -> Option<(i128, i128)> {
        T::integer(*self)
    }
}

#[inline(always)]
#[track_caller]
fn check_division(dividend: impl Primitive, divisor: impl Primitive) {
    match (dividend.integer(), divisor.integer()) {
        (_, Some((0, _))) => raise(Cause::DivisionByZero),
        (Some((value, least)), Some((-1, _))) if value == least => raise(Cause::DivisionOverflow),
        _ => {}
    }
}

/// The values of two integers, and the least that the first one's type has.
type Integers = Option<[i128; 3]>;

/// Runs `plain`, which is `+`, `-` or `*`, in a debug build. An overflow is a fault at the caller's line, except that
/// in an `index` a `usize` wraps, and leaves the fault to the bounds check.
#[doc(hidden)]
#[track_caller]
pub fn debugged<T>(operands: Integers, symbol: char, index: bool, plain: impl FnOnce() -> T) -> T {
    let Some([left, right, least]) = operands else { return plain() };
    let exact = match symbol {
        '+' => left + right,
        '-' => left - right,
        _ => left.wrapping_mul(right),
    };
    if exact.wrapping_sub(least) >> (8 * size_of::<T>()).min(64) == 0 {
        return plain();
    }
    if index && least == 0 && type_name::<T>() == "usize" {
        // SAFETY: `T` is `usize`, since the name of any other type has a path or punctuation.
        return unsafe { std::mem::transmute_copy(&(exact as usize)) };
    }
    // Only the caller's own operator knows whether its crate checks for overflow.
    let Ok(wrapped) = catch(plain) else { raise(Cause::Panic(format!("{left} {symbol} {right} overflows"))) };
    wrapped
}

/// Declares an operator's trait, and implements it for primitives.
macro_rules! operators {
    ($($name:ident $(<$right:ident>)? $symbol:literal: $twin:ident($this:ty) -> $result:ty = $method:ident $(| $cpu:ident)? $(& $integers:ident)? $(, $check:ident)?;)*) => {$(
        #[doc = concat!("`", $symbol, "` in device code.")]
        #[diagnostic::on_unimplemented(
            message = "this operator on `{Self}` cannot run on a device",
            note = "put #[device] on its `impl`; if an operand is a reference, dereference it"
        )]
        pub trait $name$(<$right = Self>)?: std::ops::$name$(<$right>)? + Sized {
            #[doc(hidden)]
            fn $twin(self: $this $(, right: $right)?) -> Call<$result, impl Callee>;
            $(
                /// The operator as a release build runs it on the CPU, where an operand may be an `f16` or `bf16`.
                #[doc(hidden)]
                #[inline(always)]
                fn $cpu(self: $this, right: R) -> $result {
                    std::ops::$name::$method(self, right)
                }
            )?
            $(
                #[doc(hidden)]
                fn $integers(&self, _right: &R) -> Integers {
                    None
                }
            )?
            $(
                #[doc(hidden)]
                #[inline(always)]
                fn $check(&self, _divisor: &R) {}
            )?
        }

        #[diagnostic::do_not_recommend]
        impl<L: Primitive + std::ops::$name$(<$right>, $right: Primitive)?> $name$(<$right>)? for L {
            fn $twin(self: $this $(, right: $right)?) -> Call<$result, impl Callee> {
                pair(std::ops::$name::$method(self $(, right as $right)?), Function::primitive)
            }
            $(
                fn $integers(&self, right: &R) -> Integers {
                    let (Some((left, least)), Some((right, _))) = (self.integer(), right.integer()) else { return None };
                    Some([left, right, least])
                }
            )?
            $(
                #[inline(always)]
                #[track_caller]
                fn $check(&self, divisor: &R) {
                    check_division(self, divisor);
                }
            )?
        }
    )*};
}

operators! {
    Neg "-a": neg_on_device(Self) -> Self::Output = neg;
    Not "!a": not_on_device(Self) -> Self::Output = not;
    Add<R> "a + b": add_on_device(Self) -> Self::Output = add | add_on_cpu & integers;
    Sub<R> "a - b": sub_on_device(Self) -> Self::Output = sub | sub_on_cpu & integers;
    Mul<R> "a * b": mul_on_device(Self) -> Self::Output = mul | mul_on_cpu & integers;
    Div<R> "a / b": div_on_device(Self) -> Self::Output = div | div_on_cpu, check_divisor;
    Rem<R> "a % b": rem_on_device(Self) -> Self::Output = rem, check_divisor;
    BitAnd<R> "a & b": bitand_on_device(Self) -> Self::Output = bitand;
    BitOr<R> "a | b": bitor_on_device(Self) -> Self::Output = bitor;
    BitXor<R> "a ^ b": bitxor_on_device(Self) -> Self::Output = bitxor;
    Shl<R> "a << b": shl_on_device(Self) -> Self::Output = shl;
    Shr<R> "a >> b": shr_on_device(Self) -> Self::Output = shr;
    AddAssign<R> "a += b": add_assign_on_device(&mut Self) -> () = add_assign | add_assign_on_cpu;
    SubAssign<R> "a -= b": sub_assign_on_device(&mut Self) -> () = sub_assign | sub_assign_on_cpu;
    MulAssign<R> "a *= b": mul_assign_on_device(&mut Self) -> () = mul_assign | mul_assign_on_cpu;
    DivAssign<R> "a /= b": div_assign_on_device(&mut Self) -> () = div_assign | div_assign_on_cpu, check_divisor;
    RemAssign<R> "a %= b": rem_assign_on_device(&mut Self) -> () = rem_assign, check_divisor;
    BitAndAssign<R> "a &= b": bitand_assign_on_device(&mut Self) -> () = bitand_assign;
    BitOrAssign<R> "a |= b": bitor_assign_on_device(&mut Self) -> () = bitor_assign;
    BitXorAssign<R> "a ^= b": bitxor_assign_on_device(&mut Self) -> () = bitxor_assign;
    ShlAssign<R> "a <<= b": shl_assign_on_device(&mut Self) -> () = shl_assign;
    ShrAssign<R> "a >>= b": shr_assign_on_device(&mut Self) -> () = shr_assign;
}

/// `==` and `!=` in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared on a device",
    note = "put #[device] on its `impl PartialEq`, or above its #[derive(PartialEq)]"
)]
pub trait PartialEq<R: ?Sized = Self>: std::cmp::PartialEq<R> {
    #[doc(hidden)]
    fn eq_on_device(&self, other: &R) -> Call<bool, impl Callee>;
}

/// `<`, `<=`, `>` and `>=` in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be ordered on a device",
    note = "write its `impl PartialOrd` by hand, and put #[device] on it"
)]
pub trait PartialOrd<R: ?Sized = Self>: std::cmp::PartialOrd<R> + PartialEq<R> {
    #[doc(hidden)]
    fn partial_cmp_on_device(&self, other: &R) -> Call<Option<Ordering>, impl Callee>;
}

// The translator follows references by itself, so these use their target's function.
impl<L: PartialEq<R>, R> PartialEq<&R> for &L {
    fn eq_on_device(&self, other: &&R) -> Call<bool, impl Callee> {
        L::eq_on_device(self, other)
    }
}

impl<L: PartialOrd<R>, R> PartialOrd<&R> for &L {
    fn partial_cmp_on_device(&self, other: &&R) -> Call<Option<Ordering>, impl Callee> {
        L::partial_cmp_on_device(self, other)
    }
}

macro_rules! primitives {
    ($($ty:ident)*: |$value:pat_param| $integer:expr) => {$(
        impl Primitive for $ty {
            #[inline(always)]
            fn integer(self) -> Option<(i128, i128)> {
                let $value = self;
                $integer
            }
        }

        impl PartialEq for $ty {
            fn eq_on_device(&self, other: &Self) -> Call<bool, impl Callee> {
                pair(self == other, Function::primitive)
            }
        }

        impl PartialOrd for $ty {
            #[inline(always)]
            fn partial_cmp_on_device(&self, other: &Self) -> Call<Option<Ordering>, impl Callee> {
                pair(self.partial_cmp(other), || Function { result: Option::<Ordering>::describe(), ..Function::primitive() })
            }
        }
    )*};
}

primitives!(bool f32 f64: |_| None);
primitives!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize: |value| Some((value as i128, Self::MIN as i128)));

/// `a[i]` in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be indexed by `{I}` on a device",
    note = "put #[device] on its `impl Index`"
)]
pub trait Index<I>: std::ops::Index<I> {
    #[doc(hidden)]
    fn index_on_device(&self, index: I) -> Call<&Self::Output, impl Callee>;

    #[doc(hidden)]
    fn index_noting_types(&self, index: I, _types: Slot<(*const Self, I)>) -> Call<&Self::Output, impl Callee> {
        self.index_on_device(index)
    }
}

/// `a[i] = …` in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written by `{I}` on a device",
    note = "put #[device] on its `impl IndexMut`"
)]
pub trait IndexMut<I>: std::ops::IndexMut<I> + Index<I> {
    #[doc(hidden)]
    fn index_mut_on_device(&mut self, index: I) -> Call<&mut Self::Output, impl Callee>;
}
