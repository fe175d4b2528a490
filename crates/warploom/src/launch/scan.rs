//! The pattern that writes the running fold of what the calls return.

use std::marker::PhantomData;

use warploom_codegen::skeleton::{self, ScanTiles};

use super::reduce::needs;
use super::{Call, Kernel, Launch, Needs, Parameters, Pending, Report};
use crate::backend::cpu::{self, Loops, Results, Staged, Staging};
use crate::backend::gpu::{Plan, Variant};
use crate::lang::Element;
use crate::parameter::FromPoint;
use crate::policy::Pattern;
use crate::{ArrayBase, ArrayView, ArrayViewMut, Policy, Reducer, Result, StorageMut, Stream, ThreadDirect, kernel};

/// Which running folds a scan writes. For the sum of `[4, 5, 6]`:
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// `[4, 9, 15]`: each result has its own value in it.
    Inclusive,
    /// `[0, 4, 9]`: each has only the values before it.
    Exclusive,
    /// `[0, 4, 9, 15]`: the exclusive results and then the total, which turns lengths into offsets.
    Offsets,
}

/// A scan that has not run yet, from [`Launch::scan`] or [`scan_in_place`](ArrayBase::scan_in_place).
#[must_use = "a scan does nothing until it is given a stream"]
pub struct Scanning<'a, K: Kernel, R: Reducer<K::Output>, P = ThreadDirect> {
    launch: Launch<K, P>,
    kind: Scan,
    /// Borrowed mutably, though in place the launch reads it too.
    results: ArrayView<'a, R::Output>,
    reducer: PhantomData<R>,
}

impl<K: Kernel, P: Policy> Launch<K, P> {
    /// Calls the kernel once for each index, and writes the running fold of what it returns.
    ///
    /// Result `k` belongs to the range's `k`-th point, in row-major order. Values keep their order, so the reducer's
    /// `join` need not commute. How they are grouped depends only on the device, the policy, the kernel and the number
    /// of points, so every run gives the same bits.
    ///
    /// ```
    /// use warploom::prelude::*;
    ///
    /// #[kernel]
    /// fn length(#[index] row: u32) -> u32 {
    ///     row + 1
    /// }
    ///
    /// let stream = Device::best()?.stream()?;
    /// let mut offsets = Array::zeros(4, &stream)?;
    /// let total = length().over(3).scan(Sum, Scan::Offsets, &mut offsets).total(&stream)?.get()?;
    /// assert_eq!((offsets.to_vec(&stream)?, total), (vec![0, 1, 3, 6], 6));
    /// # Ok::<(), warploom::Error>(())
    /// ```
    #[inline]
    pub fn scan<'a, R: Reducer<K::Output>>(
        self,
        _reducer: R,
        kind: Scan,
        results: impl Into<ArrayViewMut<'a, R::Output>>,
    ) -> Scanning<'a, K, R, P> {
        Scanning { launch: self, kind, results: results.into().into(), reducer: PhantomData }
    }
}

#[kernel]
fn element<T: Element>(x: &T) -> T {
    *x
}

impl<T: Element, S: StorageMut> ArrayBase<T, 1, S> {
    /// Replaces the elements by their running fold. [`Scan::Offsets`] does not read the last, and puts the total there.
    pub fn scan_in_place<R: Reducer<T, Output = T>>(
        &mut self,
        _reducer: R,
        kind: Scan,
    ) -> Scanning<'_, impl Kernel<Output = T>, R> {
        // Each result is written after its own element has been read, and by the same block or thread.
        let launch = element(self.view()).over(self.len().saturating_sub(usize::from(kind == Scan::Offsets)));
        Scanning { launch, kind, results: self.view(), reducer: PhantomData }
    }
}

