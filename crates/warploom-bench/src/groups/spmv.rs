//! Group `spmv`: the product of a block matrix and a vector.

use warploom_sparse::{BlockMatrix, MatrixView};

use crate::patterns::Family::{self, PowerLaw, Stencil, Uniform};
use crate::patterns::Rows;
use crate::peers::cusparse::Cusparse;
use crate::peers::cusparse::product::time_product;
use crate::peers::scipy;
use crate::prelude::*;

const CASES: [(Family, &str); 7] = [
    (Stencil(64), "3x3"),
    (Stencil(64), "4x4"),
    (Stencil(64), "5x5"),
    (Stencil(100), "1x1"),
    (Uniform, "2x2"),
    (PowerLaw, "2x2"),
    (PowerLaw, "1x1"),
];

/// How a side case differs from a plain product of row-major blocks.
#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Plain,
    ColumnMajor,
    WithDot,
}

/// A row's error against the plainest way to sum it, as a share of its terms' magnitudes.
#[kernel]
fn row_error<T: Field>(#[index] row: usize, y: &T, a: MatrixView<T, i32>, x: &[T]) -> f64 {
    let ([rows, columns], mut sum, mut size) = (a.block_shape(), c64::ZERO, f64::MIN_POSITIVE);
    for slot in a.pattern().row(row / rows) {
        for j in 0..columns {
            let factor = x[a.pattern().column(slot) * columns + j].convert::<c64>();
            let term = a.value(slot, row % rows, j).convert::<c64>() * factor;
            (sum, size) = (sum + term, size + Field::l1_norm(term));
        }
    }
    let error = Field::l1_norm(y.convert::<c64>() - sum) / size;
    if error.is_nan() { f64::INFINITY } else { error }
}

fn check_product<T: Field>(a: &BlockMatrix<T>, x: &Array<T>, y: &Array<T>, stream: &Stream) -> Result<()> {
    let error = row_error(y, a, x).reduce(Max, stream)?.get()?;
    let tolerance = T::Real::EPSILON.to_f64() + 64.0 * <T::Wide as Field>::Real::EPSILON.to_f64();
    ensure!(error <= tolerance, "a row is off by {error:e} of its terms");
    Ok(())
}

/// Times y = Ax beside cuSPARSE or SciPy.
pub fn run(bench: &Bench) -> Result<()> {
    let mut group = Group { bench, cusparse: Cusparse::open(bench)?, rows: None };
    for (family, block) in CASES {
        group.beside_peers("", family, block);
    }
    // These have about as many entries as a small structural model, such as bcsstk16.
    group.beside_peers("small, ", Stencil(22), "1x1");
    group.beside_peers("small, ", Stencil(11), "3x3");
    group.alone::<f64>("small, with a dot, ", Stencil(11), "3x3", Variant::WithDot);
    group.alone::<f64>("with a dot, ", Stencil(100), "1x1", Variant::WithDot);
    group.alone::<f64>("with a dot, ", Stencil(64), "3x3", Variant::WithDot);
    group.alone::<f64>("column-major, ", Stencil(64), "3x3", Variant::ColumnMajor);
    group.alone::<f16>("f16, ", Stencil(64), "4x4", Variant::Plain);
    group.alone::<f32>("f32, ", Stencil(64), "3x3", Variant::Plain);
    group.alone::<c64>("c64, ", Stencil(64), "3x3", Variant::Plain);
    let mut random = bench.random("odd block shapes");
    for (family, longest) in [(Stencil(64), 8), (PowerLaw, 8), (Stencil(24), 40)] {
        for (prefix, variant) in [("odd, ", Variant::Plain), ("odd, column-major, ", Variant::ColumnMajor)] {
            let block = format!("{}x{}", 1 + random.below(longest), 1 + random.below(longest));
            group.alone::<f64>(prefix, family, &block, variant);
        }
    }
    if bench.size(true, false, false) {
        group.alone::<f16>("over 2^31 f16, ", Stencil(64), "18x18", Variant::Plain);
    }
    Ok(())
}

struct Group<'a> {
    bench: &'a Bench,
    cusparse: Option<Cusparse>,
    /// The last pattern, which the next case may share.
    rows: Option<(Family, Rows)>,
}

impl Group<'_> {
    fn beside_peers(&mut self, prefix: &str, family: Family, block: &str) {
        let (bench, stream) = (self.bench, self.bench.stream());
        bench.case(format!("{prefix}{}, {block}", family.name(bench)), |case| {
            let (a, x) = self.measure::<f64>(case, family, block, Variant::Plain)?;
            if let Some(cusparse) = &self.cusparse {
                check_product(&a, &x, &time_product(case, cusparse, &a, &x, stream)?, stream).context("cuSPARSE")?;
            }
            if bench.is_cpu() {
                scipy::time_product(&a, bench)?.inspect(|&time| case.peer_us("SciPy", time));
            }
            if !prefix.is_empty() {
                case.exclude_from_means();
            }
            Ok(())
        });
    }

    fn alone<T: Field>(&mut self, prefix: &str, family: Family, block: &str, variant: Variant) {
        let bench = self.bench;
        bench.case(format!("{prefix}{}, {block}", family.name(bench)), |case| {
            case.exclude_from_means();
            self.measure::<T>(case, family, block, variant).map(drop)
        });
    }

    /// Checks and times a product, and returns its matrix and x.
    fn measure<T: Field>(
        &mut self,
        case: &mut Case,
        family: Family,
        block: &str,
        variant: Variant,
    ) -> Result<(BlockMatrix<T>, Array<T>)> {
        let bench = self.bench;
        self.rows.take_if(|rows| rows.0 != family);
        let rows = &self.rows.get_or_insert_with(|| (family, family.rows(bench))).1;
        time(bench, case, rows, block, variant)
    }
}

/// Checks and times a product in 3x3 blocks.
pub fn product(bench: &Bench, case: &mut Case, rows: &Rows) -> Result<()> {
    time::<f64>(bench, case, rows, "3x3", Variant::Plain).map(drop)
}

fn time<T: Field>(
    bench: &Bench,
    case: &mut Case,
    rows: &Rows,
    block: &str,
    variant: Variant,
) -> Result<(BlockMatrix<T>, Array<T>)> {
    let stream = bench.stream();
    let (pattern, values) = rows.matrix::<T>(block.parse()?, bench)?.into_parts();
    let layout = if variant == Variant::ColumnMajor { Order::ColumnMajor } else { Order::RowMajor };
    let a = BlockMatrix::new(pattern, layout, values)?;
    let x = bench.random_array::<T, 1>([a.shape()[1]], 2)?;
    let (mut y, mut dot) = (Array::filled(a.shape()[0], f64::NAN.convert(), stream)?, Scalar::new(T::ZERO, stream)?);
    let mut multiply = |y: &mut Array<T>| match variant {
        Variant::WithDot => a.multiply_and_dot(&x, y, &x, &mut dot, stream),
        _ => a.multiply(T::ONE, &x, T::ZERO, y, stream),
    };
    multiply(&mut y)?;
    check_product(&a, &x, &y, stream)?;
    case.bytes(a.product_bytes() + size_of::<T>() * (x.len() + y.len()));
    case.time(|| multiply(&mut y))?;
    Ok((a, x))
}
