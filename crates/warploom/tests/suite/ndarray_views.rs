//! `ndarray`'s views go in and come out with their strides, and with no copy.

use ndarray::{Array2, Array3, s};
use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

use crate::assert_fails;
use crate::launches::increment;

#[test]
fn a_kernel_writes_an_ndarray_in_place() -> Result<()> {
    let mut grid = Array2::<i32>::zeros((3, 4));
    increment(ArrayViewMut::from(grid.slice_mut(s![1..;-1, ..;3]))).run(&Device::cpu().stream()?)?;
    assert_eq!(grid, ndarray::array![[0, 0, 0, 0], [1, 0, 0, 1], [1, 0, 0, 1]]);
    Ok(())
}

#[test]
fn an_array_is_lent_with_any_strides() -> Result<()> {
    let stream = Device::cpu().stream()?;
    let mut x = Array::from_fn([2, 3], |[i, j]| 10 * i + j, &stream)?;
    assert_eq!(x.view().reversed(1)?.transposed().as_ndarray()?, ndarray::array![[2, 12], [1, 11], [0, 10]]);
    assert_eq!(
        x.view().indexed::<1>(0, 1)?.broadcast::<2>(0, 2)?.as_ndarray()?,
        ndarray::array![[10, 11, 12], [10, 11, 12]]
    );
    x.view_mut().reversed(0)?.as_ndarray_mut()?[[0, 2]] = 99;
    assert_eq!(x.to_vec(&stream)?, [0, 1, 2, 10, 11, 99]);
    assert_eq!(x.slice_mut([0..2, 0..0])?.reversed(0)?.as_ndarray_mut()?.shape(), [2, 0]);
    let mut line = Array::<u8>::zeros(8, &stream)?;
    assert_fails(line.view_mut().strided(0, [3, 2], [2, 3])?.as_ndarray_mut(), &["interleave"]);
    Ok(())
}

on_every_device! {
    fn an_ndarray_travels_to_a_device_and_back(stream: &Stream) -> Result<()> {
        let host = Array3::from_shape_fn((4, 5, 6), |(i, j, k)| (100 * i + 10 * j + k) as f64);
        let part = host.slice(s![..;-2, 1..4, ..]).reversed_axes();
        let array = ArrayView::from(part).to_array(stream)?;
        assert_eq!(array.to_ndarray(stream)?, part);
        let mut back = Array3::zeros(part.dim());
        ArrayViewMut::from(back.view_mut()).copy_from(&array, stream)?;
        assert_eq!(back, part);
        if !stream.device().is_cpu() {
            assert_fails(array.as_ndarray(), &["`to_ndarray`"]);
        }
        Ok(())
    }
}
