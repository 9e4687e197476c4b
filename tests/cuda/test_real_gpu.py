"""What the emulator cannot show: streams, other libraries' memory, and many blocks at once."""

import concurrent.futures

import cupy
import numpy as np
import pytest
from oracle import BF16, F16, F32, HALVES, assert_close, assert_equal, bits, host, stable_order, uniform, wide

import accarray as xp

pytestmark = pytest.mark.skipif(not cupy.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("dtype", [BF16, F16, F32])
def test_cupy_and_pytorch_share_memory(dtype):
    torch = pytest.importorskip("torch")
    x = xp.asarray(uniform((4, 6), dtype), device="cuda")[:, ::2]
    tensor, array = torch.from_dlpack(x), cupy.from_dlpack(x)
    back = [xp.asarray(tensor), xp.asarray(array)]
    tensor.fill_(3)
    assert [(each.device, each.dtype, float(xp.sum(each))) for each in (x, *back)] == [
        ("cuda:0", x.dtype, 36)
    ] * 3


def test_threads_with_their_own_streams():
    values = uniform((8, 300_000), F16)
    x = xp.asarray(values, device="cuda")

    def work(row):
        with cupy.cuda.Stream(non_blocking=True):
            return [bits(xp.cumulative_sum(xp.sort(x[row, :] * 0.125))) for _ in range(5)]

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        found = list(pool.map(work, range(8)))
    assert found == [[bits(xp.cumulative_sum(xp.sort(x[row, :] * 0.125)))] * 5 for row in range(8)]


@pytest.mark.parametrize("shape", [(2**23 + 1,), (3_001, 2_999), (900_001, 10)])
def test_a_large_scan_is_monotone_and_repeats(shape):
    values = uniform(shape, F32) ** 40 * (uniform(shape, F32, seed=1) < 0.5)
    x = xp.asarray(values, device="cuda")
    found = xp.cumulative_sum(x, axis=0)
    assert_close(found, wide(values).cumsum(0), F32)
    rises = np.diff(host(found), axis=0)
    assert (rises >= 0).all()
    assert (rises[values[1:] == 0] == 0).all()
    assert bits(found) == bits(xp.cumulative_sum(x, axis=0))


@pytest.mark.parametrize("dtype", [BF16, F32])
def test_a_large_sort_is_stable(dtype):
    values = uniform(2**22 + 3, dtype, -1, 1) * (uniform(2**22 + 3, F32, seed=1) < 0.9).astype(dtype)
    x, order = xp.asarray(values, device="cuda"), stable_order(values)
    assert_equal(xp.argsort(x), order)
    assert bits(xp.sort(x)) == bits(values[order])


@pytest.mark.parametrize("dtype", HALVES)
def test_tensor_cores_keep_a_deep_product_accurate(dtype):
    values = uniform((10**6 + 3, 16), dtype, 0, 0.25)
    x = xp.asarray(values, device="cuda")
    assert_close(x.mT @ x, wide(values).T @ wide(values), dtype, ulps=0.55)
