//! Decodes and encodes the items of an `.npy` array.

use std::io::{self, Read, Write};

use num_complex::Complex64;

use super::header::{Header, ItemType};
use crate::error::fail;
use crate::matrix::values::{with_numbers, zeros};
use crate::{Precision, Result, Values};

const PIECE_ITEMS: usize = 1 << 14;

/// An array whose header has been read, and whose items are still to come.
pub(super) struct Array<'a> {
    pub(super) header: Header,
    source: &'a mut dyn Read,
}

impl<'a> Array<'a> {
    pub(super) fn open(source: &'a mut dyn Read) -> Result<Self> {
        Ok(Self { header: Header::read(source)?, source })
    }

    pub(super) fn precision(&self) -> Precision {
        let parts = if self.header.item.kind == 'c' { 2 } else { 1 };
        if self.header.item.bytes <= 4 * parts { Precision::Single } else { Precision::Double }
    }

    /// The items as a matrix's values, with the first index moving fastest if `in_fortran_order`, or else the last.
    pub(super) fn values(&mut self, in_fortran_order: bool) -> Result<Values> {
        let values = self.stored_values()?;
        let mut shape = self.header.shape.clone();
        shape.retain(|&extent| extent > 1);
        if in_fortran_order == self.header.is_fortran_order || shape.len() < 2 || values.is_empty() {
            return Ok(values);
        }
        if !in_fortran_order {
            shape.reverse();
        }
        with_numbers!(values, numbers => reverse_axes(&numbers, &shape).map(Values::from))
    }

    fn stored_values(&mut self) -> Result<Values> {
        fn complex<const N: usize>(item: &[u8], part: impl Fn([u8; N]) -> f64) -> Complex64 {
            Complex64::new(part(first(item)), part(first(&item[N..])))
        }
        let single = |bytes| f64::from(f32::from_le_bytes(bytes));
        Ok(match (self.header.item.kind, self.header.item.bytes) {
            ('f', 2) => self.items(|item| half::f16::from_le_bytes(first(item)).to_f64())?.into(),
            ('f', 4) => self.items(|item| single(first(item)))?.into(),
            ('f', _) => self.items(|item| f64::from_le_bytes(first(item)))?.into(),
            ('c', 8) => self.items(|item| complex(item, single))?.into(),
            ('c', _) => self.items(|item| complex(item, f64::from_le_bytes))?.into(),
            _ => Values::Integer(self.integers()?),
        })
    }

    /// The items as integers of type `T`, which must hold them all.
    pub(super) fn integers<T: TryFrom<i128> + Default>(&mut self) -> Result<Vec<T>> {
        let mut misfit = None;
        let mut fit = |value: i128| T::try_from(value).map_err(|_| misfit = misfit.or(Some(value))).unwrap_or_default();
        let integers = match (self.header.item.kind, self.header.item.bytes) {
            ('i', 4) => self.items(|item| fit(i32::from_le_bytes(first(item)).into()))?,
            ('i', 8) => self.items(|item| fit(i64::from_le_bytes(first(item)).into()))?,
            (kind @ ('b' | 'i' | 'u'), bytes) => self.items(|item| {
                let is_negative = kind == 'i' && item[bytes - 1] >= 0x80;
                fit(item.iter().rev().fold(-i128::from(is_negative), |value, &byte| value << 8 | i128::from(byte)))
            })?,
            ('S' | 'U', _) => fail!("expected numbers, but the array holds text"),
            _ => fail!("expected integers, but the array holds floating-point numbers"),
        };
        match misfit {
            Some(value) => fail!("the integer {value} is out of range"),
            None => Ok(integers),
        }
    }

    /// The ASCII text of an array of one string.
    pub(super) fn text(&mut self) -> Result<Vec<u8>> {
        if !matches!(self.header.item.kind, 'S' | 'U') || self.header.count() != 1 {
            fail!("expected one string");
        }
        Ok(self.items(<[u8]>::to_vec)?.into_iter().flatten().filter(|&byte| byte != 0).collect())
    }

