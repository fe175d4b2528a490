//! A matrix's numbers, and their conversion to the type that a caller computes in.

use num_complex::{Complex32, Complex64};

use crate::error::fail;
use crate::{Error, Result};

/// The stored numbers of a matrix, in a type that holds a file's values exactly.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Whole numbers.
    Integer(Vec<i64>),
    /// Real numbers. A pattern holds ones.
    Real(Vec<f64>),
    /// Complex numbers.
    Complex(Vec<Complex64>),
}

/// Evaluates `$body` with `$numbers` bound to the vector inside `$values`, whichever its type.
macro_rules! with_numbers {
    ($values:expr, $numbers:ident => $body:expr) => {
        match $values {
            $crate::Values::Integer($numbers) => $body,
            $crate::Values::Real($numbers) => $body,
            $crate::Values::Complex($numbers) => $body,
        }
    };
}
pub(crate) use with_numbers;

impl Values {
    /// How many numbers there are.
    pub fn len(&self) -> usize {
        with_numbers!(self, numbers => numbers.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The numbers as `T`, rounded to nearest if `T` is a narrower float.
    ///
    /// Fails rather than drop an imaginary part or a fraction.
    pub fn into_vec<T: Value>(self) -> Result<Vec<T>> {
        T::from_values(self)
    }
}

/// A type that [`Values`] convert to and from: `f32`, `f64`, `Complex<f32>`, `Complex<f64>` or `i64`.
pub trait Value: Copy {
    /// Converts `values`, as [`Values::into_vec`] describes.
    fn from_values(values: Values) -> Result<Vec<Self>>;

    /// Converts `numbers` exactly.
    fn into_values(numbers: Vec<Self>) -> Values;
}

impl<T: Value> From<Vec<T>> for Values {
    fn from(numbers: Vec<T>) -> Self {
        T::into_values(numbers)
    }
}

impl Value for i64 {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        let convert =
            |x| exact_integer(x).ok_or_else(|| Error::new(format!("the value {x:?} is not an exact integer")));
        match values {
            Values::Integer(numbers) => Ok(numbers),
            other => f64::from_values(other)?.into_iter().map(convert).collect(),
        }
    }

    fn into_values(numbers: Vec<Self>) -> Values {
        Values::Integer(numbers)
    }
}

impl Value for f64 {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        match values {
            Values::Integer(numbers) => Ok(numbers.into_iter().map(|x| x as f64).collect()),
            Values::Real(numbers) => Ok(numbers),
            Values::Complex(numbers) => match numbers.iter().find(|x| x.im != 0.0) {
                Some(x) => fail!("real values are needed, but the value {x} is complex"),
                None => Ok(numbers.into_iter().map(|x| x.re).collect()),
            },
        }
    }

    fn into_values(numbers: Vec<Self>) -> Values {
        Values::Real(numbers)
    }
}

impl Value for f32 {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        Ok(f64::from_values(values)?.iter().map(|&x| x as f32).collect())
    }

    fn into_values(numbers: Vec<Self>) -> Values {
        Values::Real(numbers.into_iter().map(f64::from).collect())
    }
}

impl Value for Complex64 {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        match values {
            Values::Complex(numbers) => Ok(numbers),
            other => Ok(f64::from_values(other)?.into_iter().map(Self::from).collect()),
        }
    }

    fn into_values(numbers: Vec<Self>) -> Values {
        Values::Complex(numbers)
    }
}

impl Value for Complex32 {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        Ok(Complex64::from_values(values)?.iter().map(|x| Self::new(x.re as f32, x.im as f32)).collect())
    }

    fn into_values(numbers: Vec<Self>) -> Values {
        Values::Complex(numbers.iter().map(|x| Complex64::new(x.re.into(), x.im.into())).collect())
    }
}

/// `x` as an integer, if it is whole and too small to be the rounding of a neighbouring integer.
pub(crate) fn exact_integer(x: f64) -> Option<i64> {
    (x.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64 && x as i64 as f64 == x).then_some(x as i64)
}

/// The arithmetic that assembling a matrix needs from each kind of [`Values`].
pub(crate) trait Number: Value + Default + PartialEq + Send + Sync {
    /// The sum, unless it overflows.
    fn plus(self, other: Self) -> Option<Self>;

    /// The negation, unless it overflows.
    fn negated(self) -> Option<Self>;

    fn conjugated(self) -> Self {
        self
    }

    /// Whether the imaginary part is no more than rounding noise.
    fn is_nearly_real(self) -> bool {
        true
    }

    fn is_zero(self) -> bool {
        self == Self::default()
    }
}

impl Number for i64 {
    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn negated(self) -> Option<Self> {
        self.checked_neg()
    }
}

impl Number for f64 {
    fn plus(self, other: Self) -> Option<Self> {
        Some(self + other)
    }

    fn negated(self) -> Option<Self> {
        Some(-self)
    }
}

impl Number for Complex64 {
    fn plus(self, other: Self) -> Option<Self> {
        Some(self + other)
    }

    fn negated(self) -> Option<Self> {
        Some(-self)
    }

    fn conjugated(self) -> Self {
        self.conj()
    }

    fn is_nearly_real(self) -> bool {
        self.is_nan() || self.im.abs() <= f64::from(f32::EPSILON) * self.re.abs()
    }
}

/// `len` zeros, or an error if memory has run out.
pub(crate) fn zeros<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    let mut zeros = Vec::new();
    zeros.try_reserve_exact(len)?;
    zeros.resize(len, T::default());
    Ok(zeros)
}
