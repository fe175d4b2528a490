//! Times warm calls.
//!
//! A sample is a batch of calls made back to back, long enough that reading the clock does not show. On a GPU all
//! samples are queued before any is read, so the device never waits for the host unless the calls themselves do.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use warploom::Stream;

const SHORTEST_SAMPLE: Duration = Duration::from_micros(400);
/// For all samples together.
const BUDGET: Duration = Duration::from_millis(30);
/// A CPU shares its cores and memory with other programs, so it needs longer to give a steady median.
const CPU_BUDGET: Duration = Duration::from_millis(50);
/// A call this long evens out noise by itself, and is timed once.
const LONG_CALL: Duration = Duration::from_millis(250);
const FEWEST_SAMPLES: usize = 3;

/// The middle of some samples, or the greater of the two in the middle.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Microseconds a call.
#[derive(Clone, Copy)]
pub(super) struct Time {
    pub median: f64,
    pub least: f64,
}

impl Time {
    pub fn single(microseconds: f64) -> Self {
        Self { median: microseconds, least: microseconds }
    }

    fn of(mut samples: Vec<Duration>, batch: usize) -> Self {
        samples.sort();
        let per_call = |sample: Duration| sample.as_secs_f64() * 1e6 / batch as f64;
        Self { median: per_call(samples[samples.len() / 2]), least: per_call(samples[0]) }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Clock {
    Device,
    Host,
}

/// Makes a number of calls.
type Repeat<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

pub(super) fn measure<T, E: Into<Error>>(
    stream: &Stream,
    clock: Clock,
    quick: bool,
    mut work: impl FnMut() -> Result<T, E>,
) -> Result<Time> {
    let repeat =
        &mut |count| (0..count).try_for_each(|_| work().map(|value| drop(black_box(value))).map_err(Into::into));
    sample(stream, clock, quick, repeat)
}

fn sample(stream: &Stream, clock: Clock, quick: bool, repeat: Repeat<'_>) -> Result<Time> {
    on_host(stream, repeat, 1)?;
    let (mut batch, mut taken) = (1, on_host(stream, repeat, 1)?);
    if quick || taken > LONG_CALL {
        return Ok(Time::of(vec![taken], batch));
    }
    while taken < SHORTEST_SAMPLE {
        batch *= 2;
        taken = on_host(stream, repeat, batch)?;
    }
    let budget = if stream.device().is_cpu() { CPU_BUDGET } else { BUDGET };
    let count = (budget.div_duration_f64(taken) as usize).max(FEWEST_SAMPLES);
    let samples = match clock {
        Clock::Host => (0..count).map(|_| on_host(stream, repeat, batch)).collect::<Result<_>>()?,
        Clock::Device => on_device(stream, repeat, batch, count)?,
    };
    Ok(Time::of(samples, batch))
}

fn on_host(stream: &Stream, repeat: Repeat<'_>, batch: usize) -> Result<Duration> {
    let start = Instant::now();
    repeat(batch)?;
    stream.synchronize()?;
    Ok(start.elapsed())
}

fn on_device(stream: &Stream, repeat: Repeat<'_>, batch: usize, count: usize) -> Result<Vec<Duration>> {
    let mut events = vec![stream.event()?];
    for _ in 0..count {
        repeat(batch)?;
        events.push(stream.event()?);
    }
    stream.synchronize()?;
    events.windows(2).map(|pair| Ok(pair[1].since(&pair[0])?)).collect()
}
