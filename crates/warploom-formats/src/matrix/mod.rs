//! A checked matrix in host memory, held as a file holds it.

mod compress;
mod convert;
mod kind;
pub(crate) mod structure;
pub(crate) mod values;

pub use convert::Compressed;
pub use kind::{Field, Precision, Symmetry};
pub use structure::Structure;
pub use values::{Value, Values};

use crate::{Error, Result, limits};
use values::{Number, exact_integer, with_numbers};

/// A matrix in host memory, with what a file says about it.
///
/// Its indices are in range. Compressed rows are sorted, have no repeats and are padded with zeros. Unless its
/// symmetry is general, it stores only the lower triangle; the `to_` methods give the whole matrix.
///
/// ```
/// use warploom_formats::{Matrix, Structure};
///
/// let structure = Structure::Compressed { block_shape: Some([1, 2]), row_offsets: vec![0, 2], columns: vec![1, 0] };
/// let matrix = Matrix::new([1, 3], structure, vec![3.0, 0.0, 1.0, 2.0])?;
/// assert_eq!(matrix.to_vector::<f64>()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), warploom_formats::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    shape: [usize; 2],
    symmetry: Symmetry,
    structure: Structure,
    values: Values,
    is_pattern: bool,
    precision: Precision,
}

impl Matrix {
    /// A general matrix of `[rows, columns]`. Compressed rows are sorted, and their repeats summed.
    pub fn new(shape: [usize; 2], structure: Structure, values: impl Into<Values>) -> Result<Self> {
        Self::checked(shape, Symmetry::General, structure, values.into())
    }

    /// A square matrix of `order` rows, from its lower triangle as coordinates or dense columns.
    ///
    /// Dense skew-symmetric columns leave out the diagonal.
    pub fn triangle(order: usize, symmetry: Symmetry, structure: Structure, values: impl Into<Values>) -> Result<Self> {
        Self::checked([order, order], symmetry, structure, values.into())
    }

    /// A dense matrix of one column.
    pub fn vector(values: impl Into<Values>) -> Result<Self> {
        let values = values.into();
        Self::new([values.len(), 1], Structure::Dense, values)
    }

    pub(crate) fn checked(shape: [usize; 2], symmetry: Symmetry, structure: Structure, values: Values) -> Result<Self> {
        limits::indexable(shape.map(|extent| extent as u64))?;
        symmetry.check_shape(shape)?;
        structure.check(shape, symmetry, values.len())?;
        let mut matrix = Self::unchecked(shape, symmetry, structure, values);
        with_numbers!(&matrix.values, numbers => matrix.check_triangle(numbers))?;
        if let Structure::Compressed { block_shape, row_offsets, columns } = &mut matrix.structure {
            let [height, width] = block_shape.unwrap_or([1, 1]);
            with_numbers!(&mut matrix.values, numbers => {
                compress::sort_and_sum(row_offsets, columns, numbers, height * width)?;
                compress::clear_padding(shape, [height, width], row_offsets, columns, numbers);
            });
        }
        Ok(matrix)
    }

    /// For parts that are known to be as the type's description says.
    pub(crate) fn unchecked(shape: [usize; 2], symmetry: Symmetry, structure: Structure, values: Values) -> Self {
        let symmetry = match (symmetry, &values) {
            (Symmetry::Hermitian, Values::Integer(_) | Values::Real(_)) => Symmetry::Symmetric,
            _ => symmetry,
        };
        Self { shape, symmetry, structure, values, is_pattern: false, precision: Precision::Double }
    }

    fn check_triangle<T: Number>(&self, numbers: &[T]) -> Result<()> {
        let mut result = Ok(());
        if self.symmetry != Symmetry::General {
            self.structure.for_each_place(self.shape, self.symmetry, 0..numbers.len(), |index, row, column| {
                if result.is_ok() {
                    let checked = match row < column {
                        true => Err(Error::new("only the lower triangle is stored")),
                        false => self.symmetry.check_value(row == column, numbers[index]),
                    };
                    result = checked.map_err(|error| error.within(format_args!("entry [{row}, {column}]")));
                }
            });
        }
        result
    }

    /// The numbers of rows and columns, without padding.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The symmetry that was declared. A general matrix may still happen to be symmetric.
    pub fn symmetry(&self) -> Symmetry {
        self.symmetry
    }

    /// The kind of number that the matrix holds.
    pub fn field(&self) -> Field {
        match self.values {
            _ if self.is_pattern => Field::Pattern,
            Values::Integer(_) => Field::Integer,
            Values::Real(_) => Field::Real,
            Values::Complex(_) => Field::Complex,
        }
    }

    /// How wide the numbers are in a binary file.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Where the stored values lie.
    pub fn structure(&self) -> &Structure {
        &self.structure
    }

    /// The stored values, in the order of [`Self::structure`].
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The structure and the stored values, without a copy.
    pub fn into_parts(self) -> (Structure, Values) {
        (self.structure, self.values)
    }

    /// The same places with other stored values. Symmetry is kept, and so are field and precision where still true.
    ///
    /// A hermitian matrix times a complex number is not hermitian: call [`Self::into_general`] first.
    pub fn with_values(self, values: impl Into<Values>) -> Result<Self> {
        let (field, precision) = (self.field(), self.precision);
        Ok(Self::checked(self.shape, self.symmetry, self.structure, values.into())?.narrowed_to(field, precision))
    }

    /// Takes on `field` and `precision`, each only if no value changes by it. Complex values stay complex.
    pub fn narrowed_to(mut self, field: Field, precision: Precision) -> Self {
        if let (Field::Integer, Values::Real(numbers)) = (field, &self.values)
            && let Some(integers) = numbers.iter().map(|&x| exact_integer(x)).collect()
        {
            self.values = Values::Integer(integers);
        }
        self.is_pattern = field == Field::Pattern
            && self.structure != Structure::Dense
            && matches!(&self.values, Values::Real(numbers) if numbers.iter().all(|&x| x == 1.0));
        let is_single = |x: f64| f64::from(x as f32) == x || x.is_nan();
        let single = precision == Precision::Single
            && match &self.values {
                Values::Integer(numbers) => numbers.iter().all(|&x| i32::try_from(x).is_ok()),
                Values::Real(numbers) => numbers.iter().all(|&x| is_single(x)),
                Values::Complex(numbers) => numbers.iter().all(|x| is_single(x.re) && is_single(x.im)),
            };
        self.precision = if single { Precision::Single } else { Precision::Double };
        self
    }
}
