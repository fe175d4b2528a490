"""One view of SciPy's and PyTorch's sparse matrices: compressed rows of blocks."""

import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from . import _native
from ._exchange import library_of

Pair = tuple[int, int]


class Library(ABC):
    """Makes arrays and matrices of one matrix's kind, on its device, without keeping the matrix."""

    int32: Any

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """A new array."""

    @abstractmethod
    def dense(self, name: str, array: Any) -> Any:
        """An argument as one of the library's arrays."""

    @abstractmethod
    def cast(self, array: Any, dtype: Any) -> Any:
        """The array itself if it has that dtype, or else a copy that has."""

    @abstractmethod
    def common_dtype(self, first: Any, second: Any) -> Any:
        """The dtype in which two meet; double precision for integers."""

    @abstractmethod
    def wrap(self, shape: Pair, arrays: list[Any]) -> Any:
        """The BSR matrix of offsets, columns and values that are known to be in order."""


class SciPy(Library):
    """SciPy's sparse arrays, or its older matrices."""

    int32 = np.int32

    def __init__(self, matrix: Any) -> None:
        sparse = sys.modules["scipy.sparse"]
        self.bsr = sparse.bsr_array if isinstance(matrix, sparse.sparray) else sparse.bsr_matrix

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def dense(self, name: str, array: Any) -> Any:
        return np.asarray(array)

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, copy=False)

    def common_dtype(self, first: Any, second: Any) -> Any:
        dtype = np.result_type(first, second)
        return np.dtype(np.float64) if dtype.kind in "biu" else dtype

    def wrap(self, shape: Pair, arrays: list[Any]) -> Any:
        offsets, columns, values = arrays
        matrix = self.bsr((values, columns, offsets), shape=shape, blocksize=values.shape[1:])
        # The constructor may have narrowed them.
        matrix.indptr, matrix.indices = offsets, columns
        matrix.has_canonical_format = True
        return matrix


class PyTorch(Library):
    """PyTorch's sparse tensors."""

    def __init__(self, matrix: Any) -> None:
        self.torch, self.device = sys.modules["torch"], matrix.device
        self.int32 = self.torch.int32

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self.torch.empty(shape, dtype=dtype, device=self.device)

    def dense(self, name: str, array: Any) -> Any:
        if library_of(array) != "torch":
            raise TypeError(f"`{name}` is a {type(array).__name__}, but must be a tensor, as `a` is")
        if array.device != self.device:
            raise ValueError(f"`{name}` is on {array.device}, but `a` is on {self.device}")
        if array.requires_grad:
            raise ValueError(f"`{name}` requires gradients, which Warploom does not record; pass `{name}.detach()`")
        return array

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def common_dtype(self, first: Any, second: Any) -> Any:
        dtype = self.torch.promote_types(first, second)
        return dtype if dtype.is_floating_point or dtype.is_complex else self.torch.float64

    def wrap(self, shape: Pair, arrays: list[Any]) -> Any:
        return self.torch.sparse_bsr_tensor(*arrays, size=shape, device=self.device, check_invariants=False)


class Compressed:
    """A sparse argument's own arrays if it is CSR or BSR, and otherwise those of a CSR copy."""

    def __init__(self, name: str, matrix: Any) -> None:
        self.library: Library
        sparse = sys.modules.get("scipy.sparse")
        is_scipy = sparse is not None and sparse.issparse(matrix)
        if not is_scipy and (library_of(matrix) != "torch" or matrix.layout == sys.modules["torch"].strided):
            raise TypeError(f"`{name}` is a {type(matrix).__name__}, but must be a SciPy or PyTorch sparse matrix")
        if matrix.ndim != 2 or (not is_scipy and matrix.dense_dim() != 0):
            raise ValueError(f"`{name}` has shape {tuple(matrix.shape)}, but must have just two axes, both sparse")
        if is_scipy:
            self.library, self.is_bsr = SciPy(matrix), matrix.format == "bsr"
            matrix = matrix if self.is_bsr else matrix.tocsr()
            # SciPy allows spare room after the last row.
            count = matrix.indptr[-1]
            self.offsets, self.columns, self.values = matrix.indptr, matrix.indices[:count], matrix.data[:count]
        else:
            self.library, self.is_bsr = PyTorch(matrix), matrix.layout == sys.modules["torch"].sparse_bsr
            matrix = (
                self.library.dense(name, matrix) if self.is_bsr else self.library.dense(name, matrix).to_sparse_csr()
            )
            self.offsets, self.columns, self.values = matrix.crow_indices(), matrix.col_indices(), matrix.values()
        self.shape: Pair = tuple(matrix.shape)
        self.block: Pair = tuple(self.values.shape[1:]) if self.is_bsr else (1, 1)

    @property
    def arrays(self) -> list[Any]:
        """The row offsets, the block columns and the values."""
        return [self.offsets, self.columns, self.values]

    def promote(self, dtype: Any) -> Any:
        """Takes the values to the dtype in which they meet `dtype`, and returns that."""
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
