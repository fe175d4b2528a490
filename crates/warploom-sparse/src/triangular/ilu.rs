//! The incomplete LU factorisation that keeps the matrix's pattern.

use std::sync::Mutex;

use warploom::Result;
use warploom::lang::on_gpu;
use warploom::prelude::*;

use super::steps::{Kind, Step};
use super::sweep::Sweep;
use super::{Diagonal, Triangle, check_lengths, check_pattern, check_pivot, check_square};
use crate::{BlockMatrix, PatternView, SparseIndex};

/// What a block row without a diagonal block has for its slot.
const NO_SLOT: usize = usize::MAX;
/// The CPU steps through two rows together unless one is this many times as long, and so is better searched.
const MERGED_RATIO: usize = 16;

/// ILU(0): a unit lower triangle L and an upper triangle U whose product equals the matrix wherever that has a stored
/// block. Rows are not exchanged.
///
/// ```
/// use warploom::prelude::*;
/// use warploom_sparse::{BlockMatrix, Format, Ilu0};
///
/// let stream = Device::best()?.stream()?;
/// let a = BlockMatrix::from_slices([2, 2], Format::CSR, &[0, 2, 4], &[0, 1, 0, 1], &[2.0, 1.0, 4.0, 6.0], &stream)?;
/// let (r, mut z) = (Array::from_slice(&[4.0, 16.0], &stream)?, Array::zeros(2, &stream)?);
/// Ilu0::new(&a, &stream)?.apply(&r, &mut z, &stream)?;
/// assert_eq!(z.to_vec(&stream)?, [1.0, 2.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub struct Ilu0<T, I: SparseIndex = i32> {
    factors: BlockMatrix<T, I>,
    diagonal_slots: Array<usize>,
    lower: Sweep,
    upper: Sweep,
    /// What the first sweep hands to the second.
    halfway: Mutex<Array<T>>,
}

/// The blocks that are being factorised in place.
#[derive(Argument)]
#[device]
#[derive(Clone, Copy)]
struct Blocks<'a, T: Field> {
    values: Scatter<'a, T, 1>,
    /// A block's side, and then its strides.
    #[constant]
    geometry: [usize; 3],
}

/// Each method may write its target, and read the other blocks, only if no other thread writes what it reads.
#[device]
impl<T: Field> Blocks<'_, T> {
    #[inline(always)]
    fn at(&self, slot: usize, i: usize, j: usize) -> *mut T {
        let [size, down, across] = self.geometry;
        self.values.address([slot * size * size + i * down + j * across])
    }

    /// Takes from row `i` of a block, after column `pivot`, the multiple of the diagonal block's row that clears that
    /// column, and leaves the multiplier there.
    ///
    /// # Safety
    ///
    /// See above.
    #[inline(always)]
    unsafe fn clear(&self, (slot, i): (usize, usize), (diagonal, pivot): (usize, usize), width: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let multiplier = *self.at(slot, i, pivot) / *self.at(diagonal, pivot, pivot);
            *self.at(slot, i, pivot) = multiplier;
            for j in pivot + 1..width {
                *self.at(slot, i, j) -= multiplier * *self.at(diagonal, pivot, j);
            }
        }
    }

    /// Takes from an entry of a block the product of the first `terms` of a row of `left` and a column of `right`.
    ///
    /// # Safety
    ///
    /// See above.
    #[inline(always)]
    unsafe fn subtract(&self, slot: usize, [i, j]: [usize; 2], [left, right]: [usize; 2], terms: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut value = *self.at(slot, i, j);
            for term in 0..terms {
                value -= *self.at(left, i, term) * *self.at(right, term, j);
            }
            *self.at(slot, i, j) = value;
        }
    }
}

#[kernel]
fn find_diagonal<I: SparseIndex>(#[index] block_row: usize, slot: &mut usize, pattern: PatternView<I>) {
    *slot = pattern.find(block_row, block_row).unwrap_or(NO_SLOT);
}

