//! Triangular solves, ILU(0) and block Jacobi, against dense arithmetic on the host.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Base, BlockJacobi, BlockMatrix, BlockShape, Diagonal, Format, Ilu0, SparseIndex};
use warploom_sparse::{Triangle, TriangularSolver};
use warploom_testkit::{Random, assert_refused, is_slow, on_every_device};

use crate::oracle::{Host, random_format};

type Dense<T> = Vec<Vec<Option<T>>>;

fn number<T: Field>(seed: usize) -> T {
    let mut random = Random::new(seed as u64);
    T::from_parts(T::Real::from_f64(random.unit() - 0.5), T::Real::from_f64(random.unit() - 0.5))
}

/// A random square matrix whose diagonal outweighs the rest, and whose padding is NaN.
fn dominant<T: Field>(order: usize, size: usize, random: &mut Random) -> Host<T> {
    let format = random_format(size, size, random);
    let (drawn, base) = (Host::random([order; 2], format, random, number::<T>), format.base.offset());
    let mut host = Host { row_offsets: vec![base], columns: Vec::new(), values: Vec::new(), ..drawn };
    let real = |value| T::from_real(T::Real::from_f64(value));
    for (row, bounds) in drawn.row_offsets.windows(2).enumerate() {
        let mut columns = [&drawn.columns[bounds[0] - base..bounds[1] - base], &[row + base]].concat();
        columns.sort_unstable();
        columns.dedup();
        for (column, within) in columns.iter().flat_map(|column| (0..size * size).map(move |at| (column - base, at))) {
            let (slow, fast) = (within / size, within % size);
            let (i, j) = if format.layout == Order::RowMajor { (slow, fast) } else { (fast, slow) };
            let (i, j, value) = (row * size + i, column * size + j, number::<T>(host.values.len()));
            let weight = if i == j { real(3.0) } else { T::ZERO };
            host.values.push(if i.max(j) < order {
                value / real(order as f64 / 4.0 + 1.0) + weight
            } else {
                real(f64::NAN)
            });
        }
        host.columns.extend(columns);
        host.row_offsets.push(host.columns.len() + base);
    }
    host
}

fn dense<T: Field>(host: &Host<T>) -> Dense<T> {
    let mut dense = vec![vec![None; host.shape[1]]; host.shape[0]];
    host.entries().into_iter().for_each(|(row, column, value)| dense[row][column] = Some(value));
    dense
}

/// The product of a vector and the entries that `keep` passes on.
fn product<T: Field>(a: &Dense<T>, x: &[T], keep: impl Fn(usize, usize, Option<T>) -> Option<T>) -> Vec<T> {
    let row = |i: usize| (0..x.len()).filter_map(|j| Some(keep(i, j, a[i][j])? * x[j])).fold(T::ZERO, |sum, x| sum + x);
    (0..x.len()).map(row).collect()
}

fn triangle_product<T: Field>(a: &Dense<T>, x: &[T], triangle: Triangle, diagonal: Diagonal) -> Vec<T> {
    product(a, x, |i, j, value| match i == j {
        true if diagonal == Diagonal::Unit => Some(T::ONE),
        true => value,
        false => value.filter(|_| (i > j) == (triangle == Triangle::Lower)),
    })
}

#[track_caller]
fn assert_close<T: Field>(got: &[T], expected: &[T]) {
    assert_eq!(got.len(), expected.len());
    for (at, (&got, &expected)) in got.iter().zip(expected).enumerate() {
        assert!((got - expected).norm().to_f64() < 1e-11, "element {at} is {got:?}, not {expected:?}");
    }
}

fn check_solves<T: Field, I: SparseIndex>(host: &Host<T>, stream: &Stream) -> Result<()> {
    let (a, order, dense) = (host.upload::<I>(stream)?, host.shape[0], dense(host));
    let solution: Vec<T> = (0..order).map(number).collect();
    for triangle in [Triangle::Lower, Triangle::Upper] {
        for diagonal in [Diagonal::Stored, Diagonal::Unit] {
            let solver = TriangularSolver::new(a.pattern(), triangle, diagonal, stream)?;
            let b = Array::from_slice(&triangle_product(&dense, &solution, triangle, diagonal), stream)?;
            let mut x = Array::filled(order, number(1), stream)?;
            solver.solve(&a, &b, &mut x, stream)?;
            assert_close(&x.to_vec(stream)?, &solution);
        }
    }
    Ok(())
}

