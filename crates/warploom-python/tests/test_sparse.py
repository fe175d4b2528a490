"""Re-blocking, products and solves against SciPy."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import warploom
from numpy.testing import assert_allclose, assert_array_equal

TYPES = [("float32", "int64"), ("float64", "int32"), ("complex64", "int32"), ("complex128", "int64")]


def random_matrix(integers, shape, dtype="float64", index="int32"):
    matrix = sp.csr_array(integers(shape, dtype) * (integers(shape) > 3))
    matrix.indptr, matrix.indices = matrix.indptr.astype(index), matrix.indices.astype(index)
    return matrix


def assert_same(got, expected):
    expected.sort_indices()
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    for part in ("indptr", "indices", "data"):
        assert_array_equal(getattr(got, part), getattr(expected, part))


@pytest.mark.parametrize(("dtype", "index"), TYPES)
def test_reblock_is_tobsr(sparse_on, integers, dtype, index):
    a = random_matrix(integers, (24, 36), dtype, index)
    blocks = warploom.reblock(sparse_on.sparse(a), (2, 3))
    assert_same(sparse_on.host_sparse(blocks), a.tobsr((2, 3)))
    assert_same(sparse_on.host_sparse(warploom.reblock(blocks, (4, 6))), a.tobsr((4, 6)))


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "bsr"])
def test_reblock_keeps_the_kind(integers, kind):
    a = random_matrix(integers, (6, 6))
    for given, wanted in [(a, sp.bsr_array), (sp.csr_matrix(a), sp.bsr_matrix)]:
        blocks = warploom.reblock(given.asformat(kind), (3, 2))
        assert type(blocks) is wanted
        assert_array_equal(blocks.toarray(), a.toarray())


@pytest.mark.parametrize("dtype", ["int8", "int64"])
def test_integers_stay_integers(sparse_on, integers, dtype):
    a = random_matrix(integers, (6, 6), dtype)
    given = sparse_on.sparse(a)
    for blocks in (warploom.reblock(given, (3, 2)), warploom.ReblockPlan(given, (3, 2)).apply(given)):
        assert_same(sparse_on.host_sparse(blocks), a.tobsr((3, 2)))


def test_a_large_result_is_an_ordinary_matrix():
    a = sp.eye_array(100_000, format="csr")
    blocks = warploom.reblock(a, (4, 4))
    blocks.data *= 2
    blocks.check_format()
    assert_same(pickle.loads(pickle.dumps(blocks)), (2 * a).tobsr((4, 4)))
    values = blocks.data[-1]
    del blocks
    warploom.reblock(3 * a, (4, 4))
    assert_array_equal(values, 2 * np.eye(4))


def test_padding_must_be_asked_for(sparse_on, integers):
    a = random_matrix(integers, (7, 8))
    with pytest.raises(ValueError, match="pad=True"):
        warploom.reblock(sparse_on.sparse(a), (2, 3))
    padded = sparse_on.host_sparse(warploom.reblock(sparse_on.sparse(a), (2, 3), pad=True))
    assert_array_equal(padded.toarray(), np.pad(a.toarray(), (0, 1)))


@pytest.mark.parametrize("shape", [(0, 0), (4, 6)])
def test_a_matrix_with_no_entries(sparse_on, shape):
    a = sparse_on.sparse(sp.csr_array(shape))
    blocks = sparse_on.host_sparse(warploom.reblock(a, (2, 3)))
    assert (blocks.shape, blocks.nnz) == (shape, 0)
    out = sparse_on.array(np.ones(shape[0]))
    warploom.multiply(a, sparse_on.array(np.ones(shape[1])), beta=2, out=out)
    assert sparse_on.host(out).tolist() == [2] * shape[0]


def test_unsorted_columns_are_summed_in_a_copy_and_spare_room_is_ignored():
    a = sp.csr_array(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    a.indices, a.data = np.append(a.indices, a.indices), np.append(a.data, a.data)
    assert warploom.reblock(a, (2, 2)).data.tolist() == [[[2, 5], [0, 0]]]
    assert warploom.ReblockPlan(a, (2, 2)).apply(a).data.tolist() == [[[2, 5], [0, 0]]]
    assert a.indices.tolist() == [1, 0, 1] * 2


def test_a_plan_refreshes_values_and_refuses_other_patterns(sparse_on, integers):
    a = random_matrix(integers, (24, 36))
    source, other = sparse_on.sparse(a), sparse_on.sparse(a[::-1])
    plan = warploom.ReblockPlan(source, (2, 3))
    out = plan.apply(source)
    assert_same(sparse_on.host_sparse(out), a.tobsr((2, 3)))
    warploom.scal(2, sparse_on.values(source))
    assert plan.apply(source, out=out) is out
    with pytest.raises(ValueError, match="`a` does not have the pattern"):
        plan.apply(other, out=out)
    with pytest.raises(ValueError, match="`out` does not have the pattern"):
        plan.apply(source, out=warploom.reblock(other, (2, 3)))
    with pytest.raises(ValueError, match="`out` must be a BSR matrix"):
        plan.apply(source, out=source)
    assert_same(sparse_on.host_sparse(out), (2 * a).tobsr((2, 3)))
    values = sparse_on.values(out)
    assert plan.refresh(sparse_on.array(3 * a.data), values) is values
    for wrong, error in [(a.data[1:], ValueError), (a.data.astype("f"), TypeError)]:
        with pytest.raises(error):
            plan.refresh(sparse_on.array(wrong), values)
    assert_same(sparse_on.host_sparse(out), (3 * a).tobsr((2, 3)))


@pytest.mark.parametrize(("dtype", "index"), TYPES)
def test_products(sparse_on, integers, dtype, index):
    a, x, y = random_matrix(integers, (24, 36), dtype, index), integers((36, 2), dtype), integers(24, dtype)
    matrix, out = sparse_on.sparse(a), sparse_on.array(y)
    assert_array_equal(sparse_on.host(warploom.multiply(matrix, sparse_on.array(x))), a @ x)
    product = warploom.Operator(matrix)
    warploom.scal(0, sparse_on.values(matrix))
    assert product.matvec(sparse_on.array(x[:, 0]), alpha=2, beta=-1, out=out) is out
    assert_array_equal(sparse_on.host(out), 2 * a @ x[:, 0] - y)


def test_a_product_may_overwrite_its_arguments(integers):
    a, x = random_matrix(integers, (30, 30)), integers((30, 2))
    expected = a @ x
    assert_array_equal(warploom.multiply(a, x, out=x[:, ::-1]), expected)
    x = integers(30)
    expected = a @ a @ x
    warploom.multiply(a, x, out=x)
    assert_array_equal(warploom.multiply(a, x, out=a.data[-30:][::-1]), expected)


def test_dtypes_are_promoted():
    a = sp.csr_array([[2, 0], [1, 4]])
    assert warploom.multiply(a, [1j, 1]).tolist() == [2j, 4 + 1j]
    assert_allclose(warploom.solve(a, [1, 1]), [0.5, 0.125])
    with pytest.raises(TypeError, match="`x` is complex128"):
        warploom.Operator(a) @ [1j, 1]


def laplacian(size):
    return sp.diags_array([-1.0, 2.5, -1.0], offsets=[-1, 0, 1], shape=(size, size), format="csr")


def test_scipy_iterates_with_an_operator():
    x, status = scipy.sparse.linalg.cg(warploom.Operator(laplacian(20)), np.ones(20), rtol=1e-12)
    assert status == 0
    assert_allclose(laplacian(20) @ x, 1)


@pytest.mark.parametrize(("dtype", "index"), TYPES)
def test_solve_meets_its_tolerance(sparse_on, integers, dtype, index):
    a, b = laplacian(40).astype(dtype), integers((40, 2), dtype)
    a.indptr, a.indices = a.indptr.astype(index), a.indices.astype(index)
    x = sparse_on.host(warploom.solve(sparse_on.sparse(a), sparse_on.array(b)))
    assert x.dtype == dtype
    assert np.linalg.norm(a @ x - b) <= (2e-5 if dtype in ("float32", "complex64") else 1e-8) * np.linalg.norm(b)


@pytest.mark.parametrize(("method", "preconditioner"), [(None, None), ("gmres", "ilu0"), ("bicgstab", "block-jacobi")])
def test_solve_without_symmetry(integers, method, preconditioner):
    a, x, guess = random_matrix(integers, (30, 30)) + 30 * sp.eye_array(30), integers(30), np.ones(30)
    found = warploom.solve(a, a @ x, guess, rtol=1e-12, method=method, preconditioner=preconditioner)
    assert_allclose(found, x, atol=1e-9)
    assert guess.tolist() == [1] * 30


def test_failing_to_converge_raises():
    a, b = laplacian(40), np.ones(40)
    with pytest.raises(warploom.ConvergenceError, match="limit on iterations") as caught:
        warploom.solve(a, b, maxiter=2)
    assert caught.value.iterations == 2
    assert caught.value.residual == pytest.approx(np.linalg.norm(a @ caught.value.x - b) / np.linalg.norm(b))


@pytest.mark.parametrize("slot", range(10))
@pytest.mark.parametrize("column", [-1, 4])
def test_a_column_out_of_range_is_found_anywhere(slot, column):
    a = laplacian(4)
    a.indices[slot] = column
    with pytest.raises(ValueError, match=f"entry {slot} "):
        warploom.multiply(a, np.ones(4))


def test_refusals():
    a, x, wild, falling, wide = laplacian(4), np.ones(4), laplacian(4), laplacian(4), laplacian(4)
    wild.indices[3], falling.indptr[1] = 99, 9
    wide.indices = wide.indices.astype(np.int64) + 2**32
    for error, message, call in [
        (TypeError, "`a` is a ndarray", lambda: warploom.reblock(np.eye(2), (1, 1))),
        (ValueError, "does not hold", lambda: warploom.reblock(sp.csr_array([[2**53 + 1]]), (1, 1))),
        (ValueError, "the plan has", lambda: warploom.ReblockPlan(a, (2, 2)).apply(laplacian(6))),
        (ValueError, "99", lambda: warploom.ReblockPlan(a, (2, 2)).apply(wild)),
        (ValueError, "blocksize", lambda: warploom.reblock(a, (0, 2))),
        (ValueError, "99", lambda: warploom.reblock(wild, (2, 2))),
        (ValueError, "offset", lambda: warploom.multiply(falling, x, out=x)),
        (ValueError, "`x` has shape", lambda: warploom.multiply(a, x[:3], out=x)),
        (ValueError, "`out` must be given", lambda: warploom.multiply(a, x, beta=1)),
        (TypeError, "`out` is float32", lambda: warploom.multiply(a, x, out=x.view("f")[:4])),
        (ValueError, "square", lambda: warploom.solve(a[:, :3], x)),
        (ValueError, "`method`", lambda: warploom.solve(a, x, method="lu")),
        (ValueError, "limit", lambda: warploom.solve(wide, x)),
    ]:
        with pytest.raises(error, match=message):
            call()
        assert x.tolist() == [1] * 4
