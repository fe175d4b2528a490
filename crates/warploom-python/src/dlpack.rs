//! Reads the description of an array out of a DLPack capsule.

use std::ffi::c_void;
use std::fmt;

use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::ffi::{PyCapsule_GetPointer, PyCapsule_IsValid};
use pyo3::prelude::*;

use crate::layout::{Axis, Layout};
use crate::number::Kind;

const MAJOR_VERSION: u32 = 1;
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

#[repr(C)]
struct DlTensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct DlManagedTensorVersioned {
    major: u32,
    minor: u32,
    context: *mut c_void,
    deleter: *const c_void,
    flags: u64,
    tensor: DlTensor,
}

/// Where an array lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Host,
    Cuda(i32),
    Hip(i32),
}

impl fmt::Display for Location {
    /// Writes the name that selects the device.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => write!(formatter, "cpu"),
            Self::Cuda(ordinal) => write!(formatter, "cuda:{ordinal}"),
            Self::Hip(ordinal) => write!(formatter, "hip:{ordinal}"),
        }
    }
}

/// An argument's memory, which stays valid as long as this lives.
pub struct Tensor {
    pub name: &'static str,
    pub kind: Kind,
    pub location: Location,
    pub layout: Layout,
    pub is_writable: bool,
    /// It is never marked as used, so its own destructor gives the memory back.
    _capsule: Py<PyAny>,
}

impl Tensor {
    /// Reads what `__dlpack__` returned.
    pub fn new(name: &'static str, capsule: Bound<PyAny>) -> PyResult<Self> {
        let object = capsule.as_ptr();
        // SAFETY: a capsule of either name holds the structure that DLPack gives that name. The older one begins with
        // its tensor, and every version of the newer one with its number.
        let (tensor, flags) = unsafe {
            if PyCapsule_IsValid(object, c"dltensor_versioned".as_ptr()) != 0 {
                let managed = PyCapsule_GetPointer(object, c"dltensor_versioned".as_ptr());
                let major = *managed.cast::<u32>();
                if major != MAJOR_VERSION {
                    return Err(PyBufferError::new_err(format!("`{name}` uses the unknown DLPack version {major}")));
                }
                let managed = &*managed.cast::<DlManagedTensorVersioned>();
                (&managed.tensor, managed.flags)
            } else if PyCapsule_IsValid(object, c"dltensor".as_ptr()) != 0 {
                (&*PyCapsule_GetPointer(object, c"dltensor".as_ptr()).cast::<DlTensor>(), 0)
            } else {
                return Err(PyBufferError::new_err(format!("`{name}` did not give a fresh DLPack capsule")));
            }
        };
        let kind = Kind::from_dlpack(tensor.code, tensor.bits).filter(|_| tensor.lanes == 1);
        let kind = kind.ok_or_else(|| PyTypeError::new_err(format!("`{name}` has a dtype that Warploom lacks")))?;
        let location = match tensor.device_type {
            // Pinned memory is the host's, and managed memory its GPU's.
            1 | 3 | 11 => Location::Host,
            2 | 13 => Location::Cuda(tensor.device_id),
            10 => Location::Hip(tensor.device_id),
            other => return Err(PyBufferError::new_err(format!("`{name}` is on the unknown DLPack device {other}"))),
        };
        let mut axes = vec![Axis { extent: 0, stride: 0 }; tensor.rank.max(0) as usize];
        let (element_size, mut packed) = (isize::from(tensor.bits / 8), 1_isize);
        for (number, axis) in axes.iter_mut().enumerate().rev() {
            // SAFETY: there is an extent for each axis, and a stride unless the array is packed.
            unsafe {
                axis.extent = *tensor.shape.add(number) as usize;
                axis.stride = if tensor.strides.is_null() { packed } else { *tensor.strides.add(number) as isize };
            }
            // CuPy divides a negative stride in bytes as if it were unsigned. Going back to bytes restores the sign.
            axis.stride = axis.stride.wrapping_mul(element_size) / element_size;
            packed = packed.wrapping_mul(axis.extent as isize);
        }
        let address = tensor.data.expose_provenance().wrapping_add(tensor.byte_offset as usize);
        let layout = Layout { address, element_size: element_size as usize, axes };
        let is_writable = flags & (READ_ONLY | IS_COPIED) == 0;
        Ok(Self { name, kind, location, layout, is_writable, _capsule: capsule.unbind() })
    }
}
