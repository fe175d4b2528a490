"""Reads matrix files."""

import os
from typing import Any

import numpy as np

from . import _native


def mmread(source: str | os.PathLike[str]) -> Any:
    """Reads a Matrix Market file, plain or gzipped, as a `scipy.sparse.coo_array`, or a NumPy array if it is dense.

    As in SciPy, symmetry is expanded, and repeated entries stay. A malformed file is a `ValueError` that names the line.
    """
    shape, memory, places = _native.read(source)
    values = np.asarray(memory)
    if not places:
        return values.reshape(shape, order="F")

    from scipy.sparse import coo_array

    return coo_array((values, tuple(map(np.asarray, places))), shape=tuple(shape))