impl<K: Kernel, R: Reducer<K::Output>, P: Policy> Scanning<'_, K, R, P> {
    /// Runs it. The host does not wait, and the launch can be recorded.
    ///
    /// # Errors
    ///
    /// As for [`Launch::run`]; results of the wrong length are refused too.
    #[inline]
    pub fn run(self, stream: &Stream) -> Result<()> {
        self.leave_total(None, stream)
    }

    /// Runs it, and sends the fold of all values to the host. With no indices that is the reducer's identity.
    #[inline]
    pub fn total(self, stream: &Stream) -> Result<Pending<R::Output>> {
        stream.refuse_if_recording("send a scan's total to the host")?;
        self.prepare(None, stream, |call, results| to_host::<K::Output, R>(call, Self::LOOPS, results))
    }

    /// Runs it, and leaves the total on the device. The host does not wait, and the launch can be recorded.
    #[inline]
    pub fn total_into<'t>(self, total: impl Into<ArrayViewMut<'t, R::Output, 0>>, stream: &Stream) -> Result<()> {
        self.leave_total(Some(&total.into()), stream)
    }

    /// Compiles the kernel that it would use on a GPU's stream, and runs nothing.
    pub fn report(self, stream: &Stream) -> Result<Report> {
        self.prepare(None, stream, |call, _| Ok(Report::new(compile(call, size_of::<R::Accumulator>())?.1)))
    }

    const LOOPS: &'static Loops<Staged<R::Accumulator>> = &Loops::of::<K::Body, Parameters<K>, Staging<K::Output, R>>();

    #[inline(always)]
    fn leave_total(&self, total: Option<&ArrayViewMut<R::Output, 0>>, stream: &Stream) -> Result<()> {
        let address = total.map_or(0, |total| total.pointer().expose_provenance());
        // SAFETY: `prepare` declares the total.
        self.prepare(total, stream, |call, results| unsafe {
            to_device::<K::Output, R>(call, Self::LOOPS, results, address)
        })
    }

    /// Checks and declares what the scan writes.
    #[inline(always)]
    fn prepare<'s, Outcome>(
        &'s self,
        total: Option<&'s ArrayViewMut<R::Output, 0>>,
        stream: &Stream,
        pattern: impl FnOnce(&mut Call<'_, 's>, Results) -> Result<Outcome>,
    ) -> Result<Outcome> {
        const { assert!(!<<K::Body as super::Body>::Index as FromPoint>::TEAM, "teams cannot be scanned across") };
        let Self { launch, kind, results, .. } = self;
        launch.prepare(stream, Needs { row_major: true, ..needs::<K::Output, R>() }, |call| {
            check_length(call, *kind, results.len())?;
            call.declare_output("the scan's output", results.device(), results.usage(true))?;
            if let Some(total) = total {
                call.declare_output("the total", total.device(), total.usage(true))?;
            }
            let (address, stride) = (results.pointer().expose_provenance(), results.strides()[0]);
            pattern(call, Results { address, stride, kind: *kind })
        })
    }
}

fn check_length(call: &Call<'_, '_>, kind: Scan, length: usize) -> Result<()> {
    let (count, needed) = (call.space.count, call.space.count + usize::from(kind == Scan::Offsets));
    if length == needed {
        return Ok(());
    }
    let reason = format_args!("Scan::{kind:?} of {count} points gives {needed} results, but the output holds {length}");
    Err(call.instance.refusal(reason))
}

fn to_host<T: Element, R: Reducer<T>>(
    call: &mut Call<'_, '_>,
    loops: &Loops<Staged<R::Accumulator>>,
    results: Results,
) -> Result<Pending<R::Output>> {
    if call.stream.device().is_cpu() {
        let job = cpu::Job::new(call, loops);
        // SAFETY: the job is given the bytes that it was planned for, and the results have been checked and declared.
        let scan = || unsafe { job.scan::<T, R>(call.arguments.bytes(), results) };
        return call.stream.queue.access(&call.arguments.uses, scan).map(Pending::ready);
    }
    let pending = Pending::awaited(call.stream)?;
    // SAFETY: the slot was taken for the output's type.
    unsafe { launch(call, size_of::<R::Accumulator>(), results, pending.address_and_ticket()) }?;
    Ok(pending)
}

