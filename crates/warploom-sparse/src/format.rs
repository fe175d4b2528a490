//! How a block matrix is stored: the shape of its blocks, the order inside one, and where its indices count from.

use std::fmt;
use std::str::FromStr;

use warploom::{Error, Order, Result};

/// The rows and columns of a block. Neither is zero, and their product fits an `i32`.
///
/// It is written and parsed as `3x2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockShape {
    rows: u32,
    columns: u32,
}

impl BlockShape {
    /// One value a block, as in CSR.
    pub const SCALAR: Self = Self { rows: 1, columns: 1 };

    /// Checks a block's size.
    pub fn new(rows: usize, columns: usize) -> Result<Self> {
        if rows == 0 || columns == 0 {
            refuse!("the block shape is {rows}x{columns}, but a block needs at least one row and one column");
        }
        if rows.saturating_mul(columns) > i32::MAX as usize {
            refuse!("the block shape is {rows}x{columns}, but a block can hold at most {} values", i32::MAX);
        }
        Ok(Self { rows: rows as u32, columns: columns as u32 })
    }

    /// The rows of a block.
    pub fn rows(self) -> usize {
        self.rows as usize
    }

    /// The columns of a block.
    pub fn columns(self) -> usize {
        self.columns as usize
    }

    /// The values in a block.
    pub fn area(self) -> usize {
        self.rows() * self.columns()
    }

    /// How many block rows and block columns cover a matrix of this many rows and columns.
    pub fn grid(self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        [rows.div_ceil(self.rows()), columns.div_ceil(self.columns())]
    }

    /// The distance between a block's neighbouring rows, and between its neighbouring columns.
    pub fn strides(self, layout: Order) -> [usize; 2] {
        match layout {
            Order::RowMajor => [self.columns(), 1],
            Order::ColumnMajor => [1, self.rows()],
        }
    }
}

impl fmt::Display for BlockShape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{}x{}", self.rows, self.columns))
    }
}

impl FromStr for BlockShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let side = |side: &str| side.trim().parse().ok();
        match text.split_once(['x', 'X']).map(|(rows, columns)| (side(rows), side(columns))) {
            Some((Some(rows), Some(columns))) => Self::new(rows, columns),
            _ => refuse!("{text:?} is not a block shape; write rows and columns as in 3x2"),
        }
    }
}

/// The number that row offsets and block columns count from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Base {
    /// As in C.
    #[default]
    Zero,
    /// As in Fortran.
    One,
}

impl Base {
    /// 0 or 1.
    pub fn offset(self) -> usize {
        self as usize
    }
}

/// Everything about a block matrix's storage that re-blocking can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The shape of every block.
    pub block: BlockShape,
    /// The order of the values inside a block.
    pub layout: Order,
    /// Where row offsets and block columns count from.
    pub base: Base,
}

impl Format {
    /// Compressed rows of single values, counted from zero.
    pub const CSR: Self = Self { block: BlockShape::SCALAR, layout: Order::RowMajor, base: Base::Zero };

    /// Row-major blocks of this size, counted from zero.
    pub fn blocks(rows: usize, columns: usize) -> Result<Self> {
        BlockShape::new(rows, columns).map(Self::from)
    }

    /// The same with another order inside a block.
    #[must_use]
    pub fn with_layout(self, layout: Order) -> Self {
        Self { layout, ..self }
    }

    /// The same with another index base.
    #[must_use]
    pub fn with_base(self, base: Base) -> Self {
        Self { base, ..self }
    }
}

impl From<BlockShape> for Format {
    /// Row-major blocks, counted from zero.
    fn from(block: BlockShape) -> Self {
        Self { block, ..Self::CSR }
    }
}
