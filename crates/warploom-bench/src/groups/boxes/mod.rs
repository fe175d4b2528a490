//! Group `box`: loops over boxes with no tuning, beside Kokkos' default tiles on a GPU and plain rayon on a CPU.

mod lattice;
mod stencil;
mod sum;
mod transpose;
mod triad;

pub use stencil::seven_point_stencil;
pub use transpose::copy_between_layouts;

use crate::peers::plain;
use crate::prelude::*;

pub fn run(bench: &Bench) -> Result<()> {
    for place in [Place::Memory, Place::Cache] {
        if place == Place::Memory || (bench.is_cpu() && !bench.is_quick()) {
            triad::run(bench, place);
            stencil::run(bench, place);
            transpose::run(bench, place);
            sum::run(bench, place);
            scan(bench, place);
            lattice::run(bench, place);
        }
    }
    super::histogram::run(bench);
    triad::run_odd_shapes(bench);
    stencil::run_odd_shapes(bench);
    transpose::run_odd_shapes(bench);
    Ok(())
}

fn scan(bench: &Bench, place: Place) {
    let count = place.side(bench, 1 << 27, 1);
    bench.case(place.label(format!("inclusive scan {count}")), |case| {
        super::scan::measure::<f64>(bench, case, count).map(|()| case.stated_gbs("Kokkos", 819.0))
    });
}

/// Where a case's arrays fit. Only a CPU is timed in its cache.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Memory,
    Cache,
}

impl Place {
    /// The side of a cube: on a GPU the stated one, and on a CPU that of about 2^24 or 2^18 points.
    fn side(self, bench: &Bench, gpu: usize, rank: usize) -> usize {
        let with = |points: f64| points.powf(1.0 / rank as f64).round() as usize;
        bench.size(gpu, with(if self == Self::Memory { 16_777_216.0 } else { 262_144.0 }), with(2000.0).max(3))
    }

    fn label(self, name: String) -> String {
        if self == Self::Cache { name + ", in cache" } else { name }
    }
}

/// Calls `case` for both layouts, with a name for each and Kokkos' speed, given by columns and then by rows.
fn both_layouts(bench: &Bench, name: &str, kokkos: [f64; 2], case: impl Fn(&mut Case<'_>, Order) -> Result<()>) {
    for (order, label, speed) in [(Order::ColumnMajor, "column", kokkos[0]), (Order::RowMajor, "row", kokkos[1])] {
        bench.case(format!("{name}, {label} major"), |row| case(row, order).map(|()| row.stated_gbs("Kokkos", speed)));
    }
}

/// A row-major array as it is, or the same memory with its axes the other way round.
fn laid_out<T: Element, const N: usize, S: warploom::Storage>(
    array: warploom::ArrayBase<T, N, S>,
    order: Order,
) -> warploom::ArrayBase<T, N, S> {
    if order == Order::RowMajor { array } else { array.transposed() }
}

/// A random array's element, by its index.
fn value_at<T: Field, const N: usize>(bench: &Bench, salt: u64, shape: [usize; N], index: [usize; N]) -> T {
    bench.random_value(salt, (0..N).fold(0, |position, axis| position * shape[axis] + index[axis]))
}

fn spelled(shape: &[usize]) -> String {
    match shape {
        [first, _, ..] if shape.iter().all(|extent| extent == first) => format!("{first}^{}", shape.len()),
        _ => shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x"),
    }
}
