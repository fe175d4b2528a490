//! Matrix Market files give the right values, however they were saved.

use warploom_formats::limits::MAX_LINE_BYTES;
use warploom_formats::{Field, Structure, Symmetry, Values};

use crate::fixtures::*;

#[test]
fn duplicates_are_summed_and_explicit_zeros_kept() {
    let csr = market("coordinate real general\n2 3 4\n2 3 1\n1 2 0\n2 1 5\n2 3 0.5\n").to_csr::<f64>().unwrap();
    assert_eq!((csr.row_offsets, csr.columns, csr.values), (vec![0, 1, 3], vec![1, 0, 2], vec![0.0, 5.0, 1.5]));
}

#[test]
fn either_triangle_is_mirrored_but_never_the_diagonal() {
    for (kind, body, real, imaginary) in [
        ("real symmetric", "1 1 7\n2 1 3", [[7., 3.], [3., 0.]], [[0.; 2]; 2]),
        ("real symmetric", "1 1 7\n1 2 3", [[7., 3.], [3., 0.]], [[0.; 2]; 2]),
        ("real hermitian", "1 1 7\n1 2 3", [[7., 3.], [3., 0.]], [[0.; 2]; 2]),
        ("pattern symmetric", "1 1\n2 1", [[1., 1.], [1., 0.]], [[0.; 2]; 2]),
        ("integer skew-symmetric", "1 1 0\n2 1 3", [[0., -3.], [3., 0.]], [[0.; 2]; 2]),
        ("real skew-symmetric", "1 1 0\n1 2 3", [[0., 3.], [-3., 0.]], [[0.; 2]; 2]),
        ("complex symmetric", "1 1 7 1\n2 1 3 4", [[7., 3.], [3., 0.]], [[1., 4.], [4., 0.]]),
        ("complex hermitian", "1 1 7 0\n2 1 3 4", [[7., 3.], [3., 0.]], [[0., -4.], [4., 0.]]),
        ("complex hermitian", "1 1 7 0\n1 2 3 4", [[7., 3.], [3., 0.]], [[0., 4.], [-4., 0.]]),
    ] {
        let matrix = market(&format!("coordinate {kind}\n2 2 2\n{body}"));
        assert_eq!(parts(&matrix), [real, imaginary], "{kind}: {body}");
        assert_eq!(parts(&matrix.into_general().unwrap()), [real, imaginary], "{kind}: {body}");
    }
}

#[test]
fn arrays_go_by_column_and_pack_their_triangle() {
    assert_eq!(real_rows(&market("array real general\n2 3\n1\n2\n3\n4\n5\n6")), [[1., 3., 5.], [2., 4., 6.]]);
    assert_eq!(real_rows(&market("array integer symmetric\n2 2\n1\n2\n3")), [[1., 2.], [2., 3.]]);
    let skew = market("array real skew-symmetric\n3 3\n1\n2\n3");
    assert_eq!(real_rows(&skew), [[0., -1., -2.], [1., 0., -3.], [2., 3., 0.]]);
    let hermitian = market("array complex hermitian\n2 2\n1 0\n2 5\n3 0");
    assert_eq!(parts(&hermitian), [[[1., 2.], [2., 3.]], [[0., -5.], [5., 0.]]]);
}

#[test]
fn numbers_are_read_in_every_usual_spelling() {
    let text = "1.5D+02 1.5d2 -2.5Q-1 1.5+100 0.5-100 .5 -.5 5. +3 1E3 Inf -infinity 1e308 4.9e-324";
    let infinity = f64::INFINITY;
    let right = [150., 150., -0.25, 1.5e100, 0.5e-100, 0.5, -0.5, 5., 3., 1e3, infinity, -infinity, 1e308, 5e-324];
    let vector = market(&format!("array double general\n14 1\n{}", text.replace(' ', "\n")));
    assert_eq!(vector.to_vector::<f64>().unwrap(), right);
    assert!(market("array real general\n1 1\nNaN").to_vector::<f64>().unwrap()[0].is_nan());

    let integers = market("coordinate integer general\n1 3 3\n+1 01 9223372036854775807\n1.0 2e0 -7\n1 3 1.2e1");
    assert_eq!(integers.to_vector::<i64>().unwrap(), [i64::MAX, -7, 12]);
    assert_eq!(*market("array unsigned-integer general\n1 1\n4").values(), Values::Integer(vec![4]));
}

#[test]
fn integers_of_every_length_and_sign_are_exact() {
    let prefixes = (0..19).map(|cut| 9_081_726_354_453_627_189 / 10i64.pow(cut));
    let right: Vec<i64> = prefixes.flat_map(|x| [x, -x]).chain([i64::MIN, 0]).collect();
    let lines: Vec<String> = right.iter().map(i64::to_string).collect();
    let vector = market(&format!("array integer general\n{} 1\n{}", right.len(), lines.join("\n")));
    assert_eq!(vector.to_vector::<i64>().unwrap(), right);
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let clean = market_text("coordinate real symmetric\n% note\n2 2 2\n1 1 1.5\n2 1 -2e1\n");
    let right = read_bytes("a.mtx", &clean).unwrap();
    assert_eq!((right.symmetry(), real_rows(&right)), (Symmetry::Symmetric, vec![vec![1.5, -20.], vec![-20., 0.]]));
    let other_blanks = ["\t", "   ", "\u{a0}"].map(|blank| clean.replace(' ', blank));
    let other_ends = ["\r\n", "\r", "\n\n \n", " \n  ", "\n% é\n", " % why\n"].map(|end| clean.replace('\n', end));
    let other_banners = ["%", "", "\u{feff}%%", "\n% title\n %% "].map(|start| clean.replace("%%", start));
    let others = [
        clean.to_uppercase(),
        clean.to_lowercase(),
        clean.trim_end().to_owned(),
        clean.replace("symmetric", "symmetric from the test"),
        format!("{clean}\x1a"),
        format!("%{}\r\n{clean}", "x".repeat(MAX_LINE_BYTES - 1)),
    ];
    for text in other_blanks.iter().chain(&other_ends).chain(&other_banners).chain(&others) {
        assert_eq!(read_bytes("a.mtx", text).unwrap(), right, "{text:?}");
    }
    let two_members = [gzip(&clean[..50]), gzip(&clean[50..])].concat();
    for (name, bytes) in [("A.MTX.GZ", gzip(&clean)), ("a.mtx", two_members), ("a.mtx.gz", clean.into())] {
        assert_eq!(read_bytes(name, bytes).unwrap(), right, "{name}");
    }
}

#[test]
fn a_missing_banner_is_inferred_where_it_is_clear() {
    let read = |text| read_bytes("a.mtx", text).unwrap();
    assert_eq!(real_rows(&read("% note\n2 2 2\n1 2 3\n2 1 4")), [[0., 3.], [4., 0.]]);
    assert_eq!(read("1 2 1\n1 2").field(), Field::Pattern);
    assert_eq!(read("1 1 1\n1 1 2 3").field(), Field::Complex);
    assert_eq!(*read("2 1\n1\n2").structure(), Structure::Dense);
    assert_refused(read_bytes("a.mtx", "2 2 2\n1 1 3\n2 1 4"), "may be triangular or symmetric");
}

#[test]
fn empty_matrices_have_offsets() {
    for (rest, offsets) in [("coordinate real general\n0 0 0", 1), ("array real general\n3 0", 4)] {
        assert_eq!(market(rest).to_csr::<f32>().unwrap().row_offsets, vec![0; offsets]);
    }
}
