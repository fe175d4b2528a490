//! What is written reads back exactly, and as the same kind of file.

use warploom_formats::{Matrix, Structure};

use crate::fixtures::*;

/// Files of every kind, as the writer spells them.
pub const CANONICAL: [&str; 7] = [
    "coordinate real general\n2 3 3\n2 3 0.1\n1 1 -0\n2 3 1e-300\n",
    "coordinate pattern symmetric\n3 3 2\n3 1\n2 2\n",
    "coordinate integer skew-symmetric\n2 2 1\n2 1 -9223372036854775807\n",
    "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 -inf 2.5\n",
    "coordinate real general\n0 4 0\n",
    "array real skew-symmetric\n3 3\n1\n2\n3\n",
    "array complex general\n2 1\n1 2\n3 4\n",
];

#[test]
fn a_file_is_written_back_as_it_was() {
    for rest in CANONICAL {
        let matrix = market(rest);
        assert_eq!(String::from_utf8(written("a.mtx", &matrix)).unwrap(), market_text(rest));
        assert_eq!(round_trip("a.mtx.gz", &matrix), matrix);
        assert_eq!(entries(&round_trip("a.npz", &matrix)), entries(&matrix));
    }
}

#[test]
fn random_bits_survive_many_chunks() {
    let mut random = fastrand::Rng::with_seed(2);
    let special = [-0.0, f64::MAX, f64::MIN_POSITIVE, 5e-324, f64::INFINITY, f64::NAN];
    let drawn = (0..200_000).map(|_| f64::from_bits(random.u64(..))).filter(|x| !x.is_nan());
    let all: Vec<f64> = special.into_iter().chain(drawn).collect();
    for (name, len) in [("a.mtx", all.len()), ("a.mtx.gz", 25_000), ("a.npy", 40_000)] {
        let back = round_trip(name, &Matrix::vector(all[..len].to_vec()).unwrap()).to_vector::<f64>().unwrap();
        assert!(back.iter().map(|x| x.to_bits()).eq(all[..len].iter().map(|x| x.to_bits())), "{name}");
    }
}

#[test]
fn padding_never_becomes_an_entry() {
    let structure =
        Structure::Compressed { block_shape: Some([2, 3]), row_offsets: vec![0, 1, 2], columns: vec![0, 1] };
    let matrix = Matrix::new([3, 4], structure, (1..=12).collect::<Vec<i64>>()).unwrap();
    assert_eq!(matrix.to_blocks::<i64>().unwrap().values, [1, 2, 3, 4, 5, 6, 7, 0, 0, 0, 0, 0]);
    assert_eq!(real_rows(&matrix), [[1., 2., 3., 0.], [4., 5., 6., 0.], [0., 0., 0., 7.]]);
    let text = market_text("coordinate integer general\n3 4 7\n1 1 1\n1 2 2\n1 3 3\n2 1 4\n2 2 5\n2 3 6\n3 4 7\n");
    assert_eq!(written("a.mtx", &matrix), text.as_bytes());
    assert_eq!(round_trip("a.npz", &matrix), matrix);
}

#[test]
fn the_writer_may_cut_a_block_row_anywhere() {
    let columns: Vec<u32> = (0..1000).chain(0..1000).collect();
    let structure =
        Structure::Compressed { block_shape: Some([3, 3]), row_offsets: vec![0, 1000, 1000, 2000], columns };
    let matrix = Matrix::new([8, 2999], structure, (0..18_000).collect::<Vec<i64>>()).unwrap();
    assert!(entries(&round_trip("a.mtx", &matrix)) == entries(&matrix));
}

#[test]
fn dense_matrices_go_through_npy() {
    let matrix = Matrix::new([2, 3], Structure::Dense, vec![1., 2., 3., 4., 5., 6.]).unwrap();
    assert_eq!(round_trip("a.npy", &matrix), matrix);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "packs 400 MB; run with --release")]
fn our_own_output_is_never_taken_for_a_bomb() {
    let structure =
        Structure::Compressed { block_shape: Some([7000, 7000]), row_offsets: vec![0, 1], columns: vec![0] };
    let matrix = Matrix::new([7000, 7000], structure, vec![0.0; 7000 * 7000]).unwrap();
    assert!(round_trip("a.npz", &matrix) == matrix);
    let vector = Matrix::vector(vec![0.0; 7000 * 7000]).unwrap();
    assert!(round_trip("a.mtx.gz", &vector) == vector);
}
