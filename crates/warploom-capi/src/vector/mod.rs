//! The vector operations of SUNDIALS' solvers.

pub mod fused;
mod operands;
pub mod prepare;
pub mod standard;
