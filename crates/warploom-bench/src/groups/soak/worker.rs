//! One thread's part of the soak: rounds of launches that end in the exact answer or in a fault, and nothing else.

use warploom::Error;

use crate::prelude::*;

const STEPS: usize = 24;
const REPLAYED: u32 = 4;

#[kernel]
fn step(x: &mut u32) {
    *x += 1;
}

#[kernel]
fn element(x: &u32) -> u64 {
    *x as u64
}

#[kernel]
fn overreach(#[index] i: usize, x: &mut u32, table: View<u32>) {
    *x = table[i + table.len() - 1];
}

#[derive(Default)]
pub struct Tally {
    /// Those that a call accepted, each replayed one included.
    pub launches: usize,
    pub exact: usize,
    pub faults: usize,
    pub failed_allocations: usize,
}

pub struct Worker<'a> {
    own: Stream,
    shared: &'a [Stream],
    random: Random,
    pub tally: Tally,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a [Stream], random: Random) -> Result<Self> {
        Ok(Self { own: shared[0].device().stream()?, shared, random, tally: Tally::default() })
    }

    /// Runs rounds until the tally has this many launches.
    pub fn run(&mut self, launches: usize) -> Result<()> {
        while self.tally.launches < launches {
            let (shares, faults) = (self.one_in(2), self.one_in(16));
            match self.round(shares, faults) {
                Ok([found, expected]) => {
                    ensure!(!faults, "a fault was lost");
                    ensure!(found == expected, "a round gave {found} for {expected}, and no error");
                    self.tally.exact += 1;
                }
                Err(Error::Fault(_)) if faults || shares => {
                    self.tally.faults += 1;
                    forgive(self.own.synchronize())?;
                }
                Err(error) => return Err(error.into()),
            }
            if self.one_in(32) {
                self.ask_for_too_much()?;
            }
            if self.one_in(256) {
                self.own = self.own.device().stream()?;
            }
        }
        self.shared.iter().try_for_each(|stream| forgive(stream.synchronize()))
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }

    /// Counts up a new array, which moves between streams if the round `shares`, and gives its sum and the true one.
    fn round(&mut self, shares: bool, faults: bool) -> Result<[u64; 2], Error> {
        let length = 2 << self.random.below(12);
        let length = length + self.random.below(length);
        let (mut stream, mut expected) = (self.own.clone(), STEPS as u32);
        let mut x = match self.one_in(2) {
            true => Array::zeros(length, &stream)?,
            false => Array::from_slice(&vec![0; length], &stream)?,
        };
        let faulty_step = self.random.below(STEPS);
        for number in 0..STEPS {
            if shares && self.one_in(8) {
                stream = self.shared.get(self.random.below(self.shared.len() + 1)).unwrap_or(&self.own).clone();
            }
            step(&mut x).run(&stream)?;
            self.tally.launches += 1;
            if faults && number == faulty_step {
                overreach(&mut x, &Array::zeros(1, &stream)?).run(&stream)?;
            }
        }
        if self.one_in(16) {
            let recording = stream.record(|it| (0..REPLAYED).try_for_each(|_| step(&mut x).run(it)))?;
            recording.replay()?;
            (expected, self.tally.launches) = (expected + REPLAYED, self.tally.launches + REPLAYED as usize);
        }
        let found = match self.random.below(3) {
            0 => x.to_vec(&stream)?.into_iter().map(u64::from).sum(),
            1 => element(&x).reduce(Sum, &stream)?.get()?,
            _ => element(&x).scan(Sum, Scan::Inclusive, &mut Array::zeros(length, &stream)?).total(&stream)?.get()?,
        };
        Ok([found, u64::from(expected) * length as u64])
    }

    /// Most requests are refused at once. Now and then one is small enough for the device's allocator to try it.
    fn ask_for_too_much(&mut self) -> Result<()> {
        let whole = self.own.device().properties().map(|gpu| gpu.memory_bytes as usize);
        let bytes = whole.filter(|_| self.one_in(128)).unwrap_or(1 << 60);
        match Array::<u8>::zeros(bytes, &self.own) {
            Err(Error::OutOfMemory { .. }) => self.tally.failed_allocations += 1,
            other => bail!("asking for {bytes} bytes gave {:?}", other.map(|array| array.len())),
        }
        Ok(())
    }
}

fn forgive(outcome: Result<(), Error>) -> Result<()> {
    match outcome {
        Ok(()) | Err(Error::Fault(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
