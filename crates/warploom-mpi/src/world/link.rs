//! Messages between two ranks, of any length and any element type.

use std::cell::OnceCell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use mpi::ffi;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator};
use warploom::{Element, Result};

/// MPI counts in an `int`, so anything longer travels in pieces.
const PIECE_BYTES: usize = 1 << 30;
/// The largest tag that every MPI allows.
const LARGEST_TAG: u32 = 32767;

/// The crate's own duplicates of the caller's communicator.
pub(crate) struct Link {
    pub rank: usize,
    pub size: usize,
    pub(super) messages: SimpleCommunicator,
    /// For agreeing on failure, which a rank begins while the others may be in any other call.
    pub(super) verdicts: SimpleCommunicator,
    /// The message that all ranks have agreed on.
    pub(super) failure: OnceCell<String>,
    /// MPI is called from one thread only.
    thread: PhantomData<*mut ()>,
}

/// Elements to send to a rank, or room for those from it.
pub(crate) struct Span<T> {
    pub peer: usize,
    pub first: *mut T,
    pub count: usize,
}

impl<T> Span<T> {
    pub fn of(peer: usize, values: &[T]) -> Self {
        Self { peer, first: values.as_ptr().cast_mut(), count: values.len() }
    }

    /// At least one, so that two ranks that disagree about an empty message find out.
    fn pieces(&self) -> impl Iterator<Item = (*mut u8, c_int)> {
        let bytes = self.count * size_of::<T>();
        let piece = move |start| (self.first.cast::<u8>().wrapping_add(start), PIECE_BYTES.min(bytes - start) as c_int);
        (0..=bytes).step_by(PIECE_BYTES).map(piece)
    }
}

/// Messages on their way. Dropping it waits for them, also after an error or a panic.
struct InFlight<'a> {
    link: &'a Link,
    requests: Vec<ffi::MPI_Request>,
    /// The bytes that each receive expects. Receives come first among the requests.
    expected: Vec<c_int>,
    tag: c_int,
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        for (index, request) in self.requests.iter_mut().enumerate() {
            let (mut status, mut bytes) = (MaybeUninit::zeroed(), 0);
            // SAFETY: the request is live, and a status is plain numbers.
            let status = unsafe {
                ffi::MPI_Wait(request, status.as_mut_ptr());
                status.assume_init()
            };
            let Some(&expected) = self.expected.get(index) else { continue };
            // SAFETY: it is the status of a receive.
            unsafe { ffi::MPI_Get_count(&status, ffi::RSMPI_UINT8_T, &mut bytes) };
            if (status.MPI_TAG, bytes) != (self.tag, expected) {
                // What arrived may not be valid elements, so no code may go on to read it.
                let peer = status.MPI_SOURCE;
                let message = format!("rank {peer} is in another collective call, or has other sizes or types");
                self.link.abort(&self.link.signed(&message));
            }
        }
    }
}

impl Link {
    pub fn new(communicator: &dyn Communicator) -> Self {
        let [messages, verdicts] = [(); 2].map(|()| {
            let duplicate = communicator.duplicate();
            // SAFETY: the communicator is live. From here on no call of MPI on it returns an error.
            unsafe { ffi::MPI_Comm_set_errhandler(duplicate.as_raw(), ffi::RSMPI_ERRORS_ARE_FATAL) };
            duplicate
        });
        let (rank, size) = (messages.rank() as usize, messages.size() as usize);
        Self { rank, size, messages, verdicts, failure: OnceCell::new(), thread: PhantomData }
    }

    pub fn duplicate(&self) -> Result<SimpleCommunicator> {
        self.check().map(|()| self.messages.duplicate())
    }

    /// Starts messages, does `work`, and waits for them. Between two ranks they are matched in order.
    ///
    /// # Safety
    ///
    /// MPI can reach every span. Until this returns, nothing writes `sends` or touches `receives`.
    pub unsafe fn during<T: Element, R>(
        &self,
        sends: &[Span<T>],
        receives: &[Span<T>],
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        self.check()?;
        // The tag stands for the type, and is checked on arrival.
        let tag = std::any::type_name::<T>().bytes().fold(0, |tag, byte| (31 * tag + u32::from(byte)) % LARGEST_TAG);
        let mut flight = InFlight { link: self, requests: Vec::new(), expected: Vec::new(), tag: tag as c_int };
        for (index, span) in receives.iter().chain(sends).enumerate() {
            for (first, bytes) in span.pieces() {
                let (peer, communicator) = (span.peer as c_int, self.messages.as_raw());
                // SAFETY: the caller's promise, and `flight` ends the request before this returns.
                unsafe {
                    let (mut request, byte) = (ffi::RSMPI_REQUEST_NULL, ffi::RSMPI_UINT8_T);
                    if index < receives.len() {
                        ffi::MPI_Irecv(first.cast(), bytes, byte, peer, ffi::RSMPI_ANY_TAG, communicator, &mut request);
                        flight.expected.push(bytes);
                    } else {
                        ffi::MPI_Isend(first.cast(), bytes, byte, peer, flight.tag, communicator, &mut request);
                    }
                    flight.requests.push(request);
                }
            }
        }
        work()
    }

    /// Sends slices, and receives the given number of elements from each of some ranks.
    pub fn trade<T: Element>(&self, sends: &[(usize, &[T])], receives: &[(usize, usize)]) -> Result<Vec<Vec<T>>> {
        let sends: Vec<_> = sends.iter().map(|&(peer, values)| Span::of(peer, values)).collect();
        let mut received: Vec<Vec<T>> = receives.iter().map(|&(_, count)| Vec::with_capacity(count)).collect();
        let room = |(&(peer, count), values): (_, &mut Vec<T>)| Span { peer, first: values.as_mut_ptr(), count };
        let rooms: Vec<_> = receives.iter().zip(&mut received).map(room).collect();
        // SAFETY: all are host memory that is borrowed here, and each receive fills its vector's room.
        unsafe {
            self.during(&sends, &rooms, || Ok(()))?;
            received.iter_mut().zip(&rooms).for_each(|(values, room)| values.set_len(room.count));
        }
        Ok(received)
    }

    pub fn send<T: Element>(&self, peer: usize, values: &[T]) -> Result<()> {
        self.trade(&[(peer, values)], &[]).map(drop)
    }

    pub fn receive<T: Element>(&self, peer: usize, values: &mut [T]) -> Result<()> {
        // SAFETY: it is host memory that is borrowed here.
        unsafe { self.during(&[], &[Span { peer, first: values.as_mut_ptr(), count: values.len() }], || Ok(())) }
    }
}
