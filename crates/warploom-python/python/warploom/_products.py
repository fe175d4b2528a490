"""Multiplies sparse matrices by vectors."""

from typing import Any

from ._sparse import Compressed, check_vectors, columns_of


class Operator:
    """A checked copy of a sparse matrix, for many products. SciPy's iterative solvers accept it as a matrix."""

    def __init__(self, a: Any) -> None:
        source = Compressed("a", a)
        source.promote(source.values.dtype)
        self._load(source, borrows=False)

    def _load(self, source: Compressed, *, borrows: bool) -> None:
        self.shape, self.dtype = source.shape, source.values.dtype
        self._library, self._matrix = source.library, source.checked(borrows=borrows)

    def matvec(self, x: Any, *, alpha: complex = 1, beta: complex = 0, out: Any = None) -> Any:
        """Returns `alpha * a @ x + beta * out`, in `out` if it is given. With `beta=0`, `out` is not read."""
        library, dtype, (rows, columns) = self._library, self.dtype, self.shape
        x = library.dense("x", x)
        check_vectors("x", x, columns)
        if x.dtype != dtype:
            if library.common_dtype(dtype, x.dtype) != dtype:
                raise TypeError(f"`x` is {x.dtype}, which does not fit the {dtype} of the product")
            x = library.cast(x, dtype)
        is_vector = x.ndim == 1
        shape = (rows,) if is_vector else (rows, x.shape[1])
        if out is None:
            if beta != 0:
                raise ValueError("`beta` is not 0, so `out` must be given")
            out = library.empty(shape, dtype)
        elif getattr(out, "shape", None) != shape:
            raise ValueError(f"`out` must be an array of shape {shape}")
        elif not is_vector and x.shape[1] > 1:
            # One column's result must not overwrite another's input.
            x, given = library.empty(x.shape, dtype), x
            x[...] = given
        if is_vector:
            self._matrix.multiply(alpha, x, beta, out)
        else:
            for column, result in zip(columns_of(x), columns_of(out)):
                self._matrix.multiply(alpha, column, beta, result)
        return out

    def __matmul__(self, x: Any) -> Any:
        return self.matvec(x)


def multiply(a: Any, x: Any, *, alpha: complex = 1, beta: complex = 0, out: Any = None) -> Any:
    """Returns `alpha * a @ x + beta * out`, in `out` if it is given. `x` is a vector, or has one in each column."""
    source = Compressed("a", a)
    x = source.library.dense("x", x)
    source.promote(x.dtype)
    product = Operator.__new__(Operator)
    # Between columns, `out` could change a matrix that it overlaps.
    product._load(source, borrows=out is None or x.ndim == 1)
    return product.matvec(x, alpha=alpha, beta=beta, out=out)