/// Gaussian elimination that drops all fill.
fn incomplete_lu<T: Field>(mut a: Dense<T>) -> Dense<T> {
    for (i, k) in (0..a.len()).flat_map(|i| (0..i).map(move |k| (i, k))) {
        let Some(multiplier) = a[i][k].map(|value| value / a[k][k].unwrap()) else { continue };
        a[i][k] = Some(multiplier);
        let pivot_row = a[k].clone();
        for (entry, above) in a[i].iter_mut().zip(pivot_row).skip(k + 1) {
            *entry = entry.map(|value| value - multiplier * above.unwrap_or(T::ZERO));
        }
    }
    a
}

/// Factorises, refreshes with doubled values, and replays an application that was recorded before.
fn check_preconditioners<T: Field>(mut host: Host<T>, stream: &Stream) -> Result<()> {
    let (mut a, order, size) = (host.upload::<i32>(stream)?, host.shape[0], host.format.block.rows());
    let (mut ilu, mut jacobi) = (Ilu0::new(&a, stream)?, BlockJacobi::new(&a, stream)?);
    let r = Array::from_fn(order, |[row]| number::<T>(row), stream)?;
    let (mut by_ilu, mut by_jacobi) = (Array::zeros(order, stream)?, Array::zeros(order, stream)?);
    let recording = stream.record(|s| ilu.apply(&r, &mut by_ilu, s).and(jacobi.apply(&r, &mut by_jacobi, s)))?;
    host.values.iter_mut().for_each(|value| *value += *value);
    a.values_mut().copy_from_slice(&host.values, stream)?;
    ilu.refresh(&a, stream)?;
    jacobi.refresh(&a, stream)?;
    recording.replay()?;

    let (matrix, r) = (dense(&host), r.to_vec(stream)?);
    let (factors, stored) =
        (incomplete_lu(matrix.clone()), |a: &Dense<T>| a.iter().flatten().flatten().copied().collect::<Vec<_>>());
    assert_close(&stored(&dense(&Host::download(ilu.factors(), stream)?)), &stored(&factors));
    let halfway = triangle_product(&factors, &by_ilu.to_vec(stream)?, Triangle::Upper, Diagonal::Stored);
    assert_close(&triangle_product(&factors, &halfway, Triangle::Lower, Diagonal::Unit), &r);
    assert_close(
        &product(&matrix, &by_jacobi.to_vec(stream)?, |i, j, value| value.filter(|_| i / size == j / size)),
        &r,
    );
    Ok(())
}

fn csr(offsets: &[i32], columns: &[i32], values: &[f64], stream: &Stream) -> Result<BlockMatrix<f64>> {
    let format = Format::CSR.with_base(Base::One);
    BlockMatrix::from_slices([offsets.len() - 1; 2], format, offsets, columns, values, stream)
}

