//! What a file says of its matrix beside the entries: field, precision and symmetry.

use std::fmt;
use std::ops::Range;

use super::values::Number;
use crate::Result;
use crate::error::fail;

/// The kind of number that a matrix holds. Prints as its Matrix Market keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// Only positions are stored; each value is 1.
    Pattern,
    /// Whole numbers.
    Integer,
    /// Real numbers.
    Real,
    /// Complex numbers.
    Complex,
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Pattern => "pattern",
            Self::Integer => "integer",
            Self::Real => "real",
            Self::Complex => "complex",
        })
    }
}

/// How wide a binary file's numbers are. Text counts as double.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// Every integer, real number or part of a complex number fits in 32 bits.
    Single,
    /// 64 bits.
    Double,
}

/// How a matrix's upper triangle follows from its lower one. Prints as its Matrix Market keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symmetry {
    /// It does not, as far as the file says: all entries are stored.
    General,
    /// It is the mirror image.
    Symmetric,
    /// It is the negated mirror image, and the diagonal is zero.
    SkewSymmetric,
    /// It is the conjugated mirror image, and the diagonal is real.
    Hermitian,
}

impl fmt::Display for Symmetry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::General => "general",
            Self::Symmetric => "symmetric",
            Self::SkewSymmetric => "skew-symmetric",
            Self::Hermitian => "hermitian",
        })
    }
}

impl Symmetry {
    /// The value across the diagonal from `value`, which has passed [`Self::check_value`].
    pub(crate) fn mirror<T: Number>(self, value: T) -> T {
        match self {
            Self::General | Self::Symmetric => value,
            Self::SkewSymmetric => value.negated().unwrap_or(value),
            Self::Hermitian => value.conjugated(),
        }
    }

    /// Checks that a matrix of this symmetry can hold `value`.
    #[inline]
    pub(crate) fn check_value<T: Number>(self, on_diagonal: bool, value: T) -> Result<()> {
        match self {
            Self::SkewSymmetric if on_diagonal && !value.is_zero() => {
                fail!("a skew-symmetric matrix has only zeros on its diagonal")
            }
            Self::SkewSymmetric if value.negated().is_none() => fail!("the value's negation does not fit in 64 bits"),
            Self::Hermitian if on_diagonal && !value.is_nearly_real() => {
                fail!("a hermitian matrix has only real values on its diagonal")
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn check_shape(self, [rows, columns]: [usize; 2]) -> Result<()> {
        if self != Self::General && rows != columns {
            fail!("a {self} matrix must be square, but the shape is {rows} x {columns}");
        }
        Ok(())
    }

    /// The rows of `column` that a dense matrix of `rows` rows stores.
    pub(crate) fn stored_rows(self, rows: usize, column: usize) -> Range<usize> {
        match self {
            Self::General => 0..rows,
            Self::Symmetric | Self::Hermitian => column..rows,
            Self::SkewSymmetric => column + 1..rows,
        }
    }

    /// How many values a dense matrix stores. Its shape is indexable, so this cannot overflow.
    pub(crate) fn dense_count(self, shape: [usize; 2]) -> u64 {
        let [rows, columns] = shape.map(|extent| extent as u64);
        match self {
            Self::General => rows * columns,
            Self::Symmetric | Self::Hermitian => rows * (rows + 1) / 2,
            Self::SkewSymmetric => rows * rows.saturating_sub(1) / 2,
        }
    }
}
