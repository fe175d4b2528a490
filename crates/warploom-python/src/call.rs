//! Takes a call's arrays from Python, and finds the stream on which to work on them.

use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::exceptions::{PyBufferError, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use warploom::{Device, Error, Stream};

use crate::dlpack::{Location, Tensor};
use crate::fork;

/// The handle that means each thread's own default stream.
const PER_THREAD_STREAM: usize = 2;
/// Up to this many elements on the CPU, getting the interpreter's lock back could take far longer than the work.
const BRIEF_ELEMENTS: usize = 1024;

/// What a call does with an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// An array as a call is given it, with its parameter's name.
pub type Argument<'a, 'py> = (&'static str, &'a Bound<'py, PyAny>, Access);

/// See `_exchange.Exchange`.
#[derive(FromPyObject)]
struct Exchange<'py>(Bound<'py, PyAny>, Bound<'py, PyAny>, bool);

/// Another library's stream, with the object that keeps it alive.
struct Adopted {
    key: (Location, usize, Option<ThreadId>),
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

/// The stream that `current` names for a GPU.
fn adopt(location: Location, ordinal: i32, current: &Bound<PyAny>) -> PyResult<Stream> {
    fork::claim_gpus()?;
    let (handle, owner): (usize, Py<PyAny>) = current.call1((ordinal,))?.extract()?;
    let key = (location, handle, (handle == PER_THREAD_STREAM).then(|| thread::current().id()));
    let mut adopted = ADOPTED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(Adopted { stream, .. }) = adopted.iter().rfind(|known| known.key == key) {
        return Ok(stream.clone());
    }
    let device: Device = location.to_string().parse().map_err(exception)?;
    // SAFETY: array libraries use the primary context, and the stream's owner is kept for good.
    let stream = unsafe { Stream::from_raw(&device, handle as *mut _) }.map_err(exception)?;
    adopted.push(Adopted { key, stream: stream.clone(), _owner: owner });
    Ok(stream)
}

fn share<'py>(&(name, array, access): &Argument<'_, 'py>) -> PyResult<(Tensor, Exchange<'py>)> {
    static EXCHANGES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = array.py();
    let exchanges = EXCHANGES.import(py, "warploom._exchange", "EXCHANGES")?;
    let exchange: Exchange = exchanges.get_item(array.get_type())?.extract()?;
    let capsule = exchange.0.call1((name, array, access == Access::Write)).map_err(|error| {
        match error.is_instance_of::<PyBufferError>(py) {
            true => PyBufferError::new_err(format!("`{name}` cannot be shared: {}", error.value(py))),
            false => error,
        }
    })?;
    let tensor = Tensor::new(name, capsule)?;
    if access == Access::Write && !tensor.is_writable {
        return Err(PyValueError::new_err(format!("`{name}` is read-only")));
    }
    Ok((tensor, exchange))
}

/// The place where one call works.
pub struct Call<'py> {
    pub py: Python<'py>,
    pub stream: Stream,
    /// The streams of arrays whose libraries would not see the work in order. It waits for them, and then for itself.
    others: Vec<Stream>,
    keeps_lock: bool,
}

impl<'py> Call<'py> {
    /// Takes arrays that are on one device. The call works on the stream of the last one's library.
    pub fn open<const N: usize>(arguments: [Argument<'_, 'py>; N]) -> PyResult<(Self, [Tensor; N])> {
        let (call, tensors) = Self::open_all(&arguments)?;
        Ok((call, tensors.try_into().map_err(|_| PyRuntimeError::new_err("an array was not exported"))?))
    }

    fn open_all(arguments: &[Argument<'_, 'py>]) -> PyResult<(Self, Vec<Tensor>)> {
        let (tensors, exchanges): (Vec<_>, Vec<_>) = arguments.iter().map(share).collect::<PyResult<_>>()?;
        let (py, location) = (arguments[0].1.py(), tensors[0].location);
        tensors.iter().try_for_each(|tensor| tensor.check_location(tensors[0].name, location))?;
        let (Location::Cuda(ordinal) | Location::Hip(ordinal)) = location else {
            return Ok((Self::resume(py, &Device::cpu().stream().map_err(exception)?), tensors));
        };
        let Exchange(_, leading, _) = &exchanges[exchanges.len() - 1];
        let (stream, mut others) = (adopt(location, ordinal, leading)?, Vec::new());
        for Exchange(_, current, is_ordered) in &exchanges {
            if !(*is_ordered && current.is(leading)) {
                let other = adopt(location, ordinal, current)?;
                others.extend((!is_ordered || other.as_raw() != stream.as_raw()).then_some(other));
            }
        }
        Ok((Self { py, stream, others, keeps_lock: false }, tensors))
    }

    /// Goes on where an earlier call, from the same Python function, left off.
    pub fn resume(py: Python<'py>, stream: &Stream) -> Self {
        Self { py, stream: stream.clone(), others: Vec::new(), keeps_lock: false }
    }

    /// Says that the work is one pass over so many elements.
    pub fn over(self, elements: usize) -> Self {
        Self { keeps_lock: elements <= BRIEF_ELEMENTS && self.stream.device().is_cpu(), ..self }
    }

    /// Runs `work`, without the interpreter's lock unless it is brief.
    pub fn run<R: Send>(&self, work: impl FnOnce(&Stream) -> warploom::Result<R> + Send) -> PyResult<R> {
        let (stream, others) = (&self.stream, &self.others);
        let in_order = || {
            others.iter().try_for_each(Stream::synchronize)?;
            let result = work(stream);
            if others.is_empty() { result } else { stream.synchronize().and(result) }
        };
        fork::run(self.py, self.keeps_lock, in_order)?.map_err(exception)
    }
}
