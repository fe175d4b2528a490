//! Where hipRTC lives, and the options that make it compute what Rust does.

use std::env;
use std::ffi::{CString, c_char};
use std::path::{Path, PathBuf};

use super::program::{Calls, Loaded};
use crate::loading::{Library, Search, siblings, table, toolkit_folders};
use crate::{Error, Platform, Result};

table! {
    /// The code object manager, which is the compiler behind hipRTC.
    Manager {
        describe_target(name: *const c_char, description: *mut u64) = ["amd_comgr_get_isa_metadata"];
        destroy_description(description: u64) = ["amd_comgr_destroy_metadata"];
    }
}

/// Where ROCm's libraries are, if they are not on the library path.
pub(crate) fn rocm_folders() -> Vec<PathBuf> {
    let mut folders = toolkit_folders(&["ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"], "/opt/rocm");
    folders.extend([format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into(), "/usr/lib64".into()]);
    folders
}

/// The width that HIP compiles for: 64 up to gfx9 (the Instinct cards), and 32 from gfx10 on.
pub(crate) fn wave_width(architecture: &str) -> u32 {
    let model = architecture.trim_start_matches("gfx");
    if model.starts_with('1') { 32 } else { 64 }
}

fn unusable(problem: String, cure: &str) -> Error {
    Error::Unusable { platform: Platform::Hip, problem, cure: cure.to_owned() }
}

fn broken(problem: String) -> Error {
    unusable(problem, "install ROCm 6 or 7, or set ROCM_PATH to its folder or WARPLOOM_HIPRTC to the library's path")
}

pub(super) fn find() -> Result<PathBuf> {
    let names = &["libhiprtc.so.7", "libhiprtc.so.6"];
    Search { variable: "WARPLOOM_HIPRTC", names, folders: rocm_folders(), symbol: "hiprtcVersion" }
        .find()
        .map_err(broken)
}

/// hipRTC ends the process if it cannot load the manager, or is given a target that the manager does not know.
/// So both are tried here first.
pub(super) fn load(path: &Path, architecture: &str) -> Result<Loaded> {
    let library = Library::open(path).map_err(broken)?;
    let calls = Calls::load(&library, 1).map_err(broken)?;
    let manager = Manager::load(&library, 0).ok().or_else(|| {
        let beside = siblings(path.parent()?, "libamd_comgr.so.");
        let mut paths = beside.into_iter().chain(["libamd_comgr.so.3", "libamd_comgr.so.2"].map(PathBuf::from));
        paths.find_map(|path| Manager::load(&Library::open(&path).ok()?, 0).ok())
    });
    let manager =
        manager.ok_or_else(|| broken(format!("libamd_comgr, which {} needs, did not load", path.display())))?;
    let target = CString::new(format!("amdgcn-amd-amdhsa--{architecture}")).unwrap_or_default();
    let mut description = 0;
    // SAFETY: the name is a C string, and only a description that was made is destroyed.
    let known = unsafe {
        manager
            .describe_target(target.as_ptr(), &mut description)
            .and_then(|()| manager.destroy_description(description))
    };
    if known.is_err() {
        let problem = format!("hipRTC ({}) does not know {architecture}", path.display());
        return Err(unusable(problem, "install a version of ROCm that supports this GPU"));
    }
    Ok(Loaded { calls, own_options: Vec::new() })
}

pub(super) fn options(architecture: &str, contract: bool) -> Vec<String> {
    let fixed = [
        "-std=c++17",
        "-fno-gpu-flush-denormals-to-zero",
        "-fhip-fp32-correctly-rounded-divide-sqrt",
        "-fno-strict-aliasing",
        "-Rpass-analysis=kernel-resource-usage",
        "-fno-caret-diagnostics",
        "-w",
        if contract { "-ffp-contract=fast" } else { "-ffp-contract=off" },
    ];
    let chosen = [format!("--offload-arch={architecture}"), format!("-DWL_WAVE_WIDTH={}", wave_width(architecture))];
    fixed.map(String::from).into_iter().chain(chosen).collect()
}
