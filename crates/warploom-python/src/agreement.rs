//! Checks that the arrays of one call agree with each other.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::dlpack::{Location, Tensor};
use crate::number::Kind;

impl Tensor {
    /// Refuses it unless it is on the same device as `other`.
    pub fn check_location(&self, other: &str, location: Location) -> PyResult<()> {
        if self.location == location {
            return Ok(());
        }
        Err(PyValueError::new_err(format!("`{}` is on {}, but `{other}` is on {location}", self.name, self.location)))
    }

    /// Refuses it unless it has the same dtype as `other`.
    pub fn check_kind(&self, other: &str, kind: Kind) -> PyResult<()> {
        if self.kind == kind {
            return Ok(());
        }
        Err(PyTypeError::new_err(format!("`{}` is {}, but `{other}` is {kind}", self.name, self.kind)))
    }

    /// Refuses it unless it has the dtype and shape of `other`.
    pub fn check_like(&self, other: &Self) -> PyResult<()> {
        let (name, other_name) = (self.name, other.name);
        self.check_kind(other_name, other.kind)?;
        if !self.layout.shape().eq(other.layout.shape()) {
            let [own, others] = [self, other].map(|tensor| tensor.layout.shape().collect::<Vec<_>>());
            return Err(PyValueError::new_err(format!(
                "`{name}` has shape {own:?}, but `{other_name}` has {others:?}"
            )));
        }
        Ok(())
    }
}
