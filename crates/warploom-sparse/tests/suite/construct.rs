//! Coordinates, dense matrices, transposition and assembly, against the serial oracle.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Base, BlockMatrix, BlockShape, Format, Pattern};
use warploom_testkit::{Random, on_every_device};

use crate::oracle::{Host, random_format};

/// Small matrices of awkward shapes, in which some whole blocks are zero.
fn matrices() -> impl Iterator<Item = Host<f64>> {
    let mut random = Random::new(11);
    let cases = [
        ([0, 0], [1, 1]),
        ([1, 9], [2, 2]),
        ([7, 0], [3, 1]),
        ([23, 17], [1, 1]),
        ([23, 17], [3, 2]),
        ([9, 40], [4, 5]),
    ];
    cases.into_iter().map(move |(shape, [rows, columns])| {
        let value = |position: usize| if position / (rows * columns) % 3 == 1 { 0.0 } else { position as f64 + 1.0 };
        Host::random(shape, random_format(rows, columns, &mut random), &mut random, value)
    })
}

fn dense(host: &Host<f64>) -> Vec<f64> {
    let mut dense = vec![0.0; host.shape[0] * host.shape[1]];
    host.entries().into_iter().for_each(|(row, column, value)| dense[row * host.shape[1] + column] = value);
    dense
}

/// Adds the stiffness of a bar between two nodes, with two unknowns a node.
#[kernel]
fn add_bar(#[index] bar: usize, slots: &[i32], blocks: Atomics<f64, 3>) {
    for corner in 0..4 {
        let sign = if corner == 0 || corner == 3 { 1.0 } else { -1.0 };
        blocks.add([slots[4 * bar + corner] as usize, 0, 1], sign * (bar + 1) as f64);
    }
}

