//! Products against a dense oracle. The numbers are small integers, so every order of summing gives the same result.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{BlockMatrix, BlockShape, Format, SparseIndex};
use warploom_testkit::{Random, is_slow, on_every_device};

use crate::oracle::{Host, random_format};

fn small<T: Field>(position: usize) -> T {
    let mut random = Random::new(position as u64);
    c64::new(random.below(7) as f64 - 3.0, random.below(5) as f64 - 2.0).convert()
}

fn vector<T: Field>(length: usize, salt: usize) -> Vec<T> {
    (0..length).map(|position| small(position + (salt << 32))).collect()
}

/// Sets every value outside the true shape to NaN.
fn poisoned<T: Field>(mut host: Host<T>) -> Host<T> {
    let Host { shape, format, .. } = host;
    let (row_offsets, columns) = (host.row_offsets.clone(), host.columns.clone());
    let positions = Host { shape, format, row_offsets, columns, values: (0..host.values.len()).collect() };
    host.values.fill(f64::NAN.convert());
    positions.entries().into_iter().for_each(|(_, _, position)| host.values[position] = small(position));
    host
}

/// Rows of these lengths, in a matrix whose last blocks hang over by one where they can.
fn with_lengths<T: Field>(lengths: &[usize], format: Format) -> Host<T> {
    let (block, base, widest) = (format.block, format.base.offset(), lengths.iter().copied().max().unwrap());
    let shape = [(lengths.len(), block.rows()), (widest, block.columns())].map(|(n, side)| n * side - side.min(2) + 1);
    let (mut row_offsets, mut columns) = (vec![base], Vec::new());
    for &length in lengths {
        columns.extend((0..length).map(|k| base + k * widest / length));
        row_offsets.push(base + columns.len());
    }
    poisoned(Host { shape, format, values: vec![T::ZERO; columns.len() * block.area()], row_offsets, columns })
}

fn dense_product<T: Field>(host: &Host<T>, x: &[T]) -> Vec<c64> {
    let mut y = vec![c64::ZERO; host.shape[0]];
    for (row, column, value) in host.entries() {
        y[row] += value.convert::<c64>() * x[column].convert::<c64>();
    }
    y
}

fn check_product<T: Field, I: SparseIndex>(host: &Host<T>, stream: &Stream) -> Result<()> {
    let (a, x, old) = (host.upload::<I>(stream)?, vector::<T>(host.shape[1], 1), vector::<T>(host.shape[0], 2));
    let (alpha, beta) = (c64::new(2.0, 1.0).convert::<T>(), c64::new(-3.0, 2.0).convert::<T>());
    let mut y = Array::from_slice(&old, stream)?;
    a.multiply(alpha, &Array::from_slice(&x, stream)?, beta, &mut y, stream)?;
    let combine = |(sum, old): (c64, T)| (alpha.convert::<c64>() * sum + (beta * old).convert::<c64>()).convert();
    let expected: Vec<T> = dense_product(host, &x).into_iter().zip(old).map(combine).collect();
    assert_eq!(y.to_vec(stream)?, expected, "{a:?}");
    Ok(())
}

fn check_dot<T: Field>(host: &Host<T>, stream: &Stream) -> Result<()> {
    let (a, x, w) = (host.upload::<i32>(stream)?, vector::<T>(host.shape[1], 1), vector::<T>(host.shape[0], 2));
    let nan = f64::NAN.convert::<T>();
    let (mut y, mut dot) = (Array::filled(w.len(), nan, stream)?, Scalar::new(nan, stream)?);
    a.multiply_and_dot(&Array::from_slice(&x, stream)?, &mut y, &Array::from_slice(&w, stream)?, &mut dot, stream)?;
    let expected: Vec<T> = dense_product(host, &x).into_iter().map(Field::convert).collect();
    assert_eq!(y.to_vec(stream)?, expected, "{a:?}");
    assert_eq!(dot.get(stream)?, w.iter().zip(expected).fold(T::ZERO, |sum, (w, y)| sum + w.conj() * y), "{a:?}");
    Ok(())
}

fn random_matrix<T: Field>([rows, columns]: [usize; 2], random: &mut Random) -> Host<T> {
    let shape = [rows, columns].map(|side| side + random.below(6 * side + 40));
    poisoned(Host::random(shape, random_format(rows, columns, random), random, small))
}

