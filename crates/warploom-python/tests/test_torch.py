"""What is particular to PyTorch: gradients, lazy views, layouts and streams."""

import numpy as np
import pytest
import scipy.sparse
import warploom

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU")


def test_gradients_are_never_silently_wrong():
    weights, x = torch.ones(3, requires_grad=True), torch.ones(3)
    with pytest.raises(ValueError, match="`x` requires gradients"):
        warploom.scal(2, weights)
    with pytest.raises(ValueError, match="`alpha` requires gradients"):
        warploom.scal(weights[0], x)
    with pytest.raises(ValueError, match="`x` requires gradients"):
        warploom.multiply(scipy.sparse.eye_array(3), weights)
    assert weights.tolist() == [1] * 3
    with pytest.raises(ValueError, match="`a` requires gradients"):
        warploom.reblock(torch.eye(2).to_sparse_csr().requires_grad_(), (2, 2))
    loss = (weights * x).sum()
    warploom.scal(2, x)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_lazy_views_are_refused():
    conjugate = torch.tensor([1 + 2j]).conj()
    for view in (conjugate, conjugate.imag):
        with pytest.raises(ValueError, match="lazy view"):
            warploom.asum(view)


def test_tensors_without_plain_memory_are_refused():
    for x in (torch.eye(2).to_sparse(), torch.ones(2, device="meta")):
        with pytest.raises(BufferError, match="`x` cannot be shared"):
            warploom.scal(2, x)


def test_inference_mode():
    with torch.inference_mode():
        assert warploom.scal(2, torch.ones(2)).tolist() == [2, 2]


def test_bfloat16():
    assert warploom.scal(1.5, torch.full((3,), 2, dtype=torch.bfloat16)).tolist() == [3] * 3


def test_other_layouts():
    dense = torch.arange(24.0).reshape(4, 6)
    by_columns = dense.T.contiguous().to_sparse_bsc((3, 2)).transpose(0, 1)
    for a in (dense.to_sparse(), dense.to_sparse_csc(), by_columns):
        blocks = warploom.reblock(a, (4, 2))
        assert blocks.layout == torch.sparse_bsr
        assert torch.equal(blocks.to_dense(), dense)
    with pytest.raises(ValueError, match="two axes"):
        warploom.reblock(torch.ones(2, 2, 2).to_sparse_csr(), (1, 1))


@needs_gpu
def test_devices_must_agree():
    y = torch.ones(3, dtype=torch.float64, device="cuda")
    with pytest.raises(ValueError, match="`y` is on .*:0, but `x` is on cpu"):
        warploom.axpy(1, np.ones(3), y)
    with pytest.raises(ValueError, match="`y` is on cpu"):
        warploom.axpy(1, y, np.ones(3))
    assert y.tolist() == [1] * 3


@needs_gpu
def test_work_is_in_the_order_of_the_current_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1 << 22, device="cuda")
        for value in range(1, 4):
            torch.cuda._sleep(50_000_000)
            x.fill_(value)
            warploom.scal(2, x)
            assert (x == 2 * value).all()


@needs_gpu
def test_libraries_on_different_streams_wait_for_each_other():
    cupy = pytest.importorskip("cupy")
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        x, y = torch.zeros(1 << 22, device="cuda"), cupy.zeros(1 << 22, "float32")
        for value in range(1, 4):
            torch.cuda._sleep(50_000_000)
            x.fill_(value)
            warploom.copy(x, y)
            x.fill_(0)
            assert (y == value).all()
