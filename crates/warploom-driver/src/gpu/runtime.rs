//! Starts a vendor's library and describes its devices, or says why it cannot.

use std::path::Path;
use std::sync::Mutex;
use std::{env, fs};

use super::calls::{Calls, output, text};
use super::constants::{self, Attribute, INVALID_DEVICE, NO_DEVICE};
use super::vendor::Vendor;
use crate::compiler::amd_wave_width;
use crate::loading::{Library, Status};
use crate::{Compiler, Error, Limits, Platform, Properties, Result};

/// What the toolkit's link-time stub of the CUDA driver returns.
const STUB_LIBRARY: i32 = 34;

/// A vendor's library, loaded and started, with at least one device.
pub(crate) struct Runtime<V> {
    pub(super) calls: Calls,
    pub(super) vendor: V,
    version: i32,
    pub(crate) devices: usize,
    /// Held while a graph is captured. Waiting for a whole device at that time is an error, and on HIP it is one
    /// whichever device the graph is for.
    pub(super) capture: Mutex<()>,
}

/// Whether the PCI bus has a display controller or an accelerator of this maker.
fn is_on_bus(bus: &Path, vendor: &str) -> bool {
    fs::read_dir(bus).into_iter().flatten().flatten().any(|device| {
        let read = |name| fs::read_to_string(device.path().join(name)).unwrap_or_default();
        read("vendor").trim() == vendor && ["0x03", "0x12"].iter().any(|class| read("class").starts_with(class))
    })
}

impl<V: Vendor> Runtime<V> {
    fn unusable(problem: String) -> Error {
        Error::Unusable { platform: V::PLATFORM, problem, cure: V::CURE.to_owned() }
    }

    /// The error for a platform that offers no device: it matters only if the hardware is there and is not hidden.
    fn nothing(reason: String) -> Error {
        let platform = V::PLATFORM;
        let hides = |value: &str| value.is_empty() || value.starts_with('-');
        if let Some(name) = V::VISIBILITY.iter().find(|name| env::var(name).is_ok_and(|value| hides(&value))) {
            return Error::Absent { platform, reason: format!("{name} hides them all") };
        }
        if Path::new(V::DEVICE_FILE).exists() || is_on_bus(Path::new("/sys/bus/pci/devices"), V::PCI_VENDOR) {
            return Self::unusable(format!("the machine has such a GPU, but {reason}"));
        }
        Error::Absent { platform, reason }
    }

    pub(crate) fn start() -> Result<Self> {
        let search = V::search();
        // A library that the user named is meant to work, whatever hardware is to be seen.
        let named = env::var_os(search.variable).is_some_and(|value| !value.is_empty());
        let broken = if named { Self::unusable } else { Self::nothing };
        let path = search.find().map_err(broken)?;
        let library = Library::open(&path).map_err(broken)?;
        let calls = Calls::load(&library, V::COLUMN).map_err(broken)?;
        let vendor = V::load(&library).map_err(broken)?;
        // SAFETY: the calls write one integer each.
        let started = unsafe {
            calls.init(0).and_then(|()| Ok((output(|at| calls.version(at))?, output(|at| calls.device_count(at))?)))
        };
        match started {
            Ok((_, ..=0)) | Err(Status { code: NO_DEVICE | INVALID_DEVICE | STUB_LIBRARY, .. }) => {
                Err(Self::nothing(format!("{} finds no device", path.display())))
            }
            Err(status) => Err(Self::unusable(calls.explain(status).to_string())),
            Ok((version, _)) if version < V::OLDEST_VERSION => {
                Err(Self::unusable(format!("{} is too old (version {version})", path.display())))
            }
            Ok((version, devices)) => {
                Ok(Self { calls, vendor, version, devices: devices as usize, capture: Mutex::default() })
            }
        }
    }

    /// The library's own number for a device.
    pub(super) fn device(&self, ordinal: usize) -> Result<i32, Status> {
        // SAFETY: the call writes one integer, and checks the ordinal.
        output(|device| unsafe { self.calls.device(device, ordinal as i32) })
    }