/// # Safety
///
/// `total` is zero, or the address of a declared output.
unsafe fn to_device<T: Element, R: Reducer<T>>(
    call: &mut Call<'_, '_>,
    loops: &Loops<Staged<R::Accumulator>>,
    results: Results,
    total: usize,
) -> Result<()> {
    if !call.stream.device().is_cpu() {
        // SAFETY: the caller's promise.
        return unsafe { launch(call, size_of::<R::Accumulator>(), results, (total as u64, 0)) };
    }
    let (job, scan) = (cpu::Job::new(call, loops), cpu::Job::scan::<T, R> as unsafe fn(&_, &_, _) -> Result<_>);
    // SAFETY: the job is given the bytes that it was planned for, and all that it writes has been declared.
    unsafe {
        call.stream.execute(call.arguments.bytes(), &call.arguments.uses, move |bytes| {
            let value = scan(&job, bytes, results)?;
            if total != 0 {
                std::ptr::with_exposed_provenance_mut::<R::Output>(total).write(value);
            }
            Ok(())
        })
    }
}

fn compile(call: &mut Call<'_, '_>, accumulator_bytes: usize) -> Result<(Plan, &'static Variant, ScanTiles)> {
    let mut plan = Plan::new(call, Pattern::Scan)?;
    let (limits, threads) = (call.stream.device().limits(), plan.threads);
    let capacity = ScanTiles::capacity(accumulator_bytes, threads);
    if capacity == 0 {
        let reason = format_args!("a block of {threads} threads cannot scan accumulators of {accumulator_bytes} bytes");
        return Err(call.instance.refusal(reason));
    }
    let tiling =
        ScanTiles::new(call.space.count, capacity, threads, limits.multiprocessors, call.instance.work.is_some());
    if tiling.state_words(accumulator_bytes) >= 1 << 30 {
        return Err(call.instance.refusal(format_args!("{} points are too many for one scan", call.space.count)));
    }
    let most = if call.policy.is_some() { plan.blocks } else { limits.max_blocks(threads) };
    plan.blocks = tiling.tiles.min(most.into()) as u32;
    let variant = plan.compile(call, SCAN_OPTIONS | capacity as u32, &|kernel, helpers| {
        let [identity, lift, join, finish] = helpers else { unreachable!("a reducer has four functions") };
        skeleton::scan(kernel, [identity, lift, join, finish], capacity)
    })?;
    Ok((plan, variant, tiling))
}

/// Sets a scan's variants apart from those of a reduction with the same kernel and reducer.
const SCAN_OPTIONS: u32 = 1 << 31;

/// The skeleton's fields.
#[derive(Clone, Copy)]
#[repr(C)]
struct Fields(ScanTiles, [u64; 8]);

/// # Safety
///
/// `total` is null, a declared output on the device, or with a ticket a slot for one.
unsafe fn launch(
    call: &mut Call<'_, '_>,
    accumulator_bytes: usize,
    Results { address, stride, kind }: Results,
    (total, ticket): (u64, u32),
) -> Result<()> {
    let (plan, variant, tiling) = compile(call, accumulator_bytes)?;
    let gpu = call.stream.gpu_queue();
    let state =
        (tiling.tiles > 1).then(|| gpu.scan_state(8 + 8 * tiling.state_words(accumulator_bytes))).transpose()?;
    let (state_address, words) = state.as_ref().map_or((0, 0), |state| (state.address, state.bytes as u64 / 8 - 1));
    let (inclusive, appends) = ((kind == Scan::Inclusive).into(), (kind == Scan::Offsets).into());
    let fields = [state_address, words, address as u64, stride as u64, inclusive, appends, total, ticket.into()];
    // SAFETY: these are the skeleton's fields, the results have been checked and declared, and the state is large enough.
    unsafe { plan.launch(call, variant, Fields(tiling, fields), state) }
}
