"""Runs a test on each array library and device that is present."""

import numpy as np
import pytest
import scipy.sparse


class NumPy:
    """NumPy's arrays and SciPy's matrices."""

    def array(self, host):
        return np.array(host)

    def host(self, array):
        return array

    def sparse(self, matrix):
        return matrix.copy()

    def host_sparse(self, matrix):
        return matrix

    def values(self, matrix):
        return matrix.data


class PyTorch:
    """PyTorch's dense and sparse tensors on one device."""

    def __init__(self, device):
        self.torch, self.device = pytest.importorskip("torch"), device
        if device == "cuda" and not self.torch.cuda.is_available():
            pytest.skip("PyTorch has no GPU")

    def array(self, host):
        return self.torch.from_numpy(np.array(host)).to(self.device)

    def host(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy()

    def sparse(self, matrix):
        make = self.torch.sparse_bsr_tensor if matrix.format == "bsr" else self.torch.sparse_csr_tensor
        arrays = map(self.array, (matrix.indptr, matrix.indices, matrix.data))
        return make(*arrays, size=matrix.shape, check_invariants=False)

    def host_sparse(self, matrix):
        arrays = map(self.host, (matrix.values(), matrix.col_indices(), matrix.crow_indices()))
        return scipy.sparse.bsr_array(tuple(arrays), shape=tuple(matrix.shape))

    def values(self, matrix):
        return matrix.values()


class CuPy:
    """CuPy's arrays."""

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")

    def array(self, host):
        return self.cupy.array(host)

    def host(self, array):
        return array.get()


LIBRARIES = {"numpy": NumPy, "torch_cpu": lambda: PyTorch("cpu"), "torch_gpu": lambda: PyTorch("cuda"), "cupy": CuPy}


@pytest.fixture(params=LIBRARIES)
def on(request):
    """A library of dense arrays."""
    return LIBRARIES[request.param]()


@pytest.fixture(params=["numpy", "torch_cpu", "torch_gpu"])
def sparse_on(request):
    """A library that has sparse matrices too."""
    return LIBRARIES[request.param]()


@pytest.fixture
def integers():
    """Makes small whole numbers of any dtype, whose sums and products are exact."""
    random = np.random.default_rng(7)

    def make(shape, dtype=np.float64):
        real, imaginary = random.integers(-4, 5, (2, *np.atleast_1d(shape)))
        return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)

    return make
