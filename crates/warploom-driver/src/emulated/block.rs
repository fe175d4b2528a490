//! Schedules the threads of one block: its waves, shuffles and barriers.

use std::iter;

use super::context::{Fibre, Reason, Runner, Stop, take_lane};

/// What a shuffle reads from a lane that has ended or never existed.
const POISON: u64 = 0xFFF5_FFF5;

struct Lane {
    fibre: Option<Fibre>,
    stop: Stop,
    answer: u64,
    polls: u32,
}

/// Each set has a bit for every lane, and a lane that has not ended is in exactly one.
#[derive(Default)]
struct Wave {
    first_thread: u32,
    lanes: Vec<Lane>,
    unstarted: u64,
    ready: u64,
    spinning: u64,
    /// Lanes in lockstep may be masked off for as long as others of their wave spin, so their writes are held back.
    writing: u64,
    exchanging: u64,
    at_barrier: u64,
}

/// The waiting that a block's threads did in one turn.
#[derive(Default)]
pub(super) struct Waiting {
    pub(super) paused: bool,
    pub(super) polls: u32,
}

fn lanes_of(mut set: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || take_lane(&mut set, false).map(|lane| lane as usize))
}

impl Wave {
    /// Runs until every lane has ended, is at a barrier, or is held up by a lane that spins.
    fn turn(&mut self, runner: &mut Runner, waiting: &mut Waiting) -> Result<(), String> {
        self.ready |= std::mem::take(&mut self.spinning);
        let context = runner.context();
        (context.wave_start, context.unstarted) = (self.first_thread, std::mem::take(&mut self.unstarted));
        while runner.context().unstarted != 0 {
            let fibre = runner.new_fibre()?;
            self.run(runner, fibre, 0, waiting)?;
        }
        loop {
            while let Some(number) = take_lane(&mut self.ready, runner.context().descending) {
                let (lane, context) = (&mut self.lanes[number as usize], runner.context());
                (context.thread, context.polls) = (self.first_thread + number, lane.polls);
                let (fibre, answer) = (lane.fibre.take().expect("a ready lane has a fibre"), lane.answer);
                self.run(runner, fibre, answer, waiting)?;
            }
            if self.spinning != 0 || self.writing | self.exchanging == 0 {
                return Ok(());
            }
            if self.writing != 0 {
                self.ready = std::mem::take(&mut self.writing);
            } else {
                self.exchange()?;
            }
        }
    }

    /// Runs a fibre, and files its thread under what it then waits for.
    fn run(&mut self, runner: &mut Runner, mut fibre: Fibre, answer: u64, waiting: &mut Waiting) -> Result<(), String> {
        let Some(stop) = runner.resume(&mut fibre, answer) else {
            runner.recycle(fibre);
            return Ok(());
        };
        let (thread, mut polls) = (runner.context().thread, runner.context().polls);
        let set = match stop.reason {
            Reason::Barrier | Reason::BarrierAny => &mut self.at_barrier,
            Reason::Shuffle | Reason::Ballot => &mut self.exchanging,
            Reason::Write => &mut self.writing,
            Reason::Pause | Reason::Poll => {
                waiting.paused |= stop.reason == Reason::Pause;
                waiting.polls += u32::from(stop.reason == Reason::Poll);
                polls = 0;
                &mut self.spinning
            }
            Reason::Finding => {
                runner.recycle(fibre);
                return Err(format!(
                    "undefined behaviour in thread {thread} at line {}: {}",
                    stop.line,
                    runner.finding()
                ));
            }
        };
        let number = thread - self.first_thread;
        *set |= 1 << number;
        self.lanes[number as usize] = Lane { fibre: Some(fibre), stop, answer: 0, polls };
        Ok(())
    }

    /// The one operation that all these lanes are stopped at. Lanes in lockstep cannot meet at two.
    fn meeting(&self, set: u64) -> Result<Stop, String> {
        let first = set.trailing_zeros() as usize;
        let place = |lane: usize| (self.lanes[lane].stop.reason, self.lanes[lane].stop.line);
        match lanes_of(set).find(|&lane| place(lane) != place(first)) {
            None => Ok(self.lanes[first].stop),
            Some(other) => Err(format!("a wave diverged: {} but {}", self.describe(first), self.describe(other))),
        }
    }

