//! Level 1 beside cuBLAS or OpenBLAS, its batches, and SUNDIALS' vector operations.

mod batches;
mod level1;
mod sundials;

use crate::peers::blas::Vendor;
use crate::prelude::*;
use level1::{Layout, Level1};

pub fn run(bench: &Bench) -> Result<()> {
    let vendor = Vendor::new(bench.stream())?;
    let length = bench.size(1 << 28, 1 << 25, 1 << 10);
    let cases = |layout| Level1 { bench, vendor: &vendor, layout };
    let plain = Layout { length, offsets: [0, 0], increment: 1, remark: String::new(), in_means: true };
    let varied =
        |offsets, increment, remark: &str| cases(Layout { offsets, increment, remark: remark.into(), ..plain });

    every_routine(&cases(plain.clone()));
    if bench.is_cpu() && !bench.is_quick() {
        for power in [15, 18, 20] {
            every_routine(&cases(Layout { length: 1 << power, remark: format!(", 2^{power}"), ..plain }));
        }
    }
    other_types(&cases(plain.clone()));

    let shifted = varied([1, 1], 1, ", off by one");
    shifted.scal::<f16>();
    shifted.scal::<f32>();
    shifted.scal::<c64>();
    shifted.dot::<f16>();
    shifted.dot::<f32>();
    shifted.nrm2::<f32>();
    let skewed = varied([1, 0], 1, ", x off by one");
    skewed.axpy::<f16>();
    skewed.axpy::<f32>();
    skewed.dot::<f64>();
    varied([0, 0], 2, ", increment 2").scal::<f64>();

    let mut random = bench.random("odd lengths");
    for _ in 0..2 {
        let (length, offsets) = (random.odd(length / 8..length / 2), [random.below(64), random.below(64)]);
        let remark = format!(", {length} at {offsets:?}");
        let odd = cases(Layout { length, offsets, increment: 1, remark, in_means: false });
        odd.scal::<f32>();
        odd.axpy::<f64>();
        odd.dot::<f64>();
    }
    batches::run(bench);
    sundials::run(bench);
    Ok(())
}

/// An update and a reduction at each of some lengths.
pub fn run_lengths(bench: &Bench, lengths: &[usize]) -> Result<()> {
    let vendor = Vendor::new(bench.stream())?;
    for routine in [Level1::axpy::<f64>, Level1::dot::<f64>] {
        for &length in lengths {
            let layout =
                Layout { length, offsets: [0, 0], increment: 1, remark: format!(", {length}"), in_means: false };
            routine(&Level1 { bench, vendor: &vendor, layout });
        }
    }
    Ok(())
}

fn every_routine(cases: &Level1<'_>) {
    cases.scal::<f32>();
    cases.scal::<f64>();
    cases.scal::<c64>();
    cases.axpy::<f64>();
    cases.copy::<f64>();
    cases.swap::<f64>();
    cases.rot::<f64>();
    cases.dot::<f32>();
    cases.dot::<f64>();
    cases.nrm2::<f32>();
    cases.nrm2::<f64>();
    cases.asum::<f64>();
    cases.iamax::<f64>();
}

fn other_types(cases: &Level1<'_>) {
    cases.scal::<f16>();
    cases.scal::<bf16>();
    cases.scal::<c32>();
    cases.axpy::<f16>();
    cases.axpy::<f32>();
    cases.axpy::<c64>();
    cases.dot::<f16>();
    cases.dot::<c64>();
    cases.nrm2::<f16>();
    cases.iamax::<f32>();
}

/// The sum of `term` over `0..count`, on all of the host's threads.
fn total<T: std::iter::Sum + Send>(count: usize, term: impl Fn(usize) -> T + Send + Sync) -> T {
    use rayon::prelude::*;
    (0..count).into_par_iter().map(term).sum()
}
