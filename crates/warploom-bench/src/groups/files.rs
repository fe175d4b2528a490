//! Group `files`: reading Matrix Market files, which needs no device.

use warploom_formats::{Matrix, Structure};

use crate::patterns::Family::{PowerLaw, Stencil};
use crate::peers::scipy;
use crate::prelude::*;

/// Times `read` beside `scipy.io.mmread`, on a file in the system's cache. Both give coordinates.
pub fn run(bench: &Bench) -> Result<()> {
    if !bench.is_cpu() {
        bench.skip("all cases, which run with `--device cpu`");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    for (family, name) in
        [(Stencil(64), "real.mtx"), (PowerLaw, "real.mtx"), (PowerLaw, "integer.mtx"), (PowerLaw, "real.mtx.gz")]
    {
        bench.case(format!("{}, {name}", family.name(bench)), |case| {
            let (pattern, path) = (family.rows(bench), folder.path().join(name));
            let rows = pattern.offsets.windows(2).zip(0..).flat_map(|(ends, row)| (ends[0]..ends[1]).map(move |_| row));
            let columns = pattern.columns.iter().map(|&column| column as u32).collect();
            let structure = Structure::Coordinates { rows: rows.collect(), columns };
            let (shape, values) =
                ([pattern.offsets.len() - 1; 2], (0..pattern.columns.len()).map(bench.random_values::<f64>(1)));
            let matrix = match name.starts_with("integer") {
                true => Matrix::new(shape, structure, values.map(|value| (value * 1e4) as i64).collect::<Vec<_>>()),
                false => Matrix::new(shape, structure, values.collect::<Vec<_>>()),
            }?;
            warploom_formats::write(&path, &matrix)?;
            ensure!(warploom_formats::read(&path)? == matrix, "the file reads as another matrix");
            case.bytes(path.metadata()?.len() as usize);
            case.time_on_host(|| warploom_formats::read(&path))?;
            scipy::time_read(&path, bench)?.inspect(|&time| case.peer_us("SciPy", time));
            Ok(())
        });
    }
    Ok(())
}
