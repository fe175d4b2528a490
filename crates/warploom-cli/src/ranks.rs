//! The command under `mpirun`: a solve is split among the ranks, and rank 0 alone prints and touches files.

use anyhow::Result;
use warploom::{Any, Array, ArrayView, Stream, c64};
use warploom_formats as formats;
use warploom_mpi::{DistributedMatrix, DistributedVector, FileRows, Partition, Setup, World};
use warploom_solve::{Operator, Value, elastic_cube_rows};

use crate::commands::solve::{self, System};
use crate::report::Report;
use crate::session::{Session, file_size};
use crate::{Arguments, Command};

/// Gives this rank's exit status. Rank 0's is the command's, and `mpirun` passes it on.
pub fn run(parsed: Result<Arguments, clap::Error>) -> u8 {
    let Ok(Arguments { command: Command::Solve(arguments), device, json }) = &parsed else {
        let is_root = Setup { device: Some("cpu"), ..Setup::default() }.run(|world| Ok(world.is_root()));
        return if is_root { crate::run_alone(parsed) } else { 0 };
    };
    Setup { device: device.as_deref(), ..Setup::default() }.run(|world| {
        let report = world.agree(solve(world, arguments)).unwrap_or_else(|error| Report::of_error(&error.into()));
        Ok(if world.is_root() { report.print(*json) } else { 0 })
    })
}

fn solve(world: &World, arguments: &solve::Arguments) -> Result<Report> {
    let mut session = Session::on(world.stream().clone())?;
    session.report.fact("ranks", world.size());
    session.report.field("ranks", world.size());
    let vectors = if world.is_root() {
        solve::open_files(arguments, &mut session)?
    } else {
        session.progress.finish_and_clear();
        [None, None]
    };
    world.barrier()?;

    let side = arguments.block.map_or(1, |block| block.rows());
    let Some(path) = &arguments.input else {
        let a = session.stage("assemble", |stream| {
            // No rows are enough to check the size.
            elastic_cube_rows(arguments.size, 0..0, stream)?;
            let rows = Partition::for_blocks(
                world,
                3 * arguments.size.pow(3),
                if side.is_multiple_of(3) { side } else { 3 * side },
            );
            with_bytes(DistributedMatrix::new(&rows, &rows, &elastic_cube_rows(arguments.size, rows.own(), stream)?)?)
        })?;
        solve::describe_cube(arguments.size, &mut session.report);
        return solve::solve(a, vectors, arguments, session);
    };
    let rows = session.stage("read", |_| Ok((FileRows::read(world, path, side)?, file_size(path))))?;
    session.describe_input(path, rows.shape(), rows.field(), rows.symmetry());
    solve::check_square(path, rows.shape())?;
    if world.combine(solve::is_complex(rows.field(), &vectors), Any)? {
        solve::solve(upload::<c64>(rows, &mut session)?, vectors, arguments, session)
    } else {
        solve::solve(upload::<f64>(rows, &mut session)?, vectors, arguments, session)
    }
}

fn upload<'w, T: Value + formats::Value>(
    rows: FileRows<'w>,
    session: &mut Session,
) -> Result<DistributedMatrix<'w, T>> {
    session.stage("sort and upload", |_| with_bytes(rows.into_matrix()?))
}

fn with_bytes<T: Value>(a: DistributedMatrix<'_, T>) -> Result<(DistributedMatrix<'_, T>, u64)> {
    let bytes = a.rows().world().combine((&a).bytes() as u64, warploom::Sum)?;
    Ok((a, bytes))
}

impl<T: Value> System<T> for DistributedMatrix<'_, T> {
    fn upload(&self, values: Option<Vec<T>>, _: &Stream) -> Result<Option<Array<T>>> {
        let world = self.rows().world();
        // Rank 0 may have refused the values, and then the others hear of it here.
        world.barrier()?;
        if !world.combine(values.is_some(), Any)? {
            return Ok(None);
        }
        Ok(Some(DistributedVector::scatter(self.rows(), values.as_ref().map(ArrayView::from))?.into_local()))
    }

    fn download(&self, x: Array<T>, stream: &Stream) -> Result<Option<Vec<T>>> {
        Ok(DistributedVector::new(self.rows(), x)?.gather()?.map(|whole| whole.to_vec(stream)).transpose()?)
    }

    fn value_count(&self) -> usize {
        self.local_value_count()
    }
}
