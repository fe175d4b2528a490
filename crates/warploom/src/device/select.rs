//! Finds devices, and picks one by name or by merit.

use std::str::FromStr;
use std::sync::Mutex;

use warploom_driver::{self as driver, Platform, Properties};

use super::Device;
use crate::error::refuse;
use crate::sync::lock;
use crate::{Error, Result};

const PLATFORMS: [Platform; 2] = [Platform::Cuda, Platform::Hip];

/// One line of [`Device::survey`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What selects it, such as `cuda:0`; only the platform, if that has no device to show.
    pub name: String,
    /// A GPU's model and sizes. They are known even when it has no compiler.
    pub properties: Option<Properties>,
    /// The device, or why it cannot be used.
    pub device: Result<Device>,
}

impl Device {
    /// The device that `WARPLOOM_DEVICE` names; without that the first GPU, or else the CPU.
    ///
    /// # Errors
    ///
    /// A GPU that is present but unusable is an error that says how to cure it, never a quiet fall to the CPU.
    pub fn best() -> Result<Self> {
        if let Some(name) = std::env::var_os("WARPLOOM_DEVICE").filter(|name| !name.is_empty()) {
            return name.to_string_lossy().parse().map_err(|error| match error {
                Error::Invalid(message) => Error::Invalid(format!("WARPLOOM_DEVICE: {message}")),
                other => other,
            });
        }
        Ok(Self::first_gpu()?.unwrap_or(Self::cpu()))
    }

    /// The first real GPU, if the machine has one.
    pub fn first_gpu() -> Result<Option<Self>> {
        let mut unusable = None;
        for platform in PLATFORMS {
            match open(platform, 0) {
                Ok(device) => return Ok(Some(device)),
                Err(Error::Driver(driver::Error::Absent { .. })) => {}
                Err(error) => unusable = unusable.or(Some(error)),
            }
        }
        unusable.map_or(Ok(None), Err)
    }

    /// The CPU and every GPU, and for each platform without one the reason.
    pub fn survey() -> Vec<Finding> {
        let mut findings = vec![Finding { name: "cpu".into(), properties: None, device: Ok(Self::cpu()) }];
        for platform in PLATFORMS {
            match driver::probe(platform) {
                Ok(probes) => findings.extend(probes.into_iter().enumerate().map(|(ordinal, probe)| Finding {
                    name: format!("{platform}:{ordinal}"),
                    properties: Some(probe.properties),
                    device: open(platform, ordinal),
                })),
                Err(error) => {
                    findings.push(Finding { name: platform.to_string(), properties: None, device: Err(error.into()) });
                }
            }
        }
        findings
    }
}

impl FromStr for Device {
    type Err = Error;

    /// Opens `cpu`, `cuda[:N]` or `hip[:N]`; with the `emulated` feature also `emulated32` or `emulated64`.
    fn from_str(name: &str) -> Result<Self> {
        let (family, ordinal) = name.split_once(':').unwrap_or((name, "0"));
        match (name, family, ordinal.parse()) {
            ("cpu", ..) => Ok(Self::cpu()),
            ("emulated32", ..) => open(Platform::Emulated, 32),
            ("emulated64", ..) => open(Platform::Emulated, 64),
            (_, "cuda", Ok(ordinal)) => open(Platform::Cuda, ordinal),
            (_, "hip", Ok(ordinal)) => open(Platform::Hip, ordinal),
            _ => refuse!("{name:?} is not a device; write cpu, cuda, cuda:N, hip or hip:N"),
        }
    }
}

/// Opens each device once, so that its name always means the same memory. An emulated one goes by wave width.
fn open(platform: Platform, number: usize) -> Result<Device> {
    static OPEN: Mutex<Vec<(Platform, usize, Device)>> = Mutex::new(Vec::new());
    let mut open = lock(&OPEN);
    if let Some((.., device)) = open.iter().find(|entry| (entry.0, entry.1) == (platform, number)) {
        return Ok(device.clone());
    }
    let device = match platform {
        // One width interleaves several blocks and the other runs them one by one, so that tests see both.
        #[cfg(feature = "emulated")]
        Platform::Emulated => {
            Device::emulated(driver::emulated::Options::new(number as u32, if number == 32 { 3 } else { 1 }))?
        }
        #[cfg(not(feature = "emulated"))]
        Platform::Emulated => refuse!("the emulated device is for tests; it needs Warploom's `emulated` feature"),
        _ => Device::from_driver(driver::open(platform, number)?),
    };
    open.push((platform, number, device.clone()));
    Ok(device)
}
