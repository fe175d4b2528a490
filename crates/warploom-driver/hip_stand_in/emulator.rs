//! The emulated device behind a C interface, for the stand-in of the HIP runtime. `emulator.h` declares it.
#![allow(clippy::missing_safety_doc, reason = "each function has the contract of the `Driver` method it calls")]

use std::ffi::{CStr, CString, c_char};
use std::sync::{Arc, LazyLock};
use std::{env, ptr, slice};

use warploom_driver::emulated::{self, Options};
use warploom_driver::{Address, Command, Driver, Function, Launch, Result, Source, Stream};

static DEVICE: LazyLock<Arc<dyn Driver>> = LazyLock::new(|| {
    let mut options = Options::new(64, 3);
    if let Ok(bytes) = env::var("HIP_STAND_IN_MEMORY") {
        options.memory_bytes = bytes.parse().expect("HIP_STAND_IN_MEMORY is a number of bytes");
    }
    emulated::open(options).unwrap_or_else(|error| panic!("{error}"))
});

/// What the stand-in reports of the device.
#[repr(C)]
pub struct Shape {
    wave_width: u32,
    multiprocessors: u32,
    max_block: u32,
    max_scratch_bytes: u32,
    free_bytes: u64,
    total_bytes: u64,
}

/// A compiled kernel.
#[repr(C)]
pub struct Compiled {
    function: Function,
    argument_bytes: usize,
    max_threads: u32,
    shared_bytes: u32,
}

/// Null for success, or the error's text, which is never freed.
fn message(result: Result<()>) -> *const c_char {
    result.map_or_else(
        |error| CString::new(error.to_string()).unwrap_or_default().into_raw().cast_const(),
        |()| ptr::null(),
    )
}

unsafe fn submit(command: Command<'_>) -> *const c_char {
    // SAFETY: the caller's contract.
    message(unsafe { DEVICE.submit(&command, Stream::NULL) })
}

/// Describes the device.
#[unsafe(no_mangle)]
pub extern "C" fn emulator_shape() -> Shape {
    let (limits, memory) = (DEVICE.properties().limits, DEVICE.memory().expect("the emulated device always answers"));
    Shape {
        wave_width: limits.wave_width,
        multiprocessors: limits.multiprocessors,
        max_block: limits.max_block,
        max_scratch_bytes: limits.max_scratch_bytes,
        free_bytes: memory.free_bytes,
        total_bytes: memory.total_bytes,
    }
}

/// Allocates, or gives 0.
#[unsafe(no_mangle)]
pub extern "C" fn emulator_allocate(bytes: usize) -> Address {
    // SAFETY: the null stream is always live.
    unsafe { DEVICE.allocate(bytes, Stream::NULL) }.unwrap_or(0)
}

/// Frees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn emulator_free(address: Address) -> *const c_char {
    // SAFETY: the caller's contract.
    message(unsafe { DEVICE.free(address, Stream::NULL) })
}

/// Copies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn emulator_copy(to: Address, from: Address, bytes: usize) -> *const c_char {
    // SAFETY: the caller's contract.
    unsafe { submit(Command::Copy { to, from, bytes }) }
}

/// Fills.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn emulator_fill(to: Address, value: u8, bytes: usize) -> *const c_char {
    // SAFETY: the caller's contract.
    unsafe { submit(Command::Fill { to, value, bytes }) }
}

/// Compiles a source without its prelude.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn emulator_compile(
    text: *const c_char,
    entry: *const c_char,
    out: *mut Compiled,
) -> *const c_char {
    // SAFETY: the caller gives two C strings and a place for the result; the function is the emulated device's.
    unsafe {
        let [text, entry] = [text, entry].map(|text| CStr::from_ptr(text).to_string_lossy());
        message(DEVICE.compile(&Source::new(&text, &entry)).map(|kernel| {
            out.write(Compiled {
                function: kernel.function,
                argument_bytes: emulated::argument_bytes(kernel.function),
                max_threads: kernel.max_threads,
                shared_bytes: kernel.resources.shared_bytes,
            });
        }))
    }
}

/// Runs a kernel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn emulator_launch(
    kernel: &Compiled,
    grid: u32,
    block: u32,
    scratch_bytes: u32,
    arguments: *const u8,
) -> *const c_char {
    // SAFETY: the caller's contract, and `arguments` holds the kernel's whole struct.
    unsafe {
        let arguments = slice::from_raw_parts(arguments, kernel.argument_bytes);
        submit(Command::Launch(Launch { function: kernel.function, grid, block, scratch_bytes, arguments }))
    }
}
