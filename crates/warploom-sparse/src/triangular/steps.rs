//! Turns a triangle of a pattern into a work graph, with a step of the solve at each node.
//!
//! The matrix is taken row by scalar row, whatever its blocks; a row's *entries* are numbered through its stored
//! blocks. Nodes follow the sweep, so each waits only for lower ones, and its inputs end with the one nearest to the
//! diagonal, which is ready last. On a GPU a long row is cut into parts, whose sums one more node joins.

use warploom::Result;
use warploom::prelude::*;

use super::Triangle;
use crate::divider::Divider;
use crate::{Pattern, PatternView, SparseIndex};

/// The most inputs of a row that one thread of a GPU takes alone.
const LONGEST_WHOLE: u32 = 64;
/// Parts are a multiple of this long, which is how many inputs a node waits for at once.
pub(super) const BATCH: usize = 16;

/// What a node does with its inputs.
#[device]
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// It solves its row.
    Whole,
    /// It takes the products of some of a row's entries from zero.
    Part,
    /// It solves its row from the results of the row's parts.
    Join,
}

/// One node's work.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// The first slot of the row's blocks.
    pub first_slot: usize,
    pub row: u32,
    /// The entry that follows its last input, going towards the diagonal. For the row's last node that is the pivot.
    pub end: i32,
    pub kind: Kind,
    pub has_pivot: bool,
}

/// The direction of a sweep, and the size of what it sweeps.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Course {
    /// 1 for a lower triangle, and -1 for an upper.
    pub direction: i32,
    pub size: Divider,
}

#[device]
impl Course {
    /// The entry of a node's input.
    #[inline(always)]
    pub fn entry(&self, step: &Step, input: usize, inputs: usize) -> u32 {
        (step.end - self.direction * (inputs - input) as i32) as u32
    }

    /// The block that a row, column or entry lies in, and where in it.
    #[inline(always)]
    pub fn split(&self, index: u32) -> (usize, usize) {
        let block = if self.size.divisor == 1 { index } else { self.size.quotient(index) };
        (block as usize, (index - block * self.size.divisor) as usize)
    }

    /// A row's turn in the sweep, and also the row whose turn it is.
    #[inline(always)]
    fn turn(&self, row: usize, order: usize) -> usize {
        if self.direction > 0 { row } else { order - 1 - row }
    }
}

/// How a row's inputs are cut.
#[device]
#[derive(Clone, Copy)]
struct Cutting {
    inputs: u32,
    /// Zero if the row stays whole.
    parts: u32,
    part_length: u32,
}

#[device]
impl Cutting {
    /// A part is about as long as the list of parts, so neither keeps a thread for long.
    #[inline(always)]
    fn new(inputs: u32, longest_whole: u32) -> Self {
        if inputs <= longest_whole {
            return Cutting { inputs, parts: 0, part_length: 0 };
        }
        let part_length = inputs.isqrt().div_ceil(BATCH as u32) * BATCH as u32;
        Cutting { inputs, parts: inputs.div_ceil(part_length), part_length }
    }
}

/// Finds where a row meets the diagonal, and counts its inputs.
#[kernel]
fn survey<I: SparseIndex>(
    #[index] turn: usize,
    found: &mut (Step, Cutting),
    pattern: PatternView<I>,
    course: Course,
    order: usize,
    longest_whole: u32,
) {
    let (row, size) = (course.turn(turn, order), course.size.divisor as usize);
    let (block_row, within) = course.split(row as u32);
    let slots = pattern.row(block_row);
    let columns = &pattern.stored_columns()[slots.start..slots.end];
    let left = columns.partition_point(|stored| pattern.without_base(*stored) < block_row);
    let has_pivot = left < columns.len() && pattern.without_base(columns[left]) == block_row;
    let before = left * size + if has_pivot { within } else { 0 };
    let (end, inputs) = if course.direction > 0 {
        (before as i32, before)
    } else {
        let reach = if columns.is_empty() { 0 } else { (pattern.column(slots.end - 1) + 1) * size };
        let first = before + has_pivot as usize;
        (first as i32 - 1, columns.len() * size - reach.saturating_sub(order) - first)
    };
    let step = Step { first_slot: slots.start, row: row as u32, end, kind: Kind::Whole, has_pivot };
    *found = (step, Cutting::new(inputs as u32, longest_whole));
}

