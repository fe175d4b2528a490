//! A stable radix sort, from the lowest digit up.
//!
//! Each pass counts the digits in each chunk of the keys, scans the counts by digit and then by chunk, and so knows
//! where each chunk's keys go.

mod key;
mod serial;
mod team;

use std::ops::Range;

pub use key::SortKey;

use crate::Result;
use crate::error::refuse;
use crate::prelude::*;
use key::{DIGIT_BITS, Digit};

/// Larger values are moved once, after sorting their positions, and not in every pass.
const CARRIED_BYTES: usize = 16;

/// Sorts keys in place, from least to greatest. See [`Sort`].
pub fn sort<'a, K: SortKey>(keys: impl Into<ArrayViewMut<'a, K>>, stream: &Stream) -> Result<()> {
    Sort::new().keys(keys, stream)
}

/// Sorts keys in place, from least to greatest, and moves each one's value with it. See [`Sort`].
///
/// ```
/// use warploom::prelude::*;
///
/// let stream = Device::best()?.stream()?;
/// let mut keys = Array::from_slice(&[2.5, -1.0, 2.5, 0.0], &stream)?;
/// let mut values = Array::from_slice(&[0, 1, 2, 3], &stream)?;
/// warploom::sort_by_key(&mut keys, &mut values, &stream)?;
/// assert_eq!(values.to_vec(&stream)?, [1, 3, 0, 2]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub fn sort_by_key<'a, 'b, K: SortKey, V: Element>(
    keys: impl Into<ArrayViewMut<'a, K>>,
    values: impl Into<ArrayViewMut<'b, V>>,
    stream: &Stream,
) -> Result<()> {
    Sort::new().pairs(keys, values, stream)
}

/// A sort with options.
///
/// It is stable: equal keys keep their order, so the result is the same on every device. It takes one pass for each 8
/// bits of a key, and temporary memory for a second copy of the data. The host does not wait, and it can be recorded.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Sort {
    bits: Option<u32>,
    descending: bool,
}

impl Sort {
    /// From least to greatest, by whole keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// Looks only at the low bits of each key's [`rank`](SortKey::rank), which saves passes. Integers from 0 to below
    /// 2^`bits` still come out in order.
    pub fn bits(self, bits: u32) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// From greatest to least. Equal keys still keep their order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Sorts keys in place.
    pub fn keys<'a, K: SortKey>(self, keys: impl Into<ArrayViewMut<'a, K>>, stream: &Stream) -> Result<()> {
        let (values, keys) = keys.into().split_at(0, 0)?;
        check_device("keys", keys.device(), stream)?;
        self.run::<K, K, false>(Pairs { keys, values }, &stream.without_policy())
    }

    /// Sorts keys in place, and moves each one's value with it.
    ///
    /// # Errors
    ///
    /// The two must be equally long, and on the stream's device.
    pub fn pairs<'a, 'b, K: SortKey, V: Element>(
        self,
        keys: impl Into<ArrayViewMut<'a, K>>,
        values: impl Into<ArrayViewMut<'b, V>>,
        stream: &Stream,
    ) -> Result<()> {
        let (mut keys, mut values, stream) = (keys.into(), values.into(), &stream.without_policy());
        check_device("keys", keys.device(), stream)?;
        check_device("values", values.device(), stream)?;
        if keys.len() != values.len() {
            refuse!("cannot sort {} values by {} keys", values.len(), keys.len());
        }
        if const { size_of::<V>() <= CARRIED_BYTES } {
            return self.run::<K, V, true>(Pairs { keys: keys.view_mut(), values: values.view_mut() }, stream);
        }
        // SAFETY: the first launch writes both. After a fault, those that would read them are skipped too.
        let (mut sources, mut old) =
            unsafe { (Array::uninitialized(keys.len(), stream)?, Array::uninitialized(keys.len(), stream)?) };
        set_aside(&mut sources, &mut old, &values).run(stream)?;
        self.run::<K, usize, true>(Pairs { keys: keys.view_mut(), values: sources.view_mut() }, stream)?;
        gather(values, &sources, &old).run(stream)
    }

    fn run<K: SortKey, V: Element, const VALUES: bool>(self, pairs: Pairs<K, V>, stream: &Stream) -> Result<()> {
        if stream.device().is_cpu() {
            self.run_with::<serial::Chunked, K, V, VALUES>(pairs, stream)
        } else {
            self.run_with::<team::Tiled, K, V, VALUES>(pairs, stream)
        }
    }

    fn run_with<P: Passes, K: SortKey, V: Element, const VALUES: bool>(
        self,
        mut own: Pairs<K, V>,
        stream: &Stream,
    ) -> Result<()> {
        let (count, bits) = (own.keys.len(), self.bits.unwrap_or(u32::MAX).min(K::Rank::BITS));
        if count < 2 || bits == 0 {
            return Ok(());
        }
        // SAFETY: a pass writes all that the next one reads. After a fault, every launch is skipped.
        let (mut keys, mut values) =
            unsafe { (Array::uninitialized(count, stream)?, Array::uninitialized(own.values.len(), stream)?) };
        let mut passes = P::new(count, size_of::<K>() + if VALUES { size_of::<V>() } else { 0 }, stream)?;
        let mut own = Pairs { keys: own.keys.view_mut(), values: own.values.view_mut() };
        let mut spare = Pairs { keys: keys.view_mut(), values: values.view_mut() };
        let (mut from, mut to) = (&mut own, &mut spare);
        for shift in (0..bits).step_by(DIGIT_BITS as usize) {
            let mask = (1 << (bits - shift).min(DIGIT_BITS)) - 1;
            let digit = Digit { shift, mask, flip: if self.descending { !0 } else { 0 } };
            passes.pass::<K, V, VALUES>(from, to, digit, stream)?;
            (from, to) = (to, from);
        }
        if bits.div_ceil(DIGIT_BITS) % 2 == 1 {
            move_back(&mut own.keys, &spare.keys).run(stream)?;
            move_back(&mut own.values, &spare.values).run(stream)?;
        }
        Ok(())
    }
}

