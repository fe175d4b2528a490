//! Reads a Matrix Market stream as a pipeline: one batch of chunks is parsed on all cores while the one before it is
//! gathered and the one after it is read.

use std::io::Read;

use num_complex::Complex64;
use rayon::prelude::*;

use super::chunks::Chunks;
use super::entries::{Entries, Parse, Progress};
use super::header::{self, BANNER_EXAMPLE, Header};
use crate::error::fail;
use crate::{Field, Matrix, Precision, Result, Structure, Symmetry};

/// Takes coordinates as they are read, so that only the last ones are left for the result.
pub(crate) type Early<'a> = Option<&'a mut dyn FnMut(Matrix)>;

/// Reads a matrix whose entries may take up to `budget` bytes of memory.
pub(crate) fn read(source: &mut (dyn Read + Send), budget: u64, early: Early<'_>) -> Result<Matrix> {
    let mut chunks = Chunks::new(source);
    let (header, first_chunk) = header::read(&mut chunks)?;
    let read_body = match header.banner.field {
        Field::Integer => read_body::<i64>,
        Field::Pattern | Field::Real => read_body::<f64>,
        Field::Complex => read_body::<Complex64>,
    };
    read_body(&header, first_chunk, chunks, budget, early)
}

/// A chunk on its way through the pipeline. Its buffers are used again for later chunks.
#[derive(Default)]
struct Slot<T> {
    text: Vec<u8>,
    entries: Entries<T>,
    /// What the chunk holds when taken by itself; `None` if it has a fault.
    alone: Option<Progress>,
}

impl<T: Parse> Slot<T> {
    fn parse_alone(&mut self, header: &Header) {
        // Growing the vectors in place would share cache lines with the neighbouring slots' threads.
        let mut entries = std::mem::take(&mut self.entries);
        self.alone = entries.parse(&self.text, header, Progress::default()).ok();
        self.entries = entries;
    }
}

/// The entries of the file so far.
struct Gathered<'a, T> {
    header: &'a Header,
    entries: Entries<T>,
    progress: Progress,
}

impl<T: Parse> Gathered<'_, T> {
    fn add(&mut self, batch: &mut [Slot<T>]) -> Result<()> {
        for slot in batch.iter_mut() {
            self.progress = match slot.alone.and_then(|alone| self.progress.then(alone, self.header)) {
                Some(progress) => progress,
                // Parsed again with all that came before it known, the chunk gives the file's first error.
                None => slot.entries.parse(&slot.text, self.header, self.progress)?,
            };
        }
        self.entries.append(&batch.iter().map(|slot| &slot.entries).collect::<Vec<_>>(), self.header.count)
    }
}

/// Refills `batch` as far as the stream can be read, so that it is empty at the stream's end.
fn refill<T: Parse>(batch: &mut Vec<Slot<T>>, chunks: &mut Chunks<'_>) -> Result<()> {
    batch.resize_with((2 * rayon::current_num_threads()).clamp(8, 64), Slot::default);
    for filled in 0..batch.len() {
        let result = chunks.fill(&mut batch[filled].text);
        if result.is_err() || batch[filled].text.is_empty() {
            batch.truncate(filled);
            return result;
        }
    }
    Ok(())
}

fn read_body<T: Parse>(
    header: &Header,
    first_chunk: Vec<u8>,
    mut chunks: Chunks<'_>,
    budget: u64,
    mut early: Early<'_>,
) -> Result<Matrix> {
    check_budget::<T>(header, budget).map_err(|error| error.at_line(header.size_line))?;
    let mut gathered = Gathered { header, entries: Entries::default(), progress: Progress::at_line(header.size_line) };
    let (mut parsed, mut unparsed) = (Vec::new(), vec![Slot::<T> { text: first_chunk, ..Slot::default() }]);
    // A failed read waits its turn, so that the error does not depend on the number of threads.
    let (mut spare, mut source_state) = (Vec::new(), Ok(()));
    while !(parsed.is_empty() && unparsed.is_empty()) {
        let read = || match source_state {
            Ok(()) => source_state = refill(&mut spare, &mut chunks),
            Err(_) => spare.clear(),
        };
        let parse = || unparsed.par_iter_mut().with_max_len(1).for_each(|slot| slot.parse_alone(header));
        rayon::join(read, || rayon::join(|| gathered.add(&mut parsed), parse).0).1?;
        (parsed, unparsed, spare) = (unparsed, spare, parsed);
        if let Some(take) = early.as_mut().filter(|_| !gathered.entries.rows.is_empty()) {
            take(into_matrix(header, std::mem::take(&mut gathered.entries))?);
        }
    }
    source_state?;
    check_complete(header, gathered.progress).map_err(|error| error.at_line(header.size_line))?;
    into_matrix(header, gathered.entries)
}

fn into_matrix<T: Parse>(header: &Header, Entries { rows, columns, values }: Entries<T>) -> Result<Matrix> {
    let symmetry = header.banner.symmetry;
    let matrix = match header.banner.is_dense {
        true => Matrix::checked(header.shape, symmetry, Structure::Dense, values.into())?,
        false => Matrix::unchecked(header.shape, symmetry, Structure::Coordinates { rows, columns }, values.into()),
    };
    Ok(matrix.narrowed_to(header.banner.field, Precision::Double))
}

fn check_budget<T>(header: &Header, budget: u64) -> Result<()> {
    let index_bytes = if header.banner.is_dense { 0 } else { 2 * size_of::<u32>() };
    let limit = budget / (size_of::<T>() + index_bytes) as u64;
    if budget < u64::MAX && header.count > limit {
        fail!(
            "the size line declares {} entries, past the limit of {limit} for a gzip file of this size; if you trust \
             the file, unpack it first",
            header.count
        );
    }
    Ok(())
}

fn check_complete(header: &Header, progress: Progress) -> Result<()> {
    if progress.count < header.count {
        fail!("the size line declares {} entries, but the file ends after {}", header.count, progress.count);
    }
    if header.is_inferred && Symmetry::Symmetric.check_shape(header.shape).is_ok() && progress.triangle_count() == 1 {
        fail!(
            "the file has no banner and holds one triangle, so it may be triangular or symmetric; add a first line \
             such as {BANNER_EXAMPLE}"
        );
    }
    Ok(())
}
