//! The plainest pattern: one call for each index.

use warploom_codegen::skeleton;

use super::{Call, Kernel, Launch, Needs, Parameters, Report};
use crate::backend::cpu::{self, Consumer, HostVectors, Loops};
use crate::backend::gpu::{Plan, Variant};
use crate::policy::Pattern;
use crate::{Policy, Result, Stream};

pub(super) const NEEDS: Needs = Needs { helpers: Vec::new, row_major: false, graph: false };

impl<K: Kernel<Output = ()>, P: Policy> Launch<K, P> {
    /// Calls the kernel once for each index, in no promised order.
    ///
    /// # Errors
    ///
    /// Arguments whose shapes or devices disagree, and a policy that the device cannot run, are refused before
    /// anything is written. A fault comes back from this call on the CPU, and from the next wait or read on a GPU.
    #[inline]
    pub fn run(self, stream: &Stream) -> Result<()> {
        let loops = const { &Loops::of::<K::Body, Parameters<K>, Discard>() };
        self.prepare_unless(Some(|vectors: HostVectors<'_>| vectors.for_each(loops)), stream, NEEDS, |call| {
            run(call, loops)
        })
    }

    /// Compiles the kernel that [`run`](Self::run) would use on a GPU's stream, and runs nothing.
    pub fn report(self, stream: &Stream) -> Result<Report> {
        self.prepare(stream, NEEDS, |call| Ok(Report::new(compile(call)?.1)))
    }
}

fn run(call: &mut Call<'_, '_>, loops: &Loops<()>) -> Result<()> {
    if call.space.count == 0 {
        return Ok(());
    }
    if !call.stream.device().is_cpu() {
        let (plan, variant) = compile(call)?;
        // SAFETY: the skeleton takes no fields of its own.
        return unsafe { plan.launch(call, variant, (), None) };
    }
    call.arrange(Pattern::ForEach);
    let job = cpu::Job::new(call, loops).tiled(call);
    // SAFETY: the job is given the bytes that it was planned for, and reaches only what they declare.
    unsafe { call.stream.execute(call.arguments.bytes(), &call.arguments.uses, move |bytes| job.for_each(bytes)) }
}

fn compile(call: &mut Call<'_, '_>) -> Result<(Plan, &'static Variant)> {
    call.arrange(Pattern::ForEach);
    let mut plan = Plan::new(call, Pattern::ForEach)?.with_private_copies(call);
    let variant = plan.compile(call, 0, &|kernel, _| skeleton::for_each(kernel))?;
    Ok((plan, variant))
}

struct Discard;

impl Consumer<()> for Discard {
    type Total = ();

    #[inline(always)]
    fn new() -> Self {
        Self
    }

    #[inline(always)]
    fn run(&mut self, _: usize, length: usize, call: impl Fn(usize)) {
        let mut step = 0;
        while step < length {
            call(step);
            step += 1;
        }
    }

    #[inline(always)]
    fn total(self) {}
}
