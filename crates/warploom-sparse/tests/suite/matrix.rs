//! Building a block matrix, the errors for bad arrays, and reading one in a kernel.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Base, BlockMatrix, BlockShape, Format, MatrixView, Pattern};
use warploom_testkit::on_every_device;

#[kernel]
fn entry(#[index] [row, column]: [usize; 2], dense: &mut f64, matrix: MatrixView<f64, i32>) {
    *dense = matrix.get(row, column);
}

#[kernel]
fn number_rows(#[index] block_row: usize, values: &mut [f64]) {
    values.fill(block_row as f64);
}

/// `[[1, 3, 5], [2, 4, 6], [0, 0, 7]]` in column-major 2x2 blocks from base 1, with NaN as padding.
fn padded(stream: &Stream) -> Result<BlockMatrix<f64>> {
    let (format, pad) = (Format::blocks(2, 2)?.with_layout(Order::ColumnMajor).with_base(Base::One), f64::NAN);
    let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, pad, pad, 7.0, pad, pad, pad];
    BlockMatrix::from_slices([3, 3], format, &[1, 3, 4], &[1, 2, 2], &values, stream)
}

on_every_device! {
    fn a_kernel_reads_any_entry(stream: &Stream) -> Result<()> {
        let mut dense = Array::zeros([3, 3], stream)?;
        entry(&mut dense, &padded(stream)?).run(stream)?;
        assert_eq!(dense.to_vec(stream)?, [1.0, 3.0, 5.0, 2.0, 4.0, 6.0, 0.0, 0.0, 7.0]);
        Ok(())
    }

    fn a_kernel_owns_the_values_of_a_block_row(stream: &Stream) -> Result<()> {
        let mut matrix = padded(stream)?;
        let (pattern, values) = matrix.parts_mut();
        number_rows(pattern.offsets().cut(values).blocks(pattern.block().area())).run(stream)?;
        assert_eq!(matrix.values().to_vec(stream)?, [&[0.0; 8][..], &[1.0; 4]].concat());
        Ok(())
    }

    fn padding_stays_out_of_products_and_files(stream: &Stream) -> Result<()> {
        let matrix = padded(stream)?;
        let mut y = Array::filled(3, f64::NAN, stream)?;
        matrix.multiply(1.0, &Array::from_slice(&[1.0, 10.0, 100.0], stream)?, 0.0, &mut y, stream)?;
        assert_eq!(y.to_vec(stream)?, [531.0, 642.0, 700.0]);
        let file = matrix.to_file_matrix(stream)?.to_csr::<f64>().unwrap();
        assert_eq!((file.shape, file.values), ([3, 3], vec![1.0, 3.0, 5.0, 2.0, 4.0, 6.0, 7.0]));
        Ok(())
    }

    fn bad_patterns_are_refused_with_their_row(stream: &Stream) {
        let cases: [(Base, &[i32], &[i32], &str); 11] = [
            (Base::Zero, &[0, 1], &[0], "need 3 row offsets, but there are 2"),
            (Base::Zero, &[1, 1, 2], &[0, 1], "first offset is 1, but with an index base of 0"),
            (Base::Zero, &[0, 2, 1], &[0], "offset 2 is 1 and the one before it is 2"),
            (Base::Zero, &[0, -1, 1], &[0], "offset 1 is -1 and the one before it is 0"),
            (Base::Zero, &[0, 1, 2], &[0, 1, 0, 0], "count 2 blocks, but there are 4 block columns"),
            (Base::Zero, &[0, 1, 9], &[0, 1], "count 9 blocks, but there are 2 block columns"),
            (Base::Zero, &[0, 1, 3], &[2, 1, 0], "block row 1 has block column 0 after 1"),
            (Base::One, &[1, 1, 3], &[2, 2], "block row 2 has block column 2 twice"),
            (Base::Zero, &[0, 1, 2], &[0, 3], "block row 1 has block column 3, but the matrix has 3"),
            (Base::Zero, &[0, 2, 2], &[1, i32::MIN], "block row 0 has block column -2147483648, but"),
            (Base::One, &[1, 2, 2], &[0], "block row 1 has block column 0, but the matrix has 3, counted from 1"),
        ];
        for (base, offsets, columns, expected) in cases {
            let error = Pattern::from_slices([2, 3], BlockShape::SCALAR, base, offsets, columns, stream).unwrap_err();
            assert!(error.to_string().contains(expected), "{error}");
        }
    }

    fn foreign_arrays_are_wrapped_without_a_copy(stream: &Stream) -> Result<()> {
        let (mut indices, mut values) = (Array::from_slice(&[0, 1, 0], stream)?, Array::filled(1, 2.0, stream)?);
        let (first, value) = (indices.as_raw_mut(stream)?, values.as_raw_mut(stream)?);
        // SAFETY: the arrays outlive the matrix, and nothing else touches them meanwhile.
        let (offsets, columns, borrowed) = unsafe {
            let columns = Array::from_raw(first.wrapping_add(2), [1], [1], stream)?;
            (Array::from_raw(first, [2], [1], stream)?, columns, Array::from_raw(value, [1], [1], stream)?)
        };
        let pattern = Pattern::<i32>::new([1, 1], BlockShape::SCALAR, Base::Zero, offsets, columns, stream)?;
        let matrix = BlockMatrix::<f64>::new(pattern, Order::RowMajor, borrowed)?;
        assert_eq!(matrix.pattern().row_offsets().as_raw(stream)?, first.cast_const());
        assert_eq!(matrix.values().as_raw(stream)?, value.cast_const());
        stream.synchronize()
    }
}

#[test]
fn sizes_are_checked() -> Result<()> {
    let stream = Device::cpu().stream()?;
    let refusal = |shape, values: &[f32]| {
        BlockMatrix::from_slices(shape, Format::CSR, &[0, 1], &[0], values, &stream).unwrap_err().to_string()
    };
    assert!(refusal([1, 1], &[2.0, 99.0]).contains("need 1 values, but there are 2"));
    assert!(refusal([1, 1 << 32], &[2.0]).contains("use 64-bit indices"));
    assert!(refusal([usize::MAX, 1], &[2.0]).contains("no side can be over"));
    Ok(())
}

#[test]
fn block_shapes_are_parsed_and_never_empty() {
    assert_eq!("3x2".parse::<BlockShape>().unwrap(), BlockShape::new(3, 2).unwrap());
    for (text, expected) in [("0x2", "at least one row"), ("3", "as in 3x2"), ("65536x65536", "at most")] {
        assert!(text.parse::<BlockShape>().unwrap_err().to_string().contains(expected));
    }
}
