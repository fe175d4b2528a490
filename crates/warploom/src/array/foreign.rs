//! Views of memory that another library owns.

use std::sync::Arc;

use super::{ArrayBase, ArrayView, ArrayViewMut, Buffer, Exclusive, Shared, layout};
use crate::error::refuse;
use crate::lang::Element;
use crate::{Result, Stream};

/// Stands for any foreign memory on one device, and makes views of it without the allocation that each
/// [`Array::from_raw`](crate::Array::from_raw) costs. Streams and recordings treat all its views as one array.
pub struct Foreign(Arc<Buffer>);

impl Foreign {
    /// For memory on the stream's device.
    pub fn new(stream: &Stream) -> Self {
        Self(Buffer::foreign(&stream.queue))
    }

    /// Elements to read, whose indices may overlap. Strides count elements.
    ///
    /// # Safety
    ///
    /// The terms of [`Array::from_raw`](crate::Array::from_raw) hold, and no other view writes the elements meanwhile.
    #[inline]
    pub unsafe fn view<T: Element, const N: usize>(
        &self,
        pointer: *const T,
        shape: [usize; N],
        strides: [isize; N],
    ) -> Result<ArrayView<'_, T, N>> {
        Ok(ArrayBase { pointer: usable(pointer.cast_mut(), &shape)?, shape, strides, storage: Shared(Some(&self.0)) })
    }

    /// Elements to write. Indices that may overlap are refused.
    ///
    /// # Safety
    ///
    /// The terms of [`Array::from_raw`](crate::Array::from_raw) hold, and no other view uses the elements meanwhile.
    #[inline]
    pub unsafe fn view_mut<T: Element, const N: usize>(
        &self,
        pointer: *mut T,
        shape: [usize; N],
        strides: [isize; N],
    ) -> Result<ArrayViewMut<'_, T, N>> {
        let pointer = usable(pointer, &shape)?;
        if N > 1 || strides.contains(&0) {
            layout::check_distinct(&shape, &strides)?;
        }
        Ok(ArrayBase { pointer, shape, strides, storage: Exclusive(Some(&self.0)) })
    }
}

/// Refuses a null or misaligned pointer, unless there are no elements.
#[inline]
pub(super) fn usable<T>(pointer: *mut T, shape: &[usize]) -> Result<*mut T> {
    let pointer = if layout::count(shape)? == 0 { std::ptr::dangling_mut() } else { pointer };
    if pointer.is_null() || !pointer.is_aligned() {
        refuse!("{pointer:p} is not the address of a `{}`", std::any::type_name::<T>());
    }
    Ok(pointer)
}