/// Factorises a block row, at the node that solves its first row.
///
/// # Safety
///
/// The steps, their graph and the slots were made from the pattern, for its lower triangle.
#[kernel]
unsafe fn eliminate<T: Field, I: SparseIndex>(
    #[index] mut team: Team,
    step: &Step,
    blocks: Blocks<T>,
    pattern: PatternView<I>,
    diagonal_slots: &[usize],
    order: usize,
) {
    let (size, first_row) = (blocks.geometry[0], step.row as usize);
    // SAFETY: the node has waited for every block row that its own has a block under.
    unsafe {
        if !on_gpu() && size == 1 {
            // A CPU bakes nothing in, so this spares it the loops over a block.
            eliminate_row(&mut team, Blocks { geometry: [1; 3], ..blocks }, pattern, diagonal_slots, first_row, 1);
        } else if step.kind != Kind::Part && first_row % size == 0 {
            eliminate_row(&mut team, blocks, pattern, diagonal_slots, first_row / size, size.min(order - first_row));
        }
    }
}

/// Factorises a block row that has `height` true rows. It passes over a missing pivot, which is reported later.
///
/// # Safety
///
/// Nothing else uses the block row, and those that it has a block under are finished.
#[device]
#[inline(always)]
unsafe fn eliminate_row<T: Field, I: SparseIndex>(
    team: &mut Team,
    blocks: Blocks<'_, T>,
    pattern: PatternView<'_, I>,
    diagonal_slots: &[usize],
    row: usize,
    height: usize,
) {
    let (size, mut slot, end) = (blocks.geometry[0], pattern.start(row), pattern.start(row + 1));
    // SAFETY: the caller's promise, and in each phase a call writes a row or column of a block that no other touches.
    unsafe {
        while slot < end && pattern.column(slot) < row {
            let earlier = pattern.column(slot);
            let diagonal = diagonal_slots[earlier];
            if diagonal != NO_SLOT {
                team.range(height, |i| (0..size).for_each(|pivot| blocks.clear((slot, i), (diagonal, pivot), size)));
                let (own, other) = ([slot + 1, end], [diagonal + 1, pattern.start(earlier + 1)]);
                each_shared_column(team, pattern.stored_columns(), [own, other], size, |target, source, i| {
                    (0..size).for_each(|j| blocks.subtract(target, [i, j], [slot, source], size));
                });
            }
            slot += 1;
        }
        if size > 1 && diagonal_slots[row] != NO_SLOT {
            for pivot in 0..height - 1 {
                team.range(height - 1 - pivot, |below| blocks.clear((slot, pivot + 1 + below), (slot, pivot), height));
            }
            team.range((end - slot - 1) * size, |item| {
                let (target, j) = (slot + 1 + item / size, item % size);
                (1..size).for_each(|i| blocks.subtract(target, [i, j], [slot, target], i));
            });
        }
    }
}

/// In one phase, visits each two slots of two ranges that have the same column, with each number below `size`.
///
/// It goes through the shorter range, so a dense row costs the others little.
#[device]
#[inline(always)]
fn each_shared_column<I: SparseIndex>(
    team: &mut Team,
    columns: &[I],
    [own, other]: [[usize; 2]; 2],
    size: usize,
    visit: impl Fn(usize, usize, usize),
) {
    let is_own_shorter = own[1] - own[0] < other[1] - other[0];
    let (short, long) = if is_own_shorter { (own, other) } else { (other, own) };
    let count = short[1] - short[0];
    let merges = !on_gpu() && long[1] - long[0] <= MERGED_RATIO * count;
    team.range(if on_gpu() { count * size } else { 1 }, |item| {
        // A GPU has a thread for each slot and number, where the CPU's one takes them all.
        let (first, slots, numbers) = if on_gpu() { (item / size, 1, [item % size, 1]) } else { (0, count, [0, size]) };
        let mut found = long[0];
        for listed in short[0] + first..short[0] + first + slots {
            let wanted = columns[listed];
            if merges {
                while found < long[1] && columns[found] < wanted {
                    found += 1;
                }
            } else {
                found += columns[found..long[1]].partition_point(|column| *column < wanted);
            }
            if found < long[1] && columns[found] == wanted {
                let (own, other) = if is_own_shorter { (listed, found) } else { (found, listed) };
                (numbers[0]..numbers[0] + numbers[1]).for_each(|number| visit(own, other, number));
            }
        }
    });
}

