//! Starts a rank, runs the caller's work on it, and ends the job if that fails anywhere.

use std::any::Any;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mpi::Threading;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};

use super::ending::print_error;
use super::{Link, World, device_memory, node};

/// Runs `work` on all of the job's ranks, each with its best device. See [`Setup::run`].
pub fn run<R>(work: impl FnOnce(&World) -> Result<R, Box<dyn Error>>) -> R {
    Setup::default().run(work)
}

/// Whether this process was started by `mpirun`, `srun` or the like.
pub fn is_launched() -> bool {
    ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"].iter().any(|name| std::env::var_os(name).is_some())
}

/// Where [`run`] should run.
#[derive(Clone, Copy, Default)]
pub struct Setup<'a> {
    /// The ranks that take part; by default all. Its own messages are never touched, since it is duplicated.
    pub communicator: Option<&'a dyn Communicator>,
    /// A device's name; by default `WARPLOOM_DEVICE`, or else a GPU if there is one. Unless it has a number, as in
    /// `cuda:1`, a node's GPUs are dealt out to its ranks in turn.
    pub device: Option<&'a str>,
}

impl Setup<'_> {
    /// Runs `work`, and returns its result once every rank has succeeded. Collective.
    ///
    /// If `work` returns an error or panics on any rank, or leaves a fault on the world's stream, that rank's message
    /// is printed and the whole job ends with status 1.
    ///
    /// Unless the caller has initialised MPI, this does, and finalises it at the end. MPI allows that only once.
    pub fn run<R>(self, work: impl FnOnce(&World) -> Result<R, Box<dyn Error>>) -> R {
        if mpi::environment::is_finalized() {
            print_error("MPI has been finalised; to call `run` more than once, call `mpi::initialize` first");
            std::process::exit(1);
        }
        let universe = mpi::initialize_with_threading(Threading::Funneled);
        let link = Link::new(self.communicator.unwrap_or(&SimpleCommunicator::world()));
        let (link, result) = match attempt(|| Ok(node::open(&link, self.device)?)) {
            Err(message) => (link, Err(message)),
            Ok(stream) => {
                let world = World { link, takes_device_memory: device_memory::offer(&stream), stream };
                let result = attempt(|| {
                    let value = work(&world)?;
                    Ok(world.stream.synchronize().map(|()| value)?)
                });
                (world.link, result)
            }
        };
        // A failure that the ranks agreed on earlier, and that `work` dealt with, is no longer one.
        let result = match result {
            Ok(value) if link.failure.get().is_some() => Some(value),
            result => link.agree(result).ok(),
        };
        let Some(failure) = link.failure.get() else { return result.expect("no rank has failed") };
        let first_unhandled = link.first_to_fail(result.is_none().then_some(failure));
        if let Some(value) = result.filter(|_| first_unhandled == link.size) {
            return value;
        }
        if first_unhandled == link.rank {
            print_error(failure);
        }
        link.verdicts.barrier();
        if universe.is_none() {
            // Ranks outside the communicator may be waiting for these.
            link.verdicts.abort(1);
        }
        drop((link, universe));
        std::process::exit(1)
    }
}

/// Gives the message of an error, with its causes, or of a panic.
fn attempt<R>(work: impl FnOnce() -> Result<R, Box<dyn Error>>) -> Result<R, String> {
    let describe_panic = |payload: Box<dyn Any + Send>| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("panicked: {}", text.unwrap_or("with no message"))
    };
    catch_unwind(AssertUnwindSafe(work)).map_err(describe_panic)?.map_err(|error| {
        let causes = std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
        causes.fold(error.to_string(), |all, cause| if all.contains(&cause) { all } else { format!("{all}: {cause}") })
    })
}