    /// Decodes each item from its little-endian bytes. Memory grows with the data, not with the header's claim.
    fn items<T>(&mut self, mut decode: impl FnMut(&[u8]) -> T) -> Result<Vec<T>> {
        let (count, size) = (self.header.count(), self.header.item.bytes);
        let (mut items, mut piece) = (Vec::new(), Vec::new());
        while items.len() < count {
            let wanted = PIECE_ITEMS.min(count - items.len());
            if self.read_piece(&mut piece, wanted * size)? < wanted * size {
                let found = items.len() + piece.len() / size;
                fail!("the array is truncated: its header declares {count} items, but it ends after {found}");
            }
            if items.len() + wanted > items.capacity() {
                items.try_reserve_exact(items.len().max(wanted).min(count - items.len()))?;
            }
            items.extend(piece.chunks_exact(size).map(&mut decode));
        }
        // Reading to the end also makes an archive verify its checksum.
        if self.read_piece(&mut piece, 1)? > 0 {
            fail!("the array has more than the {count} items that its header declares");
        }
        Ok(items)
    }

    fn read_piece(&mut self, piece: &mut Vec<u8>, len: usize) -> Result<usize> {
        piece.clear();
        self.source.take(len as u64).read_to_end(piece)?;
        match self.header.item {
            ItemType { kind: 'S' | 'U', .. } | ItemType { is_big_endian: false, .. } => {}
            ItemType { kind: 'c', bytes, .. } => piece.chunks_mut(bytes / 2).for_each(<[u8]>::reverse),
            ItemType { bytes, .. } => piece.chunks_mut(bytes).for_each(<[u8]>::reverse),
        }
        Ok(piece.len())
    }
}

/// Reorders `items`, in which the last axis of `shape` moves fastest, so that the first one does.
fn reverse_axes<T: Copy + Default>(items: &[T], shape: &[usize]) -> Result<Vec<T>> {
    let mut reordered = zeros(items.len())?;
    for (mut position, target) in reordered.iter_mut().enumerate() {
        let source = shape.iter().fold(0, |source, extent| {
            let index = position % extent;
            position /= extent;
            source * extent + index
        });
        *target = items[source];
    }
    Ok(reordered)
}

fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| bytes[index])
}

/// Writes an array of `shape`, whose items `encode` turns into little-endian numbers of NumPy's `kind`.
pub(super) fn write_items<T: Copy, const N: usize>(
    out: &mut dyn Write,
    (shape, is_fortran_order): (&[usize], bool),
    kind: char,
    items: &[T],
    encode: impl Fn(T) -> [u8; N],
) -> io::Result<()> {
    Header { item: ItemType::little_endian(kind, N), is_fortran_order, shape: shape.to_vec() }.write(out)?;
    items.chunks(PIECE_ITEMS).try_for_each(|piece| {
        let encoded: Vec<_> = piece.iter().map(|&item| encode(item)).collect();
        out.write_all(encoded.as_flattened())
    })
}

/// Writes values that `precision` holds exactly. `layout` is the shape, and whether it is in Fortran order.
pub(super) fn write_values(
    out: &mut dyn Write,
    layout: (&[usize], bool),
    values: &Values,
    precision: Precision,
) -> io::Result<()> {
    let single = |x: f64| (x as f32).to_le_bytes();
    match (values, precision) {
        (Values::Integer(all), Precision::Single) => write_items(out, layout, 'i', all, |x| (x as i32).to_le_bytes()),
        (Values::Integer(all), Precision::Double) => write_items(out, layout, 'i', all, i64::to_le_bytes),
        (Values::Real(all), Precision::Single) => write_items(out, layout, 'f', all, single),
        (Values::Real(all), Precision::Double) => write_items(out, layout, 'f', all, f64::to_le_bytes),
        (Values::Complex(all), Precision::Single) => {
            write_items(out, layout, 'c', all, |x| first::<8>([x.re, x.im].map(single).as_flattened()))
        }
        (Values::Complex(all), Precision::Double) => {
            write_items(out, layout, 'c', all, |x| first::<16>([x.re, x.im].map(f64::to_le_bytes).as_flattened()))
        }
    }
}
