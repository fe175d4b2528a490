//! BLAS level 1 on the caller's pointers. Each function serves one vector, a batch by pointers and a strided batch.

pub mod mixed;
mod operand;
pub mod prepare;
pub mod reductions;
pub mod rotations;
mod span;
pub mod updates;

/// The length of each vector and, for a batch, their number.
#[derive(Clone, Copy)]
pub struct Extent {
    pub length: i64,
    pub count: Option<i64>,
}

impl Extent {
    fn is_empty(self) -> bool {
        self.length <= 0 || self.count.is_some_and(|count| count <= 0)
    }
}

/// A vector argument as C gave it.
#[derive(Clone, Copy)]
pub struct Vectors<T> {
    pub name: &'static str,
    pub address: *mut T,
    /// Whether the address is really that of the vectors' addresses.
    pub is_table: bool,
    pub increment: i64,
    pub stride: i64,
}

/// Vectors that are `const` in the header.
type Input<T> = Vectors<T>;
type Output<T> = Vectors<T>;
/// One or a few neighbouring values for each member of a batch. C gives them no increment.
type Values<T> = Vectors<T>;
type ValuesMut<T> = Vectors<T>;
/// The size of a batch that has no vectors.
type Count = Option<i64>;

impl<T> Vectors<T> {
    /// One vector.
    pub fn single(name: &'static str, address: *mut T, increment: i64) -> Self {
        Self { name, address, is_table: false, increment, stride: 0 }
    }

    fn cast<U>(self) -> Vectors<U> {
        let Self { name, address, is_table, increment, stride } = self;
        Vectors { name, address: address.cast(), is_table, increment, stride }
    }
}
