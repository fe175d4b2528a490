//! Plane rotations: building them, and applying them to pairs of vectors.

mod givens;
mod modified;

pub use givens::{Givens, rot, rotg, rotg_in_place};
pub use modified::{ModifiedGivens, rotm, rotm_each, rotmg, rotmg_in_place};
