//! SciPy's and NumPy's files give the right values, or the cause of their fault.

use num_complex::Complex64;
use warploom_formats::{Precision, Values};

use crate::fixtures::*;

const RIGHT: [[f64; 4]; 2] = [[1., 0., 0., 2.], [0., 3., 0., 0.]];

/// [`RIGHT`], with unsorted and repeated columns.
fn csr() -> Npz {
    Npz::sparse("csr", &[2, 4], reals("(4,)", &[1.5, 1., 0.5, 3.])).compressed(&[0, 3, 4], &[3, 0, 3, 1])
}

fn bsr() -> Npz {
    let blocks = [0., 1.5, 0., 0., 1., 0., 0., 3., 0., 0.5, 0., 0.];
    Npz::sparse("bsr", &[2, 4], reals("(3, 2, 2)", &blocks)).compressed(&[0, 3], &[1, 0, 1])
}

/// [`RIGHT`] in every format.
pub fn samples() -> Vec<Npz> {
    let sparse = |format, values: &[f64]| Npz::sparse(format, &[2, 4], reals("(3,)", values));
    let diagonals = reals("(2, 5)", &[1., 3., 9., 9., 9., 9., 9., 9., 2., 9.]);
    vec![
        csr(),
        csr().with("format", npy("<U3", "False", "()", b"c\0\0\0s\0\0\0r\0\0\0")),
        bsr(),
        bsr().with("data", npy("|u1", "True", "(3, 2, 2)", &[0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 3, 0])),
        sparse("csc", &[1., 3., 2.]).compressed(&[0, 1, 2, 2, 3], &[0, 1, 0]),
        sparse("coo", &[3., 2., 1.]).with("row", integers(&[1, 0, 0])).with("col", integers(&[1, 3, 0])),
        sparse("coo", &[3., 2., 1.]).with("coords", npy("|i1", "False", "(2, 3)", &[1, 0, 0, 1, 3, 0])),
        Npz::sparse("dia", &[2, 4], diagonals).with("offsets", integers(&[0, 3])),
        Npz::default().with("arr_0", reals("(2, 4)", RIGHT.as_flattened())),
    ]
}

#[test]
fn every_format_gives_the_same_matrix() {
    for (number, sample) in samples().iter().enumerate() {
        assert_eq!(real_rows(&sample.read().unwrap()), RIGHT, "sample {number}");
    }
}

#[test]
fn blocks_are_kept_sorted_and_summed() {
    let blocks = bsr().read().unwrap().to_blocks::<f32>().unwrap();
    assert_eq!((blocks.block_shape, blocks.row_offsets, blocks.columns), ([2, 2], vec![0, 2], vec![0, 1]));
    assert_eq!(blocks.values, [1., 0., 0., 3., 0., 2., 0., 0.]);
}

#[test]
fn spare_capacity_is_not_data() {
    let spare = Npz::sparse("csr", &[2, 2], reals("(4,)", &[2., 3., 99., 99.])).compressed(&[0, 1, 2], &[0, 1, 0, 0]);
    assert_eq!(real_rows(&spare.read().unwrap()), [[2., 0.], [0., 3.]]);
}

#[test]
fn every_item_type_in_both_byte_orders() {
    let (integer, real) = (|x| Values::Integer(vec![x]), |x| Values::Real(vec![x]));
    let complex = Values::Complex(vec![Complex64::new(1.5, -2.0)]);
    for (code, parts, right, precision) in [
        ("b1", vec![vec![1]], integer(1), Precision::Single),
        ("i1", vec![vec![0xfe]], integer(-2), Precision::Single),
        ("u1", vec![vec![0xfe]], integer(254), Precision::Single),
        ("i2", vec![(-300i16).to_le_bytes().into()], integer(-300), Precision::Single),
        ("i4", vec![(-70_000i32).to_le_bytes().into()], integer(-70_000), Precision::Single),
        ("u4", vec![4_000_000_000u32.to_le_bytes().into()], integer(4_000_000_000), Precision::Double),
        ("i8", vec![i64::MIN.to_le_bytes().into()], integer(i64::MIN), Precision::Double),
        ("f2", vec![0xbe00u16.to_le_bytes().into()], real(-1.5), Precision::Single),
        ("f4", vec![0.1f32.to_le_bytes().into()], real(0.1f32.into()), Precision::Single),
        ("f8", vec![0.1f64.to_le_bytes().into()], real(0.1), Precision::Double),
        ("c8", [1.5f32, -2.0].map(|x| x.to_le_bytes().into()).into(), complex.clone(), Precision::Single),
        ("c16", [1.5f64, -2.0].map(|x| x.to_le_bytes().into()).into(), complex.clone(), Precision::Double),
    ] {
        let reversed = parts.iter().flat_map(|part| part.iter().rev().copied()).collect();
        for (order, bytes) in [('<', parts.concat()), ('>', reversed)] {
            let matrix = read_bytes("a.npy", npy(&format!("{order}{code}"), "False", "(1,)", &bytes)).unwrap();
            assert_eq!((matrix.values(), matrix.precision()), (&right, precision), "{order}{code}");
            assert_eq!(round_trip("a.npy", &matrix), matrix);
        }
    }
}

