//! Runs work without the interpreter's lock, in a way that a forked child survives.
//!
//! A child inherits rayon's global pool without its threads, and any lock that a call held at that moment. So it gets a
//! pool of its own, and refuses what it could only wait for. Only the interpreter lock's holder touches `POOL`.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How long a fork waits for other threads' calls to end.
const PATIENCE: Duration = Duration::from_secs(2);

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static POOL: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);
static THREADS: Resource = Resource::new();
static GPUS: Resource = Resource::new();
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Something that a child cannot use if its parent has.
struct Resource {
    used: AtomicBool,
    lost: AtomicBool,
}

impl Resource {
    const fn new() -> Self {
        Self { used: AtomicBool::new(false), lost: AtomicBool::new(false) }
    }

    /// Says whether it can be used.
    fn claim(&self) -> bool {
        self.used.store(true, SeqCst);
        !self.lost.load(SeqCst)
    }
}

struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

fn refusal(cause: &str) -> PyErr {
    PyRuntimeError::new_err(format!("this process was forked {cause}; start it with multiprocessing's 'spawn' method"))
}

/// Must precede any use of a GPU's driver.
pub fn claim_gpus() -> PyResult<()> {
    if GPUS.claim() { Ok(()) } else { Err(refusal("from one that had used a GPU, so it cannot use any")) }
}

fn own_pool() -> PyResult<Arc<ThreadPool>> {
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(pool) = &*pool {
        return Ok(pool.clone());
    }
    let built = ThreadPoolBuilder::new().build().map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(pool.insert(Arc::new(built)).clone())
}

/// Runs `work` while other Python threads go on, unless it `keeps_lock`. Such work must be too short to need threads.
pub fn run<R: Send>(py: Python, keeps_lock: bool, work: impl FnOnce() -> R + Send) -> PyResult<R> {
    let (mut work, mut result) = (Some(work), None);
    run_erased(py, keeps_lock, &mut || result = work.take().map(|work| work()))?;
    Ok(result.expect("the work ran once"))
}

fn run_erased(py: Python, keeps_lock: bool, work: &mut (dyn FnMut() + Send)) -> PyResult<()> {
    if INTERRUPTED.load(SeqCst) {
        return Err(refusal("while another thread was in a call to Warploom"));
    }
    let has_threads = THREADS.claim();
    if keeps_lock {
        work();
        return Ok(());
    }
    let pool = if has_threads { None } else { Some(own_pool()?) };
    RUNNING.fetch_add(1, SeqCst);
    py.detach(|| {
        let _running = Running;
        match pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    });
    Ok(())
}

/// Waits for running calls. It keeps the interpreter's lock, so no new one starts.
#[pyfunction]
pub fn before_fork() {
    let start = Instant::now();
    while RUNNING.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Runs in the child.
#[pyfunction]
pub fn after_fork() {
    INTERRUPTED.fetch_or(RUNNING.swap(0, SeqCst) > 0, SeqCst);
    for resource in [&THREADS, &GPUS] {
        resource.lost.store(resource.used.load(SeqCst), SeqCst);
    }
    // Dropping a pool signals its threads, under locks that they may have held.
    std::mem::forget(POOL.lock().unwrap_or_else(PoisonError::into_inner).take());
}
