//! Arithmetic on the addresses, shapes and strides of foreign arrays, with no memory involved.

use std::cmp::Reverse;
use std::ops::Range;

/// One axis of an array. Its stride counts elements.
#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: usize,
    pub stride: isize,
}

/// Where each element of an array is.
#[derive(Clone)]
pub struct Layout {
    pub address: usize,
    pub element_size: usize,
    pub axes: Vec<Axis>,
}

impl Layout {
    pub fn shape(&self) -> impl Iterator<Item = usize> {
        self.axes.iter().map(|axis| axis.extent)
    }

    pub fn len(&self) -> usize {
        self.shape().product()
    }

    /// Reorders the axes of equally shaped arrays alike, so that the last one is walked in the order of its memory.
    pub fn align<const N: usize>(layouts: [&mut Self; N]) {
        let Some(leader) = layouts.last().filter(|leader| leader.axes.len() > 1) else { return };
        let mut order: Vec<_> = (0..leader.axes.len()).collect();
        order.sort_by_key(|&axis| Reverse(leader.axes[axis].stride.unsigned_abs()));
        for layout in layouts {
            layout.axes = order.iter().map(|&axis| layout.axes[axis]).collect();
        }
    }

    /// Gives equally shaped arrays the fewest axes that reach the same elements in the same order.
    pub fn merge<const N: usize>(mut layouts: [&mut Self; N]) {
        for axis in (0..layouts[0].axes.len()).rev() {
            let continues = |layout: &&mut Self| match layout.axes[axis..] {
                [outer, inner, ..] => outer.stride == inner.stride.wrapping_mul(inner.extent as isize),
                _ => false,
            };
            let extent = layouts[0].axes[axis].extent;
            if extent == 1 || layouts.iter().all(continues) {
                for layout in &mut layouts {
                    layout.axes.remove(axis);
                    layout.axes.get_mut(axis).into_iter().for_each(|inner| inner.extent *= extent);
                }
            }
        }
    }

    /// All the elements as one axis, if they are evenly spaced.
    pub fn as_vector(&self) -> Option<Axis> {
        let only = |axes: &[Axis]| axes.first().filter(|_| axes.len() == 1).copied();
        match self.len() {
            extent @ ..=1 => Some(Axis { extent, stride: 1 }),
            _ => only(&self.axes).or_else(|| {
                let mut merged = self.clone();
                Self::merge([&mut merged]);
                only(&merged.axes)
            }),
        }
    }

    /// The bytes from the lowest element to the highest.
    fn bytes(&self) -> Range<usize> {
        if self.len() == 0 {
            return 0..0;
        }
        self.axes.iter().fold(self.address..self.address + self.element_size, |bytes, axis| {
            let reach = (axis.extent as isize - 1) * axis.stride * self.element_size as isize;
            bytes.start.wrapping_add_signed(reach.min(0))..bytes.end.wrapping_add_signed(reach.max(0))
        })
    }

    /// False only if the two share no byte: they lie apart, or interleave as two columns of a matrix do.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (own, others) = (self.bytes(), other.bytes());
        if own.end <= others.start || others.end <= own.start {
            return false;
        }
        let spacing = |layout: &Self| layout.as_vector().map(|axis| axis.stride.unsigned_abs() * layout.element_size);
        let Some(period) = spacing(self).filter(|&period| period > 0 && Some(period) == spacing(other)) else {
            return true;
        };
        let (gap, size) = (self.address.abs_diff(other.address) % period, self.element_size.max(other.element_size));
        gap < size || period - gap < size
    }
}
