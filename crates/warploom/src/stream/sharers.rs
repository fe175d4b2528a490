//! Tells each thread that shares a GPU's stream of a fault that another thread has cleared.
//!
//! A fault makes the stream skip everyone's launches. A thread that was not told would go on as if its own had run,
//! and might read memory that they were to initialise.

use std::sync::{Arc, Weak};

use crate::{Error, Result};

thread_local! {
    /// Stands for this thread, for as long as it runs.
    static MARK: Arc<()> = Arc::new(());
}

/// A thread with work that is not known to have run.
struct Sharer {
    thread: Weak<()>,
    /// The number of the last work that it queued.
    last: u64,
    untold: Option<Error>,
}

/// One stream's threads. It is locked while work is queued and while a fault is cleared.
#[derive(Default)]
pub(super) struct Sharers {
    threads: Vec<Sharer>,
    queued: u64,
}

impl Sharers {
    fn own_place(&self) -> Option<usize> {
        let own = MARK.try_with(Arc::as_ptr).ok()?;
        self.threads.iter().position(|sharer| sharer.thread.as_ptr() == own)
    }

    /// Gives this thread, once, a fault that another has cleared.
    pub fn tell(&mut self) -> Result<()> {
        self.own_place().and_then(|place| self.threads[place].untold.take()).map_or(Ok(()), Err)
    }

    /// Notes that this thread has queued work.
    pub fn note_work(&mut self) {
        self.queued += 1;
        if let Some(place) = self.own_place() {
            self.threads[place].last = self.queued;
        } else if let Ok(thread) = MARK.try_with(Arc::downgrade) {
            self.threads.retain(|sharer| sharer.thread.strong_count() > 0);
            self.threads.push(Sharer { thread, last: self.queued, untold: None });
        }
    }

    /// Keeps a fault for this thread's next call.
    pub fn keep_untold(&mut self, fault: Error) {
        self.note_work();
        if let Some(place) = self.own_place() {
            self.threads[place].untold = Some(fault);
        }
    }

    /// The number of the last work that any thread queued.
    pub fn queued(&self) -> u64 {
        self.queued
    }

    /// Notes that the work up to a number has ended, and left no fault.
    pub fn note_success(&mut self, ended: u64) {
        self.threads.retain(|sharer| sharer.last > ended || sharer.untold.is_some());
    }

    /// Notes that this thread clears a fault, and keeps it for all the others.
    pub fn note_fault(&mut self, fault: &Error) {
        if let Some(place) = self.own_place() {
            self.threads.swap_remove(place);
        }
        self.threads.iter_mut().for_each(|sharer| sharer.untold = Some(fault.clone()));
    }
}
