//! The sparsity patterns that the sparse groups share.

use warploom_sparse::{Base, BlockMatrix, BlockShape, Pattern};

use crate::prelude::*;

/// A family of square patterns.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// The 27-point stencil on a cube with this side.
    Stencil(usize),
    /// Rows of 16 distinct random columns.
    Uniform,
    /// Rows of min(20000, 3 / u^(1/1.2)) distinct random columns, for u uniform in (0, 1).
    PowerLaw,
}

/// Compressed rows on the host, sorted and counted from zero.
pub struct Rows {
    pub offsets: Vec<i32>,
    pub columns: Vec<i32>,
}

impl Family {
    /// Its name in a case. On a CPU it has an eighth of the rows.
    pub fn name(self, bench: &Bench) -> String {
        match self {
            Self::Stencil(side) => format!("stencil {}", stencil_side(side, bench)),
            Self::Uniform => "uniform".into(),
            Self::PowerLaw => "power law".into(),
        }
    }

    /// The pattern, at the size that suits the run.
    pub fn rows(self, bench: &Bench) -> Rows {
        let (order, mut random) = (bench.size(500_000, 62_500, 60), bench.random(&self.name(bench)));
        match self {
            Self::Stencil(side) => Rows::stencil(stencil_side(side, bench)),
            Self::Uniform => random_rows(order, &mut random, |_| 16),
            Self::PowerLaw => {
                random_rows(order, &mut random, |random| (3.0 / random.unit().powf(1.0 / 1.2)).min(20_000.0) as usize)
            }
        }
    }
}

impl Rows {
    /// A matrix on the run's device with a row-major block of random values at each place.
    pub fn matrix<T: Field>(&self, block: BlockShape, bench: &Bench) -> Result<BlockMatrix<T>> {
        let order = self.offsets.len() - 1;
        let shape = [order * block.rows(), order * block.columns()];
        let pattern = Pattern::from_slices(shape, block, Base::Zero, &self.offsets, &self.columns, bench.stream())?;
        let values = bench.random_array([pattern.value_count()], 1)?;
        Ok(BlockMatrix::new(pattern, Order::RowMajor, values)?)
    }

    /// The 27-point stencil on a cube.
    pub fn stencil(side: usize) -> Self {
        let around = |at: usize| at.saturating_sub(1)..side.min(at + 2);
        Self::build(side.pow(3), |row, columns| {
            for z in around(row / side / side) {
                for y in around(row / side % side) {
                    columns.extend(around(row % side).map(|x| ((z * side + y) * side + x) as i32));
                }
            }
        })
    }

    /// Each row is what a function appends to the columns.
    pub fn build(order: usize, mut append_row: impl FnMut(usize, &mut Vec<i32>)) -> Self {
        let (mut offsets, mut columns) = (vec![0], Vec::new());
        for row in 0..order {
            append_row(row, &mut columns);
            offsets.push(columns.len() as i32);
        }
        Self { offsets, columns }
    }
}

fn stencil_side(side: usize, bench: &Bench) -> usize {
    bench.size(side, side / 2, side / 20)
}

fn random_rows(order: usize, random: &mut Random, length: impl Fn(&mut Random) -> usize) -> Rows {
    let mut row = Vec::new();
    Rows::build(order, |_, columns| {
        let length = length(random).min(order / 2);
        while row.len() < length {
            row.extend((row.len()..length).map(|_| random.below(order) as i32));
            row.sort_unstable();
            row.dedup();
        }
        columns.append(&mut row);
    })
}
