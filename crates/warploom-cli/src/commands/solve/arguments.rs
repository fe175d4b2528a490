//! The arguments of `warploom solve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use warploom_solve::{Control, Method, Options, Preconditioning};
use warploom_sparse::BlockShape;

#[derive(clap::Args)]
pub struct Arguments {
    /// A square matrix: .mtx, .mtx.gz or .npz. Without it, the stiffness matrix of an elastic cube
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
    /// The right-hand side, as one column or row. By default A times a vector of ones
    #[arg(long, value_name = "B")]
    pub rhs: Option<PathBuf>,
    /// The initial guess. By default zero
    #[arg(long, value_name = "X0")]
    pub guess: Option<PathBuf>,
    /// The bound on the true relative residual
    #[arg(long, default_value = "1e-8", allow_hyphen_values = true, value_parser = tolerance)]
    pub tol: f64,
    /// Where to write the solution, if it converges; the extension picks the format
    #[arg(short, long, value_name = "X")]
    pub output: Option<PathBuf>,
    /// The limit on iterations, over all methods tried
    #[arg(long, value_name = "N", default_value_t = Control::MAX_ITERATIONS)]
    pub max_iterations: usize,
    /// Use only this method
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<MethodName>,
    /// The iterations between restarts of `--method gmres`
    #[arg(long, value_name = "N", default_value = "50", requires = "method")]
    restart: NonZeroUsize,
    /// Use only this preconditioner
    #[arg(long, value_enum, ignore_case = true)]
    preconditioner: Option<PreconditionerName>,
    /// Work in square blocks of this shape, such as 3x3
    #[arg(long, value_name = "RxR")]
    pub block: Option<BlockShape>,
    /// The nodes along a side of the built-in cube
    #[arg(long, value_name = "N", default_value_t = 32, conflicts_with = "input")]
    pub size: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MethodName {
    Cg,
    Bicgstab,
    Gmres,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PreconditionerName {
    None,
    Jacobi,
    BlockJacobi,
    Ilu0,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let is_valid = |tolerance: &f64| tolerance.is_finite() && *tolerance > 0.0;
    text.parse().ok().filter(is_valid).ok_or("write a positive number, such as 1e-8")
}

impl Arguments {
    /// Whether a method or a preconditioner is named, so that no other is tried.
    pub fn is_forced(&self) -> bool {
        self.method.is_some() || self.preconditioner.is_some()
    }

    pub fn options(&self) -> Options {
        let method = self.method.map(|name| match name {
            MethodName::Cg => Method::Cg,
            MethodName::Bicgstab => Method::BiCgStab,
            MethodName::Gmres => Method::Gmres { restart: self.restart.get() },
        });
        let preconditioner = self.preconditioner.map(|name| match name {
            PreconditionerName::None => Preconditioning::None,
            PreconditionerName::Jacobi => Preconditioning::Jacobi,
            PreconditionerName::BlockJacobi => Preconditioning::BlockJacobi,
            PreconditionerName::Ilu0 => Preconditioning::Ilu0,
        });
        Options { block: self.block, method, preconditioner }
    }
}
