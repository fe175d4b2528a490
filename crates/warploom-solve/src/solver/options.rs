//! The choices that a solver makes, and the order in which it tries them.

use std::fmt;

use warploom_sparse::BlockShape;

use crate::{Method, Survey};

/// The values that GMRES' basis may hold if that allows more than [`SHORTEST_RESTART`] vectors.
const BASIS_VALUES: usize = 1 << 21;
const SHORTEST_RESTART: usize = 50;
/// With a factorisation, more vectors than this seldom help.
const FACTORED_RESTART: usize = 100;

/// A preconditioner that a [`Solver`](crate::Solver) can build from its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preconditioning {
    /// None.
    None,
    /// Scaling by the diagonal.
    Jacobi,
    /// The inverses of the diagonal blocks.
    BlockJacobi,
    /// An incomplete factorisation within the pattern of blocks.
    Ilu0,
}

impl fmt::Display for Preconditioning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::None => "no preconditioner",
            Self::Jacobi => "Jacobi",
            Self::BlockJacobi => "block-Jacobi",
            Self::Ilu0 => "ILU(0)",
        })
    }
}

/// Choices to take out of a [`Solver`](crate::Solver)'s hands. By default it makes them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The square blocks to work in, in place of those with the fastest product.
    pub block: Option<BlockShape>,
    /// The only method to use.
    pub method: Option<Method>,
    /// The only preconditioner to use.
    pub preconditioner: Option<Preconditioning>,
}

impl Options {
    /// What to try on a matrix, from the quickest to the surest.
    pub(super) fn ladder(&self, survey: &Survey, rows: usize) -> Vec<(Method, Preconditioning)> {
        let longest = (BASIS_VALUES / rows.max(1)).max(SHORTEST_RESTART).min(rows.max(1));
        let all = [
            (Method::Cg, Preconditioning::Jacobi),
            (Method::BiCgStab, Preconditioning::Ilu0),
            (Method::Gmres { restart: longest.min(FACTORED_RESTART) }, Preconditioning::Ilu0),
            (Method::BiCgStab, Preconditioning::Jacobi),
            (Method::Gmres { restart: longest }, Preconditioning::Jacobi),
        ];
        let rungs = match self.method {
            Some(Method::Cg) => &all[..1],
            _ if survey.may_be_definite => &all[..],
            _ => &all[1..],
        };
        let mut ladder = Vec::new();
        for &(method, preconditioner) in rungs {
            let rung = (self.method.unwrap_or(method), self.preconditioner.unwrap_or(preconditioner));
            if !ladder.contains(&rung) {
                ladder.push(rung);
            }
        }
        ladder
    }
}
