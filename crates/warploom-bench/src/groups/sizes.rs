//! Group `sizes`: one case of each feature, from ten elements to ten times the size that its own group uses.
//!
//! A cliff shows as a step in the time for an element. The sizes between the ends are drawn from the seed.

use warploom_solve::{Control, Options, Solver, elastic_cube};
use warploom_sparse::BlockShape;

use super::{blas, boxes, graph, histogram, reblock, scan, sort, spmv, trisolve};
use crate::patterns::Rows;
use crate::prelude::*;

/// Checks and times a feature on about so many elements.
type Measure = fn(&Bench, &mut Case<'_>, usize) -> Result<()>;

/// Each feature, with the elements that its group gives it on a GPU and on a CPU.
const FEATURES: [(&str, usize, usize, Measure); 14] = [
    ("stencil", 1 << 27, 1 << 24, boxes::seven_point_stencil),
    ("transpose", 1 << 26, 1 << 24, boxes::copy_between_layouts),
    ("scan", 1 << 27, 1 << 24, scan::measure::<f64>),
    ("sort", 1 << 27, 1 << 24, |bench, case, count| sort::pairs::<i32>(bench, case, count, &Default::default())),
    ("select", 1 << 27, 1 << 24, sort::selection),
    ("histogram", 1 << 26, 1 << 25, |bench, case, count| histogram::measure::<u32>(bench, case, count, 200, 200)),
    ("reblock", 62_000_000, 7_500_000, |bench, case, values| conversion(bench, case, values, false)),
    ("refresh", 62_000_000, 7_500_000, |bench, case, values| conversion(bench, case, values, true)),
    ("product", 62_000_000, 7_500_000, |bench, case, values| spmv::product(bench, case, &stencil(values / 9))),
    ("graph", 1 << 18, 1 << 18, |bench, case, nodes| graph::layered(bench, case, nodes, false)),
    ("graph analysis", 1 << 18, 1 << 18, |bench, case, nodes| graph::layered(bench, case, nodes, true)),
    ("trisolve", 13_000_000, 1_700_000, |bench, case, values| trisolve::lower(bench, case, &stencil(2 * values))),
    ("solve", 62_000_000, 3_000_000, solve),
    ("allocate", 1 << 27, 1 << 24, allocate),
];

pub fn run(bench: &Bench) -> Result<()> {
    blas::run_lengths(bench, &sizes(bench, "blas", 1 << 28, 1 << 25))?;
    for (feature, gpu, cpu, measure) in FEATURES {
        bench.stream().device().trim()?;
        for elements in sizes(bench, feature, gpu, cpu) {
            bench.case(format!("{feature}, {elements}"), |case| {
                case.exclude_from_means();
                measure(bench, case, elements)
            });
        }
    }
    Ok(())
}

/// Ten, one size near each larger power of ten, and ten times the usual size.
fn sizes(bench: &Bench, feature: &str, gpu: usize, cpu: usize) -> Vec<usize> {
    let (most, mut random) = (10 * bench.size(gpu, cpu, 100), bench.random(feature));
    let decades = (2..).map(|power| 10_usize.pow(power)).take_while(|&decade| 4 * decade < most);
    [10].into_iter().chain(decades.map(|decade| random.odd(decade / 2..2 * decade))).chain([most]).collect()
}

/// The 27-point stencil that has about so many blocks.
fn stencil(blocks: usize) -> Rows {
    Rows::stencil(side_for(blocks))
}

fn side_for(blocks: usize) -> usize {
    (((blocks as f64).cbrt() + 2.0) / 3.0).round() as usize
}

fn conversion(bench: &Bench, case: &mut Case<'_>, values: usize, refreshes: bool) -> Result<()> {
    let source = stencil(values / 9).matrix::<f64>(BlockShape::new(3, 3)?, bench)?;
    reblock::convert(case, &source, BlockShape::new(4, 4)?, refreshes, bench.stream()).map(drop)
}

/// Set-up and all iterations, whose number grows with the cube's side.
fn solve(bench: &Bench, case: &mut Case<'_>, values: usize) -> Result<()> {
    let stream = bench.stream();
    let a = elastic_cube(side_for(values / 9), stream)?;
    let vector = |value| Array::filled(a.shape()[0], value, stream);
    let (mut b, mut x) = (vector(0.0)?, vector(0.0)?);
    a.multiply(1.0, &vector(1.0)?, 0.0, &mut b, stream)?;
    let solve = |x: &mut Array<f64>| {
        x.fill(0.0, stream)?;
        Solver::new(&a, Options::default(), stream)?.solve(&b, x, &Control::default(), stream)?.or_error()
    };
    let outcome = solve(&mut x)?;
    check_sample(&x, stream, 1e-3, |_| 1.0)?;
    case.note("iterations", outcome.iterations);
    case.bytes(outcome.bytes as usize);
    case.time_on_host(|| solve(&mut x))
}

/// Makes an array, writes it, and drops it.
fn allocate(bench: &Bench, case: &mut Case<'_>, length: usize) -> Result<()> {
    let make = || Array::filled(length, 1.5, bench.stream());
    check_sample(&make()?, bench.stream(), 0.0, |_| 1.5)?;
    case.bytes(8 * length);
    case.time(make)
}
