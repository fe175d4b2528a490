//! Lets a CPU vectorise across cells that each own many fields, where every field is an array of its own.
//!
//! The compiler cannot rule out that so many arrays overlap. So a run of cells is computed in a buffer on the stack,
//! whose strides are literals, and each field is copied in before and out after.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::RangeInclusive;

use warploom_codegen::skeleton::{Leaf, Path};

use super::row::Rows;
use super::{Cells, Cursor, Locate, Located, Mode, Parameter, Point, ViewMut, hint};
use crate::Result;
use crate::lang::Element;

/// The most cells in one run.
pub(crate) const STAGED_POINTS: usize = 64;
/// With fewer fields the compiler tests for overlaps itself, and more would crowd the first-level cache.
pub(super) const STAGED_FIELDS: RangeInclusive<usize> = 8..=32;

/// Room for a run of cells.
#[repr(align(64))]
pub(crate) struct Stage(
    #[allow(dead_code, reason = "it is reached by address")] [u64; STAGED_POINTS * *STAGED_FIELDS.end()],
);

/// Which way [`Parameter::stage`] copies.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    In,
    Out,
}

/// The [`Parameter`] of a [`ViewMut`].
pub(super) struct Stageable<T, const M: usize> {
    rows: Rows<T, M>,
    hint: u8,
    stage: *mut MaybeUninit<T>,
}

// SAFETY: it gives what a GPU locates, or a copy of it that is written back.
unsafe impl<T: Element, const M: usize> Parameter for Stageable<T, M> {
    type Value = ViewMut<'static, T, M>;
    const CHECKS: bool = true;
    const STAGEABLE: usize = (M == 1 && size_of::<T>() <= size_of::<u64>()) as usize;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        Located::<Rows<T, M>, false>::describe(paths, leaves)
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        let kept = hint::PROVEN | if Self::STAGEABLE == 1 { hint::STAGED } else { 0 };
        // SAFETY: the binding wrote a `Rows`.
        Self { rows: unsafe { cursor.next() }, hint: mode.hint & kept, stage: mode.stage.cast() }
    }

    #[inline(always)]
    unsafe fn stage(&self, first: &Point, length: usize, direction: Direction) {
        if self.hint & hint::STAGED == 0 {
            return;
        }
        // SAFETY: the caller's promise. Each field's run is contiguous, and the stage has room for all.
        unsafe {
            let cells = self.rows.locate(*first, 0).cells;
            for field in 0..cells.shape[0] {
                let (home, staged) = (
                    cells.pointer.offset(field as isize * cells.strides[0]).cast(),
                    self.stage.add(field * STAGED_POINTS),
                );
                let (from, to) = if direction == Direction::In { (home, staged) } else { (staged, home) };
                to.copy_from_nonoverlapping(from, length);
            }
        }
    }

    #[inline(always)]
    unsafe fn at(&self, point: &Point, step: usize) -> Self::Value {
        // SAFETY: the caller's promise.
        let row = unsafe { self.rows.locate(*point, self.hint & hint::PROVEN) };
        if self.hint & hint::STAGED == 0 {
            return row;
        }
        // SAFETY: a staged run is no longer than the stage's rows.
        let pointer = unsafe { self.stage.add(step) }.cast();
        ViewMut { cells: Cells { pointer, strides: [STAGED_POINTS as isize; M], ..row.cells }, borrow: PhantomData }
    }
}
