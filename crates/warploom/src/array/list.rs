//! Lists of equally long vectors that lie anywhere on one device: BLAS' pointer-array batches.

use std::marker::PhantomData;

use super::{Array, ArrayBase, Exclusive, Group, Shared, Use, ViewStorage};
use crate::error::refuse;
use crate::lang::Element;
use crate::parameter::Table;
use crate::{Result, Stream};

/// Vectors borrowed to be read. A kernel takes the list as a [`ViewList`](crate::ViewList), or its element
/// `[vector, position]` as a `&T`.
pub type ArrayList<'a, T> = ListBase<T, Shared<'a>>;

/// Vectors borrowed to be written. A kernel also takes its element `[vector, position]` as a `&mut T`.
pub type ArrayListMut<'a, T> = ListBase<T, Exclusive<'a>>;

/// What [`ArrayList`] and [`ArrayListMut`] have in common: a table of addresses on the device, made once for any
/// number of launches.
pub struct ListBase<T, S> {
    table: Table<T>,
    /// Owns what `table` points to.
    entries: Array<u64>,
    vectors: Group,
    borrows_host: bool,
    storage: PhantomData<S>,
}

// SAFETY: it acts as a `Vec` of views.
unsafe impl<T: Element, S: ViewStorage> Send for ListBase<T, S> {}
// SAFETY: as for `Send`.
unsafe impl<T: Element, S: ViewStorage> Sync for ListBase<T, S> {}

impl<T: Element, S: ViewStorage> ListBase<T, S> {
    /// Lists views of one length on the stream's device. Their strides may differ.
    pub fn new(views: impl IntoIterator<Item = impl Into<ArrayBase<T, 1, S>>>, stream: &Stream) -> Result<Self> {
        let views: Vec<ArrayBase<T, 1, S>> = views.into_iter().map(Into::into).collect();
        let (length, stride) = views.first().map_or((0, 1), |first| (first.len(), first.strides[0]));
        for (number, view) in views.iter().enumerate() {
            if view.len() != length {
                refuse!("vector {number} of the list has length {}, but the first has length {length}", view.len());
            } else if view.device() != stream.device() {
                refuse!(
                    "vector {number} of the list is on {}, but the stream is on {}",
                    view.device(),
                    stream.device()
                );
            }
        }
        let uneven = views.iter().any(|view| view.strides[0] != stride);
        let addresses = views.iter().map(|view| view.pointer.expose_provenance() as u64);
        let strides = views.iter().filter(|_| uneven).map(|view| view.strides[0] as u64);
        let entries = Array::from_slice(&addresses.chain(strides).collect::<Vec<_>>(), stream)?;
        let strides = if uneven { entries.pointer.wrapping_add(views.len()).cast() } else { std::ptr::null_mut() };
        Ok(Self {
            table: Table {
                addresses: entries.pointer.cast(),
                strides,
                offset: 0,
                stride,
                shape: [views.len(), length],
            },
            entries,
            vectors: Group::new(views.iter().filter_map(|view| view.storage.buffer().cloned()).collect()),
            borrows_host: views.iter().any(|view| view.storage.buffer().is_none()),
            storage: PhantomData,
        })
    }

    /// Adopts a table of `count` addresses that is on the stream's device. Element `i` of a vector is
    /// `offset + i * stride` elements past its address.
    ///
    /// # Safety
    ///
    /// The table and every vector meet the terms of [`Array::from_raw`]. In a mutable list no two elements meet.
    pub unsafe fn from_raw(
        addresses: *const *mut T,
        count: usize,
        offset: isize,
        length: usize,
        stride: isize,
        stream: &Stream,
    ) -> Result<Self> {
        super::layout::count(&[count, length])?;
        if S::MUTABLE {
            super::layout::check_distinct(&[length], &[stride])?;
        }
        // SAFETY: the caller's promise.
        let entries = unsafe { Array::from_raw(addresses.cast::<u64>().cast_mut(), [count], [1], stream) }?;
        let (addresses, strides) = (entries.pointer.cast(), std::ptr::null_mut());
        Ok(Self {
            table: Table { addresses, strides, offset, stride, shape: [count, length] },
            vectors: Group::new(vec![entries.storage.0.clone()]),
            entries,
            borrows_host: false,
            storage: PhantomData,
        })
    }

    /// The number of vectors, and the length of each.
    pub fn shape(&self) -> [usize; 2] {
        self.table.shape
    }

    pub(crate) fn table(&self) -> Table<T> {
        self.table
    }

    pub(crate) fn usages(&self, writes: bool) -> [Use<'_>; 2] {
        [self.entries.usage(false), Use::of_group(&self.vectors, writes, self.borrows_host)]
    }
}
