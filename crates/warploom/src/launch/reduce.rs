//! The pattern that folds what the calls return into one value.

use warploom_codegen::Function;
use warploom_codegen::skeleton::{self, Destination, Merging};

use super::{Call, Kernel, Launch, Needs, Parameters, Pending, Report};
use crate::backend::cpu::{self, HostVectors, Lanes, Loops};
use crate::backend::gpu::{Plan, Variant};
use crate::lang::{Element, never, tree_of};
use crate::policy::Pattern;
use crate::{ArrayViewMut, Merge, Policy, Reducer, Result, Stream};

/// A block keeps one accumulator a wave in shared memory, and each thread one in registers.
const MAX_ACCUMULATOR_BYTES: usize = 1024;

/// [`fold`] without its reducer's type, which need not be `'static` as a recorded job must.
type Fold<Accumulator, Output> = unsafe fn(&cpu::Job<Accumulator>, &[u8]) -> Result<Output>;

impl<K: Kernel, P: Policy> Launch<K, P> {
    /// Calls the kernel once for each index, and folds the results into one for the host.
    ///
    /// The order of the folding depends only on the device, the policy, the types and the shape (and, with several
    /// axes, the layout), so every run gives the same bits. With no indices the result is the reducer's identity.
    ///
    /// ```
    /// use warploom::prelude::*;
    ///
    /// #[kernel]
    /// fn product<T: Number>(x: &T, y: &T) -> T {
    ///     *x * *y
    /// }
    ///
    /// let stream = Device::best()?.stream()?;
    /// let x = Array::from_slice(&[1.0, 2.0, 3.0], &stream)?;
    /// assert_eq!(product(&x, &x).reduce(Sum, &stream)?.get()?, 14.0);
    /// # Ok::<(), warploom::Error>(())
    /// ```
    #[inline]
    pub fn reduce<R: Reducer<K::Output>>(self, _reducer: R, stream: &Stream) -> Result<Pending<R::Output>> {
        stream.refuse_if_recording("reduce to the host")?;
        let loops = const { &loops::<K, R>() };
        let shortcut =
            |vectors: HostVectors<'_>| vectors.fold(loops, R::join, |total| Pending::ready(R::finish(total)));
        self.prepare_unless(Some(shortcut), stream, needs::<K::Output, R>(), |call| {
            to_host::<K::Output, R>(call, loops)
        })
    }

    /// As [`reduce`](Self::reduce), but leaves the result on the device, in a [`Scalar`](crate::Scalar) or an element
    /// of an array. The host does not wait, and the launch can be recorded.
    #[inline]
    pub fn reduce_into<'a, R: Reducer<K::Output>>(
        self,
        _reducer: R,
        result: impl Into<ArrayViewMut<'a, R::Output, 0>>,
        stream: &Stream,
    ) -> Result<()> {
        let (result, loops) = (result.into(), const { &loops::<K, R>() });
        self.prepare(stream, needs::<K::Output, R>(), |call| to_device::<K::Output, R>(call, loops, &result))
    }

    /// Compiles the kernel that [`reduce`](Self::reduce) would use on a GPU's stream, and runs nothing.
    pub fn report_reduce<R: Reducer<K::Output>>(self, _reducer: R, stream: &Stream) -> Result<Report> {
        self.prepare(stream, needs::<K::Output, R>(), |call| {
            Ok(Report::new(compile(call, Destination::Host, R::ADDS)?.1))
        })
    }
}

#[inline(always)]
pub(super) fn needs<T: Element, R: Reducer<T>>() -> Needs {
    const { assert!(size_of::<R::Accumulator>() <= MAX_ACCUMULATOR_BYTES, "an accumulator may take at most 1024 bytes") };
    Needs { helpers: trees::<T, R>, row_major: R::READS_POSITION, graph: false }
}

fn trees<T: Element, R: Reducer<T>>() -> Vec<fn() -> Function> {
    vec![
        tree_of(|| R::identity_on_device()),
        tree_of(|| R::lift_on_device(never(), never())),
        tree_of(|| R::join_on_device(never(), never())),
        tree_of(|| R::finish_on_device(never())),
    ]
}

