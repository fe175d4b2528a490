//! Takes a call's arrays from Python, and finds the stream on which to work on them.

use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyBufferError, PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};
use warploom::{Device, Error, Stream};

use crate::dlpack::{self, Location, Tensor};
use crate::fork;
use crate::number::Kind;

/// What a call does with an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// An array as a call is given it, with its parameter's name.
pub type Argument<'a, 'py> = (&'static str, &'a Bound<'py, PyAny>, Access);

/// What `_exchange.export` returns.
#[derive(FromPyObject)]
struct Export<'py> {
    capsules: Vec<Bound<'py, PyAny>>,
    handle: usize,
    owner: Py<PyAny>,
    must_wait: bool,
}

/// Another library's stream, with the object that keeps it alive.
struct Adopted {
    key: (Location, usize),
    stream: Stream,
    _owner: Py<PyAny>,
}

/// Only the interpreter lock's holder touches it.
static ADOPTED: Mutex<Vec<Adopted>> = Mutex::new(Vec::new());

/// The exception that stands for an error.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

fn adopt(location: Location, handle: usize, owner: Py<PyAny>) -> PyResult<Stream> {
    fork::claim_gpus()?;
    let mut adopted = ADOPTED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(Adopted { stream, .. }) = adopted.iter().find(|known| known.key == (location, handle)) {
        return Ok(stream.clone());
    }
    let device: Device = location.to_string().parse().map_err(exception)?;
    // SAFETY: array libraries use the primary context, and the stream's owner is kept for good.
    let stream = unsafe { Stream::from_raw(&device, handle as *mut _) }.map_err(exception)?;
    adopted.push(Adopted { key: (location, handle), stream: stream.clone(), _owner: owner });
    Ok(stream)
}

/// NumPy's arrays need no stream and flag themselves if they are read-only, so they skip the package's Python code.
fn export_from_numpy<'py>(py: Python<'py>, arguments: &[Argument<'_, 'py>]) -> PyResult<Option<Export<'py>>> {
    static NDARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let ndarray = NDARRAY.import(py, "numpy", "ndarray")?;
    if !arguments.iter().all(|(_, array, _)| array.is_exact_instance(ndarray)) {
        return Ok(None);
    }
    let keywords = PyDict::new(py);
    keywords.set_item(intern!(py, "max_version"), dlpack::VERSION)?;
    let export = |(name, array, _): &Argument<'_, 'py>| {
        let capsule = array.call_method(intern!(py, "__dlpack__"), (), Some(&keywords));
        capsule.map_err(|error| PyBufferError::new_err(format!("`{name}` cannot be shared: {}", error.value(py))))
    };
    let capsules = arguments.iter().map(export).collect::<PyResult<_>>()?;
    Ok(Some(Export { capsules, handle: 0, owner: py.None(), must_wait: false }))
}

fn export<'py>(py: Python<'py>, arguments: &[Argument<'_, 'py>]) -> PyResult<Export<'py>> {
    static EXPORT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if let Some(export) = export_from_numpy(py, arguments)? {
        return Ok(export);
    }
    let arrays: Vec<_> =
        arguments.iter().map(|&(name, array, access)| (name, array, access == Access::Write)).collect();
    EXPORT.import(py, "warploom._exchange", "export")?.call1((arrays, dlpack::VERSION))?.extract()
}

/// The place where one call works.
pub struct Call<'py> {
    pub py: Python<'py>,
    pub stream: Stream,
    /// Whether some array's library would not see the work in its own stream's order.
    must_wait: bool,
}

impl<'py> Call<'py> {
    /// Takes arrays that are on one device. Earlier work on them is ordered before the call's stream.
    pub fn open<const N: usize>(arguments: [Argument<'_, 'py>; N]) -> PyResult<(Self, [Tensor; N])> {
        let (call, tensors) = Self::open_all(&arguments)?;
        Ok((call, tensors.try_into().map_err(|_| PyRuntimeError::new_err("an array was not exported"))?))
    }

    fn open_all(arguments: &[Argument<'_, 'py>]) -> PyResult<(Self, Vec<Tensor>)> {
        let py = arguments[0].1.py();
        let Export { capsules, handle, owner, must_wait } = export(py, arguments)?;
        let mut tensors = Vec::<Tensor>::with_capacity(arguments.len());
        for (&(name, _, access), capsule) in arguments.iter().zip(capsules) {
            let tensor = Tensor::new(name, capsule)?;
            if access == Access::Write && !tensor.is_writable {
                return Err(PyValueError::new_err(format!("`{name}` is read-only")));
            }
            if let Some(first) = tensors.first() {
                tensor.check_location(first.name, first.location)?;
            }
            tensors.push(tensor);
        }
        let stream = match tensors[0].location {
            Location::Host => Device::cpu().stream().map_err(exception)?,
            location => adopt(location, handle, owner)?,
        };
        Ok((Self { py, stream, must_wait }, tensors))
    }

    /// Goes on where an earlier call, from the same Python function, left off.
    pub fn resume(py: Python<'py>, stream: &Stream) -> Self {
        Self { py, stream: stream.clone(), must_wait: false }
    }

    /// Runs `work` without the interpreter's lock.
    pub fn run<R: Send>(&self, work: impl FnOnce(&Stream) -> warploom::Result<R> + Send) -> PyResult<R> {
        let (stream, must_wait) = (&self.stream, self.must_wait);
        let finish = |result| if must_wait { stream.synchronize().and(result) } else { result };
        fork::released(self.py, || finish(work(stream)))?.map_err(exception)
    }
}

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
