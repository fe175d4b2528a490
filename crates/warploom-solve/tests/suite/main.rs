//! The solvers on every device, judged by residuals that the host computes for itself.

mod examples;
mod methods;
mod operators;
mod oracle;
mod public_matrices;
mod solver;
