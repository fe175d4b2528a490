"""Converts sparse matrices to other block shapes."""

import operator
from typing import Any

from . import _native
from ._libraries import Pair
from ._sparse import Compressed


class _Target:
    """The sizes of a matrix in other blocks."""

    def __init__(self, source: Compressed, blocksize: Pair, pad: bool) -> None:
        sides = tuple(map(operator.index, blocksize))
        if len(sides) != 2 or min(sides) < 1:
            raise ValueError(f"`blocksize` is {sides}, but must be two positive integers")
        height, width = self.block = sides
        self.block_rows, block_columns = -(-source.shape[0] // height), -(-source.shape[1] // width)
        self.shape = self.block_rows * height, block_columns * width
        if self.shape != source.shape and not pad:
            raise ValueError(f"blocks of {sides} do not divide shape {source.shape}; `pad=True` makes it {self.shape}")

    def new_offsets(self, source: Compressed) -> Any:
        return source.library.empty((self.block_rows + 1,), source.offsets.dtype)

    def new_blocks(self, source: Compressed, count: int) -> tuple[Any, Any]:
        empty = source.library.empty
        return empty((count,), source.offsets.dtype), empty((count, *self.block), source.values.dtype)

    def wrap(self, source: Compressed, arrays: list[Any], dtype: Any) -> Any:
        offsets, columns, values = arrays
        values = values if values.dtype == dtype else source.library.cast(values, dtype)
        return source.library.wrap(self.shape, offsets, columns, values)


def _widen(source: Compressed) -> Any:
    """Takes values that no kernel moves, such as integers, to double precision. Returns the dtype that they had."""
    library, values = source.library, source.values
    if values.dtype not in library.floats:
        source.promote(library.floats[1])
        if values.itemsize >= 8 and (library.cast(source.values, values.dtype) != values).any():
            raise ValueError(f"`a` has {values.dtype} values that double precision does not hold")
    return values.dtype


def reblock(a: Any, blocksize: Pair, *, pad: bool = False) -> Any:
    """Returns a SciPy or PyTorch sparse matrix as a new BSR matrix of the same kind, on the same device.

    If the blocks do not divide the shape, `pad=True` rounds it up with rows and columns of zeros.
    """
    source = Compressed("a", a)
    target = _Target(source, blocksize, pad)
    dtype = _widen(source)
    matrix, arrays = source.checked(), [target.new_offsets(source)]

    def allocate(count: int) -> tuple[Any, Any]:
        blocks = target.new_blocks(source, count)
        arrays.extend(blocks)
        return blocks

    matrix.reblock(target.block, arrays[0], allocate)
    return target.wrap(source, arrays, dtype)


class ReblockPlan:
    """`reblock` for many matrices with the pattern of `a`, whose blocks are counted and placed only once."""

    def __init__(self, a: Any, blocksize: Pair, *, pad: bool = False) -> None:
        source = Compressed("a", a)
        self._source, self._target = (source.shape, source.block), _Target(source, blocksize, pad)
        _widen(source)
        self._plan = _native.Plan(source.checked(), self._target.block)

    def apply(self, a: Any, *, out: Any = None) -> Any:
        """Converts `a` into a new matrix, or overwrites the values of `out`, which is an earlier result."""
        source, target = Compressed("a", a), self._target
        if (source.shape, source.block) != self._source:
            raise ValueError(f"`a` has shape and blocks {source.shape, source.block}, but the plan has {self._source}")
        if out is None:
            dtype = _widen(source)
            arrays = [target.new_offsets(source), *target.new_blocks(source, self._plan.block_count)]
            self._plan.apply(source.arrays, arrays, True)
            return target.wrap(source, arrays, dtype)
        given = Compressed("out", out)
        if not given.is_bsr or (given.shape, given.block) != (target.shape, target.block):
            raise ValueError(f"`out` must be a BSR matrix of shape {target.shape} with blocks of {target.block}")
        self._plan.apply(source.arrays, given.arrays, False)
        return out

    def refresh(self, values: Any, out: Any) -> Any:
        """As `apply`, from one array of values into another, such as `a.data` and `earlier.data`. Returns `out`.

        It has no indices to compare, so it is quicker, and on a GPU it does not wait.
        """
        self._plan.refresh(values, out)
        return out
