//! The data that all interfaces work on, and each job as Rust does it.

use tempfile::NamedTempFile;
use warploom_blas::{self as blas, vector};
use warploom_formats::Matrix;
use warploom_solve::{Control, Options, Solver};
use warploom_sparse::{BlockMatrix, Format, Pattern, ReblockPlan, Reblocking};

use super::Call;
use crate::patterns::Rows;
use crate::prelude::*;

/// A vector's values repeat after this many.
const PERIOD: usize = 17;
/// A batch's vectors have 8 elements, and are this far apart.
pub const BATCH_STRIDE: usize = 9;
pub const TOLERANCE: f64 = 1e-10;

/// A matrix of seven diagonals, with what it takes to convert it to blocks of 2x2.
pub struct System {
    pub a: BlockMatrix<f64>,
    plan: ReblockPlan,
    /// The converted matrix's arrays.
    pub offsets: Array<i32>,
    pub columns: Array<i32>,
    pub values: Array<f64>,
    pub file: Option<NamedTempFile>,
}

pub struct Operands {
    pub stream: Stream,
    pub periods: [Vec<f64>; 3],
    pub x: Array<f64>,
    pub y: Array<f64>,
    /// Is never written.
    pub w: Array<f64>,
    initial: [Array<f64>; 2],
    pub system: Option<System>,
}

impl System {
    fn new(order: usize, stream: &Stream) -> Result<Self> {
        let (far, mut values) = (order.isqrt() as isize + 2, Vec::new());
        let rows = Rows::build(order, |row, columns| {
            for column in [-far, -2, -1, 0, 1, 2, far].map(|step| row.wrapping_add_signed(step)) {
                if column < order {
                    columns.push(column as i32);
                    values.push(if column == row { 9.0 } else { -1.0 / (1 + (row + column) % 7) as f64 });
                }
            }
        });
        let a = BlockMatrix::from_slices([order; 2], Format::CSR, &rows.offsets, &rows.columns, &values, stream)?;
        let plan = ReblockPlan::new(a.pattern(), Format::blocks(2, 2)?, stream)?;
        let count = plan.pattern().block_count();
        let (offsets, columns) = (Array::zeros(order / 2 + 1, stream)?, Array::zeros(count, stream)?);
        Ok(Self { a, plan, offsets, columns, values: Array::zeros(4 * count, stream)?, file: None })
    }
}

/// Adopts and checks a matrix's arrays, as the other interfaces must at each call.
fn checked(a: &BlockMatrix<f64>, stream: &Stream) -> Result<BlockMatrix<f64>> {
    fn adopt<T: Element>(view: ArrayView<T>, stream: &Stream) -> warploom::Result<Array<T>> {
        // SAFETY: the array is only read, and each job drops it before it ends.
        unsafe { Array::from_raw(view.as_raw(stream)?.cast_mut(), [view.len()], [1], stream) }
    }
    let (offsets, columns) = (adopt(a.pattern().row_offsets(), stream)?, adopt(a.pattern().columns(), stream)?);
    let pattern = Pattern::new(a.shape(), a.block(), a.pattern().base(), offsets, columns, stream)?;
    Ok(BlockMatrix::new(pattern, a.layout(), adopt(a.values(), stream)?)?)
}

/// Boxes a call that gives a number, or after `do` one that gives none.
macro_rules! call {
    (do $work:expr) => {
        call!($work.map(|_| 0.0)?)
    };
    ($number:expr) => {
        Box::new(move || Ok($number))
    };
}

impl Operands {
    pub fn vectors(length: usize, bench: &Bench) -> Result<Self> {
        let stream = bench.stream().clone();
        let periods = [0, 1, 2].map(|salt| (0..PERIOD).map(bench.random_values(salt)).collect::<Vec<f64>>());
        let [x, y, w] = periods.each_ref().map(|period| Array::from_fn(length, |[i]| period[i % PERIOD], &stream));
        let (x, y) = (x?, y?);
        let initial = [x.to_array(&stream)?, y.to_array(&stream)?];
        Ok(Self { stream, periods, x, y, w: w?, initial, system: None })
    }

    pub fn with_matrix(order: usize, bench: &Bench) -> Result<Self> {
        Ok(Self { system: Some(System::new(order, bench.stream())?), ..Self::vectors(order, bench)? })
    }

    pub fn reset(&mut self) -> Result<()> {
        self.x.copy_from(&self.initial[0], &self.stream)?;
        self.system.as_mut().map_or(Ok(()), |system| system.values.fill(0.0, &self.stream))?;
        Ok(self.y.copy_from(&self.initial[1], &self.stream)?)
    }

