//! A device with a stream, wrapped just enough for the tests to be safe code.

use std::cell::RefCell;
use std::io::Write;
use std::sync::Arc;
use std::{env, io};

use bytemuck::Pod;
use warploom_driver::emulated::{self, Options};
use warploom_driver::{Address, Command, Driver, Error, Kernel, Launch, Platform, Result, Source, Stream};

/// What every test kernel's source starts with.
const ARGUMENTS: &str = "struct Arguments { void* a; void* b; u64 n; };\n";

/// Says that a tool is missing, past the test harness's capture; with `WARPLOOM_REQUIRE_TOOLS=1` that is a failure.
pub fn skip(error: &Error) {
    assert!(env::var("WARPLOOM_REQUIRE_TOOLS").as_deref() != Ok("1"), "{error}");
    let _ = writeln!(io::stderr(), "skipped: {error}");
}

/// Whether the tests run under `hip_stand_in/run`, where HIP's runtime and hipRTC are both stand-ins.
pub fn on_stand_in() -> bool {
    env::var_os("HIP_STAND_IN_DEVICES").is_some()
}

/// A kernel called `test` with this body, in which `a` and `b` point to `element`s and `i` is the global thread.
pub fn kernel(element: &str, body: &str) -> String {
    format!(
        "{ARGUMENTS}WL_KERNEL(test, Arguments, 256, 0) {{\n\
         typedef {element} T; T* a = (T*)arguments.a; T* b = (T*)arguments.b; u64 n = arguments.n;\n\
         u32 i = wl::block() * wl::threads() + wl::thread();\n{body}\n}}"
    )
}

pub struct Bench {
    pub driver: Arc<dyn Driver>,
    pub stream: Stream,
    allocations: RefCell<Vec<Address>>,
}

impl Bench {
    pub fn new(driver: Arc<dyn Driver>) -> Self {
        Self { stream: driver.create_stream().unwrap(), driver, allocations: RefCell::default() }
    }

    pub fn emulated(options: Options) -> Option<Self> {
        emulated::open(options).inspect_err(skip).ok().map(Self::new)
    }

    pub fn all() -> Vec<Self> {
        let gpus = [Platform::Cuda, Platform::Hip].map(|platform| match warploom_driver::open(platform, 0) {
            Err(Error::Absent { .. }) => None,
            opened => opened.inspect_err(skip).ok().map(Self::new),
        });
        let emulated = [Options::new(32, 1), Options::new(64, 3)].map(Self::emulated);
        emulated.into_iter().chain(gpus).flatten().collect()
    }

    pub fn name(&self) -> &str {
        &self.driver.properties().name
    }

    pub fn wave_width(&self) -> u32 {
        self.driver.properties().limits.wave_width
    }

    pub fn allocate(&self, bytes: usize) -> Result<Address> {
        // SAFETY: the stream is live.
        unsafe { self.driver.allocate(bytes, self.stream) }
            .inspect(|&address| self.allocations.borrow_mut().push(address))
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Address {
        let address = self.allocate(size_of_val(values)).unwrap();
        // SAFETY: the allocation has the slice's size.
        unsafe { self.driver.upload(address, values.as_ptr().cast(), size_of_val(values), self.stream) }.unwrap();
        address
    }

    pub fn download<T: Pod>(&self, address: Address, count: usize) -> Vec<T> {
        let mut values = vec![T::zeroed(); count];
        // SAFETY: the tests read no more than they allocated.
        unsafe { self.driver.download(values.as_mut_ptr().cast(), address, count * size_of::<T>(), self.stream) }
            .unwrap();
        values
    }

    pub fn compile(&self, text: &str) -> Kernel {
        self.driver.compile(&Source::new(text, "test")).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn submit(&self, command: Command<'_>) -> Result<()> {
        // SAFETY: the tests' commands stay within their allocations, or within the emulated device's guard zones.
        unsafe { self.driver.submit(&command, self.stream) }
    }

    /// Runs a kernel on copies of `a` and `b`, with `n` the length of `a`, and gives the new `b`.
    pub fn run<T: Pod>(&self, text: &str, [grid, block]: [u32; 2], a: &[T], b: &[T]) -> Result<Vec<T>> {
        let arguments = [self.upload(a), self.upload(b), a.len() as u64];
        self.submit(Command::Launch(launch(&self.compile(text), [grid, block], &arguments)))?;
        Ok(self.download(arguments[1], b.len()))
    }
}

pub fn launch<'a>(kernel: &Kernel, [grid, block]: [u32; 2], arguments: &'a [u64; 3]) -> Launch<'a> {
    let arguments = bytemuck::cast_slice(arguments);
    Launch { function: kernel.function, grid, block, scratch_bytes: 0, arguments }
}

impl Drop for Bench {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the stream and of each allocation.
        unsafe {
            self.allocations.take().into_iter().for_each(|address| _ = self.driver.free(address, self.stream));
            self.driver.destroy_stream(self.stream);
        }
    }
}
