//! The links that lead a node of a work graph to its predecessors.

use super::{Arguments, Point};
use crate::device;
use crate::lang::out_of_bounds;

/// A graph as a leaf sees it. The pattern fills it in after binding.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Links {
    pub offsets: *const u32,
    pub predecessors: *const u32,
    /// On a GPU, each node's place in the schedule, and the skeleton's state with a mailbox for each place.
    pub places: *const u32,
    pub state: *const u64,
}

/// A leaf that has [`Links`].
#[derive(Clone, Copy)]
pub(crate) struct Linked {
    pub leaf: usize,
    /// Where they are in the arguments.
    pub links: usize,
    /// The 32-bit words of its element, if it is one that can be mailed.
    pub mail_words: Option<usize>,
}

impl Links {
    pub(super) const UNSET: Self = {
        let null = std::ptr::null();
        Self { offsets: null, predecessors: null, places: null, state: null.cast() }
    };

    /// Declares that the current leaf has links at an offset.
    #[inline(always)]
    pub(super) fn declare(links: usize, mail_words: Option<usize>, arguments: &mut Arguments<'_>) {
        let linked = Linked { leaf: arguments.operands.len(), links, mail_words };
        if arguments.sharing.linked.try_push(linked).is_err() {
            arguments.refuse("is past the 8 arrays that a kernel may take with their inputs");
        }
    }
}

#[device]
impl Links {
    /// # Safety
    ///
    /// The links have been filled in, and the point is a node.
    #[inline(always)]
    pub(super) unsafe fn of(&self, point: Point) -> Predecessors {
        // SAFETY: there is an offset after each node's, and they rise to the number of edges.
        unsafe {
            let (start, end) = (*self.offsets.offset(point[0]), *self.offsets.offset(point[0] + 1));
            Predecessors { nodes: self.predecessors.add(start as usize), count: (end - start) as usize }
        }
    }
}

/// The nodes that one node waits for.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Predecessors {
    pub nodes: *const u32,
    pub count: usize,
}

#[device]
impl Predecessors {
    #[inline(always)]
    #[track_caller]
    pub fn node(&self, input: usize) -> usize {
        if input >= self.count {
            out_of_bounds([input], [self.count]);
        }
        // SAFETY: it is in bounds.
        unsafe { *self.nodes.add(input) as usize }
    }
}

/// Gives a type that wraps `predecessors` the methods that count and name them.
macro_rules! predecessor_methods {
    ([$($generics:tt)*] $inputs:ty) => {
        #[$crate::device]
        impl<$($generics)*> $inputs {
            /// The number of inputs: one for each edge that leads to this node.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.predecessors.count
            }

            /// Whether the node waits for no other.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.predecessors.count == 0
            }

            /// The number of the node that an input comes from.
            #[inline(always)]
            #[track_caller]
            pub fn node(&self, input: usize) -> usize {
                self.predecessors.node(input)
            }
        }
    };
}
pub(super) use predecessor_methods;
