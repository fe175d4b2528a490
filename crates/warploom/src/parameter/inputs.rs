//! `Inputs`: the elements that a node's predecessors wrote.

use std::marker::PhantomData;
use std::mem::offset_of;

use super::element::following;
use super::links::{Links, Predecessors, predecessor_methods};
use super::{Arguments, Bind, Binding, Locate, Located, Ownership, Point, array_arguments, hint};
use crate::array::span;
use crate::lang::{Element, on_gpu};
use crate::team::abandon;
use crate::{ArrayViewMut, MAX_RANK, device};

/// The largest element that a GPU sends by mail.
const MAILED_BYTES: usize = 32;
/// Where nothing is to be received.
const NO_PLACE: u32 = u32::MAX;

/// The results of a node's predecessors in a [`WorkGraph`](crate::WorkGraph), one element each, by edge position.
///
/// A kernel takes the pair `(&mut T, Inputs<T>)`, whose first half is the node's own element. The caller passes a
/// mutable vector with an element for each node.
#[device]
#[derive(Clone, Copy)]
pub struct Inputs<'a, T> {
    predecessors: Predecessors,
    elements: *const T,
    stride: isize,
    links: Links,
    /// A literal: whether the node may start early, and must wait for each input in its mailbox.
    mailed: bool,
    borrow: PhantomData<&'a T>,
}

predecessor_methods!([T: Element] Inputs<'_, T>);

/// Stands for a value that is never read.
#[device(intrinsic)]
fn blank<T: Element>(_like: *const T) -> T {
    unreachable!("only a GPU has mail")
}

/// Waits for the mail of some places, all at once. It is false if the launch has faulted instead.
#[device(intrinsic, context)]
fn receive<T: Element, const N: usize>(_state: *const u64, _places: [u32; N], _into: *mut T) -> bool {
    unreachable!("only a GPU has mail")
}

#[device]
impl<T: Element> Inputs<'_, T> {
    /// One predecessor's result. To read them all, [`fold`](Self::fold) is faster on a GPU.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, input: usize) -> T {
        let node = self.predecessors.node(input);
        // SAFETY: it is a predecessor.
        unsafe { self.fetch([node], 1)[0] }
    }

    /// Folds all the results, in order.
    #[inline(always)]
    pub fn fold<Total: Copy>(&self, start: Total, step: impl Fn(Total, T) -> Total) -> Total {
        self.fold_with::<4, bool, Total>(start, |_| false, |total, _, input| step(total, input))
    }

    /// Folds all the results in order, each with what `prepare` gives for its position: a weight, say.
    ///
    /// A GPU prepares `BATCH` inputs and only then waits for them, together. So loads in `prepare` overlap the work of
    /// the predecessors. Batches are counted from the end, where the inputs that come last are best put.
    /// `prepare` may be called more than once for an input.
    #[inline(always)]
    pub fn fold_with<const BATCH: usize, Prepared: Copy, Total: Copy>(
        &self,
        start: Total,
        prepare: impl Fn(usize) -> Prepared,
        step: impl Fn(Total, Prepared, T) -> Total,
    ) -> Total {
        const { assert!(BATCH >= 1, "a batch holds at least one input") };
        let (mut total, count) = (start, self.len());
        if !on_gpu() {
            for input in 0..count {
                total = step(total, prepare(input), self.get(input));
            }
            return total;
        }
        let (mut first, mut length) = (0, (count + BATCH - 1) % BATCH + 1);
        while first < count {
            let (mut prepared, mut nodes) = ([prepare(first); BATCH], [self.node(first); BATCH]);
            #[unroll]
            for lane in 1..BATCH {
                // Repeating the last input spares a branch, which would keep the loads from being in flight together.
                let input = first + lane.min(length - 1);
                // SAFETY: the batch ends with the inputs, or before.
                nodes[lane] = unsafe { *self.predecessors.nodes.add(input) } as usize;
                prepared[lane] = prepare(input);
            }
            // SAFETY: they are predecessors.
            let inputs = unsafe { self.fetch(nodes, length) };
            #[unroll]
            for lane in 0..BATCH {
                if lane < length {
                    total = step(total, prepared[lane], inputs[lane]);
                }
            }
            (first, length) = (first + length, BATCH);
        }
        total
    }

    /// The results of the first `count` nodes. The rest of the array means nothing.
    ///
    /// # Safety
    ///
    /// All the nodes are predecessors.
    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, nodes: [usize; N], count: usize) -> [T; N] {
        if on_gpu() && const { size_of::<T>() > 0 && size_of::<T>() <= MAILED_BYTES } && self.mailed {
            let (mut places, mut inputs) = ([NO_PLACE; N], [blank(self.elements); N]);
            #[unroll]
            for lane in 0..N {
                // SAFETY: each node has a place.
                let place = unsafe { *self.links.places.add(nodes[lane]) };
                places[lane] = if lane < count { place } else { NO_PLACE };
            }
            if !receive(self.links.state, places, inputs.as_mut_ptr()) {
                abandon();
            }
            return inputs;
        }
        // SAFETY: each node has an element, and a predecessor has finished with its own.
        std::array::from_fn(|lane| unsafe { *self.elements.offset(nodes[lane] as isize * self.stride) })
    }
}

/// It starts as a `Follow` does. The skeleton finds the element to mail by those two fields.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Results<T> {
    pointer: *mut T,
    strides: [isize; MAX_RANK],
    links: Links,
}

// SAFETY: a node writes only its own element, and reads only those of nodes that have finished.
#[device]
unsafe impl<T: Element> Locate for Results<T> {
    type Value = (&'static mut T, Inputs<'static, T>);

    #[inline(always)]
    unsafe fn locate(self, point: Point, hint: u8) -> (&'static mut T, Inputs<'static, T>) {
        let (elements, stride, mailed) = (self.pointer as *const T, self.strides[0], hint & hint::MAILED != 0);
        // SAFETY: only the graph pattern takes this leaf, and its points are nodes within the array.
        let (own, predecessors) = unsafe { (&mut *self.pointer.offset(point[0] * stride), self.links.of(point)) };
        (own, Inputs { predecessors, elements, stride, links: self.links, mailed, borrow: PhantomData })
    }
}

array_arguments!(mutable [] 1, fn((&mut T, Inputs<T>)), fn((&mut T, Inputs<T>)), Passed);

struct Passed<'a, T>(ArrayViewMut<'a, T>);

// SAFETY: its parameter gives that pair.
unsafe impl<T: Element> Binding<fn((&mut T, Inputs<T>))> for Passed<'_, T> {}

// SAFETY: it writes the `Results` of the array that it declares, and has their links filled in.
unsafe impl<T: Element> Bind for Passed<'_, T> {
    type Parameter = Located<Results<T>, false>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let (array, bytes) = (&self.0, size_of::<T>());
        let (follow, role) = following(array, 1, true, Ownership::Row);
        arguments.reach(array.usage(true));
        let offset = arguments.push(Results { pointer: array.pointer(), strides: follow.strides, links: Links::UNSET });
        let mail_words = (1..=MAILED_BYTES).contains(&bytes).then_some(bytes.div_ceil(4));
        Links::declare(offset + offset_of!(Results<T>, links), mail_words, arguments);
        arguments.finish(offset, hint::narrow_if(span(&array.shape(), &array.strides())), role);
    }
}
