//! A rank's place among the others: its communicator, its device and its share of the node.

mod collective;
mod device_memory;
mod ending;
mod link;
mod node;
mod setup;

pub(crate) use link::{Link, Span};
use mpi::topology::SimpleCommunicator;
pub use setup::{Setup, is_launched, run};
use warploom::{Element, Result, Stream};

/// The ranks of a job, as one of them sees it. It is lent by [`run`], and stays on that thread.
pub struct World {
    pub(crate) link: Link,
    stream: Stream,
    takes_device_memory: bool,
}

impl World {
    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.link.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.link.size
    }

    /// Whether this is rank 0, which holds what is scattered or gathered.
    pub fn is_root(&self) -> bool {
        self.rank() == 0
    }

    /// A stream of this rank's device. The crate's own work runs on it.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Whether messages go straight from the device's memory, and not through pinned memory.
    pub fn takes_device_memory(&self) -> bool {
        self.takes_device_memory
    }

    /// A new communicator of the same ranks, for messages of your own. Collective.
    pub fn duplicate_communicator(&self) -> Result<SimpleCommunicator> {
        self.link.duplicate()
    }

    /// Waits until every rank has come here and its stream is idle. Collective.
    ///
    /// If a rank has failed instead, this returns its error, and so does every later collective call.
    pub fn barrier(&self) -> Result<()> {
        self.stream.synchronize()?;
        self.agree(Ok::<_, String>(()))
    }

    /// Gives every rank the error of the first that has one. Collective.
    ///
    /// It lets a program report a failure in its own way. After an error every collective call fails, and a rank
    /// that brings one waits only two seconds for the others before it ends the job.
    pub fn agree<T>(&self, result: Result<T, impl std::fmt::Display>) -> Result<T> {
        self.link.agree(result.map_err(|error| format!("{error:#}")))
    }

    /// Overwrites every rank's `values` with those of rank `from`. Collective.
    pub fn broadcast<T: Element>(&self, values: &mut [T], from: usize) -> Result<()> {
        if from >= self.size() {
            refuse!("cannot broadcast from rank {from} of {}", self.size());
        }
        self.link.broadcast(values, from)
    }
}
