"""Level 1 against NumPy, on every layout, and its refusals."""

import ctypes

import numpy as np
import pytest
import warploom
from numpy.testing import assert_array_equal
from scipy.linalg import blas

DTYPES = ["float16", "float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_elementwise(on, integers, dtype):
    a, b = integers(37, dtype), integers(37, dtype)
    x, y = on.array(a), on.array(b)
    alpha = 2 - 1j if "complex" in dtype else 2
    assert warploom.scal(alpha, x) is x
    assert warploom.axpy(-3, x, y) is y
    a, b = alpha * a, b - 3 * alpha * a
    warploom.swap(x, y)
    warploom.rot(x, y, 0.5, alpha)
    assert_array_equal(on.host(x), 0.5 * b + alpha * a)
    assert_array_equal(on.host(y), 0.5 * a - np.conj(alpha) * b)
    assert_array_equal(on.host(warploom.copy(x, y)), 0.5 * b + alpha * a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_reductions(on, integers, dtype):
    a, b = integers(37, dtype), integers(37, dtype)
    x, y, sizes = on.array(a), on.array(b), abs(a.real) + abs(a.imag)
    assert (warploom.dot(x, y), warploom.dotc(x, y)) == (a @ b, np.vdot(a, b))
    assert warploom.nrm2(x) == pytest.approx(np.linalg.norm(a.astype(complex)), rel=2 * float(np.finfo(dtype).eps))
    assert (warploom.asum(x), warploom.iamax(x), warploom.iamin(x)) == (sizes.sum(), sizes.argmax(), sizes.argmin())


def test_rotations_are_those_of_blas():
    assert warploom.rotg(3, -4) == pytest.approx(blas.drotg(3, -4))
    c, s = warploom.rotg(1 + 2j, 3j)
    assert c * 3j - np.conj(s) * (1 + 2j) == pytest.approx(0)
    *_, param = warploom.rotmg(2, 3, 4, 1)
    assert param == pytest.approx(blas.drotmg(2, 3, 4, 1))
    x, y = np.array([4.0, 1.0]), np.array([1.0, 2.0])
    expected = blas.drotm(x, y, param)
    np.testing.assert_allclose(warploom.rotm(x, y, np.array(param)), expected)


VIEWS = {
    "whole": lambda a: a,
    "offset": lambda a: a.reshape(-1)[7:50:3],
    "backwards": lambda a: a.reshape(-1)[50:3:-2],
    "transposed": lambda a: a.T,
    "uneven": lambda a: a[::-1, 1:3, ::2],
    "scalar": lambda a: a[1, 2, 3, ...],
    "empty": lambda a: a[:, :0],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_view_is_changed_in_place_and_nothing_else(integers, view):
    data = integers((3, 4, 5))
    expected, other = data.copy(), np.array(view(integers((3, 4, 5))), order="C")
    view(expected)[...] = 3 * view(expected) + 2 * other
    warploom.axpy(2, other, warploom.scal(3, view(data)))
    assert_array_equal(data, expected)
    assert warploom.dot(view(data), other) == (view(data) * other).sum()
    if other.size:
        assert warploom.iamax(view(data)) == abs(view(data)).argmax()


def test_arrays_of_many_axes_need_only_be_evenly_spaced_along_most(integers):
    x, y = integers((2,) * 9), integers((2,) * 8 + (3,))
    expected = y.copy()
    expected[..., :2] += 2 * x
    warploom.axpy(2, x, y[..., :2])
    assert_array_equal(y, expected)
    assert (warploom.asum(x.T), warploom.iamax(x)) == (abs(x).sum(), abs(x).argmax())
    with pytest.raises(ValueError, match="more than 6 unevenly spaced axes"):
        warploom.axpy(2, x.T, y[..., :2])


def test_a_slice_of_columns_and_a_transpose(on, integers):
    a, b = integers((50, 9)), integers((8, 50))
    x, y = on.array(a), on.array(b)
    assert warploom.dot(x[:, 1:], y.T) == (a[:, 1:] * b.T).sum()
    warploom.swap(x[:, 1:], y.T)
    assert_array_equal(on.host(y), a[:, 1:].T)
    assert_array_equal(on.host(x), np.hstack([a[:, :1], b.T]))


def test_a_coefficient_may_be_an_element_of_an_array(on):
    x = on.array([2.0, 3.0])
    assert on.host(warploom.scal(x[0], x)).tolist() == [4, 6]


PAIRS = {
    "same": (np.s_[:], np.s_[:]),
    "ahead": (np.s_[:-1], np.s_[1:]),
    "behind": (np.s_[1:], np.s_[:-1]),
    "interleaved": (np.s_[::2], np.s_[1::2]),
    "spaced": (np.s_[:-2:2], np.s_[2::2]),
    "reversed": (np.s_[::-1], np.s_[:]),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_overlapping_arguments_are_read_first(on, integers, pair):
    if pair == "reversed" and hasattr(on, "torch"):
        pytest.skip("PyTorch has no negative strides")
    (x, y), expected = PAIRS[pair], integers(100_000)
    data = on.array(expected)
    warploom.axpy(2, data[x], data[y])
    expected[y] += 2 * expected[x]
    assert_array_equal(on.host(data), expected)
    warploom.rot(data[x], data[y], 2, 3)
    expected[x], expected[y] = 2 * expected[x] + 3 * expected[y], 2 * expected[y] - 3 * expected[x]
    assert_array_equal(on.host(data), expected)


def test_a_matrix_meets_its_own_transpose(on, integers):
    a = integers((9, 9))
    x = on.array(a)
    assert_array_equal(on.host(warploom.axpy(1, x.T, x)), a + a.T)


class Foreign:
    """An array of an unknown library, which like JAX's does not flag itself as read-only."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_read_only_arrays_are_read():
    y = np.zeros(3)
    warploom.axpy(1, np.broadcast_to(2.0, 3), y)
    warploom.axpy(1, np.frombuffer(np.ones(3).tobytes()), y)
    warploom.axpy(1, Foreign(np.arange(3.0)), y)
    assert y.tolist() == [3, 4, 5]


def test_a_negative_stride_as_cupy_exports_it():
    class Unsigned(Foreign):
        def __dlpack__(self, stream=None):
            capsule, contents = super().__dlpack__(stream), ctypes.pythonapi.PyCapsule_GetPointer
            contents.restype = ctypes.POINTER(ctypes.POINTER(ctypes.c_int64))
            strides = contents(ctypes.py_object(capsule), b"dltensor")[4]
            assert strides[0] == -1
            strides[0] = (2**64 - 8) // 8
            return capsule

    x = np.arange(4.0)
    assert warploom.axpy(10, Unsigned(x[::-1]), x).tolist() == [30, 21, 12, 3]


def test_jax_arrays_are_read_but_never_written():
    x = pytest.importorskip("jax.numpy").arange(3.0)
    with pytest.raises(ValueError, match="`x` is read-only"):
        warploom.scal(2, x)
    assert warploom.dot(x, x) == 5


def test_refusals_leave_the_data_untouched():
    x = np.ones(4)
    frozen, repeated = x.view(), np.lib.stride_tricks.as_strided(x, (4,), (0,))
    frozen.flags.writeable = False
    for error, message, call in [
        (ValueError, "`x` is read-only", lambda: warploom.scal(2, frozen)),
        (ValueError, "`x` is read-only", lambda: warploom.scal(2, Foreign(x))),
        (ValueError, "`y` is read-only", lambda: warploom.swap(x, frozen)),
        (ValueError, "`y`.*share an element", lambda: warploom.rot(x, repeated, 2, 3)),
        (ValueError, r"`y` has shape \[2, 2\]", lambda: warploom.axpy(2, x, x.reshape(2, 2))),
        (ValueError, "`x`.*address", lambda: warploom.scal(2, x.view(np.uint8)[1:9].view(float))),
        (ValueError, "`x` is empty", lambda: warploom.iamax(x[:0])),
        (ValueError, "flag", lambda: warploom.rotm(x, x, [7, 0, 0, 0, 0])),
        (TypeError, "`y` is float64, but `x` is float32", lambda: warploom.copy(np.zeros(4, "f"), x)),
        (TypeError, "`x` is int64", lambda: warploom.scal(2, x.view(np.int64))),
        (TypeError, "`x` has a dtype", lambda: warploom.scal(2, x.view(np.uint8))),
        (TypeError, "`alpha` is complex", lambda: warploom.scal(2j, x)),
        (TypeError, "`alpha` is no number", lambda: warploom.scal(x, x)),
        (TypeError, "`alpha` is no number", lambda: warploom.scal("2", x)),
        (TypeError, "`c` is complex", lambda: warploom.rot(x, x, 1j, 1)),
        (TypeError, "`x` is a list", lambda: warploom.axpy(2, [1.0] * 4, x)),
        (BufferError, "`x` cannot be shared", lambda: warploom.scal(2, x.view(x.dtype.newbyteorder()))),
    ]:
        with pytest.raises(error, match=message):
            call()
        assert x.tolist() == [1] * 4
