//! The two forms of a batch of equally long vectors: the rows of a matrix, and a list.

use warploom::prelude::*;
use warploom::{ArrayBase, ListBase, Result, Storage, StorageMut, ViewStorage};

/// Vectors to read: `&Array<T, 2>` or a view of rank 2, whose rows they are, or `&ArrayList<T>`.
pub trait Batch<T: Element>: Arg<fn(&T)> + Arg<fn(ViewList<T>)> + Copy {
    /// The number of vectors, and the length of each.
    fn count_and_length(&self) -> [usize; 2];
}

/// Vectors to write: `&mut Array<T, 2>` or a mutable view of rank 2, whose rows they are, or `&mut ArrayListMut<T>`.
pub trait BatchMut<T: Element>: Arg<fn(&mut T)> {
    /// The number of vectors, and the length of each.
    fn count_and_length(&self) -> [usize; 2];
}

macro_rules! batches {
    ($($batch:ident for $ty:ty $(where S: $storage:ident)?;)*) => {$(
        impl<T: Element $(, S: $storage)?> $batch<T> for $ty {
            fn count_and_length(&self) -> [usize; 2] {
                self.shape()
            }
        }
    )*};
}

batches! {
    Batch for &ArrayBase<T, 2, S> where S: Storage;
    Batch for ArrayView<'_, T, 2>;
    Batch for &ListBase<T, S> where S: ViewStorage;
    BatchMut for &mut ArrayBase<T, 2, S> where S: StorageMut;
    BatchMut for ArrayViewMut<'_, T, 2>;
    BatchMut for &mut ArrayListMut<'_, T>;
}

/// Checks that an argument of `operation` has one entry for each vector of a batch.
pub(crate) fn check_one_each(operation: &str, argument: &str, entries: usize, vectors: usize) -> Result<()> {
    if entries == vectors {
        return Ok(());
    }
    refuse!("{operation}: `{argument}` has {entries} entries, but there are {vectors} vectors")
}

/// Checks the vectors that are present in an argument of `operation`, which may take several launches.
pub(crate) fn check_lengths<'a, T: Element>(
    operation: &str,
    argument: &str,
    vectors: impl Iterator<Item = Option<ArrayView<'a, T>>>,
    length: usize,
    stream: &Stream,
) -> Result<()> {
    for (number, vector) in vectors.enumerate().filter_map(|(number, vector)| Some((number, vector?))) {
        let problem = if vector.len() != length {
            format!("has {} elements, but {length} are needed", vector.len())
        } else if vector.device() != stream.device() {
            format!("is on {}, but the stream is on {}", vector.device(), stream.device())
        } else {
            continue;
        };
        refuse!("{operation}: `{argument}[{number}]` {problem}");
    }
    Ok(())
}
