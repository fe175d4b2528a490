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

    /// The fewest axes that give the same elements in the same order, the fastest first.
    pub fn runs(&self) -> impl Iterator<Item = Axis> {
        let mut axes = self.axes.iter().rev().filter(|axis| axis.extent != 1).peekable();
        std::iter::from_fn(move || {
            let mut run = *axes.next()?;
            while let Some(outer) = axes.next_if(|outer| outer.stride == run.stride.wrapping_mul(run.extent as isize)) {
                run.extent *= outer.extent;
            }
            Some(run)
        })
    }

    /// All the elements as one axis, if they are evenly spaced.
    pub fn as_vector(&self) -> Option<Axis> {
        let (extent, mut runs) = (self.len(), self.runs());
        if extent <= 1 { Some(Axis { extent, stride: 1 }) } else { runs.next().filter(|_| runs.next().is_none()) }
    }

    /// The bytes from the lowest element to the highest.
    pub fn bytes(&self) -> Range<usize> {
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
