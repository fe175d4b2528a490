//! Builds a kernel with the host's C++ compiler, and loads it.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;
use std::{env, fs, io, slice};

use libloading::os::unix::{Library as GlobalLibrary, RTLD_GLOBAL, RTLD_NOW};

use super::context::{Context, Entry};
use super::unusable;
use crate::cache::{self, Key, Output};
use crate::loading::Library;
use crate::memo::Memo;
use crate::{Error, Platform, Result, Source, dialect};

/// No library is linked, which saves time: the prelude is the sanitizer's runtime, and the process has the rest.
const OPTIONS: &str = "-std=c++17 -shared -fPIC -nostdlib -pipe -w -s -fvisibility=hidden -fno-exceptions -fno-rtti \
    -fno-asynchronous-unwind-tables -fno-threadsafe-statics -fno-stack-protector -fno-math-errno -ffp-contract=off \
    -fno-strict-aliasing -fno-sanitize-recover=all -fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,\
    bounds,null,alignment,float-cast-overflow,bool,enum,unreachable,return";

/// Most kernels of a test suite run for less time than optimising them takes. One that has run this long, or is
/// about to run this many threads, is built again with optimisation.
const HOT_TIME: Duration = Duration::from_millis(200);
const HOT_THREADS: u64 = 1 << 21;

/// The host's C++ compiler.
pub(super) fn compiler() -> Result<&'static Path> {
    static FOUND: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
        let cure = "install g++ or clang++, or set WARPLOOM_CXX to one";
        // Kernels call the math library, which a Rust program need not have loaded.
        // SAFETY: loading it is harmless.
        let math = unsafe { GlobalLibrary::open(Some("libm.so.6"), RTLD_NOW | RTLD_GLOBAL) };
        std::mem::forget(math);
        let chosen = env::var("WARPLOOM_CXX").ok().filter(|name| !name.is_empty());
        let names = chosen.as_deref().map_or(vec!["c++", "g++", "clang++"], |name| vec![name]);
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let mut paths = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        paths.find(|path| path.is_file()).ok_or_else(|| unusable(format!("{} was not found", names.join(" or ")), cure))
    });
    FOUND.as_deref().map_err(Error::clone)
}

/// A kernel's shared object.
pub(super) struct Build {
    pub(super) entry: Entry,
    pub(super) argument_bytes: usize,
    pub(super) argument_alignment: usize,
    pub(super) max_threads: u32,
    pub(super) cached: bool,
    /// The size of its thread-local storage, which holds the pointer to the context and then the `WL_SHARED` variables.
    pub(super) shared_bytes: usize,
    context_pointer: unsafe extern "C" fn() -> *mut *mut Context,
}

/// A kernel, shared by all emulated devices.
pub(super) struct Module {
    pub(super) name: String,
    program: String,
    pub(super) quick: Build,
    optimised: OnceLock<Option<Build>>,
    run_nanoseconds: AtomicU64,
}

impl Module {
    pub(super) fn get(source: &Source<'_>) -> Result<&'static Self> {
        static MODULES: LazyLock<Memo<Key, &'static Module>> = LazyLock::new(Memo::default);
        MODULES.get_or_make(dialect::register(source)?, || {
            let (name, program) = (source.entry.to_owned(), dialect::program(Platform::Emulated, source)?);
            let quick = Build::new(&name, &program, "-O0")?;
            let (optimised, run_nanoseconds) = Default::default();
            Ok(Box::leak(Box::new(Self { name, program, quick, optimised, run_nanoseconds })))
        })
    }

    /// The build to run this many threads with.
    pub(super) fn build_for(&self, threads: u64) -> &Build {
        let run_time = Duration::from_nanos(self.run_nanoseconds.load(Ordering::Relaxed));
        if threads >= HOT_THREADS || run_time >= HOT_TIME {
            self.optimised.get_or_init(|| Build::new(&self.name, &self.program, "-O1").ok());
        }
        self.optimised.get().and_then(Option::as_ref).unwrap_or(&self.quick)
    }

    pub(super) fn ran_for(&self, time: Duration) {
        self.run_nanoseconds.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
    }
}

impl Build {
    fn new(name: &str, program: &str, optimisation: &str) -> Result<Self> {
        let refusal = |log| Error::Compile { entry: name.to_owned(), architecture: "the emulated device".into(), log };
        let broken = |error: io::Error| {
            unusable(format!("kernel `{name}` could not be built: {error}"), "check the C++ compiler and TMPDIR")
        };
        let (compiler, folder) = (compiler()?, tempfile::tempdir().map_err(broken)?);
        let (text, object) = (folder.path().join("kernel.cpp"), folder.path().join("kernel.so"));
        let options: Vec<_> = OPTIONS.split(' ').chain([optimisation]).map(String::from).collect();
        let (output, cached) = cache::get_or_compile(Key::of_compilation(compiler, &options, program), || {
            fs::write(&text, program).map_err(broken)?;
            let run =
                Command::new(compiler).args(&options).arg(&text).arg("-o").arg(&object).output().map_err(broken)?;
            if !run.status.success() {
                return Err(refusal(format!("{}{}", String::from_utf8_lossy(&run.stderr), run.status)));
            }
            Ok(Output { image: fs::read(&object).map_err(broken)?, log: String::new() })
        })?;
        if cached {
            fs::write(&object, output.image).map_err(broken)?;
        }
        Self::load(&object, name, cached).map_err(refusal)
    }

