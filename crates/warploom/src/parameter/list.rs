//! Lists of vectors as parameters: read anywhere, or one element for each index `[vector, position]`.

use std::marker::PhantomData;
use std::ops::Index;
use std::ptr::null_mut;

use warploom_codegen::skeleton::{Leaf, LeafKind, Path};

use super::element::Reference;
use super::{Arg, Arguments, Bind, Binding, Cells, Cursor, Follower, Locate, Located, Mode, Ownership, Parameter};
use super::{Point, Role, View, hint, locate};
use crate::array::{Exclusive, ListBase, ViewStorage};
use crate::lang::{DeviceType, Element, out_of_bounds};
use crate::{ArrayBase, ArrayListMut, ArrayView, Result, Storage, device};

/// Where the vectors of a list are.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Table<T> {
    pub addresses: *mut *mut T,
    /// One for each vector, or null if all have `stride`.
    pub strides: *mut isize,
    pub offset: isize,
    pub stride: isize,
    pub shape: [usize; 2],
}

#[device]
impl<T: Element> Table<T> {
    /// # Safety
    ///
    /// The list has such a vector.
    #[inline(always)]
    unsafe fn vector(&self, number: usize) -> Cells<T, 1> {
        // SAFETY: the caller's promise.
        unsafe {
            let stride = if self.strides.is_null() { self.stride } else { *self.strides.add(number) };
            let pointer = (*self.addresses.add(number)).offset(self.offset);
            Cells { pointer, shape: [self.shape[1]], strides: [stride], checked: true, narrow: false }
        }
    }
}

// SAFETY: the elements of a mutable list never meet.
#[device]
unsafe impl<T: Element> Locate for Table<T> {
    type Value = *mut T;

    #[inline(always)]
    unsafe fn locate(self, point: Point, _hint: u8) -> *mut T {
        // SAFETY: the point is within the list's shape.
        unsafe { self.vector(point[0] as usize).address_unchecked([point[1] as usize]) }
    }
}

/// A list of equally long vectors as a kernel reads it: `list[[vector, position]]`.
///
/// The caller passes an [`&ArrayList`](crate::ArrayList), or an array of rank 2 whose rows are the vectors.
#[device]
#[derive(Clone, Copy)]
pub struct ViewList<'a, T> {
    /// It has no addresses if the vectors are rows.
    table: Table<T>,
    first_row: *mut T,
    row_stride: isize,
    borrow: PhantomData<&'a T>,
}

#[device]
impl<'a, T: Element> ViewList<'a, T> {
    /// The number of vectors, and the length of each.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 2] {
        self.table.shape
    }

    /// # Safety
    ///
    /// The list has such a vector.
    #[inline(always)]
    unsafe fn vector(&self, number: usize) -> Cells<T, 1> {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.table.addresses.is_null() {
                return self.table.vector(number);
            }
            let pointer = self.first_row.offset(number as isize * self.row_stride);
            Cells { pointer, shape: [self.table.shape[1]], strides: [self.table.stride], checked: true, narrow: false }
        }
    }

    /// One of the vectors.
    #[inline(always)]
    #[track_caller]
    pub fn view(&self, vector: usize) -> View<'a, T, 1> {
        if vector >= self.table.shape[0] {
            out_of_bounds([vector], [self.table.shape[0]]);
        }
        // SAFETY: the vector exists.
        View { cells: unsafe { self.vector(vector) }, borrow: PhantomData }
    }
}

#[device]
impl<T: Element> Index<[usize; 2]> for ViewList<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; 2]) -> &T {
        if index[0] >= self.table.shape[0] || index[1] >= self.table.shape[1] {
            out_of_bounds(index, self.table.shape);
        }
        // SAFETY: the element exists, and nothing writes the list while it is borrowed.
        unsafe { &*self.vector(index[0]).address_unchecked([index[1]]) }
    }
}

// SAFETY: it only reads.
#[device]
unsafe impl<T: Element> Locate for ViewList<'static, T> {
    type Value = Self;

    #[inline(always)]
    unsafe fn locate(self, _point: Point, _hint: u8) -> Self {
        self
    }
}

impl<T: Element, S: ViewStorage> Arg<fn(ViewList<T>)> for &ListBase<T, S> {
    fn binding(self) -> impl Binding<fn(ViewList<T>)> {
        Whole(self)
    }
}

struct Whole<'a, T, S>(&'a ListBase<T, S>);

// SAFETY: its parameter gives a `ViewList`.
unsafe impl<T: Element, S: ViewStorage> Binding<fn(ViewList<T>)> for Whole<'_, T, S> {}

// SAFETY: it writes a `ViewList`, and declares the table and all vectors.
unsafe impl<T: Element, S: ViewStorage> Bind for Whole<'_, T, S> {
    type Parameter = Located<ViewList<'static, T>, true>;

    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.usages(false).into_iter().for_each(|memory| arguments.reach(memory));
        let offset = arguments.push(ViewList {
            table: self.0.table(),
            first_row: null_mut(),
            row_stride: 0,
            borrow: PhantomData,
        });
        arguments.finish(offset, hint::ANY, Role::Whole(2));
    }
}

