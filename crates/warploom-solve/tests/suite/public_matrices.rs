//! Matrices from public collections, solved with no options. An unoptimised build runs only the small ones on the CPU.

use warploom::Result;
use warploom::prelude::*;
use warploom_solve::{Control, Options, Solver, Value};
use warploom_testkit::{is_slow, matrix, skip};

use crate::oracle::{Host, vectors};

fn solve<T: Value + warploom_formats::Value>(name: &str, stream: &Stream) -> Result<()> {
    let Some(path) = matrix(name) else { return Ok(()) };
    let csr = warploom_formats::read(path).and_then(|file| file.to_csr::<T>()).unwrap();
    let row = |ends: &[usize]| (ends[0]..ends[1]).map(|slot| (csr.columns[slot] as usize, csr.values[slot])).collect();
    let host = Host(csr.row_offsets.windows(2).map(row).collect());
    let b = host.times(&vec![T::ONE; host.0.len()]);
    let (on_device, mut x) = vectors(&b, stream)?;
    let mut solver = Solver::new(&host.upload(stream)?, Options::default(), stream)?;
    let outcome = solver.solve(&on_device, &mut x, &Control::default(), stream)?;
    assert!(outcome.converged() && host.residual(&b, &x.to_vec(stream)?) < 1.001e-8, "{name}: {:?}", solver.attempts());
    Ok(())
}

warploom_testkit::on_every_device! {
    fn small(stream: &Stream) -> Result<()> {
        ["nos4.mtx", "steam1.mtx"].into_iter().try_for_each(|name| solve::<f64>(name, stream))
    }

    fn large(stream: &Stream) -> Result<()> {
        if is_slow(stream) || (cfg!(debug_assertions) && stream.device().is_cpu()) {
            skip("it needs a real GPU or --release");
            return Ok(());
        }
        for name in ["bcsstk13", "bcsstk14", "bcsstk16", "bcsstk18", "sherman5"] {
            solve::<f64>(&format!("{name}.mtx.gz"), stream)?;
        }
        solve::<f64>("plskz362.mtx", stream)?;
        ["mhd1280b.mtx.gz", "young1c.mtx"].into_iter().try_for_each(|name| solve::<c64>(name, stream))
    }
}
