//! Builds the files that tests read, and the oracle that they compare with.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use num_complex::Complex64;
use warploom_formats::{Matrix, Result, read, write};

/// Reads `bytes` as a file called `name`.
pub fn read_bytes(name: &str, bytes: impl AsRef<[u8]>) -> Result<Matrix> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read(folder.path().join(name))
}

/// The content of `matrix` when written as a file called `name`.
pub fn written(name: &str, matrix: &Matrix) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join(name), matrix).unwrap();
    std::fs::read(folder.path().join(name)).unwrap()
}

pub fn round_trip(name: &str, matrix: &Matrix) -> Matrix {
    read_bytes(name, written(name, matrix)).unwrap()
}

/// A Matrix Market file, from what follows `matrix` in its banner.
pub fn market_text(rest: &str) -> String {
    format!("%%MatrixMarket matrix {rest}")
}

pub fn market(rest: &str) -> Matrix {
    read_bytes("a.mtx", market_text(rest)).unwrap()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "expected `{cause}` in: {message}");
}

/// The entries of the whole matrix, checking on the way that its CSR form is canonical.
pub fn entries(matrix: &Matrix) -> BTreeMap<[usize; 2], Complex64> {
    let csr = matrix.to_csr::<Complex64>().unwrap();
    assert_eq!((csr.row_offsets.len(), csr.row_offsets.last()), (csr.shape[0] + 1, Some(&csr.values.len())));
    let mut entries = BTreeMap::new();
    for (row, run) in csr.row_offsets.windows(2).enumerate() {
        let columns = &csr.columns[run[0]..run[1]];
        assert!(columns.is_sorted_by(|a, b| a < b) && columns.iter().all(|&column| (column as usize) < csr.shape[1]));
        entries.extend(columns.iter().zip(&csr.values[run[0]..]).map(|(&column, &x)| ([row, column as usize], x)));
    }
    entries
}

/// The real and the imaginary parts of the whole matrix, row by row.
pub fn parts(matrix: &Matrix) -> [Vec<Vec<f64>>; 2] {
    let [rows, columns] = matrix.shape();
    let [mut real, mut imaginary] = [(); 2].map(|()| vec![vec![0.0; columns]; rows]);
    for ([row, column], value) in entries(matrix) {
        (real[row][column], imaginary[row][column]) = (value.re, value.im);
    }
    [real, imaginary]
}

pub fn real_rows(matrix: &Matrix) -> Vec<Vec<f64>> {
    let [real, imaginary] = parts(matrix);
    assert!(imaginary.iter().flatten().all(|&x| x == 0.0));
    real
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// An `.npy` array with any header.
pub fn npy(item_type: &str, fortran_order: &str, shape: &str, items: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{item_type}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), items].concat()
}

pub fn integers(items: &[i64]) -> Vec<u8> {
    let bytes: Vec<u8> = items.iter().flat_map(|x| x.to_le_bytes()).collect();
    npy("<i8", "False", &format!("({},)", items.len()), &bytes)
}

pub fn reals(shape: &str, items: &[f64]) -> Vec<u8> {
    npy("<f8", "False", shape, &items.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>())
}

/// The named arrays of an `.npz` file.
#[derive(Clone, Default)]
pub struct Npz(pub BTreeMap<&'static str, Vec<u8>>);

impl Npz {
    pub fn sparse(format: &str, shape: &[i64], data: Vec<u8>) -> Self {
        let format = npy("|S3", "False", "()", format.as_bytes());
        Self::default().with("format", format).with("shape", integers(shape)).with("data", data)
    }

    pub fn with(mut self, name: &'static str, array: Vec<u8>) -> Self {
        self.0.insert(name, array);
        self
    }

    pub fn compressed(self, offsets: &[i64], indices: &[i64]) -> Self {
        self.with("indptr", integers(offsets)).with("indices", integers(indices))
    }

    /// The archive, with its members stored as they are.
    pub fn bytes(&self) -> Vec<u8> {
        let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
        for (name, array) in &self.0 {
            let name = format!("{name}.npy");
            let (mut entry, config) = archive.new_file(name.as_str()).start().unwrap();
            let mut writer = config.wrap(&mut entry);
            writer.write_all(array).unwrap();
            let (_, descriptor) = writer.finish().unwrap();
            entry.finish(descriptor).unwrap();
        }
        archive.finish().unwrap()
    }

    pub fn read(&self) -> Result<Matrix> {
        read_bytes("a.npz", self.bytes())
    }
}
