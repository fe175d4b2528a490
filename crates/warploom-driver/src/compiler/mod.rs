//! NVRTC and hipRTC, which compile for a GPU without needing one.

mod hiprtc;
mod nvrtc;
mod program;
mod report;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use hiprtc::{rocm_folders, wave_width as amd_wave_width};
use program::Loaded;

use crate::cache::{self, Key, Output};
use crate::{Error, Platform, Resources, Result, Source, dialect};

/// A vendor's run-time compiler, set to one architecture.
///
/// Its library is loaded only when a kernel is missing from the disk cache.
///
/// ```no_run
/// use warploom_driver::{Compiler, Source};
///
/// let text = "struct Arguments { f32* x; }; WL_KERNEL(clear, Arguments, 256, 0) { arguments.x[wl::thread()] = 0; }";
/// let binary = Compiler::find("gfx942")?.compile(&Source::new(text, "clear"))?;
/// assert_eq!(binary.resources.spill_bytes, 0);
/// # Ok::<(), warploom_driver::Error>(())
/// ```
pub struct Compiler {
    platform: Platform,
    architecture: String,
    path: PathBuf,
    loaded: OnceLock<Result<Loaded>>,
}

/// A compiled kernel.
#[derive(Clone, Debug)]
pub struct Binary {
    /// A CUBIN or an AMD code object. Both are ELF files.
    pub image: Vec<u8>,
    /// What the kernel uses.
    pub resources: Resources,
    /// Whether it came from the disk cache.
    pub cached: bool,
}

impl Compiler {
    /// Finds NVRTC for an architecture such as `sm_90`, or hipRTC for one such as `gfx90a`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a name of neither form; [`Error::Unusable`] if the library is not found.
    pub fn find(architecture: &str) -> Result<Self> {
        Self::find_for_driver(architecture, i32::MAX)
    }

    /// The same, for a CUDA driver of this version, which cannot load what a later major version compiles.
    pub(crate) fn find_for_driver(architecture: &str, driver_version: i32) -> Result<Self> {
        let is_plain = architecture.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:+-".contains(&byte));
        let (platform, path) = match nvrtc::capability(architecture) {
            Some(capability) => (Platform::Cuda, nvrtc::find(capability, driver_version)?),
            None if is_plain && architecture.starts_with("gfx") => (Platform::Hip, hiprtc::find()?),
            None => {
                return Err(Error::Invalid(format!("{architecture:?} is not an architecture like sm_90 or gfx90a")));
            }
        };
        Ok(Self { platform, architecture: architecture.to_owned(), path, loaded: OnceLock::new() })
    }

    /// The compiler's shared library.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Loads the library now.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`] if it does not load, or does not know the architecture.
    pub fn check(&self) -> Result<()> {
        self.load().map(drop)
    }

    /// Compiles a kernel, or takes it from the disk cache.
    ///
    /// # Errors
    ///
    /// Those of [`Compiler::check`], and [`Error::Compile`].
    pub fn compile(&self, source: &Source<'_>) -> Result<Binary> {
        let (output, cached) = self.run(&dialect::program(self.platform, source)?, source)?;
        let resources = self.resources(&output, &dialect::symbol(source.entry), source)?;
        Ok(Binary { image: output.image, resources, cached })
    }

    /// Says what each source would use, or why it does not compile. The sources share a run of the compiler,
    /// which is much faster than one run each.
    pub fn survey(&self, sources: &[Source<'_>]) -> Vec<Result<Resources>> {
        let together = |first: &Source<'_>| {
            let (program, symbols) = dialect::batch(self.platform, sources).ok()?;
            let (output, _) = self.run(&program, first).ok()?;
            Some(symbols.iter().zip(sources).map(|(symbol, source)| self.resources(&output, symbol, source)).collect())
        };
        match sources {
            [] => Vec::new(),
            [only] => vec![self.compile(only).map(|binary| binary.resources)],
            [first, ..] => {
                let alike = sources.iter().all(|source| source.contract == first.contract);
                alike.then(|| together(first)).flatten().unwrap_or_else(|| {
                    let (left, right) = sources.split_at(sources.len() / 2);
                    [self.survey(left), self.survey(right)].concat()
                })
            }
        }
    }

    /// Does `work`. If the first kernel will have to be compiled, another thread starts the compiler meanwhile.
    pub(crate) fn starting_during<R>(&self, work: impl FnOnce() -> R) -> R {
        // NVRTC sets most of itself up in its first run. A failure here comes again with the first kernel.
        let start = || match self.load() {
            Ok(loaded) if self.platform == Platform::Cuda => {
                drop(loaded.compile("__global__ void nothing() {}", &nvrtc::options(&self.architecture, false)));
            }
            _ => {}
        };
        std::thread::scope(|scope| {
            if cache::is_empty() {
                drop(std::thread::Builder::new().spawn_scoped(scope, start));
            }
            work()
        })
    }

    fn load(&self) -> Result<&Loaded> {
        let load = || match self.platform {
            Platform::Cuda => nvrtc::load(&self.path, &self.architecture),
            _ => hiprtc::load(&self.path, &self.architecture),
        };
        self.loaded.get_or_init(load).as_ref().map_err(Error::clone)
    }

    fn run(&self, program: &str, source: &Source<'_>) -> Result<(Output, bool)> {
        let options = match self.platform {
            Platform::Cuda => nvrtc::options(&self.architecture, source.contract),
            _ => hiprtc::options(&self.architecture, source.contract),
        };
        cache::get_or_compile(Key::of_compilation(&self.path, &options, program), || {
            self.load()?.compile(program, &options).map_err(|log| self.refusal(source, log))
        })
    }

    fn resources(&self, output: &Output, symbol: &str, source: &Source<'_>) -> Result<Resources> {
        let resources = match self.platform {
            Platform::Cuda => report::from_ptxas(&output.log, symbol),
            _ => report::from_llvm(&output.log, symbol),
        };
        // A compiler that words its report differently still gives a kernel that runs.
        let exported = || output.image.windows(symbol.len()).any(|window| window == symbol.as_bytes());
        resources
            .or_else(|| exported().then(Resources::default))
            .ok_or_else(|| self.refusal(source, "the source has no WL_KERNEL of that name".into()))
    }

    fn refusal(&self, source: &Source<'_>, log: String) -> Error {
        Error::Compile { entry: source.entry.to_owned(), architecture: self.architecture.clone(), log }
    }
}
