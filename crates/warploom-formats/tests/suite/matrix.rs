//! Matrices are checked when built, and convert as a serial oracle does.

use std::collections::BTreeMap;

use num_complex::{Complex32, Complex64};
use warploom_formats::{Field, Matrix, Precision, Structure, Symmetry};

use crate::fixtures::*;

fn coordinates(rows: &[u32], columns: &[u32]) -> Structure {
    Structure::Coordinates { rows: rows.into(), columns: columns.into() }
}

#[test]
fn csr_agrees_with_a_serial_sum_on_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut rows, mut columns, mut values, mut right) = (vec![], vec![], vec![], BTreeMap::new());
    for _ in 0..40_000 {
        // The first and last rows are empty, and row 400 holds a quarter of the entries.
        let row = if random.u8(..4) == 0 { 400 } else { random.usize(6..450) };
        let (column, value) = (random.usize(5..row), random.f64());
        *right.entry([row, column]).or_default() += Complex64::from(value);
        *right.entry([column, row]).or_default() -= Complex64::from(value);
        rows.push(row as u32);
        columns.push(column as u32);
        values.push(value);
    }
    let matrix = Matrix::triangle(500, Symmetry::SkewSymmetric, coordinates(&rows, &columns), values).unwrap();
    for threads in [1, 4] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| entries(&matrix)) == right, "{threads} threads");
    }
}

#[test]
fn vectors_come_from_any_row_or_column() {
    let column = Matrix::new([3, 1], coordinates(&[2, 0, 2], &[0; 3]), vec![1i64, 2, 3]).unwrap();
    assert_eq!(column.to_vector::<f32>().unwrap(), [2., 0., 4.]);
    let row = market("array real general\n1 2\n5\n6");
    assert_eq!(row.to_vector::<Complex32>().unwrap(), [5.0.into(), 6.0.into()]);
    assert_refused(market("coordinate real general\n2 3 0").to_vector::<f64>(), "the shape is 2 x 3");
}

#[test]
fn conversions_never_drop_part_of_a_value() {
    assert_refused(Matrix::vector(vec![Complex64::I]).unwrap().to_vector::<f64>(), "is complex");
    assert_refused(Matrix::vector(vec![0.5]).unwrap().to_vector::<i64>(), "0.5 is not an exact integer");
    let huge = Matrix::new([1, 1], coordinates(&[0, 0], &[0, 0]), vec![i64::MAX, 1]).unwrap();
    assert_refused(huge.to_csr::<i64>(), "does not fit");
    assert_refused(huge.to_vector::<i64>(), "does not fit");
}

#[test]
fn inconsistent_parts_are_refused() {
    let general = |structure| Matrix::new([2, 2], structure, vec![1.0]);
    let symmetric = |structure| Matrix::triangle(2, Symmetry::Symmetric, structure, vec![1.0]);
    let csr = Structure::Compressed { block_shape: None, row_offsets: vec![0, 1, 1], columns: vec![0] };
    assert_refused(general(Structure::Dense), "places for 4 values, but there are 1");
    assert_refused(general(coordinates(&[2], &[0])), "row index 2 of entry 0");
    assert_refused(general(coordinates(&[0], &[])), "1 row indices but 0 column indices");
    assert_refused(symmetric(coordinates(&[0], &[1])), "only the lower triangle");
    assert_refused(symmetric(csr), "cannot be marked symmetric");
}

#[test]
fn new_values_keep_the_kind_of_file_where_it_is_still_true() {
    let pattern = market("coordinate pattern symmetric\n2 2 1\n2 1");
    let integer = market("array integer skew-symmetric\n2 2\n3");
    for (matrix, value, field) in [
        (&pattern, 1.0, Field::Pattern),
        (&pattern, 2.0, Field::Real),
        (&integer, 6.0, Field::Integer),
        (&integer, 1.5, Field::Real),
        (&integer, 1e18, Field::Real),
    ] {
        let changed = matrix.clone().with_values(vec![value]).unwrap();
        assert_eq!((changed.field(), changed.symmetry()), (field, matrix.symmetry()));
        assert_eq!(real_rows(&changed)[1][0], value);
    }

    let single = Matrix::vector(vec![0.1f32]).unwrap().narrowed_to(Field::Real, Precision::Single);
    assert_eq!(single.clone().with_values(vec![0.2f32]).unwrap().precision(), Precision::Single);
    assert_eq!(single.with_values(vec![0.2f64]).unwrap().precision(), Precision::Double);

    let hermitian = market("coordinate complex hermitian\n1 1 1\n1 1 1 0");
    assert_refused(hermitian.clone().with_values(vec![Complex64::I]), "only real values on its diagonal");
    assert_eq!(
        hermitian.into_general().unwrap().with_values(vec![Complex64::I]).unwrap().symmetry(),
        Symmetry::General
    );
}
