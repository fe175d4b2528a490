//! How one rank's failure becomes everyone's.
//!
//! A rank that fails offers its message on a communicator of its own. If the others get there too, because they failed
//! as well, finished or reached a barrier, the message is printed once. If they do not, they are probably waiting for
//! this rank, which then aborts the job.

use std::io::Write;
use std::time::{Duration, Instant};

use mpi::collective::SystemOperation;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use warploom::{Error, Result};

use super::Link;

/// How long a rank that has failed waits for the others.
const GRACE: Duration = Duration::from_secs(2);

/// Writes one piece, so that the lines of several ranks do not mix.
pub(super) fn print_error(message: &str) {
    let _ = std::io::stdout().flush();
    let _ = std::io::stderr().write_all(format!("error: {message}\n").as_bytes());
}

impl Link {
    /// Refuses to communicate once the ranks have agreed on a failure, since they may be out of step.
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(Error::invalid(failure)))
    }

    pub fn agree<T>(&self, result: Result<T, String>) -> Result<T> {
        self.check()?;
        let own = result.as_ref().err().map(|message| self.signed(message));
        let rank = self.first_to_fail(own.as_deref());
        if rank < self.size {
            let mut bytes = own.unwrap_or_default().into_bytes();
            let (culprit, mut length) = (self.verdicts.process_at_rank(rank as i32), bytes.len());
            culprit.broadcast_into(&mut length);
            bytes.resize(length, 0);
            culprit.broadcast_into(&mut bytes[..]);
            self.failure.get_or_init(|| String::from_utf8_lossy(&bytes).into_owned());
        }
        self.check()?;
        result.map_err(Error::invalid)
    }

    /// Prints `message`, and has MPI end every rank.
    pub fn abort(&self, message: &str) -> ! {
        print_error(message);
        self.messages.abort(1)
    }

    /// The number of ranks, if none has failed.
    pub(super) fn first_to_fail(&self, own: Option<&str>) -> usize {
        let (offer, mut first, start) = (own.map_or(self.size, |_| self.rank), 0, Instant::now());
        mpi::request::scope(|scope| {
            let mut request =
                self.verdicts.immediate_all_reduce_into(scope, &offer, &mut first, SystemOperation::min());
            let Some(message) = own else { return request.wait_without_status() };
            while let Err(pending) = request.test() {
                if start.elapsed() > GRACE {
                    self.abort(message);
                }
                std::thread::sleep(Duration::from_micros(200));
                request = pending;
            }
        });
        first
    }

    pub(super) fn signed(&self, message: &str) -> String {
        if self.size == 1 { message.into() } else { format!("rank {}: {message}", self.rank) }
    }
}
