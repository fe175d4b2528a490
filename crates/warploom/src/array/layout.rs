//! Arithmetic on shapes and strides, with no memory involved.

use crate::Result;
use crate::error::refuse;

/// The most axes that an array or a launch can have.
pub const MAX_RANK: usize = 6;

/// Which way a packed array's elements follow each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The last index runs fastest, as in C and NumPy.
    #[default]
    RowMajor,
    /// The first index runs fastest, as in Fortran.
    ColumnMajor,
}

impl Order {
    #[inline]
    fn fastest_first(self, rank: usize) -> impl Iterator<Item = usize> {
        (0..rank).map(move |step| if self == Self::RowMajor { rank - 1 - step } else { step })
    }
}

/// Counts a shape's elements, unless they or its strides would overflow.
pub(super) fn count(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        refuse!("shape {shape:?} has more than {MAX_RANK} axes");
    }
    let product = shape.iter().try_fold(1isize, |product, &extent| product.checked_mul(extent.max(1).try_into().ok()?));
    match product {
        Some(_) => Ok(shape.iter().product()),
        None => refuse!("shape {shape:?} has more elements than can be addressed"),
    }
}

/// The strides of a packed array, whose shape has passed [`count`].
pub(super) fn packed<const N: usize>(shape: [usize; N], order: Order) -> [isize; N] {
    let (mut strides, mut stride) = ([0; N], 1);
    for axis in order.fastest_first(N) {
        strides[axis] = stride;
        stride *= shape[axis].max(1) as isize;
    }
    strides
}

#[inline]
pub(super) fn is_packed(shape: &[usize], strides: &[isize], order: Order) -> bool {
    let mut expected = 1;
    shape.contains(&0)
        || order.fastest_first(shape.len()).all(|axis| {
            let fits = shape[axis] == 1 || strides[axis] == expected;
            expected *= shape[axis] as isize;
            fits
        })
}

/// The lowest and highest offsets of a shape that has elements.
pub(super) fn reach(shape: &[usize], strides: &[isize]) -> (i128, i128) {
    let ends = shape.iter().zip(strides).map(|(&extent, &stride)| (extent as i128 - 1) * stride as i128);
    ends.fold((0, 0), |(lowest, highest), end| (lowest + end.min(0), highest + end.max(0)))
}

/// How far apart, in elements, the ends of an existing array are.
#[inline]
pub(crate) fn span(shape: &[usize], strides: &[isize]) -> usize {
    let lengths = shape
        .iter()
        .zip(strides)
        .map(|(extent, stride)| extent.saturating_sub(1).saturating_mul(stride.unsigned_abs()));
    lengths.fold(0, usize::saturating_add)
}

/// Proves that no two indices give the same offset. With three axes or more, each must step over all finer ones.
pub(super) fn check_distinct(shape: &[usize], strides: &[isize]) -> Result<()> {
    let axes = shape.iter().zip(strides).map(|(&extent, stride)| (stride.unsigned_abs() as u128, extent as u128));
    let mut axes: arrayvec::ArrayVec<_, MAX_RANK> = axes.filter(|axis| axis.1 != 1).collect();
    axes.sort_unstable();
    let distinct = match axes[..] {
        _ if shape.contains(&0) => true,
        [(0, _), ..] => false,
        [(fine, fine_extent), (coarse, coarse_extent)] => {
            let divisor = greatest_common_divisor(fine, coarse);
            coarse / divisor >= fine_extent || fine / divisor >= coarse_extent
        }
        _ => (axes.iter())
            .try_fold(0, |covered, &(stride, extent)| (stride > covered).then(|| covered + stride * (extent - 1)))
            .is_some(),
    };
    if !distinct {
        refuse!("shape {shape:?} with strides {strides:?} cannot be written, because two indices may share an element");
    }
    Ok(())
}

fn greatest_common_divisor(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The strides that give the same elements, in row-major order, another shape of equal count; if there are any.
pub(super) fn reshaped<const M: usize>(shape: &[usize], strides: &[isize], new: [usize; M]) -> Option<[isize; M]> {
    let mut new_strides = packed(new, Order::RowMajor);
    if shape.contains(&0) {
        return Some(new_strides);
    }
    let mut old = shape.iter().zip(strides).filter(|axis| *axis.0 != 1).rev();
    // An evenly spaced run of old elements that the new axes have not used up.
    let (mut length, mut stride) = (1, 0);
    for axis in (0..M).rev().filter(|&axis| new[axis] != 1) {
        while length % new[axis] != 0 {
            let (&extent, &step) = old.next()?;
            if length == 1 {
                stride = step;
            } else if stride.checked_mul(length as isize)? != step {
                return None;
            }
            length *= extent;
        }
        new_strides[axis] = stride;
        length /= new[axis];
        stride = stride.wrapping_mul(new[axis] as isize);
    }
    Some(new_strides)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_axes_are_distinct_exactly_when_no_offsets_meet() {
        for (rows, columns, down, across) in
            (0..4 * 4 * 13 * 13).map(|n| (n % 4 + 1, n / 4 % 4 + 1, n / 16 % 13, n / 208))
        {
            let strides = [down as isize - 6, across as isize - 6];
            let offset = |n: usize| (n / columns) as isize * strides[0] + (n % columns) as isize * strides[1];
            let offsets: std::collections::HashSet<_> = (0..rows * columns).map(offset).collect();
            assert_eq!(check_distinct(&[rows, columns], &strides).is_ok(), offsets.len() == rows * columns);
        }
    }

    #[test]
    fn reshaping_splits_any_axis_but_joins_only_even_ones() {
        assert_eq!(reshaped(&[4, 6], &[10, 1], [2, 2, 3, 2]), Some([20, 10, 2, 1]));
        assert_eq!(reshaped(&[4, 6], &[-12, -2], [3, 8]), Some([-16, -2]));
        assert_eq!(reshaped(&[4, 6], &[10, 1], [24]), None);
    }
}