#[test]
fn inconsistent_arrays_are_refused() {
    let mut no_offsets = csr();
    no_offsets.0.remove("indptr");
    for (archive, cause) in [
        (csr().with("indptr", integers(&[0, 5, 4])), "row offsets fall from 5 to 4 at row 1"),
        (csr().with("indptr", integers(&[1, 3, 4])), "must start at 0"),
        (csr().with("indptr", integers(&[0, 3, 5])), "end at 5"),
        (csr().with("indptr", integers(&[0, 4])), "2 rows need 3 offsets"),
        (csr().with("indices", integers(&[3, 0, 4, 1])), "column index 4 of entry 2 is out of range"),
        (csr().with("indices", integers(&[3, 0, -1, 1])), "array `indices`: the integer -1 is out of range"),
        (csr().with("indices", integers(&[3])), "`indices` has 1 entries, but `data` has 4"),
        (csr().with("indices", reals("(4,)", &[0.; 4])), "expected integers"),
        (csr().with("shape", integers(&[1_000_000_000_000, 4])), "past the limit"),
        (csr().with("shape", integers(&[2, 1_000_000_000])), "past the limit"),
        (csr().with("shape", integers(&[2, 4, 1])), "1 or 2 axes"),
        (csr().with("format", npy("|S3", "False", "()", b"lil")), "format is `lil`"),
        (no_offsets, "no array `indptr`"),
        (bsr().with("data", reals("(3, 0, 2)", &[])), "the block shape is 0 x 2"),
        (bsr().with("data", reals("(3,)", &[0.; 3])), "number of axes in this format is 3"),
        (bsr().with("shape", integers(&[2, 5])), "not made of whole 2 x 2 blocks"),
        (bsr().with("indices", integers(&[1, 0, 2])), "block column index 2"),
        (bsr().with("true_shape", integers(&[2, 2])), "does not pad to"),
        (Npz::default().with("a", integers(&[1])).with("b", integers(&[1])), "scipy.sparse.save_npz"),
    ] {
        assert_refused(archive.read(), cause);
    }
}

#[test]
fn lying_array_headers_are_refused() {
    for (array, cause) in [
        (reals("(1000000000000,)", &[1.]), "past the limit"),
        (reals("(5,)", &[1.; 4]), "declares 5 items, but it ends after 4"),
        (reals("(4,)", &[1.; 5]), "more than the 4 items"),
        (reals("(-4,)", &[]), "header is damaged"),
        (npy("|O", "False", "(4,)", &[]), "type `|O` is not supported"),
        (npy("<u8", "False", "(1,)", &[0xff; 8]), "18446744073709551615 is out of range"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "header claims 4294967295 bytes"),
    ] {
        assert_refused(csr().with("data", array.clone()).read(), cause);
        assert_refused(read_bytes("a.npy", array), cause);
    }
}

#[test]
fn damaged_archives_are_refused() {
    let mut bytes = csr().bytes();
    for len in [3, bytes.len() / 2, bytes.len() - 1] {
        assert_refused(read_bytes("a.npz", &bytes[..len]), "a.npz: the zip archive is truncated or damaged");
    }
    let value = bytes.windows(8).position(|window| window == 1.5f64.to_le_bytes()).unwrap();
    bytes[value] ^= 1;
    assert_refused(read_bytes("a.npz", bytes), "array `data`: the zip archive is truncated or damaged");
}
