"""Reads the block matrices that the benchmarks send to standard input."""

import sys

import numpy as np
import scipy.sparse as sp


def receive(dtype: type, count: int) -> np.ndarray:
    """Reads an array from standard input."""
    array: np.ndarray = np.empty(count, dtype)
    sys.stdin.buffer.readinto(array.data)  # type: ignore[union-attr]
    return array


def receive_matrix() -> sp.sparray:
    """Reads the sizes and the three arrays of a block matrix. With 1x1 blocks it is CSR."""
    rows, columns, height, width = map(int, receive(np.int64, 4))
    offsets = receive(np.int32, rows + 1)
    indices = receive(np.int32, offsets[-1])
    values = receive(np.float64, len(indices) * height * width)
    shape = (rows * height, columns * width)
    if (height, width) == (1, 1):
        return sp.csr_array((values, indices, offsets), shape=shape)
    return sp.bsr_array((values.reshape(-1, height, width), indices, offsets), shape=shape)
