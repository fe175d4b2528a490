//! Spans as kernel arguments, and the detours that overlapping ones need.

use warploom::prelude::*;
use warploom::{ListBase, ViewStorage};

use super::span::Span;
use crate::handle::Handle;
use crate::status::Result;

#[kernel]
fn strided_addresses(#[index] vector: u64, address: &mut u64, first: u64, step: u64) {
    *address = first.wrapping_add(vector.wrapping_mul(step));
}

/// A batch by pointers. A strided batch becomes one only to be paired with another.
pub struct List<T: Element, S: ViewStorage> {
    pub list: ListBase<T, S>,
    _table: Option<Array<u64>>,
}

/// Only `list` takes a table.
impl<T: Element> Span<T> {
    pub unsafe fn view(self, handle: &Handle) -> Result<ArrayView<'_, T>> {
        // SAFETY: the crate's contract.
        Ok(unsafe { handle.memory.view(self.first(), [self.length], [self.increment]) }?)
    }

    pub unsafe fn view_mut(self, handle: &Handle) -> Result<ArrayViewMut<'_, T>> {
        // SAFETY: the crate's contract.
        Ok(unsafe { handle.memory.view_mut(self.first(), [self.length], [self.increment]) }?)
    }

    pub unsafe fn rows(self, handle: &Handle) -> Result<ArrayView<'_, T, 2>> {
        // SAFETY: the crate's contract.
        Ok(unsafe { handle.memory.view(self.first(), self.shape(), [self.stride, self.increment]) }?)
    }

    pub unsafe fn rows_mut(self, handle: &Handle) -> Result<ArrayViewMut<'_, T, 2>> {
        // SAFETY: the crate's contract.
        Ok(unsafe { handle.memory.view_mut(self.first(), self.shape(), [self.stride, self.increment]) }?)
    }

    fn shape(self) -> [usize; 2] {
        [self.count.unwrap_or(1), self.length]
    }

    /// A packed copy, and the span of that.
    pub unsafe fn copied(self, handle: &Handle) -> Result<(Array<T, 2>, Self)> {
        // SAFETY: the crate's contract. The copy fills the new array, which is freed in stream order.
        unsafe {
            let mut owner = Array::uninitialized(self.shape(), &handle.stream)?;
            let (address, stride) = (owner.as_raw_mut(&handle.stream)?, self.length as isize);
            let spare = Self { address, is_table: false, offset: 0, increment: 1, stride, ..self };
            copy(self, spare, handle).map(|()| (owner, spare))
        }
    }

    pub unsafe fn list<S: ViewStorage>(self, stream: &Stream) -> Result<List<T, S>> {
        let count = self.count.unwrap_or(1);
        let step = self.stride * size_of::<T>() as isize;
        let table =
            (!self.is_table).then(|| address_table(self.address as u64, step as u64, count, stream)).transpose()?;
        let addresses = match &table {
            Some(table) => table.as_raw(stream)?.cast(),
            None => self.address.cast_const().cast(),
        };
        // SAFETY: the crate's contract, and the table is kept.
        let list = unsafe { ListBase::from_raw(addresses, count, self.offset, self.length, self.increment, stream) }?;
        Ok(List { list, _table: table })
    }
}

fn address_table(first: u64, step: u64, count: usize, stream: &Stream) -> Result<Array<u64>> {
    // SAFETY: the kernel writes every element.
    let mut table = unsafe { Array::uninitialized(count, stream) }?;
    strided_addresses(&mut table, first, step).run(stream)?;
    Ok(table)
}

/// Evaluates `$call` with the named spans as batches, those before the `;` to be read and the rest written.
macro_rules! with_batches {
    ($handle:ident: $($input:ident),*; $($output:ident),* => $call:expr) => {
        if [$($input.is_table,)* $($output.is_table),*].contains(&true) {
            $(let held = $input.list::<warploom::Shared>(&$handle.stream)?; let $input = &held.list;)*
            $(let mut held = $output.list::<warploom::Exclusive>(&$handle.stream)?; let $output = &mut held.list;)*
            Ok($call?)
        } else {
            $(let $input = $input.rows($handle)?;)*
            $(let $output = $output.rows_mut($handle)?;)*
            Ok($call?)
        }
    };
}

/// As [`with_batches`], but one vector stays a vector.
macro_rules! with_operands {
    ($handle:ident: $($input:ident),*; $($output:ident),+ => $call:expr) => {
        if [$($output.count),+][0].is_none() {
            $(let $input = $input.view($handle)?;)*
            $(let $output = $output.view_mut($handle)?;)+
            Ok($call?)
        } else {
            $crate::level1::operand::with_batches!($handle: $($input),*; $($output),+ => $call)
        }
    };
}
pub(super) use {with_batches, with_operands};

pub type Step<'a, T> = &'a dyn Fn(Span<T>, Span<T>) -> Result;

/// Calls `step` on whole spans if it can, and else on one piece after another, as a loop over repeated outputs would.
pub fn in_turn<T: Element>(x: Span<T>, writes_x: bool, y: Span<T>, handle: &Handle, step: Step<T>) -> Result {
    if (writes_x && x.repeats_across_vectors(handle)) || y.repeats_across_vectors(handle) {
        (0..y.count.unwrap_or(1))
            .try_for_each(|vector| in_turn(x.vector(vector), writes_x, y.vector(vector), handle, step))
    } else if (writes_x && x.repeats_an_element()) || y.repeats_an_element() {
        (0..y.length).try_for_each(|index| step(x.element(index), y.element(index)))
    } else {
        step(x, y)
    }
}

/// As [`in_turn`], but `step` never gets spans that meet: `x` is copied first and, if it is written, copied back last.
pub unsafe fn apart<T: Element>(x: Span<T>, writes_x: bool, y: Span<T>, handle: &Handle, step: Step<T>) -> Result {
    in_turn(x, writes_x, y, handle, &|x, y| {
        if !x.meets(y) {
            return step(x, y);
        }
        // SAFETY: the crate's contract.
        unsafe {
            let (_owner, spare) = x.copied(handle)?;
            step(spare, y)?;
            if writes_x { copy(spare, x, handle) } else { Ok(()) }
        }
    })
}

pub unsafe fn copy<T: Element>(x: Span<T>, y: Span<T>, handle: &Handle) -> Result {
    // SAFETY: the crate's contract.
    unsafe { with_operands!(handle: x; y => warploom_blas::copy(x, y, &handle.stream)) }
}