    fn attribute(&self, device: i32, attribute: Attribute) -> Result<u32, Status> {
        let (number, _) = attribute[V::COLUMN];
        // SAFETY: the call writes one integer.
        output(|value| unsafe { self.calls.device_attribute(value, number, device) }).map(|value| value as u32)
    }

    pub(crate) fn properties(&self, ordinal: usize) -> Result<Properties> {
        if ordinal >= self.devices {
            let reason = format!("there is no device {ordinal}; the last is {}", self.devices - 1);
            return Err(Error::Absent { platform: V::PLATFORM, reason });
        }
        self.read_properties(ordinal).map_err(|status| Self::unusable(self.calls.explain(status).to_string()))
    }

    fn read_properties(&self, ordinal: usize) -> Result<Properties, Status> {
        let device = self.device(ordinal)?;
        let read = |attribute| self.attribute(device, attribute);
        let mut name = [0; 256];
        // SAFETY: the first call writes at most the length it is given, and the second one size.
        let memory_bytes = unsafe {
            self.calls.device_name(name.as_mut_ptr(), name.len() as i32, device)?;
            output(|bytes| self.calls.device_memory(bytes, device))? as u64
        };
        let architecture = self.vendor.architecture(&self.calls, device)?;
        Ok(Properties {
            platform: V::PLATFORM,
            ordinal,
            // ROCm has no name for a card that is missing from its list.
            name: Some(text(&name)).filter(|name| !name.is_empty()).unwrap_or_else(|| architecture.clone()),
            architecture,
            memory_bytes,
            cache_bytes: read(constants::CACHE_BYTES)?.into(),
            limits: Limits {
                wave_width: read(constants::WAVE_WIDTH)?,
                multiprocessors: read(constants::MULTIPROCESSORS)?,
                max_threads_per_multiprocessor: read(constants::MAX_THREADS_PER_MULTIPROCESSOR)?,
                max_block: read(constants::MAX_BLOCK)?,
                max_grid: read(constants::MAX_GRID)?.min(i32::MAX as u32),
                max_grid_threads: V::MAX_GRID_THREADS,
                max_scratch_bytes: read(constants::MAX_SCRATCH_BYTES)?,
                max_argument_bytes: 4096,
            },
        })
    }

    /// The compiler for a device, if Warploom can use the device at all.
    pub(crate) fn compiler(&self, properties: &Properties) -> Result<Compiler> {
        let Properties { name, architecture, limits, .. } = properties;
        let refuse = |problem, cure: &str| Err(Error::Unusable { platform: V::PLATFORM, problem, cure: cure.into() });
        let compiler = Compiler::find_for_driver(architecture, self.version).or_else(|error| match error {
            Error::Invalid(problem) => refuse(problem, "use another GPU"),
            other => Err(other),
        })?;
        if V::PLATFORM == Platform::Hip && limits.wave_width != amd_wave_width(architecture) {
            let problem = format!("{name} has waves of {} lanes, which {architecture} should not", limits.wave_width);
            return refuse(problem, "unset HSA_OVERRIDE_GFX_VERSION");
        }
        Ok(compiler)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_makers_gpus_count_as_its_hardware() {
        let bus = tempfile::tempdir().unwrap();
        for (slot, vendor, class) in [("a", "0x10de\n", "0x040300\n"), ("b", "0x1002\n", "0x120000\n")] {
            let device = bus.path().join(slot);
            fs::create_dir(&device).unwrap();
            fs::write(device.join("vendor"), vendor).unwrap();
            fs::write(device.join("class"), class).unwrap();
        }
        assert!(is_on_bus(bus.path(), "0x1002"));
        assert!(!is_on_bus(bus.path(), "0x10de"), "an audio device is not a GPU");
        assert!(!is_on_bus(&bus.path().join("missing"), "0x1002"));
    }
}
