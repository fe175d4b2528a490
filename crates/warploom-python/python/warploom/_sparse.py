"""One view of SciPy's and PyTorch's sparse matrices: compressed rows of blocks."""

from typing import Any

from . import _native
from ._libraries import Pair, library_of


class Compressed:
    """A sparse argument's own arrays if it is CSR or BSR, and otherwise those of a CSR copy."""

    def __init__(self, name: str, matrix: Any) -> None:
        self.library = library_of(name, matrix)
        self.shape: Pair = tuple(matrix.shape)
        if len(self.shape) != 2:
            raise ValueError(f"`{name}` has shape {self.shape}, but must have just two axes")
        self.is_bsr, self.offsets, self.columns, self.values = self.library.unwrap(name, matrix)
        self.block: Pair = tuple(self.values.shape[1:]) if self.is_bsr else (1, 1)

    @property
    def arrays(self) -> list[Any]:
        """The row offsets, the block columns and the values."""
        return [self.offsets, self.columns, self.values]

    def promote(self, dtype: Any) -> Any:
        """Takes the values to the dtype in which they meet `dtype`, and returns that."""
        if dtype != self.values.dtype or dtype not in self.library.floats:
            self.values = self.library.cast(self.values, self.library.common_dtype(self.values.dtype, dtype))
        return self.values.dtype

    def narrow(self) -> None:
        """Takes the indices to 32 bits."""
        pair = self.offsets, self.columns
        if any(wide.dtype != self.library.int32 and ((wide >> 31) != 0).any() for wide in pair):
            raise ValueError("`a` has an index that is negative, or past the solver's limit of 2**31 - 1")
        self.offsets, self.columns = (self.library.cast(wide, self.library.int32) for wide in pair)

    def checked(self, *, borrows: bool = True) -> _native.Matrix:
        """The matrix, sorted and summed. One that `borrows` these arrays must be dropped before the caller goes on."""
        return _native.Matrix(self.shape, self.block, self.arrays, borrows)


def check_vectors(name: str, array: Any, length: int) -> None:
    """Refuses all but a vector of `length`, or a matrix whose columns are such vectors."""
    if array.ndim not in (1, 2) or array.shape[0] != length:
        raise ValueError(f"`{name}` has shape {tuple(array.shape)}, but must have ({length},) or ({length}, k)")


def columns_of(array: Any) -> list[Any]:
    """Views of a matrix's columns, or a vector alone."""
    return [array] if array.ndim == 1 else [array[:, column] for column in range(array.shape[1])]