#[inline(never)]
fn to_host<T: Element, R: Reducer<T>>(
    call: &mut Call<'_, '_>,
    loops: &Loops<R::Accumulator>,
) -> Result<Pending<R::Output>> {
    if call.stream.device().is_cpu() {
        call.arrange(Pattern::Reduce);
        let job = cpu::Job::new(call, loops);
        // SAFETY: the job is given the bytes that it was planned for.
        let total =
            call.stream.queue.access(&call.arguments.uses, || unsafe { fold::<T, R>(&job, call.arguments.bytes()) });
        return total.map(Pending::ready);
    }
    let pending = Pending::awaited(call.stream)?;
    let (address, ticket) = pending.address_and_ticket();
    // SAFETY: the slot was taken for the output's type.
    unsafe { launch(call, Destination::Host, R::ADDS, size_of::<R::Accumulator>(), address, ticket) }?;
    Ok(pending)
}

fn to_device<'a, T: Element, R: Reducer<T>>(
    call: &mut Call<'_, 'a>,
    loops: &Loops<R::Accumulator>,
    result: &'a ArrayViewMut<R::Output, 0>,
) -> Result<()> {
    call.declare_output("the result", result.device(), result.usage(true))?;
    let address = result.pointer().expose_provenance();
    if !call.stream.device().is_cpu() {
        // SAFETY: the address is that of an output, and has been declared.
        return unsafe { launch(call, Destination::Device, R::ADDS, size_of::<R::Accumulator>(), address as u64, 0) };
    }
    call.arrange(Pattern::Reduce);
    let job = cpu::Job::new(call, loops);
    let fold: Fold<R::Accumulator, R::Output> = fold::<T, R>;
    // SAFETY: the job is given the bytes that it was planned for, and the result has been declared.
    unsafe {
        call.stream.execute(call.arguments.bytes(), &call.arguments.uses, move |bytes| {
            fold(&job, bytes).map(|total| std::ptr::with_exposed_provenance_mut::<R::Output>(address).write(total))
        })
    }
}

/// # Safety
///
/// `bytes` are the arguments that the job was planned for.
unsafe fn fold<T: Element, R: Reducer<T>>(job: &cpu::Job<R::Accumulator>, bytes: &[u8]) -> Result<R::Output> {
    // SAFETY: the caller's promise.
    let total = unsafe { job.fold(bytes, R::join) }?;
    job.guard(|| R::finish(total))
}

fn compile(call: &mut Call<'_, '_>, destination: Destination, adds: bool) -> Result<(Plan, &'static Variant)> {
    let merging = match call.policy.map(Policy::merge) {
        Some(Merge::Atomic) if adds => Merging::AtomicSum,
        Some(Merge::Atomic) => Merging::Atomic,
        _ => Merging::Ordered,
    };
    call.arrange(Pattern::Reduce);
    let mut plan = Plan::new(call, Pattern::Reduce)?.with_private_copies(call);
    let variant = plan.compile(call, (destination as u32) << 8 | merging as u32, &|kernel, helpers| {
        let [identity, lift, join, finish] = helpers else { unreachable!("a reducer has four functions") };
        skeleton::reduce(kernel, &skeleton::Reduction { identity, lift, join, finish, merging, destination })
    })?;
    Ok((plan, variant))
}

/// # Safety
///
/// `address` is a declared output on the device, or a slot for one, as `destination` says.
unsafe fn launch(
    call: &mut Call<'_, '_>,
    destination: Destination,
    adds: bool,
    accumulator_bytes: usize,
    address: u64,
    ticket: u32,
) -> Result<()> {
    let (plan, variant) = compile(call, destination, adds)?;
    let gpu = call.stream.gpu_queue();
    let bytes = plan.blocks as usize * accumulator_bytes.max(1).next_multiple_of(4);
    let scratch = if plan.blocks > 1 { Some(gpu.scratch(bytes)?) } else { None };
    let partials = scratch.as_ref().map_or(0, |scratch| scratch.address);
    // SAFETY: these are the skeleton's fields, and there is room for a partial result from each block.
    unsafe { plan.launch(call, variant, [partials, address, ticket.into()], scratch) }
}

/// Enough independent accumulators to hide an addition's latency in the widest vectors, whatever this CPU has.
const fn loops<K: Kernel, R: Reducer<K::Output>>() -> Loops<R::Accumulator> {
    match size_of::<R::Accumulator>() {
        ..=4 => Loops::of::<K::Body, Parameters<K>, Lanes<K::Output, R, 64>>(),
        5..=64 => Loops::of::<K::Body, Parameters<K>, Lanes<K::Output, R, 32>>(),
        _ => Loops::of::<K::Body, Parameters<K>, Lanes<K::Output, R, 1>>(),
    }
}