on_every_device! {
    fn coordinates_are_sorted_and_summed(stream: &Stream) -> Result<()> {
        let mut random = Random::new(5);
        for host in matrices() {
            let base = host.format.base.offset();
            let halves = host.entries().into_iter().flat_map(|(row, column, value)| [(row, column, value - 0.5), (row, column, 0.5)]);
            let mut entries: Vec<_> = halves.map(|entry| (random.next_u64(), entry)).collect();
            entries.sort_by_key(|entry| entry.0);
            let rows = Array::from_fn(entries.len(), |[k]| (entries[k].1.0 + base) as i32, stream)?;
            let columns = Array::from_fn(entries.len(), |[k]| (entries[k].1.1 + base) as i32, stream)?;
            let values = Array::from_fn(entries.len(), |[k]| entries[k].1.2, stream)?;
            let matrix = BlockMatrix::from_coordinates(host.shape, host.format, &rows, &columns, &values, stream)?;
            assert_eq!(Host::download(&matrix, stream)?, host.reblocked(host.format));
        }
        Ok(())
    }

    fn unsorted_blocks_are_sorted_and_summed(stream: &Stream) -> Result<()> {
        let format = Format::blocks(1, 2)?.with_base(Base::One);
        let (offsets, columns) = (Array::from_slice(&[1, 4, 4, 5], stream)?, Array::from_slice(&[3, 1, 3, 2], stream)?);
        let values = Array::from_slice(&[1.0, 2.0, 3.0, 4.0, 10.0, 20.0, 5.0, 6.0], stream)?;
        let matrix = Host::download(&BlockMatrix::<f64>::from_unsorted([3, 6], format, &offsets, &columns, &values, stream)?, stream)?;
        assert_eq!((matrix.row_offsets, matrix.columns), (vec![1, 3, 3, 4], vec![1, 3, 2]));
        assert_eq!(matrix.values, [3.0, 4.0, 11.0, 22.0, 5.0, 6.0]);

        let falling = Array::from_slice(&[1, 4, 2, 5], stream)?;
        let error = BlockMatrix::<f64>::from_unsorted([3, 6], format, &falling, &columns, &values, stream).unwrap_err();
        assert!(error.to_string().contains("offset 2 is 2 and the one before it is 4"), "{error}");
        Ok(())
    }

    fn bad_coordinates_are_named(stream: &Stream) -> Result<()> {
        let values = Array::from_slice(&[1.0, 2.0, 3.0], stream)?;
        let refusal = |rows: &[i32], columns: &[i32]| {
            let (rows, columns) = (Array::from_slice(rows, stream).unwrap(), Array::from_slice(columns, stream).unwrap());
            BlockMatrix::from_coordinates([2, 4], Format::CSR, &rows, &columns, &values, stream).unwrap_err().to_string()
        };
        assert_eq!(refusal(&[0, -1, 2], &[0, 3, 0]), "entry 1 is at (-1, 3), outside 2 x 4 counted from 0");
        assert_eq!(refusal(&[0, 1, 1], &[0, 3, 4]), "entry 2 is at (1, 4), outside 2 x 4 counted from 0");
        assert_eq!(refusal(&[0, 1], &[0, 1, 2]), "there are 2 row indices, but 3 column indices");
        assert_eq!(refusal(&[0, 1], &[0, 1]), "2 entries of 1x1 need 2 values, but there are 3");
        Ok(())
    }

    fn dense_matrices_and_zero_blocks(stream: &Stream) -> Result<()> {
        for host in matrices() {
            let (matrix, expected) = (host.upload::<i32>(stream)?, dense(&host));
            let array = matrix.to_dense(stream)?;
            assert_eq!(array.to_vec(stream)?, expected);

            let block = host.format.block;
            let occupied = host.entries().into_iter().filter(|entry| entry.2 != 0.0);
            let occupied: std::collections::BTreeSet<_> = occupied.map(|(i, j, _)| (i / block.rows(), j / block.columns())).collect();
            for lean in [BlockMatrix::from_dense(&array, host.format, stream)?, matrix.without_zero_blocks(stream)?] {
                let lean = Host::download(&lean, stream)?;
                assert_eq!((lean.columns.len(), dense(&lean), lean.format), (occupied.len(), expected.clone(), host.format));
            }
        }
        Ok(())
    }

    fn transposes(stream: &Stream) -> Result<()> {
        for (host, layout) in matrices().zip([Order::RowMajor, Order::ColumnMajor].into_iter().cycle()) {
            let matrix = host.upload::<i32>(stream)?;
            let transposed = matrix.transpose(layout, stream)?;
            let mut expected: Vec<_> = host.entries().into_iter().map(|(row, column, value)| (column, row, value)).collect();
            let mut entries = Host::download(&transposed, stream)?.entries();
            for list in [&mut expected, &mut entries] {
                list.sort_by_key(|entry| (entry.0, entry.1));
            }
            assert_eq!(entries, expected);
            assert_eq!(Host::download(&transposed.transpose(host.format.layout, stream)?, stream)?, host);
            assert_eq!(matrix.pattern().transpose(stream)?.columns().to_vec(stream)?, transposed.pattern().columns().to_vec(stream)?);
        }
        Ok(())
    }

    fn a_kernel_assembles_into_the_slots_of_its_pairs(stream: &Stream) -> Result<()> {
        let bars = [[2, 0], [0, 1]];
        let rows = Array::from_fn(8, |[k]| bars[k / 4][k % 4 / 2], stream)?;
        let columns = Array::from_fn(8, |[k]| bars[k / 4][k % 2], stream)?;
        let (pattern, slots) = Pattern::from_pairs([6, 6], BlockShape::new(2, 2)?, Base::Zero, &rows, &columns, stream)?;
        assert_eq!(slots.to_vec(stream)?, [6, 5, 2, 0, 0, 1, 3, 4]);
        let mut matrix = BlockMatrix::zeros(pattern, Order::ColumnMajor, stream)?;
        add_bar(&slots, matrix.blocks_mut()?).over(2).run(stream)?;
        let coupling = matrix.to_dense(stream)?.sliced([0..6, 1..6])?.stepped(0, 2)?.stepped(1, 2)?.to_vec(stream)?;
        assert_eq!(coupling, [3.0, -2.0, -1.0, -2.0, 2.0, 0.0, -1.0, 0.0, 1.0]);
        Ok(())
    }
}
