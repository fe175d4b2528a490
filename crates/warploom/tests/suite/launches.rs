//! Every index is visited once, whatever the rank, bounds, layout and alignment; and bad launches are refused.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, on_every_device};

use crate::assert_fails;

#[kernel]
pub fn increment<T: Number>(x: &mut T) {
    *x += T::ONE;
}

#[kernel]
fn axpy<T: Number>(y: &mut T, alpha: T, x: &T) {
    *y += alpha * *x;
}

#[kernel]
fn widen(wide: &mut f64, narrow: &u8) {
    *wide = *narrow as f64;
}

#[kernel]
fn number<const N: usize>(#[index] index: [usize; N], x: &mut usize) {
    for axis in 0..N {
        *x = *x * 100 + index[axis];
    }
}

#[kernel]
fn heat(#[index] [i, j]: [usize; 2], next: &mut f64, u: View<f64, 2>, k: f64) {
    *next = u[[i, j]] + k * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]] - 4.0 * u[[i, j]]);
}

#[kernel]
fn small_index(#[index] i: u8, x: &mut u8) {
    *x = i;
}

#[kernel]
fn index_only(#[index] _i: usize) {}

fn check_axpy<T: Number>(stream: &Stream, of: fn(usize) -> T) -> Result<()> {
    let (xs, ys): (Vec<T>, Vec<T>) = (0..4400).map(|i| (of(i % 7), of(i % 5))).unzip();
    let x = Array::from_slice(&xs, stream)?;
    for (y_start, x_start, length) in [(0, 0, 4400), (1, 1, 4300), (3, 2, 4099), (1, 0, 5), (2, 2, 1), (9, 9, 0)] {
        let mut y = Array::from_slice(&ys, stream)?;
        axpy(y.slice_mut(y_start..y_start + length)?, of(3), x.slice(x_start..x_start + length)?).run(stream)?;
        let mut expected = ys.clone();
        (0..length).for_each(|i| expected[y_start + i] += of(3) * xs[x_start + i]);
        assert_eq!(y.to_vec(stream)?, expected, "{length} from {y_start} and {x_start}");
    }
    Ok(())
}

fn check_numbering<const N: usize>(shape: [usize; N], order: Order, stream: &Stream) -> Result<()> {
    let mut x = Array::zeros_in(shape, order, stream)?;
    number::<N>(&mut x).run(stream)?;
    let expected = Array::from_fn(shape, |index| index.iter().fold(0, |number, i| number * 100 + i), stream)?;
    assert_eq!(x.to_vec(stream)?, expected.to_vec(stream)?);
    Ok(())
}

on_every_device! {
    fn vectors_are_covered_at_any_alignment(stream: &Stream) -> Result<()> {
        check_axpy(stream, |i| i as f32)?;
        check_axpy(stream, |i| f16::from_f32(i as f32))?;
        check_axpy(stream, |i| c64::new(i as f64, 1.0))
    }

    fn elements_may_differ_in_size_and_stride(stream: &Stream) -> Result<()> {
        let narrow = Array::from_fn(3000, |[i]| i as u8, stream)?;
        let mut wide = Array::zeros(3000, stream)?;
        widen(&mut wide, &narrow).run(stream)?;
        assert!(wide.to_vec(stream)?.iter().enumerate().all(|(i, &x)| x == f64::from(i as u8)));
        widen(wide.view_mut().stepped(0, -3)?, narrow.slice(..1000)?).run(stream)?;
        let expected = |i: usize| f64::from(if i % 3 == 2 { (2999 - i) / 3 } else { i } as u8);
        assert!(wide.to_vec(stream)?.iter().enumerate().all(|(i, &x)| x == expected(i)));
        Ok(())
    }

    fn the_index_is_that_of_the_element(stream: &Stream) -> Result<()> {
        check_numbering([77], Order::RowMajor, stream)?;
        check_numbering([33, 41], Order::RowMajor, stream)?;
        check_numbering([7, 1, 19], Order::ColumnMajor, stream)?;
        check_numbering([2, 3, 2, 5, 3, 4], Order::RowMajor, stream)
    }

    fn random_boxes_of_random_views_are_visited_once(stream: &Stream) -> Result<()> {
        let mut random = Random::new(1);
        for _ in 0..40 {
            let shape = [(); 3].map(|()| 1 + random.below(9));
            let ranges = shape.map(|extent| if random.below(2) == 0 { 0..extent } else { random.below(extent)..extent - random.below(2) });
            let (axes, backwards) = ([[0, 1, 2], [2, 1, 0], [1, 2, 0]][random.below(3)], random.below(3));
            let mut x = Array::<u32, 3>::zeros(axes.map(|axis| shape[axis]), stream)?;
            let mut view = x.view_mut().permuted([0, 1, 2].map(|axis| axes.iter().position(|&a| a == axis).unwrap()))?.reversed(backwards)?;
            increment(&mut view).over(ranges.clone()).run(stream)?;
            let inside = |index: [usize; 3]| u32::from((0..3).all(|axis| ranges[axis].contains(&index[axis])));
            assert_eq!(view.to_vec(stream)?, Array::from_fn(shape, inside, stream)?.to_vec(stream)?, "{ranges:?} of {view:?}");
        }
        Ok(())
    }

    fn a_long_axis_in_any_position_is_visited_once(stream: &Stream) -> Result<()> {
        for position in 0..4 {
            let mut shape = [70_001, 2, 1, 3];
            shape.swap(0, position);
            let mut x = Array::<u8, 4>::zeros(shape, stream)?;
            increment(&mut x).over(shape).run(stream)?;
            assert!(x.to_vec(stream)?.iter().all(|&count| count == 1));
        }
        Ok(())
    }

    fn a_stencil_matches_a_serial_loop_in_both_layouts(stream: &Stream) -> Result<()> {
        let (rows, columns, value) = (19, 45, |i: usize, j: usize| (i * i + 3 * j) as f64 / 7.0);
        let step = |[i, j]: [usize; 2]| match (1..rows - 1).contains(&i) && (1..columns - 1).contains(&j) {
            true => value(i, j) + 0.1 * (value(i - 1, j) + value(i + 1, j) + value(i, j - 1) + value(i, j + 1) - 4.0 * value(i, j)),
            false => 0.0,
        };
        let expected = Array::from_fn([rows, columns], step, stream)?.to_vec(stream)?;
        for (read, written) in [(Order::RowMajor, Order::RowMajor), (Order::ColumnMajor, Order::ColumnMajor), (Order::RowMajor, Order::ColumnMajor)] {
            let mut u = Array::zeros_in([rows, columns], read, stream)?;
            u.copy_from(&Array::from_fn([rows, columns], |[i, j]| value(i, j), stream)?, stream)?;
            let mut next = Array::zeros_in([rows, columns], written, stream)?;
            heat(&mut next, &u, 0.1).over([1..rows - 1, 1..columns - 1]).run(stream)?;
            assert_eq!(next.to_vec(stream)?, expected);
        }
        Ok(())
    }

    fn a_kernel_of_scalars_runs_once(stream: &Stream) -> Result<()> {
        let (mut y, x) = (Scalar::new(1.0, stream)?, Scalar::new(4.0, stream)?);
        axpy(&mut y, &x, &x).run(stream)?;
        assert_eq!(y.get(stream)?, 17.0);
        Ok(())
    }

    #[allow(clippy::reversed_empty_ranges)]
    fn bad_launches_are_refused_before_anything_is_written(stream: &Stream) -> Result<()> {
        let (mut y, x) = (Array::<u8>::zeros(300, stream)?, Array::<u8>::zeros(4, stream)?);
        assert_fails(axpy(&mut y, 1, &x).run(stream), &["kernel `axpy`", "`x` has shape [4]", "`y` has shape [300]"]);
        assert_fails(axpy(&mut y, 1, &x).over(0..5).run(stream), &["`x` has shape [4]", "[0..5]"]);
        assert_fails(increment(&mut y).over(-1..2).run(stream), &["`x`", "[-1..2]"]);
        assert_fails(increment(&mut y).over([2, 2]).run(stream), &["`x` has shape [300]", "[0..2, 0..2]"]);
        assert_fails(small_index(&mut y).run(stream), &["0 to 255", "0..300"]);
        assert_fails(index_only().run(stream), &["`.over(..)`"]);
        assert_fails(index_only().over([2, 2]).run(stream), &["rank 1", "rank 2"]);
        assert_fails(index_only().over(usize::MAX).run(stream), &["bound"]);
        assert_fails(index_only().over([1u64 << 40; 2]).run(stream), &["2^62"]);
        increment(&mut y).over(900..7).run(stream)?;
        assert_eq!(y.to_vec(stream)?, [0; 300]);
        small_index(&mut y).over(0..=255).run(stream)?;
        assert_eq!(y.at(255)?.get(stream)?, 255);
        Ok(())
    }

    fn host_slices_are_for_the_cpu_only(stream: &Stream) -> Result<()> {
        let (mut y, x) = (vec![1, 2], [10, 20]);
        let outcome = axpy(&mut y, 2, &x[..]).run(stream);
        if stream.device().is_cpu() {
            assert_eq!(outcome.map(|()| y)?, [21, 42]);
        } else {
            assert_fails(outcome, &["`y` is on cpu", &stream.device().to_string()]);
            let mut there = Array::<i32>::zeros(2, stream)?;
            assert_fails(increment(&mut there).run(&Device::cpu().stream()?), &["`x` is on", "the stream is on cpu"]);
        }
        Ok(())
    }

    fn a_report_shows_the_source_under_the_kernels_name(stream: &Stream) -> Result<()> {
        let (mut y, x) = (Array::<f32>::zeros(64, stream)?, Array::zeros(64, stream)?);
        let report = axpy(&mut y, 2.0, &x).report(stream);
        if stream.device().is_cpu() {
            assert_fails(report, &["CPU"]);
        } else {
            let report = report?;
            assert!(report.entry == "axpy" && report.source.contains("alpha") && report.spill_bytes == 0, "{report}");
            let longer = axpy(&mut Array::<f32>::zeros(99_999, stream)?, 3.0, &Array::<f32>::zeros(99_999, stream)?).report(stream)?;
            assert_eq!(longer.source, report.source, "extents are not compiled in");
        }
        Ok(())
    }
}
