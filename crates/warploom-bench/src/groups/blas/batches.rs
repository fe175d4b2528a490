//! Batches of short and of long vectors, as the rows of a matrix and as a list.

use warploom_blas::{dot_batched, scal, scal_each};

use crate::prelude::*;

/// It launches one row of the grid for each vector.
const PEER: &str = "rocBLAS' mapping";

pub fn run(bench: &Bench) {
    scalings(bench);
    let elements = bench.size(1 << 26, 1 << 23, 1 << 10);
    for length in [8, 33, 1000, elements / 30] {
        bench.case(format!("batched dot f64, length {length}"), |case| dots(bench, case, [elements / length, length]));
    }
}

fn dots(bench: &Bench, case: &mut Case<'_>, shape @ [count, length]: [usize; 2]) -> Result<()> {
    let (stream, [x, y]) = (bench.stream(), [0, 1].map(|salt| bench.random_values::<f64>(salt)));
    let (xs, ys) = (bench.random_array::<f64, 2>(shape, 0)?, bench.random_array(shape, 1)?);
    let mut results = Array::zeros(count, stream)?;
    dot_batched(&xs, &ys, &mut results, stream)?;
    for row in [0, count / 2, count - 1] {
        check_close(
            results.at(row)?.get(stream)?,
            (row * length..(row + 1) * length).map(|i| x(i) * y(i)).sum(),
            1e-9,
        )?;
    }
    case.bytes(8 * count * (2 * length + 1));
    case.exclude_from_means();
    case.time(|| dot_batched(&xs, &ys, &mut results, stream))
}

fn scalings(bench: &Bench) {
    let (stream, count) = (bench.stream(), bench.size(65_535, 16_383, 15));
    for length in [8, 33, 1000] {
        for form in ["strided", "padded", "list", "own alphas"] {
            bench.case(format!("batched scal f64, length {length}, {form}"), |case| {
                let pitch = if form == "padded" { length + 3 } else { length };
                let mut rows = bench.random_array::<f64, 2>([count, pitch], 0)?.sliced([0..count, 0..length])?;
                let alphas = Array::filled(count, -1.0, stream)?;
                case.bytes(16 * count * length);
                let expected = |[row, i]: [usize; 2]| -bench.random_value::<f64>(0, row * pitch + i);
                // The first round makes one call, to be checked, and the second times it.
                for timed in [false, true] {
                    let mut run = |call: &mut dyn FnMut() -> warploom::Result<()>| {
                        if timed { case.time(call) } else { Ok(call()?) }
                    };
                    match form {
                        "list" => {
                            let mut list = ArrayListMut::new(each_row(rows.view_mut())?, stream)?;
                            run(&mut || scal(-1.0, &mut list, stream))?;
                        }
                        "own alphas" => run(&mut || scal_each(&alphas, &mut rows, stream))?,
                        _ => run(&mut || scal(-1.0, &mut rows, stream))?,
                    }
                    if !timed {
                        check_sample(&rows, stream, 0.0, expected)?;
                    }
                }
                if length == 1000 {
                    case.stated_gbs(PEER, 2802.0)
                } else {
                    case.stated_us(PEER, 41.8)
                }
                case.exclude_from_means();
                Ok(())
            });
        }
    }
}

fn each_row(mut rows: ArrayViewMut<'_, f64, 2>) -> Result<Vec<ArrayViewMut<'_, f64>>> {
    let mut views = Vec::new();
    while rows.shape()[0] > 0 {
        let first;
        (first, rows) = rows.split_at(0, 1)?;
        views.push(first.indexed(0, 0)?);
    }
    Ok(views)
}
