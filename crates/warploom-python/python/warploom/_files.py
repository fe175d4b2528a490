"""Reads matrix files."""

import os
from typing import Any

import numpy as np

from . import _native


def mmread(source: str | os.PathLike[str]) -> Any:
    """Reads a Matrix Market file, plain or gzipped, as a `scipy.sparse.coo_array`, or a NumPy array if it is dense.

    Symmetry is expanded and repeated entries are summed. A malformed file is a `ValueError` that names the line.
    """
    shape, dtype, buffer, places = _native.read(source)
    values = np.frombuffer(buffer, dtype)
    if places is None:
        return values.reshape(shape, order="F")

    from scipy.sparse import coo_array

    rows, columns = (np.frombuffer(indices, np.uint32) for indices in places)
    index = np.int32 if max(shape) <= np.iinfo(np.int32).max else np.int64
    matrix = coo_array((values, (rows.astype(index), columns.astype(index))), shape=tuple(shape))
    matrix.has_canonical_format = True
    return matrix
