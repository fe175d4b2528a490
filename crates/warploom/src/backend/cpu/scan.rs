//! A scan on the CPU, in one pass over memory.
//!
//! A thread takes the next piece and scans it into a buffer that stays in its cache. It then waits its turn to add the
//! piece's total to the running one, and writes the results. Pieces have a fixed length, so threads change no bit.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Consumer, Job, SLOW_PIECES, halve};
use crate::lang::Element;
use crate::sync::lock;
use crate::{Error, Reducer, Result, Scan};

const PIECE_BYTES: usize = 64 << 10;
const LINE_BYTES: usize = 64;
/// Looks at the turn before a waiting thread gives up its core, which the thread that it waits for may need.
const SPINS: u32 = 1 << 11;
/// After giving up its core for this many pieces in a row, a thread leaves the rest to the others.
const PATIENCE: u32 = 3;

/// Where a scan writes: elements of the reducer's output type, as many as its kind needs.
#[derive(Clone, Copy)]
pub(crate) struct Results {
    pub address: usize,
    pub stride: isize,
    pub kind: Scan,
}

type Buffer = Vec<MaybeUninit<u8>>;

thread_local! {
    static SPARE: Cell<Buffer> = const { Cell::new(Vec::new()) };
    /// The results of the scan that this thread works on, only to be prefetched.
    static UPCOMING: Cell<Results> = const { Cell::new(Results { address: 0, stride: 0, kind: Scan::Inclusive }) };
}

/// The identity and then the running folds of one piece, in the thread's spare buffer.
pub(crate) struct Staged<A> {
    buffer: Buffer,
    length: usize,
    accumulator: PhantomData<A>,
}

impl<A> Staged<A> {
    const POINTS: usize = PIECE_BYTES / if size_of::<A>() > 4 { size_of::<A>() } else { 4 };

    fn take() -> Self {
        let mut buffer = SPARE.try_with(Cell::take).unwrap_or_default();
        buffer.reserve(PIECE_BYTES + size_of::<A>() + align_of::<A>());
        Self { buffer, length: 0, accumulator: PhantomData }
    }

    #[inline(always)]
    fn room(&mut self) -> &mut [MaybeUninit<A>] {
        let start = self.buffer.as_mut_ptr().map_addr(|address| address.next_multiple_of(align_of::<A>()));
        // SAFETY: the buffer has that much capacity after its first aligned address.
        unsafe { std::slice::from_raw_parts_mut(start.cast(), Self::POINTS + 1) }
    }

    fn folds(&mut self) -> &[A] {
        // SAFETY: the identity and `length` more have been written.
        unsafe { std::slice::from_raw_parts(self.room().as_ptr().cast(), self.length + 1) }
    }
}

impl<A> Drop for Staged<A> {
    fn drop(&mut self) {
        // A thread that is ending keeps no buffer.
        let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.buffer)));
    }
}

/// Scans the results of one piece's calls.
pub(crate) struct Staging<T: Element, R: Reducer<T>> {
    staged: Staged<R::Accumulator>,
    running: R::Accumulator,
}

impl<T: Element, R: Reducer<T>> Consumer<T> for Staging<T, R> {
    type Total = Staged<R::Accumulator>;

    #[inline(always)]
    fn new() -> Self {
        let mut staged = Staged::take();
        staged.room()[0].write(R::identity());
        Self { staged, running: R::identity() }
    }

    #[inline(always)]
    fn run(&mut self, position: usize, length: usize, call: impl Fn(usize) -> T) {
        let (first, mut running) = (self.staged.length + 1, self.running);
        let mut stage = |step, place: &mut MaybeUninit<_>| {
            running = *place.write(R::join(running, R::lift(call(step), position + step)));
        };
        // Memory would idle while each join waits for the last, so it fetches the lines that are to be written.
        let (upcoming, line) =
            (UPCOMING.get(), const { LINE_BYTES.div_ceil(size_of::<R::Output>().next_power_of_two()) });
        let (mut lines, mut step) = (self.staged.room()[first..][..length].chunks_exact_mut(line), 0);
        for places in &mut lines {
            prefetch(upcoming.at::<R::Output>(position + step));
            for (lane, place) in places[..line].iter_mut().enumerate() {
                stage(step + lane, place);
            }
            step += line;
        }
        for (lane, place) in lines.into_remainder().iter_mut().enumerate() {
            stage(step + lane, place);
        }
        (self.staged.length, self.running) = (self.staged.length + length, running);
    }

    #[inline(always)]
    fn total(self) -> Self::Total {
        self.staged
    }
}

