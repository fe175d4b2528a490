//! The time that a part of the work took.

use std::time::{Duration, Instant};

use warploom::{Error, Stream};

/// A part of the work, timed on the host's clock. That includes preparing any kernel at its first launch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// What was done.
    pub name: String,
    /// How long it took.
    pub time: Duration,
    /// The least that it had to read and write; zero if that is not known.
    pub bytes: u64,
}

impl Stage {
    /// Runs `work`, which gives its result and the bytes it moved, waits for the stream, and adds a stage to `stages`.
    pub fn measure<R, E: From<Error>>(
        stages: &mut Vec<Self>,
        name: impl Into<String>,
        stream: &Stream,
        work: impl FnOnce() -> Result<(R, u64), E>,
    ) -> Result<R, E> {
        let start = Instant::now();
        let (result, bytes) = work()?;
        stream.synchronize()?;
        stages.push(Self { name: name.into(), time: start.elapsed(), bytes });
        Ok(result)
    }

    /// Its bandwidth, if its bytes are known.
    pub fn gigabytes_per_second(&self) -> Option<f64> {
        (self.bytes > 0 && !self.time.is_zero()).then(|| self.bytes as f64 / self.time.as_secs_f64() / 1e9)
    }
}
