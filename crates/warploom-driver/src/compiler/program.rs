//! One run of NVRTC or hipRTC, whose calls mirror each other.

use std::ffi::{CString, c_char};
use std::ptr;

use crate::cache::Output;
use crate::loading::{Status, table};

table! {
    /// Column 0 is NVRTC and column 1 is hipRTC.
    Calls {
        create(program: *mut usize, text: *const c_char, name: *const c_char, header_count: i32,
            headers: *const *const c_char, header_names: *const *const c_char)
            = ["nvrtcCreateProgram", "hiprtcCreateProgram"];
        compile(program: usize, option_count: i32, options: *const *const c_char)
            = ["nvrtcCompileProgram", "hiprtcCompileProgram"];
        log_size(program: usize, bytes: *mut usize) = ["nvrtcGetProgramLogSize", "hiprtcGetProgramLogSize"];
        log(program: usize, log: *mut u8) = ["nvrtcGetProgramLog", "hiprtcGetProgramLog"];
        image_size(program: usize, bytes: *mut usize) = ["nvrtcGetCUBINSize", "hiprtcGetCodeSize"];
        image(program: usize, image: *mut u8) = ["nvrtcGetCUBIN", "hiprtcGetCode"];
        destroy(program: *mut usize) = ["nvrtcDestroyProgram", "hiprtcDestroyProgram"];
    }
}

/// A compiler's library, known to accept the architecture.
pub(super) struct Loaded {
    pub(super) calls: Calls,
    /// Options that depend on the library's version and do not change the code.
    pub(super) own_options: Vec<String>,
}

fn describe(Status { call, code }: Status) -> String {
    format!("{call} failed with error {code}")
}

impl Loaded {
    /// The error is the compiler's log.
    pub(super) fn compile(&self, text: &str, options: &[String]) -> Result<Output, String> {
        let terminated = |text: &str| CString::new(text).map_err(|error| error.to_string());
        let text = terminated(text)?;
        let options = options.iter().chain(&self.own_options).map(|option| terminated(option));
        let options = options.collect::<Result<Vec<_>, _>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let mut program = 0;
        // SAFETY: the strings are terminated and outlive the program, which is destroyed once, after its last use.
        unsafe {
            let name = c"warploom.cu".as_ptr();
            self.calls.create(&mut program, text.as_ptr(), name, 0, ptr::null(), ptr::null()).map_err(describe)?;
            let compiled = self.calls.compile(program, options.len() as i32, options.as_ptr());
            let log = self.read(program, Calls::log_size, Calls::log).unwrap_or_default();
            let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
            let image = compiled.and_then(|()| self.read(program, Calls::image_size, Calls::image));
            let _ = self.calls.destroy(&mut program);
            match image {
                Ok(image) => Ok(Output { image, log }),
                Err(status) => Err(format!("{log}\n{}", describe(status))),
            }
        }
    }

    /// Reads one of a live program's results, by the pair of calls that give its size and its bytes.
    unsafe fn read(
        &self,
        program: usize,
        size: unsafe fn(&Calls, usize, *mut usize) -> Result<(), Status>,
        copy: unsafe fn(&Calls, usize, *mut u8) -> Result<(), Status>,
    ) -> Result<Vec<u8>, Status> {
        let mut length = 0;
        // SAFETY: the program is live, and the buffer has the size asked for, with room for a terminator.
        unsafe {
            size(&self.calls, program, &mut length)?;
            let mut bytes = vec![0; length + 1];
            copy(&self.calls, program, bytes.as_mut_ptr())?;
            bytes.truncate(length);
            Ok(bytes)
        }
    }
}
