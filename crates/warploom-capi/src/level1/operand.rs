//! Spans as kernel arguments, and the detours that overlapping ones need.

use warploom::prelude::*;
use warploom::{ListBase, ViewStorage};

use super::span::Span;
use crate::status::Result;

#[kernel]
fn strided_addresses(#[index] vector: u64, address: &mut u64, first: u64, step: u64) {
    *address = first.wrapping_add(vector.wrapping_mul(step));
}

/// A strided batch runs as a list too, which spares the library a third copy of every kernel.
pub struct List<T: Element, S: ViewStorage> {
    pub list: ListBase<T, S>,
    _table: Option<Array<u64>>,
}

impl<T: Element> Span<T> {
    /// The elements of one vector, without repeats.
    pub unsafe fn array(self, stream: &Stream) -> Result<Array<T>> {
        let length = if self.increment == 0 { 1 } else { self.length };
        // SAFETY: the crate's contract.
        Ok(unsafe { Array::from_raw(self.first(), [length], [self.increment], stream) }?)
    }

    /// The vector whose [`array`](Self::array) this is.
    pub fn view(self, array: &Array<T>) -> Result<ArrayView<'_, T>> {
        Ok(if self.increment == 0 { array.view().strided(0, [self.length], [0])? } else { array.view() })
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

/// Evaluates `$call` with the named spans as kernel arguments, those before the `;` to be read and the rest written.
macro_rules! with_operands {
    ($stream:expr, $lead:ident: $($input:ident),*; $($output:ident),* => $call:expr) => {
        if $lead.count.is_none() {
            $(let array = $input.array($stream)?; let $input = $input.view(&array)?;)*
            $(let mut array = $output.array($stream)?; let $output = array.view_mut();)*
            Ok($call?)
        } else {
            $(let held = $input.list::<warploom::Shared>($stream)?; let $input = &held.list;)*
            $(let mut held = $output.list::<warploom::Exclusive>($stream)?; let $output = &mut held.list;)*
            Ok($call?)
        }
    };
}
pub(super) use with_operands;

pub type Step<'a, T> = &'a dyn Fn(Span<T>, Span<T>) -> Result;

/// Calls `step` on whole spans if it can, and else on one piece after another, as a loop over repeated outputs would.
pub fn in_turn<T: Element>(x: Span<T>, writes_x: bool, y: Span<T>, stream: &Stream, step: Step<T>) -> Result {
    let written = || writes_x.then_some(x).into_iter().chain([y]);
    if written().any(|span| span.repeats_across_vectors(stream)) {
        (0..y.count.unwrap_or(1))
            .try_for_each(|vector| in_turn(x.vector(vector), writes_x, y.vector(vector), stream, step))
    } else if written().any(Span::repeats_an_element) {
        (0..y.length).try_for_each(|index| step(x.element(index), y.element(index)))
    } else {
        step(x, y)
    }
}

/// As [`in_turn`], but `step` never gets spans that meet: `x` is copied first and, if it is written, copied back last.
pub unsafe fn apart<T: Element>(x: Span<T>, writes_x: bool, y: Span<T>, stream: &Stream, step: Step<T>) -> Result {
    in_turn(x, writes_x, y, stream, &|x, y| {
        if !x.meets(y) {
            return step(x, y);
        }
        // SAFETY: the crate's contract. The copy fills the new array, which is freed in stream order.
        unsafe {
            let mut owner = Array::<T, 2>::uninitialized([x.count.unwrap_or(1), x.length], stream)?;
            let address = owner.as_raw_mut(stream)?;
            let spare = Span { address, is_table: false, offset: 0, increment: 1, stride: x.length as isize, ..x };
            copy(x, spare, stream)?;
            step(spare, y)?;
            if writes_x { copy(spare, x, stream) } else { Ok(()) }
        }
    })
}

pub unsafe fn copy<T: Element>(x: Span<T>, y: Span<T>, stream: &Stream) -> Result {
    // SAFETY: the crate's contract.
    unsafe { with_operands!(stream, y: x; y => warploom_blas::copy(x, y, stream)) }
}