impl<T: Element, S: Storage> Arg<fn(ViewList<T>)> for &ArrayBase<T, 2, S> {
    fn binding(self) -> impl Binding<fn(ViewList<T>)> {
        Rows(self.view())
    }
}

impl<T: Element> Arg<fn(ViewList<T>)> for ArrayView<'_, T, 2> {
    fn binding(self) -> impl Binding<fn(ViewList<T>)> {
        Rows(self)
    }
}

struct Rows<'a, T>(ArrayView<'a, T, 2>);

// SAFETY: its parameter gives a `ViewList`.
unsafe impl<T: Element> Binding<fn(ViewList<T>)> for Rows<'_, T> {}

// SAFETY: it writes a `ViewList`, and declares the array.
unsafe impl<T: Element> Bind for Rows<'_, T> {
    type Parameter = Located<ViewList<'static, T>, true>;

    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        // Rows of no length have no memory to move through.
        let [row_stride, stride] = if self.0.is_empty() { [0, 0] } else { self.0.strides() };
        let table = Table { addresses: null_mut(), strides: null_mut(), offset: 0, stride, shape: self.0.shape() };
        arguments.reach(self.0.usage(false));
        let offset = arguments.push(ViewList { table, first_row: self.0.pointer(), row_stride, borrow: PhantomData });
        arguments.finish(offset, hint::ANY, Role::Whole(2));
    }
}

impl<T: Element, S: ViewStorage> Arg<fn(&T)> for &ListBase<T, S> {
    fn binding(self) -> impl Binding<fn(&T)> {
        Elements::<T, S, &'static T>(self, PhantomData)
    }
}

impl<T: Element> Arg<fn(&mut T)> for &mut ArrayListMut<'_, T> {
    fn binding(self) -> impl Binding<fn(&mut T)> {
        Elements::<T, _, &'static mut T>(self, PhantomData)
    }
}

struct Elements<'a, T, S, R>(&'a ListBase<T, S>, PhantomData<R>);

// SAFETY: its parameter gives a `&T`.
unsafe impl<T: Element, S: ViewStorage> Binding<fn(&T)> for Elements<'_, T, S, &'static T> {}
// SAFETY: its parameter gives a `&mut T`, and it is only made from a mutable borrow.
unsafe impl<T: Element> Binding<fn(&mut T)> for Elements<'_, T, Exclusive<'_>, &'static mut T> {}

// SAFETY: it writes a `Table`, declares the table and all vectors, and planning keeps the index within its shape.
unsafe impl<T: Element, S: ViewStorage, R: Reference<Target = T>> Bind for Elements<'_, T, S, R> {
    type Parameter = Listed<R>;

    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let table = self.0.table();
        self.0.usages(R::WRITES).into_iter().for_each(|memory| arguments.reach(memory));
        let shape = [table.shape[0], table.shape[1], 1, 1, 1, 1];
        let follower =
            Follower { shape, rank: 2, element_bytes: size_of::<T>(), writes: R::WRITES, owns: Ownership::Listed };
        let unit = if table.strides.is_null() && table.stride == 1 { hint::LAST_UNIT } else { 0 };
        let offset = arguments.push(table);
        arguments.finish(offset, unit | hint::NARROW, Role::Follows(follower));
    }
}

/// Its runs are always along a vector.
struct Listed<R: Reference> {
    table: Table<R::Target>,
    unit: bool,
    run: *mut R::Target,
    stride: isize,
}

// SAFETY: a GPU finds the same addresses through `Table::locate`.
unsafe impl<R: Reference> Parameter for Listed<R> {
    type Value = R;
    const RANK: usize = 2;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        let locate = Some(locate::program::<Table<R::Target>>()?);
        let kind = LeafKind::Element { ty: <R::Target as DeviceType>::describe(), writes: R::WRITES, locate };
        leaves.push(Leaf { path: paths[0].clone(), kind });
        Ok(())
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        // SAFETY: this is what `bind` wrote.
        Self { table: unsafe { cursor.next() }, unit: mode.unit, run: null_mut(), stride: 1 }
    }

    #[inline(always)]
    unsafe fn start_run(&mut self, first: &Point) {
        // SAFETY: the point is within the list's shape.
        unsafe {
            let vector = self.table.vector(first[0] as usize);
            self.run = vector.address_unchecked([first[1] as usize]);
            self.stride = if self.unit { 1 } else { vector.strides[0] };
        }
    }

    #[inline(always)]
    unsafe fn at(&self, _: &Point, step: usize) -> R {
        // SAFETY: the point is within the list's shape, and no other call has it.
        unsafe { R::to(self.run.offset(step as isize * self.stride)) }
    }
}
