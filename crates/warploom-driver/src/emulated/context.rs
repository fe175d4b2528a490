//! What a running kernel shares with the scheduler, and the fibres on which its threads wait.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::Mutex;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

use crate::memo::lock;

const STACK_BYTES: usize = 512 << 10;

/// Stacks left by earlier launches. Making one takes two system calls.
static SPARE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// Why a thread stopped. It mirrors `Reason` in `dialect/emulated.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[allow(dead_code, reason = "the values come from C++")]
pub(super) enum Reason {
    Barrier,
    BarrierAny,
    Shuffle,
    Ballot,
    Pause,
    /// It has made many atomic loads, and may be spinning without a pause.
    Poll,
    /// It is about to make an atomic write, on a device whose lanes run in lockstep.
    Write,
    /// The sanitizer stopped it for good.
    Finding,
}

/// Where and why a thread stopped, with the operands of its shuffle or vote.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stop {
    pub(super) reason: Reason,
    pub(super) line: u32,
    pub(super) value: u32,
    pub(super) lane: u32,
}

/// A kernel's entry, which runs one thread.
pub(super) type Entry = unsafe extern "C" fn(arguments: *const u8);

/// The state of the thread that is running. Up to `suspend`, it mirrors `Context` in `dialect/emulated.h`.
#[repr(C)]
pub(super) struct Context {
    pub(super) thread: u32,
    pub(super) threads: u32,
    pub(super) block: u32,
    pub(super) blocks: u32,
    pub(super) wave_width: u32,
    pub(super) polls: u32,
    pub(super) lockstep: bool,
    /// Set by anything that could end another thread's wait.
    pub(super) progressed: bool,
    pub(super) scratch: *mut u8,
    finding: *const c_char,
    suspend: unsafe extern "C" fn(*mut Context, Reason, u32, u32, u32) -> u64,

    yielder: *const Yielder<u64, Stop>,
    entry: Entry,
    arguments: *const u8,
    /// The first thread of the wave that is starting, its lanes still to start, and their order.
    pub(super) wave_start: u32,
    pub(super) unstarted: u64,
    pub(super) descending: bool,
}

/// Called from a kernel: leaves its fibre, and returns what the scheduler resumes it with.
unsafe extern "C" fn suspend(context: *mut Context, reason: Reason, line: u32, value: u32, lane: u32) -> u64 {
    // SAFETY: the kernel passes the launch's context, whose yielder is that of the running fibre.
    unsafe {
        let yielder = (*context).yielder;
        let answer = (*yielder).suspend(Stop { reason, line, value, lane });
        (*context).yielder = yielder;
        answer
    }
}

/// Removes a set's lowest or highest lane.
pub(super) fn take_lane(lanes: &mut u64, descending: bool) -> Option<u32> {
    let lane = if descending { lanes.checked_ilog2()? } else { (*lanes != 0).then(|| lanes.trailing_zeros())? };
    *lanes &= !(1 << lane);
    Some(lane)
}

impl Context {
    pub(super) fn new(entry: Entry, arguments: *const u8, blocks: u32, threads: u32, wave_width: u32) -> Self {
        Self {
            thread: 0,
            threads,
            block: 0,
            blocks,
            wave_width,
            polls: 0,
            lockstep: wave_width == 64,
            progressed: false,
            scratch: ptr::null_mut(),
            finding: c"".as_ptr(),
            suspend,
            yielder: ptr::null(),
            entry,
            arguments,
            wave_start: 0,
            unstarted: 0,
            descending: false,
        }
    }
}

/// A thread that is waiting, with the stack that it waits on.
pub(super) struct Fibre(Coroutine<u64, Stop, ()>);

/// Runs a launch's threads. The kernel holds a pointer to the context too, so Rust refers to it only between switches.
pub(super) struct Runner {
    context: *mut Context,
    stacks: Vec<DefaultStack>,
}

impl Runner {
    /// # Safety
    ///
    /// The context's entry may be called with its arguments, on this thread, for as long as the runner lives.
    pub(super) unsafe fn new(context: Context) -> Self {
        Self { context: Box::into_raw(Box::new(context)), stacks: Vec::new() }
    }

    /// The address to give the kernel.
    pub(super) fn address(&self) -> *mut Context {
        self.context
    }

    pub(super) fn context(&mut self) -> &mut Context {
        // SAFETY: no fibre runs while the runner is borrowed.
        unsafe { &mut *self.context }
    }

    /// The words of the last [`Reason::Finding`].
    pub(super) fn finding(&mut self) -> String {
        // SAFETY: it is a string literal, here or in a module that is never unloaded.
        unsafe { CStr::from_ptr(self.context().finding) }.to_string_lossy().into_owned()
    }

    /// Makes a fibre that runs the wave's unstarted lanes one after another, until one of them has to wait.
    /// So threads that never wait share a fibre.
    pub(super) fn new_fibre(&mut self) -> Result<Fibre, String> {
        let spare = self.stacks.pop().or_else(|| lock(&SPARE_STACKS).pop());
        let stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
        let stack = stack.map_err(|error| format!("the host has no room for a thread's stack: {error}"))?;
        let context = self.context;
        // SAFETY: a fibre runs only inside `resume`, while the context lives and Rust holds no reference to it.
        Ok(Fibre(Coroutine::with_stack(stack, move |yielder, _| unsafe {
            (*context).yielder = yielder;
            while let Some(lane) = take_lane(&mut (*context).unstarted, (*context).descending) {
                (*context).thread = (*context).wave_start + lane;
                (*context).polls = 0;
                ((*context).entry)((*context).arguments);
                (*context).progressed = true;
            }
        })))
    }

    /// Runs a fibre until its thread stops, or to its end.
    pub(super) fn resume(&mut self, fibre: &mut Fibre, answer: u64) -> Option<Stop> {
        fibre.0.resume(answer).as_yield()
    }

    /// Takes back a fibre's stack, whether or not its thread has ended.
    pub(super) fn recycle(&mut self, mut fibre: Fibre) {
        // SAFETY: the stack holds only a kernel's frames and the two above, none with anything to drop.
        unsafe { fibre.0.force_reset() };
        self.stacks.push(fibre.0.into_stack());
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        lock(&SPARE_STACKS).append(&mut self.stacks);
        // SAFETY: `new` made the box, and no fibre runs again.
        drop(unsafe { Box::from_raw(self.context) });
    }
}