/// A row's nodes and edges.
#[kernel]
fn count(found: &(Step, Cutting)) -> (usize, usize) {
    (found.1.parts as usize + 1, (found.1.inputs + found.1.parts) as usize)
}

/// Writes a row's nodes, and where the edges of each end.
#[kernel]
fn describe(found: &(Step, Cutting), first: &(usize, usize), course: Course, steps: Scatter<Step>, ends: Scatter<u32>) {
    let ((step, cutting), (node, edge)) = (*found, *first);
    // SAFETY: the scan gave each row its own nodes.
    unsafe {
        for part in 0..cutting.parts {
            let (taken, at) = (cutting.inputs.min((part + 1) * cutting.part_length), node + part as usize);
            let end = course.entry(&step, taken as usize, cutting.inputs as usize) as i32;
            steps.write([at], Step { end, kind: Kind::Part, ..step });
            ends.write([at], edge as u32 + taken);
        }
        let (last, kind) = (node + cutting.parts as usize, if cutting.parts == 0 { Kind::Whole } else { Kind::Join });
        steps.write([last], Step { kind, ..step });
        ends.write([last], edge as u32 + cutting.inputs + cutting.parts);
    }
}

/// Lists a node's predecessors. `next_firsts` has the first node after each turn's.
#[kernel]
fn link<I: SparseIndex>(
    #[index] node: usize,
    predecessors: &mut [u32],
    step: &Step,
    pattern: PatternView<I>,
    course: Course,
    next_firsts: &[(usize, usize)],
    is_cut: bool,
) {
    let inputs = predecessors.len();
    for input in 0..inputs {
        predecessors[input] = if step.kind == Kind::Join {
            node - inputs + input
        } else {
            let (block, within) = course.split(course.entry(step, input, inputs));
            let column = pattern.column(step.first_slot + block) * course.size.divisor as usize + within;
            let turn = course.turn(column, next_firsts.len());
            if is_cut { next_firsts[turn].0 - 1 } else { turn }
        } as u32;
    }
}

/// The pattern is square, of square blocks, and has fewer than 2^31 rows.
pub(super) fn analyse<I: SparseIndex>(
    pattern: &Pattern<I>,
    triangle: Triangle,
    stream: &Stream,
) -> Result<(WorkGraph, Array<Step>, Course)> {
    let (order, stream) = (pattern.shape()[0], &stream.without_policy());
    let direction = if triangle == Triangle::Lower { 1 } else { -1 };
    let course = Course { direction, size: Divider::new(pattern.block().rows()) };
    let longest_whole = if stream.device().is_cpu() { u32::MAX } else { LONGEST_WHOLE };
    // SAFETY: the two launches write them, and after a fault the wait for the total ends the analysis.
    let (mut rows, mut firsts) =
        unsafe { (Array::uninitialized(order, stream)?, Array::uninitialized(order + 1, stream)?) };
    survey(&mut rows, pattern, course, order, longest_whole).run(stream)?;
    let (nodes, edges) = count(&rows).scan((Sum, Sum), Scan::Offsets, &mut firsts).total(stream)?.get()?;
    if edges > u32::MAX as usize {
        refuse!("the triangle has {edges} entries, which is more than a work graph has edges");
    }

    // SAFETY: the next launches write them, and after a fault the graph's constructor ends the analysis.
    let (mut steps, mut lists) =
        unsafe { (Array::uninitialized(nodes, stream)?, Array::uninitialized(edges, stream)?) };
    let mut offsets = Array::zeros(nodes + 1, stream)?;
    describe(&rows, firsts.slice(..order)?, course, &mut steps, offsets.slice_mut(1..)?).run(stream)?;
    // SAFETY: they are the running sums of the nodes' edges.
    let offsets = unsafe { Offsets::new_unchecked(offsets, 0, edges) };
    link(offsets.cut(&mut lists), &steps, pattern, course, firsts.slice(1..)?, nodes > order).run(stream)?;
    Ok((WorkGraph::from_predecessors(offsets.view(), &lists, stream)?, steps, course))
}
