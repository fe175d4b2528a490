//! Public matrices, kept outside the repository, read as SciPy reads them and survive each output format.

use std::io::Write;
use std::path::PathBuf;

use warploom_formats::read;

use crate::fixtures::*;

/// Each file's shape, CSR entry count and [`digest`], as SciPy 1.17 gives them.
const FILES: [(&str, [usize; 2], usize, f64); 39] = [
    ("ash219.mtx", [219, 85], 438, 2726.902423),
    ("bayer10.mtx.gz", [13436, 13436], 94926, -22302.118069),
    ("bcspwr10.mtx", [5300, 5300], 21842, 137268.749406),
    ("bcsstk13.mtx.gz", [2003, 2003], 83883, -85997.777033),
    ("bcsstk14.mtx.gz", [1806, 1806], 63454, -10715.224530),
    ("bcsstk16.mtx.gz", [4884, 4884], 290378, -612435.990799),
    ("bcsstk18.mtx.gz", [11948, 11948], 149090, 19788.306196),
    ("bcsstk33.mtx.gz", [8738, 8738], 591904, 3726370.280925),
    ("fidapex6.mtx.gz", [1651, 1651], 49533, -14860.123322),
    ("lp_e226.mtx", [223, 472], 2768, -1368.521212),
    ("mhd1280b.mtx.gz", [1280, 1280], 22778, 1991.456606),
    ("nos4.mtx", [100, 100], 594, 0.208097),
    ("plskz362.mtx", [362, 362], 1760, 5.473559),
    ("sherman5.mtx.gz", [3312, 3312], 20793, -16507.446569),
    ("steam1.mtx", [240, 240], 3762, 10223.862553),
    ("young1c.mtx", [841, 841], 4089, 24954.032454),
    ("format/fmm_2col_array.mtx", [3, 2], 6, 27.176598),
    ("format/fmm_array_hermitian.mtx", [3, 3], 9, 50.924831),
    ("format/fmm_array_skew-symmetric.mtx", [3, 3], 6, -6.154451),
    ("format/fmm_array_symmetric.mtx", [3, 3], 9, 50.937002),
    ("format/fmm_coordinate_hermitian_row.mtx", [3, 3], 5, 39.153533),
    ("format/fmm_coordinate_pattern_symmetric_row.mtx", [3, 3], 4, 14.922565),
    ("format/fmm_coordinate_skew_symmetric_row.mtx", [3, 3], 4, -4.463093),
    ("format/fmm_coordinate_symmetric_row_general_dup.mtx", [3, 3], 5, 39.377157),
    ("format/fmm_eye3_pattern.mtx", [3, 3], 3, 9.424778),
    ("format/fmm_nist_ex1.mtx", [5, 5], 8, 48.190915),
    ("format/fmm_nist_ex1_more_freeformat.mtx", [5, 5], 8, 48.190915),
    ("format/fmm_permissive_banner_one_percent_eye3.mtx", [3, 3], 3, 9.424778),
    ("format/fmm_permissive_lines_indented.mtx", [1, 1], 1, std::f64::consts::FRAC_PI_4),
    ("format/fmm_windows_lineendings_nist_ex1_more_freeformat.mtx", [5, 5], 8, 48.190915),
    ("format/ginkgo_isai_l.mtx", [35, 35], 160, 1077.788880),
    ("format/lagraph_comments_cover.mtx", [7, 7], 12, 105.717347),
    ("format/lagraph_empty.mtx", [3, 4], 0, 0.000000),
    ("format/lagraph_matrix_int64.mtx", [7, 7], 12, 89.238649),
    ("format/lagraph_skew_fp64.mtx", [6, 6], 20, 3.178006),
    ("format/sprs_simple.mm", [5, 5], 8, 48.190915),
    ("format/sprs_simple_int.mm", [5, 5], 8, 40.034442),
    ("format/sprs_skew-symmetric.mtx", [2, 2], 2, 1.480136),
    ("format/sprs_symmetric.mtx", [2, 2], 3, 8.774083),
];

/// An entry's part of a sum that depends on every value and place, and stays finite.
fn digest(row: usize, column: usize, value: num_complex::Complex64) -> f64 {
    (value.re + 2.0 * value.im).atan() * (1 + row % 7 + 2 * (column % 5)) as f64
}

#[test]
fn public_matrices_agree_with_scipy() {
    let beside_repository = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared");
    let folder =
        PathBuf::from(std::env::var_os("WARPLOOM_SHARED").unwrap_or(beside_repository.into())).join("matrices");
    if !folder.is_dir() {
        // Written directly, since the harness hides what a passing test prints.
        return writeln!(std::io::stderr(), "skipped: no public matrices in {}", folder.display()).unwrap();
    }
    for (name, shape, count, right) in FILES {
        let matrix = read(folder.join(name)).unwrap();
        let csr = matrix.to_csr().unwrap();
        let rows =
            csr.row_offsets.windows(2).enumerate().flat_map(|(row, run)| (run[0]..run[1]).map(move |at| (row, at)));
        let sum: f64 = rows.map(|(row, at)| digest(row, csr.columns[at] as usize, csr.values[at])).sum();
        assert_eq!((csr.shape, csr.values.len()), (shape, count), "{name}");
        assert!((sum - right).abs() < 1e-5, "{name}: {sum}, not {right}");
        if count < 25_000 {
            assert!(round_trip("a.mtx", &matrix) == matrix, "{name}");
            assert!(round_trip("a.npz", &matrix).to_csr().unwrap() == csr, "{name}");
        }
    }
}