impl<A: Element> Job<Staged<A>> {
    /// Writes the results, and gives the total. Of several faults in the kernel, the earliest is returned.
    ///
    /// # Safety
    ///
    /// `bytes` are the arguments that the job was planned for, and their memory and the results may be used.
    pub unsafe fn scan<T: Element, R: Reducer<T, Accumulator = A>>(
        &self,
        bytes: &[u8],
        results: Results,
    ) -> Result<R::Output> {
        let (count, instance) = (self.space.count, self.instance);
        let longest = Staged::<A>::POINTS;
        let piece = if instance.work.is_none() { (count / SLOW_PIECES).clamp(1, longest) } else { longest };
        let (pieces, pace) = (count.div_ceil(piece), instance.pace.turn(count, instance.work));
        let (tickets, turn) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let running = Mutex::new(self.guard(R::identity));

        // Scans one piece, and says whether it had to give up its core.
        let scan_piece = |ticket: usize| {
            UPCOMING.set(results);
            let range = ticket * piece..count.min((ticket + 1) * piece);
            // SAFETY: the caller's promise, and each ticket is drawn once.
            let stage = || self.guard(|| unsafe { (self.run)(bytes, &self.space, range.clone()) });
            let mut staged = pace.piece(ticket == 0, range.len(), stage);
            let folds = staged.as_mut().map(Staged::folds).map_err(|fault| fault.clone());

            // Every earlier ticket is with a thread that is running, and passes the turn on even after a fault.
            let held_up = wait_until(|| turn.load(Ordering::Acquire) == ticket);
            let prefix = {
                let mut running = lock(&running);
                let before = running.clone().and_then(|prefix| Ok((prefix, folds?)));
                *running =
                    before.clone().and_then(|(prefix, folds)| self.guard(|| R::join(prefix, folds[range.len()])));
                before
            };
            turn.store(ticket + 1, Ordering::Release);

            let (prefix, folds) = prefix?;
            let folds = &folds[usize::from(results.kind == Scan::Inclusive)..][..range.len()];
            // SAFETY: the results of this piece are this thread's alone.
            self.guard(|| unsafe { results.write::<T, R>(range.start, prefix, folds) })?;
            Ok::<_, Error>(held_up)
        };
        // Threads that lack cores of their own take turns far more slowly than fewer would. Slow calls wait anyway.
        let crew = AtomicUsize::new(0);
        let leave = || crew.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |crew| (crew > 1).then(|| crew - 1));
        let work = |_| {
            crew.fetch_add(1, Ordering::Relaxed);
            let mut delays = 0;
            while delays < PATIENCE || instance.work.is_none() || leave().is_err() {
                let ticket = tickets.fetch_add(1, Ordering::Relaxed);
                if ticket >= pieces {
                    break;
                }
                delays = if scan_piece(ticket)? { delays + 1 } else { 0 };
            }
            Ok(())
        };
        let workers = if pace.tasks > 1 { pace.tasks.min(rayon::current_num_threads()).min(pieces) } else { 1 };
        let written = halve(0..workers, 1, workers, &work, &|(), ()| Ok(()));

        let total = lock(&running).clone()?;
        written?;
        let total = self.guard(|| R::finish(total))?;
        if results.kind == Scan::Offsets {
            // SAFETY: that kind has one more result.
            unsafe { results.at::<R::Output>(count).write(total) };
        }
        Ok(total)
    }
}

impl Results {
    fn at<Output>(&self, position: usize) -> *mut Output {
        std::ptr::with_exposed_provenance_mut::<Output>(self.address).wrapping_offset(position as isize * self.stride)
    }

    /// # Safety
    ///
    /// Nothing else uses the results from `first` on that `folds` stand for.
    unsafe fn write<T: Element, R: Reducer<T>>(&self, first: usize, prefix: R::Accumulator, folds: &[R::Accumulator]) {
        let start = self.at::<R::Output>(first);
        let write_at = |stride: isize| {
            for (step, &fold) in folds.iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe { start.offset(step as isize * stride).write(R::finish(R::join(prefix, fold))) };
            }
        };
        // A literal stride lets the loop vectorise.
        if self.stride == 1 { write_at(1) } else { write_at(self.stride) }
    }
}

#[inline(always)]
fn prefetch<T>(_address: *const T) {
    // SAFETY: a prefetch of any address has no effect but on the cache, and every x86-64 has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

/// Says whether the wait was long enough to give up the core.
fn wait_until(ready: impl Fn() -> bool) -> bool {
    let spins = (0..SPINS).take_while(|_| !ready()).inspect(|_| std::hint::spin_loop()).count();
    while !ready() {
        std::thread::yield_now();
    }
    spins == SPINS as usize
}