    fn load(object: &Path, name: &str, cached: bool) -> Result<Self, String> {
        let library = Library::open(object)?;
        // SAFETY: these are the types that the prelude gives the symbols.
        unsafe {
            let entry = library.get(&dialect::symbol(name))?;
            let [bytes, alignment, max_threads] = *library.get::<*const [u32; 3]>("wl_shape")?;
            let context_pointer: unsafe extern "C" fn() -> *mut *mut Context = library.get("wl_context")?;
            // Variables with initial values come first, so the pointer is at the start if it is the only one.
            let storage = thread_local_storage(context_pointer as usize);
            let only_pointer = storage.filter(|&(initialised, _)| initialised == size_of::<usize>());
            let (_, shared_bytes) = only_pointer.ok_or("a WL_SHARED variable cannot have an initial value")?;
            Ok(Self {
                entry,
                argument_bytes: bytes as usize,
                argument_alignment: alignment as usize,
                max_threads,
                cached,
                shared_bytes,
                context_pointer,
            })
        }
    }

    /// Copies out the calling thread's `WL_SHARED` variables.
    pub(super) fn save_shared(&self, saved: &mut [u8]) {
        // SAFETY: the storage starts at the context pointer, and has the size that `load` found.
        saved.copy_from_slice(unsafe { slice::from_raw_parts((self.context_pointer)().cast(), self.shared_bytes) });
    }

    /// Replaces the calling thread's `WL_SHARED` variables, and tells the kernel where its context is.
    pub(super) fn restore_shared(&self, saved: &[u8], context: *mut Context) {
        // SAFETY: as for `save_shared`; no other thread can reach this thread's storage.
        unsafe {
            let storage = (self.context_pointer)();
            slice::from_raw_parts_mut(storage.cast(), self.shared_bytes).copy_from_slice(saved);
            *storage = context;
        }
    }
}

/// A search among the loaded objects for the one whose code holds an address.
struct Lookup {
    code: usize,
    /// The bytes of its thread-local storage that have initial values, and the bytes in all.
    storage: Option<(usize, usize)>,
}

fn thread_local_storage(code: usize) -> Option<(usize, usize)> {
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, lookup: *mut c_void) -> c_int {
        // SAFETY: the loader describes a live object with its program headers, and `lookup` is the one below.
        let (base, headers, lookup) = unsafe {
            let headers = slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            ((*object).dlpi_addr as usize, headers, &mut *lookup.cast::<Lookup>())
        };
        let segments = |kind| headers.iter().filter(move |header| header.p_type == kind);
        let offset = lookup.code.wrapping_sub(base) as _;
        let found = segments(libc::PT_LOAD).any(|it| (it.p_vaddr..it.p_vaddr + it.p_memsz).contains(&offset));
        if found {
            lookup.storage = segments(libc::PT_TLS).next().map(|it| (it.p_filesz as usize, it.p_memsz as usize));
        }
        found.into()
    }
    let mut lookup = Lookup { code, storage: None };
    // SAFETY: `visit` reads its last argument as a `Lookup`.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut lookup).cast()) };
    lookup.storage
}
