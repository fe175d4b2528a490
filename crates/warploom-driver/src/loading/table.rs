//! Tables of a loaded library's functions. A missing library or symbol is an error, never a panic.

use std::error::Error;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

/// A shared library. It is never unloaded, so pointers into it stay valid.
pub(crate) struct Library(ManuallyDrop<libloading::Library>);

/// The loader's own words, which name the file or the symbol.
fn explain(error: libloading::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}

impl Library {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: only the vendors' libraries and our own compiled kernels are opened, and loading them is harmless.
        unsafe { libloading::Library::new(path) }.map(|library| Self(ManuallyDrop::new(library))).map_err(explain)
    }

    /// The address of a symbol.
    ///
    /// # Safety
    ///
    /// `T` is a pointer of the symbol's true type.
    pub(crate) unsafe fn get<T: Copy>(&self, name: &str) -> Result<T, String> {
        // SAFETY: the caller vouches for the type, and the library outlives the copy.
        unsafe { self.0.get::<T>(name) }.map(|symbol| *symbol).map_err(explain)
    }

    /// The file that a symbol was loaded from.
    #[cfg(unix)]
    pub(crate) fn path_of(&self, name: &str) -> Option<PathBuf> {
        use std::ffi::{CStr, OsStr};
        use std::os::unix::ffi::OsStrExt;

        // SAFETY: any symbol is an address; `Dl_info` is plain data, and on success its name is a C string.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            let found = libc::dladdr(self.get(name).ok()?, &mut info) != 0 && !info.dli_fname.is_null();
            found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
        }
    }

    /// Elsewhere the search has already covered every folder that the loader knows.
    #[cfg(not(unix))]
    pub(crate) fn path_of(&self, _name: &str) -> Option<PathBuf> {
        None
    }
}

/// A call that did not return zero. It allocates nothing, because "not ready" is one of these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Status {
    pub(crate) call: &'static str,
    pub(crate) code: i32,
}

/// Declares a struct of C functions that return a status, with a checked method for each.
///
/// A row is `method(parameters) = ["name", ..]`, with one name for each library that the table can be loaded
/// from; `load` takes the column to use.
macro_rules! table {
    ($(#[$doc:meta])* $table:ident { $($method:ident($($parameter:ident: $type:ty),*) = $names:expr;)* }) => {
        $(#[$doc])*
        pub(crate) struct $table {
            $($method: (&'static str, unsafe extern "C" fn($($type),*) -> i32),)*
        }

        #[allow(clippy::too_many_arguments, reason = "the signatures are the vendors'")]
        impl $table {
            pub(crate) fn load(library: &$crate::loading::Library, column: usize) -> std::result::Result<Self, String> {
                // SAFETY: each row's types are those of the vendor's header.
                Ok(unsafe { Self { $($method: ($names[column], library.get($names[column])?),)* } })
            }

            /// Each function's name and the sizes of its parameters, to compare with the vendor's header.
            #[cfg(test)]
            #[allow(dead_code, reason = "not every library's header is at hand")]
            pub(crate) fn signatures(column: usize) -> Vec<(&'static str, Vec<usize>)> {
                vec![$(($names[column], vec![$(size_of::<$type>()),*])),*]
            }

            $(
                #[inline]
                pub(crate) unsafe fn $method(
                    &self,
                    $($parameter: $type),*
                ) -> std::result::Result<(), $crate::loading::Status> {
                    let (call, function) = self.$method;
                    // SAFETY: the caller keeps the C function's contract.
                    match unsafe { function($($parameter),*) } {
                        0 => Ok(()),
                        code => Err($crate::loading::Status { call, code }),
                    }
                }
            )*
        }
    };
}

pub(crate) use table;
