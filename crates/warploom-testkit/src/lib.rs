//! Runs one suite of tests on every device, and makes it visible when one is skipped.

mod mpirun;
mod random;

use std::io::Write;
use std::path::PathBuf;
use std::process::Termination;

pub use mpirun::mpirun;
pub use random::Random;
use warploom::{Device, DriverError, Error, Platform, Stream};

/// Turns each `fn name(stream: &Stream)` into the tests `name::{cpu, emulated32, emulated64, gpu}`.
///
/// A function may return a `Result`. A fault that it leaves unread fails the test.
#[macro_export]
macro_rules! on_every_device {
    ($($(#[$attribute:meta])* fn $name:ident($stream:ident: $ty:ty) $(-> $output:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        fn $name($stream: $ty) $(-> $output)? $body

        mod $name {
            $crate::on_every_device!(@tests $name: cpu emulated32 emulated64 gpu);
        }
    )*};
    (@tests $name:ident: $($device:ident)*) => {$(
        #[test]
        fn $device() {
            $crate::run(stringify!($device), super::$name);
        }
    )*};
}

/// Runs a test on a new stream of the device, if there is one.
#[doc(hidden)]
pub fn run<Outcome: Termination>(device_name: &str, test: fn(&Stream) -> Outcome) {
    let Some(device) = device(device_name) else { return };
    let stream = device.stream().expect("a stream can be made");
    assert!(test(&stream).report() == std::process::ExitCode::SUCCESS, "the test returned an error");
    stream.synchronize().expect("the test leaves no fault behind");
}

/// Opens `cpu`, `emulated32`, `emulated64` or `gpu`; if it is missing, the test is reported as skipped.
///
/// # Panics
///
/// If a GPU is present but unusable, or if there is no C++ compiler and `WARPLOOM_REQUIRE_TOOLS` is set.
pub fn device(name: &str) -> Option<Device> {
    let found = if name == "gpu" { Device::first_gpu() } else { name.parse().map(Some) };
    match found {
        Ok(Some(device)) => return Some(device),
        Ok(None) => skip("there is no GPU"),
        Err(error @ Error::Driver(DriverError::Unusable { .. })) if name != "gpu" => {
            skip_for_want_of_tool(&error.to_string())
        }
        Err(error) => panic!("{error}"),
    }
    None
}

/// Whether the stream's GPU is too slow for a test's largest sizes: it is imitated on the host, directly or behind the
/// stand-in for the HIP runtime, or `WARPLOOM_SMALL_TESTS` is set, as it may be under a sanitizer.
pub fn is_slow(stream: &Stream) -> bool {
    let is_imitated = |gpu: &warploom::Properties| gpu.platform == Platform::Emulated || gpu.name.contains("stand-in");
    stream
        .device()
        .properties()
        .is_some_and(|gpu| is_imitated(gpu) || std::env::var_os("WARPLOOM_SMALL_TESTS").is_some())
}

/// Asserts that a call failed, with a message that holds `words`.
#[track_caller]
pub fn assert_refused<T>(result: warploom::Result<T>, words: &str) {
    let message = result.err().expect("the call is refused").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// Says that the current test is skipped, past the harness's capture of output.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let line = format!("SKIPPED {}: {reason}\n", thread.name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
}

/// As [`skip`], where the reason is a missing compiler.
///
/// # Panics
///
/// If `WARPLOOM_REQUIRE_TOOLS` is set, as it is in CI.
pub fn skip_for_want_of_tool(reason: &str) {
    assert!(std::env::var_os("WARPLOOM_REQUIRE_TOOLS").is_none_or(|value| value == "0"), "{reason}");
    skip(reason);
}

/// The path of a test matrix, in `$WARPLOOM_SHARED/matrices` or beside the checkout in `shared/matrices`. If it is
/// missing, the test is reported as skipped.
pub fn matrix(name: &str) -> Option<PathBuf> {
    let beside = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let path = std::env::var_os("WARPLOOM_SHARED").map_or_else(beside, PathBuf::from).join("matrices").join(name);
    if !path.exists() {
        skip(&format!("{} is missing", path.display()));
        return None;
    }
    Some(path)
}
