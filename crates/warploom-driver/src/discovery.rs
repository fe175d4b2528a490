//! Finds the machine's GPUs, and says why one cannot be used.

use std::sync::Arc;

use crate::{Driver, Error, Platform, Properties, Result};

/// A device that was found.
#[derive(Clone, Debug)]
pub struct Probe {
    /// What it is.
    pub properties: Properties,
    /// The compiler that its kernels would use (a path), or the [`Error::Unusable`] that says why none can.
    pub compiler: Result<String>,
}

/// Lists a platform's devices, by ordinal, without making a context on any. The list is never empty.
///
/// # Errors
///
/// [`Error::Absent`] if the machine has no such hardware; [`Error::Unusable`] if it has, and the driver is
/// missing or broken.
pub fn probe(platform: Platform) -> Result<Vec<Probe>> {
    Err(Error::Absent { platform, reason: "its back end is not built".into() })
}

/// Opens a device. Asking again gives the same driver, which lives until the process ends.
///
/// # Errors
///
/// Those of [`probe`]; also [`Error::Absent`] for an ordinal past the last, and [`Error::Unusable`] if
/// there is no compiler for the device.
pub fn open(platform: Platform, ordinal: usize) -> Result<Arc<dyn Driver>> {
    Err(Error::Absent { platform, reason: format!("there is no device {ordinal}") })
}