on_every_device! {
    fn every_small_block_shape(stream: &Stream) -> Result<()> {
        let mut random = Random::new(1);
        let shapes = (1..=17).flat_map(|rows| (1..=17).map(move |columns| [rows, columns]));
        for shape in shapes.step_by(if is_slow(stream) { 55 } else { 1 }) {
            check_product::<f64, i32>(&random_matrix(shape, &mut random), stream)?;
        }
        Ok(())
    }

    fn large_blocks_in_both_layouts(stream: &Stream) -> Result<()> {
        let shapes = [[67, 41], [1, 1100], [300, 1], [130, 140]];
        for [rows, columns] in shapes.into_iter().take(if is_slow(stream) { 1 } else { 4 }) {
            for layout in [Order::RowMajor, Order::ColumnMajor] {
                let format = Format::blocks(rows, columns)?.with_layout(layout);
                check_product::<f32, i32>(&with_lengths(&[2, 0, 19, 1], format), stream)?;
            }
        }
        Ok(())
    }

    fn other_types_of_value_and_index(stream: &Stream) -> Result<()> {
        let mut random = Random::new(2);
        check_product::<c64, i64>(&random_matrix([3, 2], &mut random), stream)?;
        check_product::<c32, u32>(&random_matrix([2, 2], &mut random), stream)?;
        check_product::<bf16, u64>(&random_matrix([1, 1], &mut random), stream)
    }

    fn halves_are_summed_in_single_precision(stream: &Stream) -> Result<()> {
        let (columns, ones) = ((0..6000).collect::<Vec<i32>>(), vec![f16::ONE; 6000]);
        let a = BlockMatrix::from_slices([1, 6000], Format::CSR, &[0, 6000], &columns, &ones, stream)?;
        let (mut y, mut x) = (Array::zeros(1, stream)?, vec![f16::from_f32(100.0); 6000]);
        x[0] = f16::from_f32(-100.0);
        a.multiply(f16::from_f32(1.0 / 64.0), &Array::from_slice(&x, stream)?, f16::ZERO, &mut y, stream)?;
        assert_eq!(y.to_vec(stream)?, [f16::from_f32(599_800.0 / 64.0)]);
        Ok(())
    }

    fn skewed_rows(stream: &Stream) -> Result<()> {
        let mut random = Random::new(3);
        let mut lengths: Vec<_> = (0..700).map(|_| (1.0 / random.unit().powi(2)).min(900.0) as usize).collect();
        lengths.extend([0; 600].into_iter().chain([1023, 1024, 1025, 0, 40_000, 3, 17_000]));
        for [rows, columns] in [[1, 1], [2, 3]] {
            let host = with_lengths(&lengths, random_format(rows, columns, &mut random));
            check_product::<f64, i32>(&host, stream)?;
            check_dot(&host, stream)?;
        }
        Ok(())
    }

    fn packs_give_the_same_bits_at_any_address(stream: &Stream) -> Result<()> {
        let (mut random, format) = (Random::new(6), Format::blocks(2, 8)?);
        let mut host = Host::<f32>::random([30, 4000], format, &mut random, small);
        check_product::<f32, i32>(&host, stream)?;
        host.values.fill_with(|| random.unit() as f32);
        let (a, x) = (host.upload::<i32>(stream)?, vector::<f32>(4000, 1));
        let run = |shift: usize| {
            let shifted = Array::from_slice(&[&vec![0.0; shift][..], &x].concat(), stream)?;
            let mut y = Array::zeros(30, stream)?;
            a.multiply(1.0, shifted.slice(shift..shift + x.len())?, 0.0, &mut y, stream)?;
            y.to_vec(stream)
        };
        assert_eq!(run(0)?, run(1)?);
        Ok(())
    }

    fn tasks_of_several_passes(stream: &Stream) -> Result<()> {
        let (mut random, rows) = (Random::new(5), if is_slow(stream) { 40 } else { 600 });
        let lengths: Vec<_> = (0..rows).map(|_| random.below(120)).collect();
        check_product::<f64, i32>(&with_lengths(&lengths, Format::blocks(5, 5)?), stream)
    }

    fn a_dot_is_fused_and_conjugated(stream: &Stream) -> Result<()> {
        check_dot::<c64>(&with_lengths(&[7; 90], Format::blocks(3, 2)?), stream)
    }

    fn zero_beta_does_not_read_y(stream: &Stream) -> Result<()> {
        let a = BlockMatrix::from_slices([2, 2], Format::CSR, &[0, 2, 2], &[0, 1], &[1.0, 2.0], stream)?;
        let mut y = Array::from_slice(&[f64::NAN, f64::INFINITY], stream)?;
        a.multiply(1.0, &Array::from_slice(&[3.0, 4.0], stream)?, 0.0, &mut y, stream)?;
        assert_eq!(y.to_vec(stream)?, [11.0, 0.0]);
        Ok(())
    }

    fn a_matrix_without_blocks_still_scales_y(stream: &Stream) -> Result<()> {
        for (shape, expected) in [([2, 2], &[2.0, 6.0][..]), ([2, 0], &[2.0, 6.0]), ([0, 0], &[])] {
            let a = BlockMatrix::<f64>::from_slices(shape, Format::CSR, &[0; 3][..=shape[0]], &[], &[], stream)?;
            let (x, mut y) = (Array::zeros(shape[1], stream)?, Array::from_slice(&[1.0, 3.0][..shape[0]], stream)?);
            a.multiply(1.0, &x, 2.0, &mut y, stream)?;
            assert_eq!(y.to_vec(stream)?, expected);
            check_dot(&Host::download(&a, stream)?, stream)?;
        }
        Ok(())
    }

    fn a_first_product_is_recorded_with_strides_and_device_scalars(stream: &Stream) -> Result<()> {
        let host = with_lengths::<f64>(&[3, 20_000, 0, 5], Format::CSR);
        let (a, mut x) = (host.upload::<i32>(stream)?, vector(host.shape[1], 1));
        let (backwards, mut alpha) = (Array::from_slice(&x, stream)?, Scalar::new(1.0, stream)?);
        let mut y = Array::zeros(8, stream)?;
        let recording = stream.record(|stream| {
            a.multiply(&alpha, backwards.view().reversed(0)?, 1.0, y.view_mut().stepped(0, 2)?, stream)
        })?;
        recording.replay()?;
        alpha.fill(10.0, stream)?;
        recording.replay()?;
        x.reverse();
        let expected: Vec<_> = dense_product(&host, &x).iter().flat_map(|sum| [11.0 * sum.re, 0.0]).collect();
        assert_eq!(y.to_vec(stream)?, expected);
        Ok(())
    }

    fn threads_share_a_matrix_with_long_rows(stream: &Stream) -> Result<()> {
        let host = with_lengths::<f64>(&[3, 20_000, 0, 17_000], Format::CSR);
        let (a, device) = (&host.upload::<i32>(stream)?, stream.device());
        let run = |salt: usize| {
            let (stream, x) = (&device.stream()?, vector::<f64>(host.shape[1], salt));
            let (factors, mut y) = (Array::from_slice(&x, stream)?, Array::zeros(4, stream)?);
            (0..4).try_for_each(|_| a.multiply(1.0, &factors, 1.0, &mut y, stream))?;
            assert_eq!(y.to_vec(stream)?, Vec::from_iter(dense_product(&host, &x).iter().map(|sum| 4.0 * sum.re)));
            Ok(())
        };
        std::thread::scope(|scope| {
            [1, 2, 3].map(|salt| scope.spawn(move || run(salt))).into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    }

    fn rounding_is_the_same_on_every_run(stream: &Stream) -> Result<()> {
        let mut random = Random::new(4);
        let mut host = with_lengths::<f64>(&[30, 20_000, 500, 0, 7].repeat(3), Format::CSR);
        host.values.fill_with(|| random.unit() - 0.5);
        let x: Vec<_> = (0..host.shape[1]).map(|_| random.unit()).collect();
        let run = |shift: usize| {
            let (a, mut y) = (host.upload::<i32>(stream)?, Array::zeros(host.shape[0], stream)?);
            let shifted = Array::from_slice(&[&vec![0.0; shift][..], &x].concat(), stream)?;
            a.multiply(1.0, shifted.slice(shift..shift + x.len())?, 0.0, &mut y, stream)?;
            y.to_vec(stream)
        };
        let first = run(0)?;
        assert!(first.iter().zip(dense_product(&host, &x)).all(|(got, sum)| (got - sum.re).abs() < 1e-10));
        (1..4).try_for_each(|shift| run(shift).map(|again| assert_eq!(again, first)))
    }
}

#[test]
fn wrong_lengths_are_refused() -> Result<()> {
    let stream = Device::cpu().stream()?;
    let a = with_lengths::<f64>(&[2, 1], BlockShape::new(2, 3)?.into()).upload::<i32>(&stream)?;
    let (mut y, mut dot) = (Array::zeros(3, &stream)?, Scalar::new(0.0, &stream)?);
    let error = a.multiply(1.0, &vec![0.0; 6], 0.0, &mut y, &stream).unwrap_err();
    assert_eq!(error.to_string(), "the matrix is 3 x 5, but x has 6 elements and y has 3");
    let error = a.multiply_and_dot(&vec![0.0; 5], &mut y, &vec![0.0; 5], &mut dot, &stream).unwrap_err();
    assert_eq!(error.to_string(), "the matrix has 3 rows, but w has 5 elements");
    Ok(())
}
