//! Host memory that NumPy uses in place, and keeps alive.

use std::any::Any;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use warploom::prelude::*;

use crate::call::exception;

/// What `numpy.asarray` turns into a vector.
#[pyclass(frozen)]
pub struct Memory {
    address: usize,
    length: usize,
    /// NumPy's code for the elements, such as `f8`.
    code: String,
    _owner: Box<dyn Any + Send + Sync>,
}

impl Memory {
    pub fn of<T: Send + Sync + 'static>(mut elements: Vec<T>, code: &str) -> Self {
        let (address, length) = (elements.as_mut_ptr().expose_provenance(), elements.len());
        Self { address, length, code: code.into(), _owner: Box::new(elements) }
    }
}

#[pymethods]
impl Memory {
    /// As `numpy.empty`, but Warploom reuses large blocks, whose pages the system then need not clear.
    #[new]
    fn new(length: usize, code: String, element_size: usize) -> PyResult<Self> {
        let stream = Device::cpu().stream().map_err(exception)?;
        // SAFETY: Rust never reads it as an array.
        let array = unsafe { Array::<u8>::uninitialized(length.saturating_mul(element_size), &stream) };
        let mut array = array.map_err(exception)?;
        let address = array.as_raw_mut(&stream).map_err(exception)?.expose_provenance();
        Ok(Self { address, length, code, _owner: Box::new(array) })
    }

    #[getter(__array_interface__)]
    fn interface<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.length,))?;
        interface.set_item("typestr", format!("={}", self.code))?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}
