//! rocSPARSE's matrix descriptor, and the enums of its calls.

use warploom::Order;
use warploom_sparse::Base;

use crate::arguments::{destroy, hand_over};
use crate::status::{Result, fail};

/// The order of the values inside a block.
#[cfg_attr(false, export)]
#[derive(Clone, Copy)]
pub enum Direction {
    /// Row after row.
    Row = 0,
    /// Column after column.
    Column = 1,
}

impl From<Direction> for Order {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Row => Self::RowMajor,
            Direction::Column => Self::ColumnMajor,
        }
    }
}

/// Where offsets and indices count from.
#[cfg_attr(false, export)]
#[derive(Clone, Copy)]
pub enum IndexBase {
    /// As in C.
    Zero = 0,
    /// As in Fortran.
    One = 1,
}

impl From<IndexBase> for Base {
    fn from(base: IndexBase) -> Self {
        match base {
            IndexBase::Zero => Self::Zero,
            IndexBase::One => Self::One,
        }
    }
}

/// What a matrix's arrays stand for. Only general matrices are implemented.
#[cfg_attr(false, export)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MatrixType {
    /// Every block is stored.
    General = 0,
    /// One triangle is mirrored.
    Symmetric = 1,
    /// One triangle is mirrored and conjugated.
    Hermitian = 2,
    /// One triangle is zero.
    Triangular = 3,
}

/// Whether each row's columns ascend. They must.
#[cfg_attr(false, export)]
#[derive(Clone, Copy, PartialEq)]
pub enum StorageMode {
    /// They do.
    Sorted = 0,
    /// They may not.
    Unsorted = 1,
}

/// What a product does to its matrix first. Only `none` is implemented.
#[cfg_attr(false, export)]
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// Nothing.
    None = 111,
    /// Transposes it.
    Transpose = 112,
    /// Transposes and conjugates it.
    ConjugateTranspose = 113,
}

/// What a conversion writes.
#[cfg_attr(false, export)]
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// Only the pattern.
    Symbolic = 0,
    /// The values too.
    Numeric = 1,
}

/// Describes a matrix: at first a general, sorted one that counts from zero.
#[cfg_attr(false, export)]
pub struct MatDescr {
    base: IndexBase,
    kind: MatrixType,
    storage: StorageMode,
}

impl MatDescr {
    /// Its base, if the library takes such matrices.
    pub fn usable_base(&self) -> Result<Base> {
        if self.kind != MatrixType::General {
            fail!(NotImplemented, "a descriptor's type is {:?}, but only general matrices are taken", self.kind);
        } else if self.storage != StorageMode::Sorted {
            fail!(RequiresSortedStorage, "a descriptor is marked as unsorted");
        }
        Ok(self.base.into())
    }
}

/// Makes a descriptor.
#[cfg_attr(false, export)]
pub unsafe fn create_mat_descr(descr: *mut *mut MatDescr) -> Result {
    let made = MatDescr { base: IndexBase::Zero, kind: MatrixType::General, storage: StorageMode::Sorted };
    // SAFETY: the crate's contract.
    unsafe { hand_over("descr", descr, made) }
}

/// Frees a descriptor.
#[cfg_attr(false, export)]
pub unsafe fn destroy_mat_descr(descr: *mut MatDescr) -> Result {
    // SAFETY: the crate's contract.
    unsafe { destroy(descr) }
}

/// Sets a descriptor's base.
#[cfg_attr(false, export)]
pub fn set_mat_index_base(descr: &mut MatDescr, base: IndexBase) -> Result {
    descr.base = base;
    Ok(())
}

/// Sets a descriptor's type.
#[cfg_attr(false, export)]
pub fn set_mat_type(descr: &mut MatDescr, kind: MatrixType) -> Result {
    descr.kind = kind;
    Ok(())
}

/// Sets a descriptor's storage mode.
#[cfg_attr(false, export)]
pub fn set_mat_storage_mode(descr: &mut MatDescr, mode: StorageMode) -> Result {
    descr.storage = mode;
    Ok(())
}