    /// Completes a shuffle or a ballot.
    fn exchange(&mut self) -> Result<(), String> {
        let (stop, set) = (self.meeting(self.exchanging | self.at_barrier)?, self.exchanging);
        let votes = lanes_of(set).fold(0, |votes, lane| votes | u64::from(self.lanes[lane].stop.value & 1) << lane);
        for lane in lanes_of(set) {
            let source = self.lanes[lane].stop.lane;
            self.lanes[lane].answer = match stop.reason {
                Reason::Ballot => votes,
                _ if set >> source & 1 == 1 => self.lanes[source as usize].stop.value.into(),
                _ => POISON,
            };
        }
        (self.ready, self.exchanging) = (set, 0);
        Ok(())
    }

    fn describe(&self, lane: usize) -> String {
        let Stop { reason, line, .. } = self.lanes[lane].stop;
        let doing = match reason {
            Reason::Barrier => "is at a barrier",
            Reason::BarrierAny => "is at a voting barrier",
            Reason::Shuffle => "is at a shuffle",
            Reason::Ballot => "is at a ballot",
            Reason::Write => "cannot write until its wave stops spinning",
            Reason::Pause | Reason::Poll | Reason::Finding => "spins",
        };
        format!("thread {} {doing} at line {line}", self.first_thread as usize + lane)
    }
}

/// The threads of a resident block. It is used again for each block that takes the same place.
pub(super) struct Block {
    waves: Vec<Wave>,
}

impl Block {
    pub(super) fn new(threads: u32, wave_width: u32) -> Self {
        let stop = Stop { reason: Reason::Pause, line: 0, value: 0, lane: 0 };
        let wave = |first_thread| {
            let lanes = (first_thread..threads).take(wave_width as usize);
            let lanes = lanes.map(|_| Lane { fibre: None, stop, answer: 0, polls: 0 }).collect();
            Wave { first_thread, lanes, ..Wave::default() }
        };
        Self { waves: (0..threads).step_by(wave_width as usize).map(wave).collect() }
    }

    pub(super) fn start(&mut self) {
        for wave in &mut self.waves {
            wave.unstarted = u64::MAX >> (64 - wave.lanes.len());
        }
    }

    /// Runs each wave as far as it goes, and opens the barrier if all are there. `None` means that the block has ended.
    pub(super) fn turn(&mut self, runner: &mut Runner) -> Result<Option<Waiting>, String> {
        let (mut waiting, count) = (Waiting::default(), self.waves.len());
        for step in 0..count {
            let wave = if runner.context().descending { count - 1 - step } else { step };
            self.waves[wave].turn(runner, &mut waiting)?;
        }
        if self.waves.iter().all(|wave| wave.spinning == 0) && !self.open_barrier()? {
            return Ok(None);
        }
        Ok(Some(waiting))
    }

    /// As on hardware, threads that have ended count as arrived. False if they all have.
    fn open_barrier(&mut self) -> Result<bool, String> {
        let (mut kind, mut any) = (None, false);
        for wave in self.waves.iter().filter(|wave| wave.at_barrier != 0) {
            let Stop { reason, line, .. } = wave.meeting(wave.at_barrier)?;
            if *kind.get_or_insert(reason) != reason {
                return Err(format!("a plain barrier met a voting one at line {line}"));
            }
            any |= lanes_of(wave.at_barrier).any(|lane| wave.lanes[lane].stop.value != 0);
        }
        for wave in &mut self.waves {
            wave.ready = std::mem::take(&mut wave.at_barrier);
            lanes_of(wave.ready).for_each(|lane| wave.lanes[lane].answer = any.into());
        }
        Ok(kind.is_some())
    }

    /// Says what a block that is stuck is doing.
    pub(super) fn describe(&self) -> String {
        let first =
            |set: fn(&Wave) -> u64| self.waves.iter().find_map(|wave| Some(wave.describe(lanes_of(set(wave)).next()?)));
        let doings = [first(|wave| wave.spinning), first(|wave| wave.writing), first(|wave| wave.ready)];
        doings.into_iter().flatten().collect::<Vec<_>>().join(", and ")
    }

    /// Ends every thread where it stands.
    pub(super) fn abandon(&mut self, runner: &mut Runner) {
        let lanes = self.waves.iter_mut().flat_map(|wave| &mut wave.lanes);
        lanes.filter_map(|lane| lane.fibre.take()).for_each(|fibre| runner.recycle(fibre));
    }
}
