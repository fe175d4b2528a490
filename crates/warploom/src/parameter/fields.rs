//! Several parameters as one: a kernel's list of them, and the fields of a struct that derives `Argument`.
//!
//! A list is nested pairs that end in `()`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use warploom_codegen::skeleton::{Leaf, Path};

use super::{Arguments, Bind, Binding, Cursor, Direction, Mode, Parameter, Point};
use crate::{Device, Result};

/// Gives a list of values the lifetimes that the code receiving them was written with.
///
/// # Safety
///
/// The two types differ only in lifetimes, and the result is not kept past the kernel's call.
#[inline(always)]
pub unsafe fn reinterpret<From, To>(values: From) -> To {
    const { assert!(size_of::<From>() == size_of::<To>()) };
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&ManuallyDrop::new(values)) }
}

// SAFETY: there is nothing to write.
unsafe impl Bind for () {
    type Parameter = ();

    #[inline(always)]
    fn bind<'a>(&'a self, _: &mut Arguments<'a>) {}

    #[inline(always)]
    fn is_plain(&self, _: &Device, _: &mut Option<usize>) -> bool {
        true
    }
}

// SAFETY: there is nothing to read.
unsafe impl Parameter for () {
    type Value = ();

    fn describe(_: &[Path], _: &mut Vec<Leaf>) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    unsafe fn decode(_: &mut Cursor, _: Mode) {}

    #[inline(always)]
    unsafe fn at(&self, _: &Point, _: usize) {}
}

// SAFETY: both are written, in the order in which they are read.
unsafe impl<First: Bind, Rest: Bind> Bind for (First, Rest) {
    type Parameter = (First::Parameter, Rest::Parameter);

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.bind(arguments);
        self.1.bind(arguments);
    }

    #[inline(always)]
    fn is_plain(&self, device: &Device, length: &mut Option<usize>) -> bool {
        self.0.is_plain(device, length) && self.1.is_plain(device, length)
    }
}

// SAFETY: both are described, in the order in which they are read.
unsafe impl<First: Parameter, Rest: Parameter> Parameter for (First, Rest) {
    type Value = (First::Value, Rest::Value);
    const RANK: usize = if First::RANK > Rest::RANK { First::RANK } else { Rest::RANK };
    const CHECKS: bool = First::CHECKS || Rest::CHECKS;
    const STAGEABLE: usize = First::STAGEABLE + Rest::STAGEABLE;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        First::describe(&paths[..1], leaves)?;
        Rest::describe(&paths[1..], leaves)
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        // SAFETY: the caller's promise covers both.
        unsafe { (First::decode(cursor, mode), Rest::decode(cursor, mode)) }
    }

    #[inline(always)]
    unsafe fn start_run(&mut self, first: &Point) {
        // SAFETY: the caller's promise covers both.
        unsafe {
            self.0.start_run(first);
            self.1.start_run(first);
        }
    }

    #[inline(always)]
    unsafe fn stage(&self, first: &Point, length: usize, direction: Direction) {
        // SAFETY: the caller's promise covers both.
        unsafe {
            self.0.stage(first, length, direction);
            self.1.stage(first, length, direction);
        }
    }

    #[inline(always)]
    unsafe fn at(&self, point: &Point, step: usize) -> Self::Value {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.at(point, step), self.1.at(point, step)) }
    }
}

/// A struct that derives `Argument`.
///
/// # Safety
///
/// `FIELDS` names all its fields, in the order in which `assemble` takes them.
pub unsafe trait Assemble: 'static {
    /// The names of its fields.
    const FIELDS: &'static [&'static str];

    /// Makes one.
    ///
    /// # Safety
    ///
    /// `values` is the list of its fields.
    unsafe fn assemble<Values>(values: Values) -> Self;
}

/// The bindings, or the parameters, of the fields of struct `S`.
pub struct Fields<S, List, F = ()>(List, PhantomData<fn() -> (S, F)>);

impl<S, List, F> Fields<S, List, F> {
    /// # Safety
    ///
    /// `list` binds the fields of `S`, and `F` is `fn(S)` with the lifetimes of `S` unnamed.
    #[inline(always)]
    pub unsafe fn new(list: List) -> Self {
        Self(list, PhantomData)
    }
}

// SAFETY: `new` was promised so.
unsafe impl<S: Assemble, List: Bind, F> Binding<F> for Fields<S, List, F> {}

// SAFETY: it is its list.
unsafe impl<S: Assemble, List: Bind, F> Bind for Fields<S, List, F> {
    type Parameter = Fields<S, List::Parameter>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.bind(arguments);
    }

    #[inline(always)]
    fn is_plain(&self, device: &Device, length: &mut Option<usize>) -> bool {
        self.0.is_plain(device, length)
    }
}

// SAFETY: a GPU assigns each leaf to the field that its path names, as `assemble` does.
unsafe impl<S: Assemble, List: Parameter> Parameter for Fields<S, List> {
    type Value = S;
    const RANK: usize = List::RANK;
    const CHECKS: bool = List::CHECKS;
    const STAGEABLE: usize = List::STAGEABLE;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        List::describe(&S::FIELDS.iter().map(|field| paths[0].field(field)).collect::<Vec<_>>(), leaves)
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { List::decode(cursor, mode) }, PhantomData)
    }

    #[inline(always)]
    unsafe fn start_run(&mut self, first: &Point) {
        // SAFETY: the caller's promise.
        unsafe { self.0.start_run(first) }
    }

    #[inline(always)]
    unsafe fn stage(&self, first: &Point, length: usize, direction: Direction) {
        // SAFETY: the caller's promise.
        unsafe { self.0.stage(first, length, direction) }
    }

    #[inline(always)]
    unsafe fn at(&self, point: &Point, step: usize) -> S {
        // SAFETY: the caller's promise, and the list is that of the struct's fields.
        unsafe { S::assemble(self.0.at(point, step)) }
    }
}
