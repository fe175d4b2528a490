"""Times SciPy's conjugate gradients with Jacobi on the matrix on standard input, and prints microseconds."""

import statistics
import sys
import timeit

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy_receive import receive_matrix

matrix = receive_matrix()
b = matrix @ np.ones(matrix.shape[1])


def solve() -> None:
    """Builds the preconditioner and solves."""
    weights = 1 / matrix.diagonal()
    _, status = cg(matrix, b, rtol=1e-8, M=LinearOperator(matrix.shape, lambda r: weights * r, dtype=float))
    if status != 0:
        sys.exit("SciPy did not converge")


print(statistics.median(timeit.repeat(solve, number=1, repeat=3)) * 1e6)
