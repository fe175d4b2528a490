//! `warploom solve`: solves A x = b for a file's matrix, or for the built-in problem.

mod arguments;
mod verdict;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use warploom::{Array, Stream, c64};
use warploom_formats::{self as formats, Field, Matrix};
use warploom_solve::{Control, Operator, Progress, Solver, StoredMatrix, Value, elastic_cube};
use warploom_sparse::BlockMatrix;

pub use arguments::Arguments;

use crate::report::Report;
use crate::session::{Session, bytes_of};

/// The right-hand side and the guess, where a file gives them.
pub type Vectors<'a> = [Option<(&'a PathBuf, Matrix)>; 2];

/// A square matrix, whole or split among ranks, and the way between its vectors and the process that has the files.
pub trait System<T: Value>: StoredMatrix<T, i32> {
    /// This process's part of the `values` that the one with the files has, if it has any.
    fn upload(&self, values: Option<Vec<T>>, stream: &Stream) -> Result<Option<Array<T>>>;

    /// The whole of `x`, for the process with the files.
    fn download(&self, x: Array<T>, stream: &Stream) -> Result<Option<Vec<T>>>;

    /// The values that this process stores.
    fn value_count(&self) -> usize;
}

impl<T: Value> System<T> for BlockMatrix<T> {
    fn upload(&self, values: Option<Vec<T>>, stream: &Stream) -> Result<Option<Array<T>>> {
        Ok(values.map(|values| Array::from_slice(&values, stream)).transpose()?)
    }

    fn download(&self, x: Array<T>, stream: &Stream) -> Result<Option<Vec<T>>> {
        Ok(Some(x.to_vec(stream)?))
    }

    fn value_count(&self) -> usize {
        self.values().len()
    }
}

pub fn run(arguments: &Arguments, mut session: Session) -> Result<Report> {
    let vectors = open_files(arguments, &mut session)?;
    let Some(path) = &arguments.input else {
        let a = session.stage("assemble", |stream| {
            let a = elastic_cube(arguments.size, stream)?;
            let bytes = bytes_of(&a);
            Ok((a, bytes))
        })?;
        describe_cube(arguments.size, &mut session.report);
        return solve(a, vectors, arguments, session);
    };
    let matrix = session.read_input(path)?;
    check_square(path, matrix.shape())?;
    if is_complex(matrix.field(), &vectors) {
        solve(session.upload::<c64>(matrix, path)?, vectors, arguments, session)
    } else {
        solve(session.upload::<f64>(matrix, path)?, vectors, arguments, session)
    }
}

/// Checks that the output can be written, and reads the vectors.
pub fn open_files<'a>(arguments: &'a Arguments, session: &mut Session) -> Result<Vectors<'a>> {
    arguments.output.iter().try_for_each(formats::check_output)?;
    let mut vectors = [None, None];
    for (vector, path) in vectors.iter_mut().zip([&arguments.rhs, &arguments.guess]) {
        *vector = path.as_ref().map(|path| session.read(path).map(|file| (path, file))).transpose()?;
    }
    Ok(vectors)
}

pub fn describe_cube(side: usize, report: &mut Report) {
    let rows = 3 * side.pow(3);
    report.fact("input", format_args!("an elastic cube of {side} x {side} x {side} nodes: {rows} x {rows}"));
    report.field("shape", [rows; 2]);
}

pub fn check_square(path: &Path, [rows, columns]: [usize; 2]) -> Result<()> {
    ensure!(rows == columns, "{}: the matrix must be square, but is {rows} x {columns}", path.display());
    Ok(())
}

pub fn is_complex(matrix: Field, vectors: &Vectors<'_>) -> bool {
    vectors.iter().flatten().map(|(_, file)| file.field()).chain([matrix]).any(|field| field == Field::Complex)
}

fn values_of<T: Value + formats::Value>(path: &Path, file: &Matrix, rows: usize) -> Result<Vec<T>> {
    let values = file.to_vector::<T>().with_context(|| path.display().to_string())?;
    ensure!(values.len() == rows, "{}: {} values, but the matrix has {rows} rows", path.display(), values.len());
    if let Some(index) = values.iter().position(|&value| !value.is_finite()) {
        bail!("{}: value {} is {}", path.display(), index + 1, values[index]);
    }
    Ok(values)
}

pub fn solve<T: Value + formats::Value>(
    a: impl System<T>,
    [b, guess]: Vectors<'_>,
    arguments: &Arguments,
    mut session: Session,
) -> Result<Report> {
    let (stream, rows) = (session.stream.clone(), a.operator().size());
    let upload = |vector: Option<(&PathBuf, Matrix)>| {
        a.upload(vector.map(|(path, file)| values_of(path, &file, a.whole_shape()[0])).transpose()?, &stream)
    };
    let (b, mut x) = (upload(b)?, upload(guess)?.map_or_else(|| Array::zeros(rows, &stream), Ok)?);

    session.progress.set_message("set up");
    let mut solver = Solver::new(&a, arguments.options(), &stream)?;
    drop(a);
    let b = match b {
        Some(b) => b,
        None => {
            let (ones, mut b) = (Array::filled(rows, T::ONE, &stream)?, Array::zeros(rows, &stream)?);
            solver.matrix().operator().apply(ones.view(), b.view_mut(), &stream)?;
            b
        }
    };
    let mut control = Control::default().tolerance(arguments.tol).max_iterations(arguments.max_iterations);
    if !session.progress.is_hidden() {
        let progress = session.progress.clone();
        control = control.on_progress(move |Progress { iterations, estimate, .. }| {
            progress.set_message(format!("iteration {iterations}, residual {estimate:.1e}"));
        });
    }
    let outcome = solver.solve(&b, &mut x, &control, &stream)?;
    let (a, first) = (solver.matrix(), session.stages.len());
    session.stages.extend_from_slice(solver.stages());
    let total = |own: usize| a.collect(&[own]).map(|counts| counts.iter().sum::<usize>());
    for stage in &mut session.stages[first..] {
        stage.bytes = total(stage.bytes as usize)? as u64;
    }

    let (block, entries) = (a.own().block(), total(a.value_count())?);
    session.report.fact("blocks", format_args!("{block}, {entries} stored values"));
    session.report.field("block", block.to_string());
    verdict::describe(solver.attempts(), outcome, &mut session.report);
    if !outcome.converged() {
        session.report.fail(verdict::explain(outcome, solver.survey(), arguments));
    } else if let Some(path) = &arguments.output
        && let Some(x) = a.download(x, &stream)?
    {
        session.write(path, |_| Ok(Matrix::vector(x)?))?;
    }
    Ok(session.finish())
}
