//! Writes a Matrix Market stream: one batch of entries is spelled out on all cores while the one before it is written.

use std::io::Write;
use std::ops::Range;

use rayon::prelude::*;

use crate::{Field, Matrix, Result, Structure, Values};

const PIECE_VALUES: usize = 1 << 13;

pub(crate) fn write(out: &mut (dyn Write + Send), matrix: &Matrix) -> Result<()> {
    let [rows, columns] = matrix.shape();
    let kind = format!("{} {}", matrix.field(), matrix.symmetry());
    match matrix.structure() {
        Structure::Dense => writeln!(out, "%%MatrixMarket matrix array {kind}\n{rows} {columns}")?,
        _ => writeln!(out, "%%MatrixMarket matrix coordinate {kind}\n{rows} {columns} {}", entry_count(matrix))?,
    }

    let total = matrix.values().len();
    let batch_pieces = 4 * rayon::current_num_threads().min(total.div_ceil(PIECE_VALUES)).max(1);
    let (mut spelled, mut spare) = (vec![Vec::new(); batch_pieces], vec![Vec::new(); batch_pieces]);
    let mut write_batch = |batch: &[Vec<u8>]| batch.iter().try_for_each(|text| out.write_all(text));
    for first in (0..total).step_by(batch_pieces * PIECE_VALUES) {
        let spell_piece = |(piece, text): (usize, &mut Vec<u8>)| {
            let start = total.min(first + piece * PIECE_VALUES);
            spell(text, matrix, start..total.min(start + PIECE_VALUES));
        };
        rayon::join(|| write_batch(&spelled), || spare.par_iter_mut().enumerate().for_each(spell_piece)).0?;
        std::mem::swap(&mut spelled, &mut spare);
    }
    Ok(write_batch(&spelled)?)
}

/// Calls `visit(index, row, column)` for the stored values in `range` that are not padding.
fn for_each_entry(matrix: &Matrix, range: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
    let [rows, columns] = matrix.shape();
    matrix.structure().for_each_place(matrix.shape(), matrix.symmetry(), range, |index, row, column| {
        if row < rows && column < columns {
            visit(index, row, column);
        }
    });
}

fn entry_count(matrix: &Matrix) -> usize {
    let mut count = 0;
    for_each_entry(matrix, 0..matrix.values().len(), |_, _, _| count += 1);
    count
}

/// Replaces `text` with the lines of the stored values in `range`.
fn spell(text: &mut Vec<u8>, matrix: &Matrix, range: Range<usize>) {
    let has_indices = *matrix.structure() != Structure::Dense;
    let is_pattern = matrix.field() == Field::Pattern;
    // Growing the vector in place would share a cache line with its neighbours' threads.
    let mut lines = std::mem::take(text);
    lines.clear();
    for_each_entry(matrix, range, |index, row, column| {
        if has_indices {
            push_integer(&mut lines, row as i64 + 1);
            push_integer(&mut lines, column as i64 + 1);
        }
        match matrix.values() {
            _ if is_pattern => {}
            Values::Integer(numbers) => push_integer(&mut lines, numbers[index]),
            Values::Real(numbers) => push_real(&mut lines, numbers[index]),
            Values::Complex(numbers) => {
                push_real(&mut lines, numbers[index].re);
                push_real(&mut lines, numbers[index].im);
            }
        }
        lines.pop();
        lines.push(b'\n');
    });
    *text = lines;
}

fn push_word(text: &mut Vec<u8>, word: &str) {
    text.extend_from_slice(word.as_bytes());
    text.push(b' ');
}

fn push_integer(text: &mut Vec<u8>, value: i64) {
    push_word(text, itoa::Buffer::new().format(value));
}

/// Writes the fewest digits that read back as `value`.
fn push_real(text: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value);
    push_word(text, digits.strip_suffix(".0").unwrap_or(digits));
}
