//! Finds the machine's GPUs, and says why one cannot be used.

use std::sync::{Arc, LazyLock};

use crate::gpu::{Cuda, Gpu, Hip, Runtime, Vendor};
use crate::memo::Memo;
use crate::{Driver, Error, Platform, Properties, Result};

static CUDA: LazyLock<Result<Runtime<Cuda>>> = LazyLock::new(Runtime::start);
static HIP: LazyLock<Result<Runtime<Hip>>> = LazyLock::new(Runtime::start);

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
/// This loads each device's compiler, to try it. To use a device, call [`open`], which does not.
///
/// # Errors
///
/// [`Error::Absent`] if the machine has no such hardware; [`Error::Unusable`] if it has, and the driver is
/// missing or broken.
pub fn probe(platform: Platform) -> Result<Vec<Probe>> {
    fn probe_all<V: Vendor>(runtime: &Result<Runtime<V>>) -> Result<Vec<Probe>> {
        let runtime = runtime.as_ref().map_err(Error::clone)?;
        let probe = |ordinal| {
            let properties = runtime.properties(ordinal)?;
            let compiler = runtime.compiler(&properties);
            let compiler =
                compiler.and_then(|compiler| compiler.check().map(|()| compiler.path().display().to_string()));
            Ok(Probe { properties, compiler })
        };
        (0..runtime.devices).map(probe).collect()
    }
    match platform {
        Platform::Cuda => probe_all(&CUDA),
        Platform::Hip => probe_all(&HIP),
        Platform::Emulated => Err(made_not_found()),
    }
}

/// Opens a device. Asking again gives the same driver, which lives until the process ends.
///
/// # Errors
///
/// Those of [`probe`]; also [`Error::Absent`] for an ordinal past the last, and [`Error::Unusable`] if
/// there is no compiler for the device.
pub fn open(platform: Platform, ordinal: usize) -> Result<Arc<dyn Driver>> {
    type Opened = Memo<(Platform, usize), Arc<dyn Driver>>;
    static OPENED: LazyLock<Opened> = LazyLock::new(Memo::default);

    fn open_one<V: Vendor>(runtime: &'static Result<Runtime<V>>, ordinal: usize) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(Gpu::open(runtime.as_ref().map_err(Error::clone)?, ordinal)?))
    }
    OPENED.get_or_make((platform, ordinal), || match platform {
        Platform::Cuda => open_one(&CUDA, ordinal),
        Platform::Hip => open_one(&HIP, ordinal),
        Platform::Emulated => Err(made_not_found()),
    })
}

fn made_not_found() -> Error {
    Error::Absent { platform: Platform::Emulated, reason: "it is made by `emulated::open`, not found".into() }
}