on_every_device! {
    fn every_triangle_is_solved(stream: &Stream) -> Result<()> {
        let mut random = Random::new(1);
        let more: &[_] = if is_slow(stream) { &[] } else { &[(64, 2), (50, 17), (3, 5), (700, 4), (900, 1)] };
        for &(order, size) in [(0, 1), (1, 1), (40, 1), (150, 1), (140, 3)].iter().chain(more) {
            check_solves::<f64, i32>(&dominant(order, size, &mut random), stream)?;
        }
        if !is_slow(stream) {
            check_solves::<c64, u64>(&dominant(101, 2, &mut random), stream)?;
        }
        Ok(())
    }

    fn a_unit_diagonal_need_not_be_stored(stream: &Stream) -> Result<()> {
        let a = csr(&[1, 2, 2, 4], &[3, 1, 2], &[5.0, 2.0, 3.0], stream)?;
        let (b, mut x) = (Array::filled(3, 1.0, stream)?, Array::zeros(3, stream)?);
        for (triangle, expected) in [(Triangle::Lower, [1.0, 1.0, -4.0]), (Triangle::Upper, [-4.0, 1.0, 1.0])] {
            TriangularSolver::new(a.pattern(), triangle, Diagonal::Unit, stream)?.solve(&a, &b, &mut x, stream)?;
            assert_eq!(x.to_vec(stream)?, expected);
        }
        Ok(())
    }

    fn preconditioners_match_dense_elimination(stream: &Stream) -> Result<()> {
        let mut random = Random::new(2);
        let more: &[_] = if is_slow(stream) { &[] } else { &[(1, 1), (3, 5), (60, 17), (200, 1), (202, 4)] };
        for &(order, size) in [(0, 1), (70, 1), (71, 3)].iter().chain(more) {
            check_preconditioners(dominant::<f64>(order, size, &mut random), stream)?;
        }
        if !is_slow(stream) {
            check_preconditioners(dominant::<c64>(45, 2, &mut random), stream)?;
        }
        Ok(())
    }

    fn the_lowest_bad_pivot_is_named_from_the_base(stream: &Stream) -> Result<()> {
        let stored = csr(&[1, 2, 4, 6], &[1, 1, 2, 2, 3], &[2.0, 1.0, 0.0, 3.0, 4.0], stream)?;
        let absent = csr(&[1, 2, 3, 5], &[1, 1, 2, 3], &[2.0, 1.0, 3.0, 4.0], stream)?;
        let both = csr(&[1, 2, 4, 5], &[1, 1, 2, 2], &[2.0, 1.0, 0.0, 3.0], stream)?;
        let (b, mut x) = (Array::filled(3, 1.0, stream)?, Array::zeros(3, stream)?);
        for a in [stored, absent, both] {
            for triangle in [Triangle::Lower, Triangle::Upper] {
                let solver = TriangularSolver::new(a.pattern(), triangle, Diagonal::Stored, stream)?;
                let solved = solver.solve(&a, &b, &mut x, stream).and_then(|()| stream.synchronize());
                assert_refused(solved, "the pivot in row 2 is zero");
            }
            assert_refused(Ilu0::new(&a, stream), "the pivot in row 2 is zero");
            assert_refused(BlockJacobi::new(&a, stream), "the pivot in row 2 is zero");
        }
        let cancels = csr(&[1, 3, 5], &[1, 2, 1, 2], &[1.0, 2.0, 2.0, 4.0], stream)?;
        assert_refused(Ilu0::new(&cancels, stream), "ILU(0) fails: the pivot in row 2");
        Ok(())
    }

    fn block_jacobi_exchanges_rows(stream: &Stream) -> Result<()> {
        let values = [0.0, 2.0, 0.0, 0.0, 0.0, 4.0, 8.0, 0.0, 0.0];
        let a = BlockMatrix::from_slices([3, 3], Format::blocks(3, 3)?, &[0, 1], &[0], &values, stream)?;
        let expected = [0.0, 0.0, 0.125, 0.5, 0.0, 0.0, 0.0, 0.25, 0.0];
        assert_eq!(BlockJacobi::new(&a, stream)?.inverses().to_vec(stream)?, expected);
        Ok(())
    }

    fn what_does_not_fit_is_refused(stream: &Stream) -> Result<()> {
        let empty = |shape, block| BlockMatrix::<f64>::from_slices(shape, Format { block, ..Format::CSR }, &[0, 0], &[], &[], stream);
        assert_refused(Ilu0::new(&empty([1, 2], BlockShape::SCALAR)?, stream), "needs a square matrix, but this one is 1 x 2");
        assert_refused(BlockJacobi::new(&empty([2, 2], BlockShape::new(2, 1)?)?, stream), "needs square blocks");
        let (a, other) = (csr(&[1, 2], &[1], &[2.0], stream)?, csr(&[1, 2], &[1], &[2.0], stream)?);
        let (mut ilu, mut long) = (Ilu0::new(&a, stream)?, Array::zeros(2, stream)?);
        assert_refused(ilu.apply(a.values(), &mut long, stream), "z has 2 elements");
        assert_refused(ilu.refresh(&other, stream), "does not share the analysed");
        Ok(())
    }
}
