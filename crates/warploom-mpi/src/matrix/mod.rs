//! A block matrix that is split among the ranks by rows.

mod file;
mod product;
mod rows;
mod solver;
mod split;

use std::cell::RefCell;
use std::rc::Rc;

pub use file::FileRows;
use product::Workspace;
use split::Layout;
use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{BlockMatrix, Format, SparseIndex};

use crate::{Partition, World};

/// A sparse matrix of which each rank has a run of whole block rows.
///
/// A rank keeps the blocks in its own columns apart from the others, and multiplies by them while the elements for the
/// rest arrive. [`Solver`](warploom_solve::Solver) takes it, and a reference to it is an
/// [`Operator`](warploom_solve::Operator).
///
/// `I` must count one rank's blocks, and the block columns of the whole matrix.
pub struct DistributedMatrix<'w, T: Field, I: SparseIndex = i32> {
    layout: Rc<Layout<'w>>,
    /// The blocks in this rank's columns, which are counted from the first of those.
    own: BlockMatrix<T, I>,
    /// The other blocks, with only the rows and columns that have any.
    coupling: BlockMatrix<T, I>,
    workspace: RefCell<Workspace<T>>,
}

impl<'w, T: Field, I: SparseIndex> DistributedMatrix<'w, T, I> {
    /// Copies this rank's rows, which `local` has with all the columns of the whole matrix. Collective.
    ///
    /// `rows` splits y in y = Ax, and `columns` splits x. No block may lie across a cut of either.
    pub fn new(rows: &Partition<'w>, columns: &Partition<'w>, local: &BlockMatrix<T, I>) -> Result<Self> {
        let (world, block, shape) = (rows.world(), local.block(), [rows.own().len(), columns.len()]);
        world.link.check_same("partitions and format of a matrix", (rows, columns, local.format()))?;
        if local.shape() != shape {
            refuse!("this rank's rows of the matrix have shape {:?}, but must have {shape:?}", local.shape());
        }
        for (name, partition, side) in [("rows", rows, block.rows()), ("columns", columns, block.columns())] {
            if !partition.is_aligned(side) {
                refuse!("the {name} are split at {partition:?}, inside {block} blocks; use `Partition::for_blocks`");
            }
        }
        let (layout, [own, coupling]) = Layout::new(rows, columns, local.pattern())?;
        let zeros = |pattern| BlockMatrix::zeros(pattern, local.layout(), world.stream());
        let mut matrix = Self::from_parts(layout.into(), zeros(own)?, zeros(coupling)?)?;
        matrix.set_values(local.values())?;
        Ok(matrix)
    }

    /// Deals out a matrix that rank 0 has, on any device. The other ranks' `whole` is ignored. Collective.
    pub fn scatter(world: &'w World, whole: Option<&BlockMatrix<T, I>>) -> Result<Self> {
        let whole = whole.filter(|_| world.is_root());
        let (shape, format) = rows::announce(world, whole)?;
        let sides = [format.block.rows(), format.block.columns()];
        let sides = if shape[0] == shape[1] { [num_integer::lcm(sides[0], sides[1]); 2] } else { sides };
        let [rows, columns] = [0, 1].map(|axis| Partition::for_blocks(world, shape[axis], sides[axis]));
        let first = [I::from_usize(format.base.offset())];
        let none = BlockMatrix::from_slices([0, shape[1]], format, &first, &[], &[], world.stream())?;
        Self::new(&rows, &columns, &rows::moved(whole.unwrap_or(&none), &Partition::on_root(world, shape[0]), &rows)?)
    }

    fn from_parts(layout: Rc<Layout<'w>>, own: BlockMatrix<T, I>, coupling: BlockMatrix<T, I>) -> Result<Self> {
        Ok(Self { workspace: Workspace::new(&layout)?.into(), layout, own, coupling })
    }

    /// The rows and columns of the whole matrix.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows().len(), self.columns().len()]
    }

    /// The block shape, layout and index base.
    pub fn format(&self) -> Format {
        self.own.format().with_base(self.layout.base)
    }

    /// Who owns which rows, and so which elements of y in y = Ax.
    pub fn rows(&self) -> &Partition<'w> {
        &self.layout.rows
    }

    /// Who owns which elements of x.
    pub fn columns(&self) -> &Partition<'w> {
        &self.layout.columns
    }

    /// The number of values that this rank stores.
    pub fn local_value_count(&self) -> usize {
        self.own.values().len() + self.coupling.values().len()
    }

    /// The whole matrix on rank 0's device, and nothing on the others. Collective.
    pub fn gather(&self) -> Result<Option<BlockMatrix<T, I>>> {
        let whole = rows::moved(&self.local_rows()?, self.rows(), &Partition::on_root(self.world(), self.shape()[0]))?;
        Ok(self.world().is_root().then_some(whole))
    }

    /// The matrix in another format, with the blocks that re-blocking the whole matrix would give. Collective.
    ///
    /// A cut that would fall inside a new block moves up to the next one, and rows move with it. So take the
    /// partitions of vectors from the result. Those of a square matrix stay equal if they were.
    pub fn reblock(&self, format: Format) -> Result<Self> {
        let (stream, [height, width]) = (self.stream(), [format.block.rows(), format.block.columns()]);
        self.world().link.check_same("format", format)?;
        let sides = if self.rows() == self.columns() { [num_integer::lcm(height, width); 2] } else { [height, width] };
        let (rows, columns) = (self.rows().aligned(sides[0]), self.columns().aligned(sides[1]));
        let mut local = self.local_rows()?;
        if rows != *self.rows() {
            local = local.reblock(Format::CSR, stream)?;
            local = rows::moved(&local, self.rows(), &rows)?;
        }
        local = local.reblock(format, stream)?;
        Self::new(&rows, &columns, &local)
    }

    fn world(&self) -> &'w World {
        self.rows().world()
    }

    fn stream(&self) -> &'w Stream {
        self.world().stream()
    }
}
