//! What `#[kernel]` expands to.

use std::marker::PhantomData;

use warploom_codegen::Function;

use super::{Definition, Launch};
use crate::lang::Element;
use crate::parameter::{Bind, LaunchIndex};

/// One instance of a kernel's function, whatever its caller passes.
///
/// # Safety
///
/// `tree` is the tree of the function that `call` calls, and the definition names its parameters.
pub unsafe trait Body {
    /// The type of its `#[index]`, or `()`.
    type Index: LaunchIndex;
    /// What it returns.
    type Output: Element;

    /// What all instances of the kernel share.
    fn definition() -> &'static Definition;

    /// Its syntax tree.
    fn tree() -> Function;

    /// Runs it once.
    ///
    /// # Safety
    ///
    /// `values` is the list of its other parameters. If it is an `unsafe fn`, its terms are met.
    unsafe fn call<Values>(index: Self::Index, values: Values) -> Self::Output;
}

/// A kernel together with a caller's arguments. Only [`kernel`](macro@crate::kernel) makes one.
pub trait Kernel: sealed::Sealed {
    /// What each call returns.
    type Output: Element;

    #[doc(hidden)]
    type Body: Body<Output = Self::Output>;

    #[doc(hidden)]
    type Bindings: Bind;

    #[doc(hidden)]
    fn bindings(&self) -> &Self::Bindings;
}

mod sealed {
    pub trait Sealed {}
}

pub struct Applied<B, List>(List, PhantomData<fn() -> B>);

impl<B, List> sealed::Sealed for Applied<B, List> {}

impl<B: Body, List: Bind> Kernel for Applied<B, List> {
    type Output = B::Output;
    type Body = B;
    type Bindings = List;

    #[inline(always)]
    fn bindings(&self) -> &List {
        &self.0
    }
}

impl<K: Kernel> sealed::Sealed for &K {}

impl<K: Kernel> Kernel for &K {
    type Output = K::Output;
    type Body = K::Body;
    type Bindings = K::Bindings;

    #[inline(always)]
    fn bindings(&self) -> &K::Bindings {
        K::bindings(self)
    }
}

/// Pairs a kernel with its arguments.
///
/// # Safety
///
/// The list has a binding for each of the kernel's parameters but the index. If it is an `unsafe fn`, its terms are met.
#[inline(always)]
pub unsafe fn launch<B: Body, List: Bind>(bindings: List) -> Launch<Applied<B, List>> {
    Launch { kernel: Applied(bindings, PhantomData), bounds: None, policy: None, unconditional: false, team_size: None }
}
