//! `Cut`: the rows of a flat array, as checked offsets divide it.

use std::marker::PhantomData;

use super::element::following;
use super::{
    Arg, Arguments, Bind, Binding, Cells, Locate, Located, Ownership, Point, Role, Slice, SliceMut, Tile, hint,
};
use crate::lang::Element;
use crate::{ArrayBase, ArrayView, ArrayViewMut, MAX_RANK, OffsetInteger, Offsets, Storage, device};

/// An array in rows, one for each index of a launch. [`Offsets::cut`] makes it.
///
/// A kernel takes it as `&[T]`; if the array is mutable, also as `&mut [T]`, or in a team as a [`Tile`].
#[derive(Debug)]
pub struct Cut<'a, I: OffsetInteger, Values> {
    offsets: &'a Offsets<I>,
    values: Values,
    width: usize,
}

impl<I: OffsetInteger> Offsets<I> {
    /// Cuts a contiguous array or view into these rows. It may be longer than they are.
    pub fn cut<Values>(&self, values: Values) -> Cut<'_, I, Values> {
        Cut { offsets: self, values, width: 1 }
    }
}

impl<'a, I: OffsetInteger, Values> Cut<'a, I, Values> {
    /// Makes each entry that the offsets count a block of `width` values.
    #[must_use]
    pub fn blocks(self, width: usize) -> Self {
        Self { width, ..self }
    }
}

/// It starts as a `Follow` does, which leads to the offset of a point's row.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Rows<I, T, Kind> {
    offsets: *mut I,
    strides: [isize; MAX_RANK],
    values: *mut T,
    base: usize,
    width: usize,
    kind: PhantomData<Kind>,
}

#[device]
impl<I: OffsetInteger, T: Element, Kind> Rows<I, T, Kind> {
    /// A row's first value, the position of that, and the row's length.
    ///
    /// # Safety
    ///
    /// The point is a row's.
    #[inline(always)]
    unsafe fn row(&self, point: Point) -> (*mut T, usize, usize) {
        // SAFETY: there is an offset after each row's, they never fall, and the values reach to the last.
        unsafe {
            let (start, end) =
                ((*self.offsets.offset(point[0])).to_usize(), (*self.offsets.offset(point[0] + 1)).to_usize());
            let first = (start - self.base) * self.width;
            (self.values.add(first), first, (end - start) * self.width)
        }
    }
}

struct Bound<'a, I: OffsetInteger, T, S, Kind>(Cut<'a, I, ArrayBase<T, 1, S>>, PhantomData<Kind>);

/// Defines one way in which a kernel takes a row. `$kind` is a type of its own for it.
macro_rules! rows_as {
    ($kind:ident: $view:ident, $storage:ident, $parameter:ty, $value:ty, writes: $writes:literal, team: $team:literal, |$row:pat_param| $make:expr) => {
        #[device]
        #[derive(Clone, Copy)]
        struct $kind;

        // SAFETY: offsets never fall, so rows do not overlap.
        #[device]
        unsafe impl<I: OffsetInteger, T: Element> Locate for Rows<I, T, $kind> {
            type Value = $value;

            #[inline(always)]
            unsafe fn locate(self, point: Point, _hint: u8) -> $value {
                // SAFETY: the caller's promise, and the row is contiguous.
                unsafe {
                    let $row = self.row(point);
                    $make
                }
            }
        }

        impl<'a, I: OffsetInteger, T: Element, Values: Into<$view<'a, T>>> Arg<fn($parameter)> for Cut<'a, I, Values> {
            #[inline]
            fn binding(self) -> impl Binding<fn($parameter)> {
                let cut = Cut { offsets: self.offsets, values: self.values.into(), width: self.width };
                Bound::<I, T, _, $kind>(cut, PhantomData)
            }
        }

        // SAFETY: its parameter gives that value.
        unsafe impl<I: OffsetInteger, T: Element> Binding<fn($parameter)>
            for Bound<'_, I, T, crate::$storage<'_>, $kind>
        {
        }

        // SAFETY: it writes the `Rows` of the arrays that it declares, and refuses values that do not fill them.
        unsafe impl<I: OffsetInteger, T: Element> Bind for Bound<'_, I, T, crate::$storage<'_>, $kind> {
            type Parameter = Located<Rows<I, T, $kind>, false>;

            #[inline(always)]
            fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
                if $team {
                    arguments.claim_for_team();
                }
                bind_rows(&self.0, $writes, arguments);
            }
        }
    };
}

rows_as!(Read: ArrayView, Shared, Slice<T>, &'static [T], writes: false, team: false,
    |(pointer, _, length)| std::slice::from_raw_parts(pointer as *const T, length));
rows_as!(Written: ArrayViewMut, Exclusive, SliceMut<T>, &'static mut [T], writes: true, team: false,
    |(pointer, _, length)| std::slice::from_raw_parts_mut(pointer, length));
rows_as!(Tiled: ArrayViewMut, Exclusive, Tile<T>, Tile<'static, T>, writes: true, team: true,
|(pointer, first, length)| {
    let cells = Cells { pointer, shape: [length], strides: [1], checked: true, narrow: false };
    Tile { cells, origin: [first], borrow: PhantomData }
});

#[inline(always)]
fn bind_rows<'a, I: OffsetInteger, T: Element, S: Storage>(
    Cut { offsets, values, width }: &'a Cut<'_, I, ArrayBase<T, 1, S>>,
    writes: bool,
    arguments: &mut Arguments<'a>,
) {
    if !values.is_contiguous() {
        arguments.refuse("is cut by offsets, so its stride must be 1");
    } else if offsets.total().checked_mul(*width).is_none_or(|needed| needed > values.len()) {
        arguments.refuse("has fewer values than the offsets that cut it count");
    }
    let array = offsets.array();
    let (follow, mut role) = following(array, 1, writes, Ownership::Row);
    if let Role::Follows(follower) = &mut role {
        follower.shape[0] = offsets.rows();
    }
    arguments.reach(array.usage(false));
    arguments.reach(values.usage(writes));
    let (strides, values, base, width) = (follow.strides, values.pointer(), offsets.base(), *width);
    let rows = Rows::<I, T, ()> { offsets: array.pointer(), strides, values, base, width, kind: PhantomData };
    let offset = arguments.push(rows);
    arguments.finish(offset, hint::narrow_if(array.len()), role);
}
