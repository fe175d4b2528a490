"""What differs between SciPy's and PyTorch's sparse matrices."""

import sys
from abc import ABC, abstractmethod
from functools import cache
from typing import Any

import numpy as np

from . import _native
from ._exchange import refuse_gradients

Pair = tuple[int, int]

# From this many bytes on, the system would have to clear fresh pages for a NumPy array.
LARGE = 1 << 20


class Library(ABC):
    """Makes arrays and matrices of one kind, on one device."""

    int32: Any
    # The dtypes that kernels take: single and double precision, and then the complex ones.
    floats: tuple[Any, ...]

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
    def unwrap(self, name: str, matrix: Any) -> tuple[bool, Any, Any, Any]:
        """Whether a matrix is BSR; and its offsets, columns and values, or else those of its CSR form."""

    @abstractmethod
    def wrap(self, shape: Pair, offsets: Any, columns: Any, values: Any) -> Any:
        """The BSR matrix of arrays that are known to be in order."""


class SciPy(Library):
    """SciPy's sparse arrays, or its older matrices."""

    int32 = np.int32
    floats = tuple(map(np.dtype, "fdFD"))

    def __init__(self, kind: type) -> None:
        sparse = sys.modules["scipy.sparse"]
        self.blank = (sparse.bsr_array if issubclass(kind, sparse.sparray) else sparse.bsr_matrix)((1, 1))
        self.blank.has_canonical_format = True

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        array = np.empty(shape, dtype)
        if array.nbytes < LARGE:
            return array
        return np.asarray(_native.Memory(array.size, dtype.str[1:], dtype.itemsize)).reshape(shape)

    def dense(self, name: str, array: Any) -> Any:
        if getattr(array, "requires_grad", False):
            raise refuse_gradients(name)
        return np.asarray(array)

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, copy=False)

    def common_dtype(self, first: Any, second: Any) -> Any:
        dtype = np.promote_types(first, second)
        return np.dtype(np.float64) if dtype.kind in "biu" else dtype

    def unwrap(self, name: str, matrix: Any) -> tuple[bool, Any, Any, Any]:
        form = matrix.format
        if form not in ("bsr", "csr"):
            matrix = matrix.tocsr()
        offsets, columns, values = matrix.indptr, matrix.indices, matrix.data
        count = offsets.item(-1)
        if not len(columns) == len(values) == count:
            # SciPy allows spare room after the last row.
            columns, values = columns[:count], values[:count]
        return form == "bsr", offsets, columns, values

    def wrap(self, shape: Pair, offsets: Any, columns: Any, values: Any) -> Any:
        # As unpickling does. The constructor would check the arrays again, and might copy them.
        matrix = object.__new__(type(self.blank))
        vars(matrix).update(vars(self.blank), _shape=shape, indptr=offsets, indices=columns, data=values)
        return matrix


class PyTorch(Library):
    """PyTorch's sparse tensors."""

    def __init__(self, device: Any) -> None:
        self.torch = torch = sys.modules["torch"]
        self.device, self.int32 = device, torch.int32
        self.floats = torch.float32, torch.float64, torch.complex64, torch.complex128

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self.torch.empty(shape, dtype=dtype, device=self.device)

    def dense(self, name: str, array: Any) -> Any:
        if not isinstance(array, self.torch.Tensor):
            raise TypeError(f"`{name}` is a {type(array).__name__}, but must be a tensor, as `a` is")
        if array.device != self.device:
            raise ValueError(f"`{name}` is on {array.device}, but `a` is on {self.device}")
        if array.requires_grad:
            raise refuse_gradients(name)
        return array

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def common_dtype(self, first: Any, second: Any) -> Any:
        dtype = self.torch.promote_types(first, second)
        return dtype if dtype.is_floating_point or dtype.is_complex else self.torch.float64

    def unwrap(self, name: str, matrix: Any) -> tuple[bool, Any, Any, Any]:
        if matrix.requires_grad:
            raise refuse_gradients(name)
        if matrix.dense_dim() != 0:
            raise ValueError(f"`{name}` has a dense axis, but must have two sparse ones")
        layout = matrix.layout
        is_bsr = layout is self.torch.sparse_bsr
        if not is_bsr and layout is not self.torch.sparse_csr:
            matrix = matrix.to_sparse_csr()
        return is_bsr, matrix.crow_indices(), matrix.col_indices(), matrix.values()

    def wrap(self, shape: Pair, offsets: Any, columns: Any, values: Any) -> Any:
        return self.torch.sparse_bsr_tensor(offsets, columns, values, shape, device=self.device, check_invariants=False)


@cache
def _scipy(kind: type) -> SciPy | None:
    sparse = sys.modules.get("scipy.sparse")
    return SciPy(kind) if sparse and issubclass(kind, (sparse.sparray, sparse.spmatrix)) else None


_torch = cache(PyTorch)


def library_of(name: str, matrix: Any) -> Library:
    """The library of a sparse argument. It imports none."""
    library = _scipy(matrix.__class__)
    if library is not None:
        return library
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(matrix, torch.Tensor) or matrix.layout is torch.strided:
        raise TypeError(f"`{name}` is a {type(matrix).__name__}, but must be a SciPy or PyTorch sparse matrix")
    return _torch(matrix.device)
