//! `warploom solve`: solves A x = b for a file's matrix, or for the built-in problem.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use warploom::{Array, Stream, c64};
use warploom_formats::{self as formats, Field, Matrix};
use warploom_solve::{Attempt, Control, Method, Operator, Options, Outcome, Preconditioning, Progress, Solver, Stop};
use warploom_solve::{StoredMatrix, Survey, Value, elastic_cube};
use warploom_sparse::{BlockMatrix, BlockShape};

use crate::report::Report;
use crate::session::{Session, bytes_of};

#[derive(clap::Args)]
pub struct Arguments {
    /// A square matrix: .mtx, .mtx.gz or .npz. Without it, the stiffness matrix of an elastic cube
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
    /// The right-hand side, as one column or row. By default A times a vector of ones
    #[arg(long, value_name = "B")]
    rhs: Option<PathBuf>,
    /// The initial guess. By default zero
    #[arg(long, value_name = "X0")]
    guess: Option<PathBuf>,
    /// The bound on the true relative residual
    #[arg(long, default_value = "1e-8", allow_hyphen_values = true, value_parser = tolerance)]
    tol: f64,
    /// Where to write the solution, if it converges; the extension picks the format
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    /// The limit on iterations, over all methods tried
    #[arg(long, value_name = "N", default_value_t = Control::MAX_ITERATIONS)]
    max_iterations: usize,
    /// Use only this method
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<MethodName>,
    /// The iterations between restarts of `--method gmres`
    #[arg(long, value_name = "N", default_value = "50", requires = "method")]
    restart: NonZeroUsize,
    /// Use only this preconditioner
    #[arg(long, value_enum, ignore_case = true)]
    preconditioner: Option<PreconditionerName>,
    /// Work in square blocks of this shape, such as 3x3
    #[arg(long, value_name = "RxR")]
    pub block: Option<BlockShape>,
    /// The nodes along a side of the built-in cube
    #[arg(long, value_name = "N", default_value_t = 32, conflicts_with = "input")]
    pub size: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MethodName {
    Cg,
    Bicgstab,
    Gmres,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PreconditionerName {
    None,
    Jacobi,
    BlockJacobi,
    Ilu0,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let is_valid = |tolerance: &f64| tolerance.is_finite() && *tolerance > 0.0;
    text.parse().ok().filter(is_valid).ok_or("write a positive number, such as 1e-8")
}

impl Arguments {
    fn options(&self) -> Options {
        let method = self.method.map(|name| match name {
            MethodName::Cg => Method::Cg,
            MethodName::Bicgstab => Method::BiCgStab,
            MethodName::Gmres => Method::Gmres { restart: self.restart.get() },
        });
        let preconditioner = self.preconditioner.map(|name| match name {
            PreconditionerName::None => Preconditioning::None,
            PreconditionerName::Jacobi => Preconditioning::Jacobi,
            PreconditionerName::BlockJacobi => Preconditioning::BlockJacobi,
            PreconditionerName::Ilu0 => Preconditioning::Ilu0,
        });
        Options { block: self.block, method, preconditioner }
    }
}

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
    describe(solver.attempts(), outcome, &mut session.report);
    if !outcome.converged() {
        session.report.fail(explain(outcome, solver.survey(), arguments));
    } else if let Some(path) = &arguments.output
        && let Some(x) = a.download(x, &stream)?
    {
        session.write(path, |_| Ok(Matrix::vector(x)?))?;
    }
    Ok(session.finish())
}

fn describe(attempts: &[Attempt], outcome: Outcome, report: &mut Report) {
    let mut entries = Vec::new();
    for (index, Attempt { method, preconditioner, outcome, .. }) in attempts.iter().enumerate() {
        let result = outcome.as_ref().map_or_else(ToString::to_string, ToString::to_string);
        let label = if index + 1 == attempts.len() { "solver" } else { "tried" };
        report.fact(label, format_args!("{method} with {preconditioner}: {result}"));
        entries.push(
            json!({"method": method.to_string(), "preconditioner": preconditioner.to_string(), "result": result}),
        );
        report.field("method", method.to_string());
        report.field("preconditioner", preconditioner.to_string());
    }
    report.field("attempts", entries);
    report.field("converged", outcome.converged());
    report.field("iterations", outcome.iterations);
    report.field("residual", outcome.residual);
}

/// Why there was no convergence, and what might help.
fn explain(outcome: Outcome, survey: &Survey, arguments: &Arguments) -> String {
    let is_forced = arguments.method.is_some() || arguments.preconditioner.is_some();
    let advice = match (outcome.stop, survey.empty_row, survey.zero_diagonals) {
        (_, Some(row), _) => format!("Row {} is all zero, so the matrix is singular", row + 1),
        (Stop::IterationLimit, ..) => "Raise --max-iterations".into(),
        (Stop::Rounding, ..) if outcome.residual < 1e-4 => "Loosen --tol".into(),
        _ if is_forced => "Without --method and --preconditioner, others are tried".into(),
        (.., 0) => "The matrix may be singular or too ill-conditioned for these methods; try a direct solver".into(),
        (.., zeros) => format!(
            "The diagonal has {zeros} zeros, which these preconditioners cannot pivot around; try a direct solver"
        ),
    };
    let unwritten =
        arguments.output.as_ref().map_or(String::new(), |path| format!(" {} was not written.", path.display()));
    format!("no convergence to {:e}: {outcome}. {advice}.{unwritten}", arguments.tol)
}
