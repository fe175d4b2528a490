"""Times SciPy's conversion of the first matrix on standard input to the blocks of the second.

Checks that they agree, and prints the median in microseconds.
"""

import math
import statistics
import sys
import time

import numpy as np
import scipy.sparse as sp
from scipy_receive import receive_matrix


def padded(matrix: sp.sparray, multiples: list[int]) -> sp.sparray:
    """Adds empty rows and columns, since SciPy needs a shape that the new blocks divide."""
    rows, columns = (-(-side // step) * step for side, step in zip(matrix.shape, multiples, strict=True))
    offsets = np.pad(matrix.indptr, (0, rows // block_of(matrix)[0] + 1 - len(matrix.indptr)), mode="edge")
    return type(matrix)((matrix.data, matrix.indices, offsets), shape=(rows, columns))


def block_of(matrix: sp.sparray) -> tuple[int, int]:
    """The rows and columns of a block; CSR has one of each."""
    return getattr(matrix, "blocksize", (1, 1))


def main() -> None:
    """Runs the comparison."""
    source, ours = receive_matrix(), receive_matrix()
    block = block_of(ours)
    multiples = [math.lcm(*sides) for sides in zip(block_of(source), block, strict=True)]
    source = padded(source, multiples)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        theirs = source.tobsr(block)
        seconds.append(time.perf_counter() - start)
    theirs.sort_indices()
    for name, array in [
        ("indptr", theirs.indptr[: len(ours.indptr)]),
        ("indices", theirs.indices),
        ("data", theirs.data),
    ]:
        if not np.array_equal(array.ravel(), getattr(ours, name).ravel()):
            sys.exit(f"SciPy's `{name}` differs")
    print(statistics.median(seconds) * 1e6)


main()
