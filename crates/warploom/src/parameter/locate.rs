//! Parameters that device code makes from a raw struct, in the same way on every device.

use warploom_codegen::Program;
use warploom_codegen::skeleton::{Leaf, LeafKind, Path};

use super::{Cursor, Mode, Parameter, Point, hint};
use crate::lang::{DeviceType, never, tree_of};
use crate::launch::translate;
use crate::{Result, device};

/// A leaf's raw struct, which has the same layout on every device.
///
/// # Safety
///
/// Calls at different points get values that cannot race in safe code.
#[device]
pub(crate) unsafe trait Locate: DeviceType + Copy + 'static {
    /// What the kernel gets, with lifetimes `'static`.
    type Value: DeviceType;

    /// Whether the value has bounds checks that `hint::PROVEN` drops.
    const CHECKS: bool = false;

    /// The parameter of the call at `point`. `hint` is a literal, with some of the bits that the binding declared.
    ///
    /// # Safety
    ///
    /// The point is one of the launch's, and is visited once.
    unsafe fn locate(self, point: Point, hint: u8) -> Self::Value;
}

pub(super) fn program<L: Locate>() -> Result<Program> {
    // SAFETY: the closure is never run.
    translate(tree_of(|| unsafe { never::<L>().locate_on_device(never(), never()) }))
}

/// The [`Parameter`] of a raw struct. `WHOLE` says that it is bound as a `Role::Whole`, so a CPU's hints hold for it.
pub(crate) struct Located<L, const WHOLE: bool> {
    raw: L,
    hint: u8,
}

// SAFETY: a GPU calls the same function on the same bytes.
unsafe impl<L: Locate, const WHOLE: bool> Parameter for Located<L, WHOLE> {
    type Value = L::Value;
    const CHECKS: bool = L::CHECKS;

    fn describe(paths: &[Path], leaves: &mut Vec<Leaf>) -> Result<()> {
        leaves.push(Leaf { path: paths[0].clone(), kind: LeafKind::Located(program::<L>()?) });
        Ok(())
    }

    #[inline(always)]
    unsafe fn decode(cursor: &mut Cursor, mode: Mode) -> Self {
        // SAFETY: the binding wrote an `L`.
        Self { raw: unsafe { cursor.next() }, hint: if WHOLE { mode.hint } else { mode.hint & hint::PROVEN } }
    }

    #[inline(always)]
    unsafe fn at(&self, point: &Point, _: usize) -> L::Value {
        // SAFETY: the caller's promise.
        unsafe { self.raw.locate(*point, self.hint) }
    }
}
