//! What a marked function's twin returns: the function's result, and a type that stands for its syntax tree.

use std::marker::PhantomData;

use warploom_codegen::Function;

use super::hidden::Slot;

/// A zero-sized stand-in for one generic instance of a marked function.
pub trait Callee: Copy {
    /// Describes the function.
    fn tree() -> Function;
}

impl<F: Fn() -> Function + Copy> Callee for F {
    fn tree() -> Function {
        Function { path: std::any::type_name::<F>(), ..conjure::<F>()() }
    }
}

/// The result `R` of a call, and the function `C` that gave it.
///
/// `OPAQUE` says that `R` holds an `impl Trait`, and so is not the same type as the function's own result.
pub struct Call<R, C, const OPAQUE: bool = false>(R, PhantomData<C>);

#[doc(hidden)]
#[inline(always)]
pub fn pair<R, C: Callee, const OPAQUE: bool>(result: R, _callee: C) -> Call<R, C, OPAQUE> {
    Call(result, PhantomData)
}

#[doc(hidden)]
impl<R, C> Call<R, C, false> {
    /// Gives a plain call of the function the same result type, from which its generics may have to be inferred.
    pub fn beside(self, _plain: R) -> Self {
        self
    }
}

#[doc(hidden)]
impl<R, C> Call<R, C, true> {
    pub fn beside<P>(self, _plain: P) -> Self {
        self
    }
}

impl<R, C, const OPAQUE: bool> Call<R, C, OPAQUE> {
    /// What the function returned.
    #[inline(always)]
    pub fn result(self) -> R {
        self.0
    }

    #[doc(hidden)]
    pub fn through(self, _callee: Slot<C>) -> R {
        self.0
    }
}

/// The only value of a closure that captures no data.
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "the closure captures a value") };
    // SAFETY: `F` has no bytes, and the macros pass only closures whose captures are slots, which are always valid.
    unsafe { std::mem::zeroed() }
}

/// The tree of the function whose twin `call` calls. The closure never runs.
pub fn tree_of<R, C: Callee>(_call: impl FnOnce() -> Call<R, C>) -> fn() -> Function {
    C::tree
}

/// An argument of any type, for a closure that never runs.
pub fn never<T>() -> T {
    unreachable!("this code exists only for its types")
}
