//! Measures how fast the device can copy, which is as fast as a job that reads and writes alike can go.

use anyhow::Result;
use warploom::prelude::*;

use super::random::random_array;
use super::timing::{self, Clock};

#[kernel]
fn copy(to: &mut f64, from: &f64) {
    *to = *from;
}

/// The better of the platform's own copy and a kernel's, in GB/s read and written.
pub(super) fn measure(stream: &Stream, quick: bool) -> Result<f64> {
    let length = match (quick, stream.device().is_cpu()) {
        (true, _) => 1 << 10,
        (false, true) => 1 << 25,
        (false, false) => 1 << 27,
    };
    let from = random_array::<f64, 1>([length], 0, stream)?;
    let mut to = Array::zeros(length, stream)?;
    let by_platform = timing::measure(stream, Clock::Device, quick, || to.copy_from(&from, stream))?;
    let by_kernel = timing::measure(stream, Clock::Device, quick, || copy(&mut to, &from).run(stream))?;
    Ok((2 * size_of::<f64>() * length) as f64 / by_platform.median.min(by_kernel.median) / 1e3)
}
