//! Finds tiles for a kernel: the largest that can run, and the fastest.

use std::time::Duration;

use warploom_codegen::skeleton;

use super::for_each::NEEDS;
use super::{Extents, Kernel, Launch, space};
use crate::backend::gpu::Plan;
use crate::policy::{self, Pattern, Walk};
use crate::{MAX_RANK, Policy, Result, Stream, ThreadDirect, Tiling};

/// The fewest points whose time says something, on each of a GPU's multiprocessors and on each of a CPU's threads.
const TRIAL_POINTS: usize = 1 << 14;
/// Slabs are a multiple of this thick, so that no tile is put at a loss by being clipped.
const GRAIN: usize = 16;
/// What a tile's time must be, as a share of the default's, for the difference not to be chance.
const CLEARLY_FASTER: f64 = 0.97;

impl<K: Kernel<Output = ()>, P: Policy> Launch<K, P> {
    /// The most threads that a tile of this launch can have: the product of its extents, if each thread has one point.
    ///
    /// It heeds the launch bounds of the launch's [`Tiling`], and runs nothing. A CPU has no limit of its own.
    pub fn largest_tile(&self, stream: &Stream) -> Result<usize> {
        let bounds = self.policy.as_ref().and_then(Policy::tiling).and_then(|tiles| tiles.bounds);
        let limit = bounds.map_or(usize::MAX, |bounds| bounds.0 as usize);
        let largest = ThreadDirect::new(limit.min(stream.device().limits().max_block as usize) as u32);
        self.variation(self.bounds, largest).prepare(stream, NEEDS, |call| {
            if call.stream.device().is_cpu() {
                return Ok(limit);
            }
            let mut plan = Plan::new(call, Pattern::ForEach)?;
            let threads = std::mem::replace(&mut plan.threads, 1);
            let variant = plan.compile(call, 0, &|kernel, _| skeleton::for_each(kernel))?;
            Ok(threads.min(variant.kernel.max_threads) as usize)
        })
    }

    /// Runs the launch once, as [`run`](Self::run) does, and gives the tiles that were fastest, for later launches.
    ///
    /// The box is cut into slabs, and each is run and timed with other tiles. So every point is still called exactly
    /// once, and no array is copied. The larger the box, the more tiles are tried; [`Tiling::automatic`] is the answer
    /// unless another is clearly faster. It compiles a kernel for each tile, and waits for the stream.
    pub fn tune(self, stream: &Stream) -> Result<Tiling> {
        stream.refuse_if_recording("tune a launch")?;
        let (default, device) = (Tiling::automatic(), stream.device());
        let (whole, count) = self.variation(self.bounds, default).prepare(stream, NEEDS, |call| {
            Ok((self.bounds.unwrap_or_else(|| space::element_bounds(call.arguments)), call.space.count))
        })?;
        let workers =
            if device.is_cpu() { 8 * rayon::current_num_threads() } else { device.limits().multiprocessors as usize };
        let extents: [usize; MAX_RANK] = std::array::from_fn(|axis| whole.upper[axis].abs_diff(whole.lower[axis]));
        let longest = extents.into_iter().max().unwrap_or(0);
        // Besides the trials, one slab warms up and the last four settle between the best and the default.
        let room = (count / (TRIAL_POINTS * workers)).min(longest / GRAIN).saturating_sub(5);
        if room == 0 {
            return self
                .variation(self.bounds, default)
                .run(stream)
                .and_then(|()| stream.synchronize())
                .map(|()| default);
        }

        let axes = self.axes(whole.rank, stream)?;
        let mut candidates = policy::candidates(&extents[..whole.rank], &axes, device.is_cpu());
        candidates.retain(|tiles| tiles.check(device).is_ok());
        candidates.truncate(room);
        let slabs = candidates.len() + 5;
        let axis = axes.iter().copied().rfind(|&axis| extents[axis] >= slabs * GRAIN).expect("the longest has room");
        let edge =
            |slab: usize| if slab == slabs { extents[axis] } else { extents[axis] / GRAIN * slab / slabs * GRAIN };
        let slab = |number: usize| {
            let mut slab = whole;
            (slab.lower[axis], slab.upper[axis]) =
                [number, number + 1].map(|at| whole.lower[axis] + edge(at) as isize).into();
            (slab, edge(number + 1) - edge(number))
        };
        // Each trial's time for a layer of its slab. All are compiled first, so that a GPU never waits for the host.
        let race = |first: usize, entrants: &[Tiling]| -> Result<Vec<f64>> {
            let trials =
                || entrants.iter().zip(first..).map(|(&tiles, number)| self.variation(Some(slab(number).0), tiles));
            trials().filter(|_| !device.is_cpu()).try_for_each(|trial| trial.report(stream).map(drop))?;
            let mut events = vec![stream.event()?];
            for trial in trials() {
                trial.run(stream)?;
                events.push(stream.event()?);
            }
            stream.synchronize()?;
            let pace = |time: Duration, number| time.as_secs_f64() / slab(number).1 as f64;
            events.windows(2).zip(first..).map(|(ends, number)| Ok(pace(ends[1].since(&ends[0])?, number))).collect()
        };
        let heats = race(0, &[&[default], &candidates[..]].concat())?;
        let fastest = candidates.iter().zip(&heats[1..]).min_by(|first, second| first.1.total_cmp(second.1));
        let best = fastest.map_or(default, |(&tiles, _)| tiles);
        let finals = race(slabs - 4, &[default, best, default, best])?;
        Ok(if finals[1].min(finals[3]) < CLEARLY_FASTER * finals[0].min(finals[2]) { best } else { default })
    }

    /// The caller's axes: the fastest, then the one that another array is contiguous along if any, then the rest.
    fn axes(&self, rank: usize, stream: &Stream) -> Result<Vec<usize>> {
        let ones = &[1; MAX_RANK][..rank];
        self.variation(self.bounds, Tiling::from_slices(ones, ones)).prepare(stream, NEEDS, |call| {
            call.arrange(Pattern::ForEach);
            let space = &call.space;
            let mut axes: Vec<usize> =
                space.order[..rank].iter().map(|&axis| space.origin[usize::from(axis)].into()).collect();
            if let Some(Walk::Across(step)) = call.arrangement.walk {
                axes[1..=step].rotate_right(1);
            }
            Ok(axes)
        })
    }

    /// The same kernel and arguments, with other bounds and another policy.
    fn variation<Q: Policy>(&self, bounds: Option<Extents>, policy: Q) -> Launch<&K, Q> {
        Launch {
            kernel: &self.kernel,
            bounds,
            policy: Some(policy),
            unconditional: self.unconditional,
            team_size: self.team_size,
        }
    }
}