    /// One number that depends on a call's result and on all that it may have written.
    pub fn digest(&self, result: f64) -> Result<f64> {
        let stream = &self.stream;
        let values = self.system.as_ref().map_or(Ok(0.0), |system| blas::asum(&system.values, stream))?;
        Ok(result + values + blas::dot(&self.x, &self.w, stream)? + 2.0 * blas::dot(&self.y, &self.w, stream)?)
    }

    /// The least that a job must move, if that is known.
    pub fn bytes(&self, job: &str) -> usize {
        let vector = size_of::<f64>() * self.x.len();
        match (job, &self.system) {
            ("nrm2" | "iamax", _) => vector,
            ("scal" | "copy" | "dot" | "weighted square sum", _) => 2 * vector,
            ("axpy" | "linear sum" | "linear combination", _) => 3 * vector,
            ("swap" | "rot", _) => 4 * vector,
            ("batched scal" | "batched dot", _) => 2 * vector * 8 / BATCH_STRIDE,
            ("product" | "check and product", Some(system)) => system.a.product_bytes() + 2 * vector,
            ("solve" | "mmread", _) | (_, None) => 0,
            (_, Some(system)) => size_of::<f64>() * (system.a.values().len() + system.values.len()),
        }
    }

    pub fn call(&mut self, job: &str) -> Result<Call<'_>> {
        let Self { stream, x, y, w, system, .. } = self;
        let (stream, w, count) = (&*stream, w.view(), x.len() / BATCH_STRIDE);
        let (shape, strides) = ([count, 8], [BATCH_STRIDE as isize, 1]);
        Ok(match job {
            "scal" => call!(do blas::scal(-1.0, &mut *x, stream)),
            "axpy" => call!(do blas::axpy(-1.0, &*x, &mut *y, stream)),
            "copy" => call!(do blas::copy(&*x, &mut *y, stream)),
            "swap" => call!(do blas::swap(&mut *x, &mut *y, stream)),
            "rot" => call!(do blas::rot::<f64, f64>(&mut *x, &mut *y, 0.6, 0.8, stream)),
            "dot" => call!(blas::dot(&*x, &*y, stream)?),
            "nrm2" => call!(blas::nrm2(&*x, stream)?),
            "iamax" => call!(blas::iamax(&*x, stream)?.unwrap_or(0) as f64),
            "batched scal" => {
                let mut xs = x.view_mut().strided(0, shape, strides)?;
                call!(do blas::scal(-1.0, xs.view_mut(), stream))
            }
            "batched dot" => {
                let (xs, ws) = (x.view().strided(0, shape, strides)?, w.strided(0, shape, strides)?);
                let mut results = y.slice_mut(..count)?;
                call!(do blas::dot_batched(xs, ws, results.view_mut(), stream))
            }
            "linear sum" => call!(do vector::linear_sum(2.0, &*x, 0.5, w, &mut *y, stream)),
            "weighted square sum" => call!(vector::weighted_square_sum(x.view(), w, stream)?),
            "linear combination" => {
                let terms = [x.view(), w, x.view(), w, x.view()].map(Into::into);
                call!(do vector::linear_combination(&[0.5; 5], &terms, &mut *y, stream))
            }
            _ => sparse_call(job, system.as_mut().context("there is no matrix")?, x, y, stream)?,
        })
    }
}

fn sparse_call<'a>(
    job: &str,
    System { a, plan, offsets, columns, values, file }: &'a mut System,
    x: &'a Array<f64>,
    y: &'a mut Array<f64>,
    stream: &'a Stream,
) -> Result<Call<'a>> {
    let (a, format) = (&*a, Format::blocks(2, 2)?);
    Ok(match job {
        "reblock" => call!(checked(a, stream)?.reblock(format, stream)?.pattern().block_count() as f64),
        "count and fill" => call!({
            let a = checked(a, stream)?;
            let (steps, count) = Reblocking::count(a.pattern(), format, &mut *offsets, stream)?;
            steps.fill(&a, &mut *columns, &mut *values, stream).map(|()| count as f64)?
        }),
        "refresh" => call!(do plan.refresh_values(a.values(), values.view_mut(), [Order::RowMajor; 2], stream)),
        "product" => call!(do a.multiply(1.0, x, 0.0, &mut *y, stream)),
        "check and product" => call!(do checked(a, stream)?.multiply(1.0, x, 0.0, &mut *y, stream)),
        "solve" => call!(do {
            let mut solver = Solver::new(&checked(a, stream)?, Options::default(), stream)?;
            y.fill(0.0, stream)?;
            solver.solve(x, &mut *y, &Control::default().tolerance(TOLERANCE), stream)
        }),
        "mmread" => {
            let path = file.as_ref().context("there is no file")?.path();
            call!(warploom_formats::read(path).and_then(Matrix::into_general)?.values().len() as f64)
        }
        _ => bail!("there is no job `{job}`"),
    })
}