impl<T: Field, I: SparseIndex> Ilu0<T, I> {
    /// Analyses and factorises a square matrix of square blocks. It waits for the stream.
    ///
    /// # Errors
    ///
    /// A pivot that is zero, missing or not finite is refused with the lowest such row, counted from the index base.
    pub fn new(matrix: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        let pattern = matrix.pattern();
        check_square(pattern, "ILU(0)", stream)?;
        let mut diagonal_slots = Array::zeros(pattern.block_rows(), stream)?;
        find_diagonal(&mut diagonal_slots, pattern).run(stream)?;
        let mut this = Self {
            factors: matrix.to_device(stream)?,
            diagonal_slots,
            lower: Sweep::new(pattern, Triangle::Lower, Diagonal::Unit, stream)?,
            upper: Sweep::new(pattern, Triangle::Upper, Diagonal::Stored, stream)?,
            halfway: Mutex::new(Array::zeros(matrix.shape()[0], stream)?),
        };
        this.factorise(stream)?;
        Ok(this)
    }

    /// Factorises new values of the same pattern and layout, in the same arrays, so recordings of
    /// [`apply`](Self::apply) stay valid. It waits for the stream. After an error the factors are of no use.
    pub fn refresh(&mut self, matrix: &BlockMatrix<T, I>, stream: &Stream) -> Result<()> {
        check_pattern(matrix, self.factors.pattern())?;
        if matrix.layout() != self.factors.layout() && matrix.block().area() > 1 {
            refuse!(
                "the blocks are {:?}, but those first factorised were {:?}",
                matrix.layout(),
                self.factors.layout()
            );
        }
        self.factors.values_mut().copy_from(matrix.values(), stream)?;
        self.factorise(stream)
    }

    fn factorise(&mut self, stream: &Stream) -> Result<()> {
        let (block, order) = (self.factors.block(), self.factors.shape()[0]);
        let [down, across] = block.strides(self.factors.layout());
        let (pattern, values) = self.factors.parts_mut();
        let blocks = BlocksArgs { values, geometry: [block.rows(), down, across] };
        // SAFETY: all were made from this pattern.
        let launch = unsafe { eliminate(&self.lower.steps, blocks, pattern, &self.diagonal_slots, order) };
        launch.team_size(if block.rows() == 1 { 32 } else { 64 }).over_graph(&self.lower.graph).run(stream)?;
        let lowest = self.upper.find_bad_pivot(&self.factors, true, stream)?.get(stream)?;
        check_pivot(lowest, self.factors.pattern(), "ILU(0)")
    }

    /// Solves L U z = r, on vectors of the matrix's true length. The host does not wait, and it can be recorded.
    pub fn apply<'r, 'z>(
        &self,
        r: impl Into<ArrayView<'r, T>>,
        z: impl Into<ArrayViewMut<'z, T>>,
        stream: &Stream,
    ) -> Result<()> {
        let (r, z) = (r.into(), z.into());
        check_lengths(self.factors.shape()[0], [("r", r.len()), ("z", z.len())])?;
        // Where another thread has the vector, this one takes a new one: a thread of rayon's pool must not wait here.
        let (mut kept, mut spare) = (self.halfway.try_lock(), None);
        let halfway = match &mut kept {
            Ok(kept) => kept.view_mut(),
            Err(_) => spare.insert(Array::zeros(r.len(), stream)?).view_mut(),
        };
        self.sweep_twice(r, halfway, z, stream)
    }

    fn sweep_twice(&self, r: ArrayView<T>, mut y: ArrayViewMut<T>, z: ArrayViewMut<T>, stream: &Stream) -> Result<()> {
        self.lower.solve(&self.factors, r, y.view_mut(), stream)?;
        self.upper.solve(&self.factors, y.view(), z, stream)
    }

    /// U, and below its diagonal L, in the matrix's pattern.
    pub fn factors(&self) -> &BlockMatrix<T, I> {
        &self.factors
    }

    /// The levels of both sweeps together: the steps of [`apply`](Self::apply) that cannot overlap.
    pub fn depth(&self) -> usize {
        self.lower.graph.depth() + self.upper.graph.depth()
    }
}
