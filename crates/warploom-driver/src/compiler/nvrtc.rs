//! Where NVRTC lives, and the options that make it compute what Rust does.

use std::env;
use std::path::{Path, PathBuf};

use super::program::{Calls, Loaded};
use crate::loading::{Library, Search, siblings, table, toolkit_folders};
use crate::{Error, Platform, Result};

const NAMES: [&str; 2] =
    if cfg!(windows) { ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"] } else { ["libnvrtc.so.13", "libnvrtc.so.12"] };
const BUILTINS: &str = if cfg!(windows) { "nvrtc-builtins64_" } else { "libnvrtc-builtins.so." };

table! {
    Queries {
        version(major: *mut i32, minor: *mut i32) = ["nvrtcVersion"];
        architecture_count(count: *mut i32) = ["nvrtcGetNumSupportedArchs"];
        architectures(capabilities: *mut u32) = ["nvrtcGetSupportedArchs"];
    }
}

/// The 90 of `sm_90`.
pub(super) fn capability(architecture: &str) -> Option<u32> {
    architecture.strip_prefix("sm_").filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

fn unusable(problem: String, cure: &str) -> Error {
    Error::Unusable { platform: Platform::Cuda, problem, cure: cure.to_owned() }
}

pub(super) fn find(capability: u32, driver_version: i32) -> Result<PathBuf> {
    if capability < 70 {
        return Err(unusable(format!("sm_{capability} is older than sm_70"), "use a Volta GPU or a later one"));
    }
    // NVRTC 13 dropped Volta, and a CUDA 12 driver cannot load its output.
    let (names, package) = match capability < 75 || driver_version < 13_000 {
        true => (&NAMES[1..], "nvidia-cuda-nvrtc-cu12"),
        false => (&NAMES[..], "nvidia-cuda-nvrtc"),
    };
    let mut folders = toolkit_folders(&["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"], "/usr/local/cuda");
    folders.extend(wheel_folders());
    folders.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    Search { variable: "WARPLOOM_NVRTC", names, folders, symbol: "nvrtcVersion" }.find().map_err(|problem| {
        let cure = format!(
            "install the CUDA toolkit, or `pip install {package}` in an active virtual environment, or set \
             WARPLOOM_NVRTC to the library's path"
        );
        unusable(problem, &cure)
    })
}

/// Where pip puts NVRTC in the active Python environment.
fn wheel_folders() -> impl Iterator<Item = PathBuf> {
    let roots = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let pythons = roots.flat_map(|root| siblings(&Path::new(&root).join("lib"), "python3"));
    pythons.flat_map(|python| {
        ["cu13", "cuda_nvrtc"].map(|name| python.join("site-packages/nvidia").join(name).join("lib"))
    })
}

pub(super) fn load(path: &Path, architecture: &str) -> Result<Loaded> {
    let broken = |problem| unusable(problem, "reinstall NVRTC 12 or 13, or set WARPLOOM_NVRTC to another copy");
    // NVRTC asks the loader for its builtins by name, which finds them off the library path only if they are loaded.
    for builtins in siblings(path.parent().unwrap_or(path), BUILTINS) {
        let _ = Library::open(&builtins);
    }
    let library = Library::open(path).map_err(broken)?;
    let (calls, queries) = (Calls::load(&library, 0).map_err(broken)?, Queries::load(&library, 0).map_err(broken)?);
    let (mut major, mut minor, mut count) = (0, 0, 0);
    // SAFETY: the list has the length that NVRTC asked for. A failed call leaves zeros, which are refused below.
    let known = unsafe {
        let _ = queries.version(&mut major, &mut minor).and_then(|()| queries.architecture_count(&mut count));
        let mut known = vec![0; count.max(0) as usize];
        if count > 0 {
            let _ = queries.architectures(known.as_mut_ptr());
        }
        known
    };
    if !capability(architecture).is_some_and(|capability| known.contains(&capability)) {
        let problem = format!("NVRTC {major}.{minor} ({}) does not know {architecture}", path.display());
        return Err(unusable(problem, "set WARPLOOM_NVRTC to a version that supports this GPU"));
    }
    // The first leaves out built-in declarations that no kernel uses. The second turns off NVRTC's own cache,
    // which repeats ours and loses the resource report.
    let own_options = [((12, 4), "--minimal"), ((12, 9), "--no-cache")];
    let own_options = own_options.iter().filter(|(since, _)| (major, minor) >= *since);
    Ok(Loaded { calls, own_options: own_options.map(|&(_, option)| option.to_owned()).collect() })
}

pub(super) fn options(architecture: &str, contract: bool) -> Vec<String> {
    let fixed = ["--std=c++17", "--ftz=false", "--prec-div=true", "--prec-sqrt=true", "--ptxas-options=-v", "-w"];
    let chosen = [format!("--gpu-architecture={architecture}"), format!("--fmad={contract}")];
    fixed.map(String::from).into_iter().chain(chosen).collect()
}
