//! Reads a matrix file on rank 0, and passes each entry on to its row's rank as it comes.

use std::path::Path;

use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_formats::{self as formats, Matrix, Structure, Symmetry};
use warploom_sparse::{BlockMatrix, SparseIndex};

use super::DistributedMatrix;
use crate::{Partition, World};

/// The most entries that rank 0 passes on at once.
const BATCH: usize = 1 << 16;

/// A row, a column and a value.
type Entry = (u32, u32, c64);

const FIELDS: [formats::Field; 4] =
    [formats::Field::Pattern, formats::Field::Integer, formats::Field::Real, formats::Field::Complex];
const SYMMETRIES: [Symmetry; 4] =
    [Symmetry::General, Symmetry::Symmetric, Symmetry::SkewSymmetric, Symmetry::Hermitian];

/// A file's shape, and its places in the two lists above.
type Header = ([usize; 2], [usize; 2]);

fn refusal(error: formats::Error) -> Error {
    Error::invalid(error.to_string())
}

/// This rank's rows of a matrix file, on the host, before a type of number has been chosen for them.
pub struct FileRows<'w> {
    partitions: [Partition<'w>; 2],
    field: formats::Field,
    symmetry: Symmetry,
    /// Counted from this rank's first.
    rows: Vec<u32>,
    columns: Vec<u32>,
    real: Vec<f64>,
    /// Empty unless the field is complex.
    imaginary: Vec<f64>,
}

impl<'w> FileRows<'w> {
    /// Reads a file that rank 0 can open, split by [`Partition::for_blocks`] with `side`. Collective.
    ///
    /// No rank holds all of a Matrix Market file of coordinates. Rank 0 holds any other while it deals it out.
    pub fn read(world: &'w World, path: impl AsRef<Path>, side: usize) -> Result<Self> {
        world.link.check_same("side of blocks", side)?;
        let mut gathered = None;
        // One round: rank 0 tells of the file, or that there is no more, and gives each rank its entries.
        let mut round = |header: Option<Header>, entries: &[Entry]| {
            let mut news = [(header.is_some(), header.unwrap_or_default())];
            world.broadcast(&mut news, 0)?;
            let [(true, header)] = news else { return Ok(false) };
            gathered.get_or_insert_with(|| Self::empty(world, header, side)).take(entries).map(|()| true)
        };
        let mut result = Ok(());
        if world.is_root() {
            let read = formats::read_in_parts(path, |part| {
                result = result
                    .clone()
                    .and_then(|()| in_batches(part, |header, batch| round(Some(header), batch).map(drop)));
            });
            result = read.map_err(refusal).and(result);
        }
        while round(None, &[])? {}
        world.agree(result)?;
        Ok(gathered.expect("a file that was read has a part"))
    }

    fn empty(world: &'w World, (shape, [field, symmetry]): Header, side: usize) -> Self {
        let partitions = shape.map(|length| Partition::for_blocks(world, length, side));
        let (rows, columns, real, imaginary) = Default::default();
        Self { partitions, field: FIELDS[field], symmetry: SYMMETRIES[symmetry], rows, columns, real, imaginary }
    }

    fn take(&mut self, entries: &[Entry]) -> Result<()> {
        let rows = &self.partitions[0];
        let (mut parcels, first) = (vec![Vec::new(); rows.world().size()], rows.own().start as u32);
        for &entry in entries {
            parcels[rows.owner(entry.0 as usize).expect("a file's indices are checked")].push(entry);
        }
        for (row, column, value) in rows.world().link.deliver(&parcels)?.into_iter().flatten() {
            self.rows.push(row - first);
            self.columns.push(column);
            self.real.push(value.re);
            self.imaginary.extend((self.field == formats::Field::Complex).then_some(value.im));
        }
        Ok(())
    }

    /// The rows and columns of the whole matrix.
    pub fn shape(&self) -> [usize; 2] {
        self.partitions.each_ref().map(Partition::len)
    }

    /// The kind of number that the file holds.
    pub fn field(&self) -> formats::Field {
        self.field
    }

    /// The symmetry that the file declares. The rows here are whole all the same.
    pub fn symmetry(&self) -> Symmetry {
        self.symmetry
    }

    /// The matrix as CSR on the ranks' devices, with repeated entries summed. Collective.
    pub fn into_matrix<T: Field + formats::Value, I: SparseIndex>(self) -> Result<DistributedMatrix<'w, T, I>> {
        let Self { partitions: [by_row, by_column], field, rows, columns, real, imaginary, .. } = self;
        let values = match field {
            formats::Field::Complex => {
                formats::Values::Complex(real.into_iter().zip(imaginary).map(|(re, im)| c64::new(re, im)).collect())
            }
            _ => formats::Values::Real(real),
        };
        let entries =
            Matrix::new([by_row.own().len(), by_column.len()], Structure::Coordinates { rows, columns }, values);
        let compressed = entries.and_then(|entries| entries.to_csr()).map_err(refusal)?;
        DistributedMatrix::new(&by_row, &by_column, &BlockMatrix::from_compressed(compressed, by_row.world().stream())?)
    }
}

/// Hands over all of a part's entries, mirrored ones too, in at least one batch.
fn in_batches(part: Matrix, mut send: impl FnMut(Header, &[Entry]) -> Result<()>) -> Result<()> {
    let field = FIELDS.iter().position(|&field| field == part.field());
    let symmetry = SYMMETRIES.iter().position(|&symmetry| symmetry == part.symmetry());
    let header = (part.shape(), [field, symmetry].map(|place| place.expect("the lists are whole")));
    let mut batch = Vec::new();
    let mut add = |entry| {
        batch.push(entry);
        if batch.len() < BATCH { Ok(()) } else { send(header, &std::mem::take(&mut batch)) }
    };
    let part = part.into_general().map_err(refusal)?;
    if let Structure::Coordinates { rows, columns } = part.structure() {
        let values = part.values().clone().into_vec().map_err(refusal)?;
        rows.iter().zip(columns).zip(values).try_for_each(|((&row, &column), value)| add((row, column, value)))?;
    } else {
        let csr = part.to_csr().map_err(refusal)?;
        for (row, ends) in (0..).zip(csr.row_offsets.windows(2)) {
            (ends[0]..ends[1]).try_for_each(|slot| add((row, csr.columns[slot], csr.values[slot])))?;
        }
    }
    send(header, &batch)
}
