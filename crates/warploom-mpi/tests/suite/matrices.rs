//! Products, re-blocking and files, against serial loops and the matrix of one process.

use warploom::Result;
use warploom::prelude::*;
use warploom_mpi::{DistributedMatrix, DistributedVector, FileRows, Partition, World};
use warploom_sparse::{Base, BlockMatrix, Format};
use warploom_testkit::assert_refused;

use crate::launch::{Outcome, succeed};

/// Small integers, so that every order of summing gives the same. Some rows are empty.
fn entry([i, j]: [usize; 2]) -> f64 {
    if i % 7 != 3 && (i * 31 + j * 17 + i * j) % 6 == 0 { ((i + 2 * j) % 9) as f64 - 4.0 } else { 0.0 }
}

pub fn from_entries<T: Field>(
    shape: [usize; 2],
    format: Format,
    entry: impl Fn([usize; 2]) -> T,
) -> Result<BlockMatrix<T>> {
    let host = Device::cpu().stream()?;
    BlockMatrix::from_dense(&Array::from_fn(shape, entry, &host)?, format, &host)
}

fn assert_gathers_to(a: &DistributedMatrix<f64>, expected: &BlockMatrix<f64>) -> Outcome {
    let stream = a.rows().world().stream();
    let arrays = |a: &BlockMatrix<f64>| -> Result<_> {
        let (offsets, columns) = (a.pattern().row_offsets().to_vec(stream)?, a.pattern().columns().to_vec(stream)?);
        Ok((a.shape(), a.format(), offsets, columns, a.values().to_vec(stream)?))
    };
    if let Some(found) = a.gather()? {
        assert_eq!(arrays(&found)?, arrays(expected)?);
    }
    Ok(())
}

fn assert_multiplies(a: &DistributedMatrix<f64>) -> Outcome {
    let x = DistributedVector::from_fn(a.columns(), |j| j as f64 + 1.0)?;
    let mut y = DistributedVector::filled(a.rows(), f64::NAN)?;
    a.multiply(1.0, &x, 0.0, &mut y)?;
    a.multiply(2.0, &x, 3.0, &mut y)?;
    let row = |i| 5.0 * (0..a.shape()[1]).map(|j| entry([i, j]) * (j as f64 + 1.0)).sum::<f64>();
    assert_eq!(y.local().to_vec(a.rows().world().stream())?, a.rows().own().map(row).collect::<Vec<_>>());
    Ok(())
}

pub fn check_product(world: &World, shape: [usize; 2], [height, width]: [usize; 2]) -> Outcome {
    let whole = from_entries(shape, Format::blocks(height, width)?, entry)?;
    let a = DistributedMatrix::scatter(world, world.is_root().then_some(&whole))?;
    assert_multiplies(&a)?;
    assert_gathers_to(&a, &whole)
}

on_ranks! {
    fn products_match_a_serial_loop(world) {
        check_product(world, [23, 23], [2, 2])?;
        check_product(world, [3, 3], [2, 2])?;
        check_product(world, [0, 0], [1, 1])?;
        check_product(world, [41, 19], [1, 1])?;
        check_product(world, [5, 50], [3, 2])?;
        let rows = Partition::from_count(world, [4, 0, 13, 6][world.rank()])?;
        let (own, columns) = (rows.own(), Partition::even(world, 11));
        let local = from_entries([own.len(), 11], Format::CSR, |[i, j]| entry([own.start + i, j]))?;
        let zeros = BlockMatrix::zeros(local.pattern().to_device(world.stream())?, Order::RowMajor, world.stream())?;
        let mut a = DistributedMatrix::new(&rows, &columns, &zeros)?;
        a.set_values(&local.values().to_array(world.stream())?)?;
        assert_multiplies(&a)?;
        let (x, mut y) = (DistributedVector::zeros(&rows)?, DistributedVector::zeros(&rows)?);
        assert_refused(a.multiply(1.0, &x, 0.0, &mut y), "x is split at");
        assert_refused(DistributedMatrix::new(&rows, &rows, &local), "must have");
    }

    fn reblocking_gives_the_blocks_of_one_process(world) {
        let host = Device::cpu().stream()?;
        let mut whole = from_entries([29, 29], Format::CSR, entry)?;
        let mut a = DistributedMatrix::scatter(world, Some(&whole))?;
        let fortran = Format::blocks(3, 2)?.with_layout(Order::ColumnMajor).with_base(Base::One);
        for format in [Format::blocks(2, 2)?, fortran, Format::blocks(20, 20)?] {
            (a, whole) = (a.reblock(format)?, whole.reblock(format, &host)?);
            assert_eq!(a.rows(), a.columns());
            assert_gathers_to(&a, &whole)?;
            assert_multiplies(&a)?;
        }
    }
}

#[test]
fn files_are_dealt_out_as_they_are_read() {
    succeed("cpu", &[1, 3], |world| {
        let (folder, host) = (tempfile::tempdir()?, Device::cpu().stream()?);
        // Long comments spread the entries over several of the reader's batches.
        let line = |k: usize| format!("{} {} {k}\n%{}\n", k % 40 + 1, k * 7 % (k % 40 + 1) + 1, "-".repeat(20_000));
        let text = "%%MatrixMarket matrix coordinate integer symmetric\n40 40 300\n".to_owned();
        let [market, archive] = ["a.mtx", "a.npz"].map(|name| folder.path().join(name));
        let mut whole = from_entries([0, 0], Format::CSR, entry)?;
        if world.is_root() {
            std::fs::write(&market, text + &(0..300).map(line).collect::<String>())?;
            whole = BlockMatrix::from_file_matrix(&warploom_formats::read(&market)?, &host)?;
            warploom_formats::write(&archive, &whole.to_file_matrix(&host)?)?;
            let mut parts = 0;
            warploom_formats::read_in_parts(&market, |_| parts += 1)?;
            assert!(parts > 2, "{parts}");
        }
        for path in [market, archive] {
            assert_gathers_to(&FileRows::read(world, path, 3)?.into_matrix()?, &whole)?;
        }
        assert_refused(FileRows::read(world, folder.path().join("absent.mtx"), 1), "absent.mtx");
        Ok(())
    });
}
