//! Transposes by a kernel, and copies between layouts.

use rayon::prelude::*;

use super::plain::{RAYON, share, vectorised};
use super::{Place, both_layouts, laid_out, spelled, value_at};
use crate::prelude::*;

#[kernel]
fn transpose(#[index] [i, j]: [usize; 2], to: &mut f64, from: View<f64, 2>) {
    *to = from[[j, i]];
}

pub fn run(bench: &Bench, place: Place) {
    let shape = [place.side(bench, 8192, 2); 2];
    both_layouts(bench, &place.label(format!("transpose {}", spelled(&shape))), [844.0, 845.0], |case, order| {
        time(bench, case, shape, |to, from| transpose(laid_out(to, order), laid_out(from, order)).run(bench.stream()))
    });
}

pub fn run_odd_shapes(bench: &Bench) {
    let (mut random, long) = (bench.random("transpose shapes"), bench.size(10_000_000, 4_000_000, 1000));
    for shape in [[(); 2].map(|()| random.odd(bench.size(6000..10_000, 3000..5000, 20..60))), [3, long], [long, 3]] {
        bench.case(format!("copy between layouts {}", spelled(&shape)), |case| {
            case.exclude_from_means();
            time_copy(bench, case, shape)
        });
    }
}

/// Of a nearly square array with about so many elements.
pub fn copy_between_layouts(bench: &Bench, case: &mut Case<'_>, elements: usize) -> Result<()> {
    time_copy(bench, case, [elements.isqrt(), elements / elements.isqrt()])
}

fn time_copy(bench: &Bench, case: &mut Case<'_>, shape: [usize; 2]) -> Result<()> {
    time(bench, case, shape, |mut to, from| to.copy_from(from.transposed(), bench.stream()))
}

fn time(
    bench: &Bench,
    case: &mut Case<'_>,
    [rows, columns]: [usize; 2],
    work: impl Fn(ArrayViewMut<f64, 2>, ArrayView<f64, 2>) -> warploom::Result<()>,
) -> Result<()> {
    let (from, mut to) = (bench.random_array::<f64, 2>([columns, rows], 1)?, bench.random_array([rows, columns], 2)?);
    let check = |to: &Array<f64, 2>| {
        check_sample(to, bench.stream(), 0.0, |[i, j]| value_at(bench, 1, [columns, rows], [j, i]))
    };
    work(to.view_mut(), from.view())?;
    check(&to)?;
    case.bytes(16 * rows * columns);
    case.time(|| work(to.view_mut(), from.view()))?;
    if bench.is_cpu() {
        to.fill(0.0, bench.stream())?;
        case.peer(RAYON, || {
            plain(to.as_mut_slice()?, from.as_slice()?, [rows, columns]);
            anyhow::Ok(())
        })?;
        check(&to)?;
    }
    Ok(())
}

fn plain(to: &mut [f64], from: &[f64], [rows, columns]: [usize; 2]) {
    // Columns a large power of two apart evict each other, so fewer are open at a time.
    let block = if rows.is_multiple_of(1024) { [128, 64] } else { [share(rows).clamp(16, 64), 256] };
    to.par_chunks_mut(block[0] * columns).enumerate().for_each(|(band, to)| {
        vectorised(
            #[inline(always)]
            || {
                for start in (0..columns).step_by(block[1]) {
                    for (i, row) in (band * block[0]..).zip(to.chunks_mut(columns)) {
                        for (j, element) in (start..).zip(&mut row[start..columns.min(start + block[1])]) {
                            // SAFETY: `i` is a row of `to` and `j` is a column.
                            *element = unsafe { *from.get_unchecked(j * rows + i) };
                        }
                    }
                }
            },
        );
    });
}
