//! Group `advice`: products in many block shapes, beside the times that were predicted for them.

use warploom_sparse::{Advice, Format};

use crate::patterns::Family::{PowerLaw, Stencil};
use crate::prelude::*;

/// Each matrix is a pattern of blocks, of which the advice sees only the entries.
pub fn run(bench: &Bench) -> Result<()> {
    let stream = bench.stream();
    for (family, block) in
        [(Stencil(48), "3x3"), (Stencil(40), "4x4"), (Stencil(100), "1x1"), (PowerLaw, "2x2"), (Stencil(14), "3x3")]
    {
        let name = format!("{} of {block}", family.name(bench));
        if !bench.wants(&name) {
            continue;
        }
        let csr = family.rows(bench).matrix::<f64>(block.parse()?, bench)?.reblock(Format::CSR, stream)?;
        let advice = Advice::new(&csr, Advice::shapes_up_to(3).chain(Advice::squares_up_to(8)), stream)?;
        let (x, mut y) = (bench.random_array::<f64, 1>([csr.shape()[1]], 2)?, Array::zeros(csr.shape()[0], stream)?);
        for estimate in advice.estimates().iter().filter(|estimate| estimate.fill < 5.0) {
            bench.case(format!("{name}, in {}", estimate.block), |case| {
                let a = csr.reblock(estimate.block.into(), stream)?;
                ensure!(a.pattern().block_count() == estimate.block_count, "the advice has another number of blocks");
                case.bytes(estimate.bytes);
                case.time(|| a.multiply(1.0, &x, 0.0, &mut y, stream))?;
                case.peer_us("predicted", estimate.time.as_secs_f64() * 1e6);
                case.note("blocks", estimate.block_count);
                if estimate == advice.best() {
                    case.note("chosen", true);
                }
                Ok(())
            });
        }
    }
    Ok(())
}
