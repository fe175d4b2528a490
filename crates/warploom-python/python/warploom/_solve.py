"""Solves sparse linear systems."""

from typing import Any, Literal

from numpy.linalg import LinAlgError

from . import _native
from ._sparse import Compressed, check_vectors, columns_of


class ConvergenceError(LinAlgError):
    """A solve did not reach its tolerance. `x` is the best solution found, and `residual` its true relative one."""

    x: Any
    iterations: int
    residual: float


def solve(
    a: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float | None = None,
    maxiter: int | None = None,
    method: Literal["cg", "bicgstab", "gmres"] | None = None,
    preconditioner: Literal["none", "jacobi", "block-jacobi", "ilu0"] | None = None,
) -> Any:
    """Returns `x` with `norm(b - a @ x) <= rtol * norm(b)`, or raises `ConvergenceError`.

    `b` is a vector, or has one in each column. `rtol` is 1e-8 by default, or 1e-5 in single precision. The blocks, the
    method and the preconditioner are chosen to suit the matrix, unless they are given.
    """
    source = Compressed("a", a)
    library, b = source.library, source.library.dense("b", b)
    check_vectors("b", b, source.shape[0])
    if maxiter is not None and maxiter < 0:
        raise ValueError(f"`maxiter` is {maxiter}, but must not be negative")
    dtype = source.promote(b.dtype)
    if x0 is not None:
        x0 = library.dense("x0", x0)
        if x0.shape != b.shape:
            raise ValueError(f"`x0` has shape {tuple(x0.shape)}, but `b` has {tuple(b.shape)}")
        dtype = source.promote(x0.dtype)
    source.narrow()
    solver = _native.Solver(source.checked(), method, preconditioner)
    x = library.empty(b.shape, dtype)
    x[...] = 0 if x0 is None else x0
    for right_side, solution in zip(columns_of(library.cast(b, dtype)), columns_of(x)):
        iterations, residual, failure = solver.solve(right_side, solution, rtol, maxiter)
        if failure is not None:
            error = ConvergenceError(f"no convergence: {failure}")
            error.x, error.iterations, error.residual = x, iterations, residual
            raise error
    return x
