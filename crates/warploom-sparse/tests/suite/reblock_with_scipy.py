"""Prints a fingerprint of SciPy's arrays for each matrix in a folder, as it goes through a series of block shapes.

The arguments are the folder and the shapes. Each line has a file's name and then three numbers for each shape.
"""

import sys
from pathlib import Path

import numpy as np
import scipy.io


def fingerprint(array: np.ndarray) -> int:
    """A sum of the array's 64-bit words, each weighted by its position."""
    words = array.ravel().view(np.uint64)
    mixed = words ^ (words >> np.uint64(32))
    return int((mixed * np.arange(1, len(words) + 1, dtype=np.uint64)).sum())


def main() -> None:
    """Converts every Matrix Market file."""
    for path in sorted(Path(sys.argv[1]).glob("*.mtx*")):
        matrix = scipy.io.mmread(path).tocsr()
        matrix.data = matrix.data.astype(np.result_type(matrix.dtype, np.float64))
        shape, prints = matrix.shape, []
        for text in sys.argv[2:]:
            block = tuple(map(int, text.split("x")))
            matrix = matrix.tocsr()
            matrix.resize(shape)
            matrix.resize([-(-side // step) * step for side, step in zip(shape, block, strict=True)])
            matrix = matrix.tobsr(block)
            matrix.sort_indices()
            prints += map(
                fingerprint, [matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data + 0.0]
            )
        print(path.name, *prints)


main()
