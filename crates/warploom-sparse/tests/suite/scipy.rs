//! Every public matrix, through block shapes that do and do not divide its size, against SciPy's arrays.

use std::process::Command;

use warploom::Result;
use warploom::prelude::*;
use warploom_formats::{Matrix, Value};
use warploom_sparse::BlockMatrix;

/// Each conversion starts from the one before.
const SHAPES: [&str; 4] = ["2x2", "3x1", "1x1", "4x5"];

fn fingerprint(words: impl Iterator<Item = u64>) -> u64 {
    words.zip(1..).fold(0, |sum: u64, (word, weight)| sum.wrapping_add((word ^ word >> 32).wrapping_mul(weight)))
}

fn fingerprints<T: Field<Real = f64> + Value>(file: &Matrix, stream: &Stream) -> Result<Vec<u64>> {
    let (mut matrix, mut prints) = (BlockMatrix::<T>::from_file_matrix(file, stream)?, Vec::new());
    for shape in SHAPES {
        matrix = matrix.reblock(shape.parse::<warploom_sparse::BlockShape>()?.into(), stream)?;
        for indices in [matrix.pattern().row_offsets(), matrix.pattern().columns()] {
            prints.push(fingerprint(indices.to_vec(stream)?.into_iter().map(|index| index as u64)));
        }
        // SciPy adds each value to a zero, which loses the sign of a zero.
        let values = matrix.values().to_vec(stream)?;
        prints.push(fingerprint(bytemuck::cast_slice::<T, f64>(&values).iter().map(|part| (part + 0.0).to_bits())));
    }
    Ok(prints)
}

#[test]
fn every_public_matrix_agrees_with_scipy() -> Result<()> {
    let Some(folder) = warploom_testkit::matrix("") else { return Ok(()) };
    let python = || Command::new(std::env::var_os("WARPLOOM_PYTHON").unwrap_or_else(|| "python3".into()));
    if !python().args(["-c", "import scipy"]).output().is_ok_and(|output| output.status.success()) {
        warploom_testkit::skip("Python has no SciPy");
        return Ok(());
    }
    let output =
        python().args(["-c", include_str!("reblock_with_scipy.py")]).arg(&folder).args(SHAPES).output().unwrap();
    assert!(output.status.success() && !output.stdout.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));

    let gpu = warploom_testkit::device("gpu").map(|device| device.stream()).transpose()?;
    let streams = [Some(Device::cpu().stream()?), gpu.filter(|stream| !warploom_testkit::is_slow(stream))];
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let (name, expected) = line.split_once(' ').unwrap();
        let expected: Vec<u64> = expected.split(' ').map(|print| print.parse().unwrap()).collect();
        let file = warploom_formats::read(folder.join(name)).unwrap();
        let convert =
            if file.field() == warploom_formats::Field::Complex { fingerprints::<c64> } else { fingerprints::<f64> };
        for stream in streams.iter().flatten() {
            assert_eq!(convert(&file, stream)?, expected, "{name} on {}", stream.device());
        }
    }
    Ok(())
}
