//! Reads slots into the items that a syntax tree refers to. The bounds here are what refuse unmarked code.

use warploom_codegen::Item;

use super::Slot;
use crate::lang::twin::conjure;
use crate::lang::{Callee, DeviceType, Element, never, ops, tree_of};

#[inline(always)]
pub fn ty<T: DeviceType>(_: Slot<T>) -> Item {
    Item::Type(T::describe)
}

#[inline(always)]
pub fn callee<C: Callee>(_: Slot<C>) -> Item {
    Item::Callee(C::tree)
}

#[inline(always)]
pub fn path<F>(_: Slot<F>) -> Item {
    Item::Path(std::any::type_name::<F>)
}

pub fn constant<T: DeviceType, F: Fn() -> T + Copy>(_: Slot<(T, F)>) -> Item {
    Item::Constant(|| (T::describe(), conjure::<F>()().constant()))
}

pub fn format<P: Element, F: Fn(P) -> String + Copy>(_: Slot<(P, F)>) -> Item {
    /// # Safety
    /// `payload` must start with a `P`.
    unsafe fn format<P: Element, F: Fn(P) -> String + Copy>(payload: &[u8]) -> String {
        // SAFETY: the caller vouches for the bytes.
        conjure::<F>()(unsafe { payload[..size_of::<P>()].as_ptr().cast::<P>().read_unaligned() })
    }
    Item::Format(format::<P, F>)
}

pub fn neg<T: ops::Neg>(_: Slot<T>) -> Item {
    Item::Callee(tree_of(|| T::neg_on_device(never())))
}

pub fn not<T: ops::Not>(_: Slot<T>) -> Item {
    Item::Callee(tree_of(|| T::not_on_device(never())))
}

/// `(&slot).index_mut_item()` finds this if the type can be written by index, and otherwise [`ReadOnly`].
pub trait Writable {
    fn index_mut_item(&self) -> Item;
}

impl<T: ops::IndexMut<I> + ?Sized, I> Writable for Slot<(*const T, I)> {
    fn index_mut_item(&self) -> Item {
        Item::Callee(tree_of(|| T::index_mut_on_device(never(), never())))
    }
}

pub trait ReadOnly {
    fn index_mut_item(&self) -> Item;
}

impl<T: ops::Index<I> + ?Sized, I> ReadOnly for &Slot<(*const T, I)> {
    fn index_mut_item(&self) -> Item {
        Item::Callee(tree_of(|| T::index_on_device(never(), never())))
    }
}

macro_rules! operators {
    ($($method:ident $name:ident $twin:ident,)*) => {$(
        pub fn $method<L: ops::$name<R>, R>(_: Slot<(L, R)>) -> Item {
            Item::Callee(tree_of(|| L::$twin(never(), never())))
        }
    )*};
}

operators! {
    add Add add_on_device, add_assign AddAssign add_assign_on_device,
    sub Sub sub_on_device, sub_assign SubAssign sub_assign_on_device,
    mul Mul mul_on_device, mul_assign MulAssign mul_assign_on_device,
    div Div div_on_device, div_assign DivAssign div_assign_on_device,
    rem Rem rem_on_device, rem_assign RemAssign rem_assign_on_device,
    bitand BitAnd bitand_on_device, bitand_assign BitAndAssign bitand_assign_on_device,
    bitor BitOr bitor_on_device, bitor_assign BitOrAssign bitor_assign_on_device,
    bitxor BitXor bitxor_on_device, bitxor_assign BitXorAssign bitxor_assign_on_device,
    shl Shl shl_on_device, shl_assign ShlAssign shl_assign_on_device,
    shr Shr shr_on_device, shr_assign ShrAssign shr_assign_on_device,
    eq PartialEq eq_on_device, partial_cmp PartialOrd partial_cmp_on_device,
}
