//! The types of elements, and the way from one known at run time to a type parameter.

use std::any::Any;
use std::fmt;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};
use warploom::{Field, c64};

/// A dtype.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    C32,
    C64,
}

impl Kind {
    pub fn from_dlpack(code: u8, bits: u8) -> Option<Self> {
        Some(match (code, bits) {
            (0, 32) => Self::I32,
            (0, 64) => Self::I64,
            (2, 16) => Self::F16,
            (2, 32) => Self::F32,
            (2, 64) => Self::F64,
            (4, 16) => Self::Bf16,
            (5, 64) => Self::C32,
            (5, 128) => Self::C64,
            _ => return None,
        })
    }

    /// Refuses a coefficient whose imaginary part would be lost.
    pub fn admit(self, name: &str, coefficient: c64) -> PyResult<()> {
        if coefficient.im == 0.0 || matches!(self, Self::C32 | Self::C64) {
            return Ok(());
        }
        Err(PyTypeError::new_err(format!("`{name}` is complex, but the data is {self}")))
    }

    /// The error for an argument whose dtype is none of those `wanted`.
    pub fn refusal(self, name: &str, wanted: &[Self]) -> PyErr {
        let wanted: Vec<_> = wanted.iter().map(Self::to_string).collect();
        PyTypeError::new_err(format!("`{name}` is {self}, but must be {}", wanted.join(" or ")))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::F16 => "float16",
            Self::Bf16 => "bfloat16",
            Self::F32 => "float32",
            Self::F64 => "float64",
            Self::C32 => "complex64",
            Self::C64 => "complex128",
        })
    }
}

/// The value of a number, or of an array with one element, which is read on the host.
pub fn coefficient(name: &str, object: &Bound<PyAny>) -> PyResult<c64> {
    if object.is_instance_of::<PyFloat>() || object.is_instance_of::<PyInt>() {
        return Ok(object.extract::<f64>()?.into());
    }
    let py = object.py();
    if object.getattr_opt("requires_grad")?.map_or(Ok(false), |flag| flag.is_truthy())? {
        return Err(PyErr::from_value(py.import("warploom._exchange")?.call_method1("refuse_gradients", (name,))?));
    }
    object.extract().map_err(|error: PyErr| PyTypeError::new_err(format!("`{name}` is no number: {}", error.value(py))))
}

/// A `complex` or a `float`, as `T` is.
pub fn to_python<T: Field>(py: Python, value: T) -> PyResult<Py<PyAny>> {
    let value = value.convert::<c64>();
    if T::IS_COMPLEX { value.into_py_any(py) } else { value.re.into_py_any(py) }
}

/// Evaluates `$body` with `$alias` as the element type of `$tensor`, which must be one of those listed.
macro_rules! with_type {
    ($tensor:expr, $alias:ident in [$($kind:ident: $ty:ty),*] => $body:expr) => {
        match $tensor.kind {
            $($crate::number::Kind::$kind => {
                type $alias = $ty;
                $body
            })*
            other => Err(other.refusal($tensor.name, &[$($crate::number::Kind::$kind),*])),
        }
    };
}

/// [`with_type`] for every floating-point type.
macro_rules! with_float {
    ($tensor:expr, $alias:ident => $body:expr) => {
        with_type!($tensor, $alias in [F16: f16, Bf16: bf16, F32: f32, F64: f64, C32: c32, C64: c64] => $body)
    };
}

/// [`with_type`] for the types of a sparse matrix's values.
macro_rules! with_value {
    ($tensor:expr, $alias:ident => $body:expr) => {
        with_type!($tensor, $alias in [F32: f32, F64: f64, C32: c32, C64: c64] => $body)
    };
}

/// [`with_type`] for the types of its indices.
macro_rules! with_index {
    ($tensor:expr, $alias:ident => $body:expr) => {
        with_type!($tensor, $alias in [I32: i32, I64: i64] => $body)
    };
}

/// A value whose type parameters are known only as dtypes.
pub type Erased = Box<dyn Any + Send + Sync>;

/// A dtype, with the name of the argument that had it.
#[derive(Clone, Copy)]
pub struct Dtype {
    pub name: &'static str,
    pub kind: Kind,
}

pub(crate) use {with_float, with_index, with_type, with_value};