/// What a pass reads or writes. When only keys are sorted, there are no values.
struct Pairs<'a, K, V> {
    keys: ArrayViewMut<'a, K>,
    values: ArrayViewMut<'a, V>,
}

/// How one kind of device makes the passes of a sort.
trait Passes: Sized {
    /// Prepares for `count` pairs, which is not zero.
    fn new(count: usize, pair_bytes: usize, stream: &Stream) -> Result<Self>;

    /// Moves that many pairs, stably, into the order of one digit.
    fn pass<K: SortKey, V: Element, const VALUES: bool>(
        &mut self,
        from: &Pairs<K, V>,
        to: &mut Pairs<K, V>,
        digit: Digit,
        stream: &Stream,
    ) -> Result<()>;
}

fn check_device(name: &str, device: &Device, stream: &Stream) -> Result<()> {
    if device == stream.device() {
        return Ok(());
    }
    refuse!("the {name} to sort are on {device}, but the stream is on {}", stream.device())
}

/// The places of one chunk of `count` keys.
#[device]
#[inline(always)]
fn chunk_of(chunk: usize, length: usize, count: usize) -> Range<usize> {
    chunk * length..count.min((chunk + 1) * length)
}

/// Turns how many keys of each digit each chunk has into where the first of them goes.
fn scan_counts(counts: &mut Array<usize, 2>, stream: &Stream) -> Result<()> {
    let length = counts.len();
    counts.view_mut().reshaped(length)?.scan_in_place(Sum, Scan::Exclusive).run(stream)
}

/// Unlike `copy_from`, it is skipped after a fault, when there is nothing to copy.
#[kernel]
fn move_back<T: Element>(to: &mut T, from: &T) {
    *to = *from;
}

#[kernel]
fn set_aside<V: Element>(#[index] position: usize, source: &mut usize, old: &mut V, value: &V) {
    *source = position;
    *old = *value;
}

#[kernel]
fn gather<V: Element>(value: &mut V, source: &usize, old: &[V]) {
    *value = old[*source];
}
