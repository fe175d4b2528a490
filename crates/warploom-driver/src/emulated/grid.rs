//! Runs a grid: starts blocks as places come free, interleaves them, and notices when none can go on.

use super::block::Block;
use super::context::{Context, Runner};
use super::memory::{Guarded, poison};
use super::module::Build;
use crate::{Launch, Limits};

/// A block is stuck after this many polls in which nothing changed anywhere. A turn with only pauses counts for
/// many: a thread that pauses is surely waiting, while one that polls may just be reading a lot.
const PATIENCE: u32 = 1 << 23;
const POLLS_IN_A_PAUSE: u32 = 1 << 12;

/// A place for one resident block.
struct Place {
    block: Block,
    number: u32,
    scratch: Guarded,
    /// The block's `WL_SHARED` variables, while another block has the module's own copy.
    shared: Vec<u8>,
    fruitless_polls: u32,
}

struct Grid<'a> {
    runner: Runner,
    build: &'a Build,
    places: Vec<Place>,
    /// The place whose shared variables are in the module.
    loaded: Option<usize>,
}

/// Runs a launch that is within the limits, and says what it did wrong, if anything.
///
/// # Safety
///
/// That of [`crate::Driver::submit`], and `arguments` points to an aligned copy of the launch's.
pub(super) unsafe fn run(
    build: &Build,
    launch: &Launch<'_>,
    arguments: *const u8,
    limits: &Limits,
) -> Result<(), String> {
    let place = |_| {
        Some(Place {
            block: Block::new(launch.block, limits.wave_width),
            number: 0,
            scratch: Guarded::new(launch.scratch_bytes as usize)?,
            shared: Vec::new(),
            fruitless_polls: 0,
        })
    };
    let places = (0..launch.grid.min(limits.multiprocessors)).map(place).collect::<Option<_>>();
    let places = places.ok_or("the host has no room for its scratch")?;
    // SAFETY: the caller's contract.
    let runner =
        unsafe { Runner::new(Context::new(build.entry, arguments, launch.grid, launch.block, limits.wave_width)) };
    let mut grid = Grid { runner, build, places, loaded: None };
    let result = grid.run(launch.grid);
    grid.places.iter_mut().for_each(|place| place.block.abandon(&mut grid.runner));
    result
}

impl Grid<'_> {
    fn run(&mut self, blocks: u32) -> Result<(), String> {
        // Hardware promises no order. Several resident blocks start from the last, to catch code that expects one.
        let backwards = self.places.len() > 1;
        let mut unstarted = (0..blocks).map(|number| if backwards { blocks - 1 - number } else { number });
        let mut busy: Vec<usize> = (0..self.places.len()).collect();
        busy.iter().zip(&mut unstarted).for_each(|(&place, number)| self.start(place, number));
        let mut random = 1_u64;
        while !busy.is_empty() {
            // The same uneven schedule on every run, so that blocks overtake each other and failures repeat.
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let chosen = (random >> 33) as usize % busy.len();
            let place = busy[chosen];
            let running = self.turn(place).map_err(|error| format!("block {}: {error}", self.places[place].number))?;
            if !running {
                match unstarted.next() {
                    Some(number) => self.start(place, number),
                    None => _ = busy.swap_remove(chosen),
                }
            }
            if std::mem::take(&mut self.runner.context().progressed) {
                self.places.iter_mut().for_each(|place| place.fruitless_polls = 0);
            } else if running && busy.iter().all(|&place| self.places[place].fruitless_polls >= PATIENCE) {
                let Place { number, block, .. } = &self.places[place];
                let (doing, unstarted) = (block.describe(), unstarted.len());
                return Err(format!("deadlock, with {unstarted} blocks yet to start; in block {number}, {doing}"));
            }
        }
        Ok(())
    }

    fn start(&mut self, index: usize, number: u32) {
        let place = &mut self.places[index];
        place.number = number;
        place.block.start();
        place.scratch.poison();
        place.shared.resize(self.build.shared_bytes, 0);
        poison(&mut place.shared);
        self.loaded.take_if(|loaded| *loaded == index);
    }

    /// Gives a block one turn. False means that it has ended.
    fn turn(&mut self, index: usize) -> Result<bool, String> {
        if self.loaded != Some(index) {
            if let Some(previous) = self.loaded {
                self.build.save_shared(&mut self.places[previous].shared);
            }
            self.build.restore_shared(&self.places[index].shared, self.runner.address());
            self.loaded = Some(index);
        }
        let (place, context) = (&mut self.places[index], self.runner.context());
        // Threads run upwards in some blocks and downwards in others, so a missing barrier shows in one or the other.
        (context.block, context.scratch, context.descending) =
            (place.number, place.scratch.start(), place.number % 2 == 1);
        let Some(waiting) = place.block.turn(&mut self.runner)? else {
            return place.scratch.check().map(|()| false).map_err(|side| format!("a write {side} its scratch"));
        };
        let polls = if waiting.paused && waiting.polls == 0 { POLLS_IN_A_PAUSE } else { waiting.polls };
        place.fruitless_polls = place.fruitless_polls.saturating_add(polls);
        Ok(true)
    }
}
