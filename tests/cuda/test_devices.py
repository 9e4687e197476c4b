"""Arrays on a GPU beside those on the CPU."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from oracle import (
    BF16,
    C64,
    F16,
    F32,
    HALVES,
    assert_close,
    assert_equal,
    bits,
    every_value,
    host,
    make,
    uniform,
    wide,
)

import accarray as xp
from accarray._backends.cuda import gpu


def on_gpu(values):
    return xp.asarray(values, device="cuda")


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("shape", [(65_536,), (8, 8_192), (2_048, 32)])
def test_sorts_have_the_bits_of_the_cpu(dtype, shape):
    values = np.random.default_rng(0).permutation(every_value(dtype)).reshape(shape)
    for function in (xp.sort, xp.argsort):
        assert bits(function(on_gpu(values), descending=True)) == bits(function(values, descending=True))


@pytest.mark.parametrize("dtype", [*HALVES, F32])
@pytest.mark.parametrize(
    "function", [xp.add, xp.subtract, xp.multiply, xp.divide, lambda a, b: xp.sqrt(xp.abs(a))]
)
def test_arithmetic_has_the_bits_of_the_cpu(dtype, function):
    a, b = np.random.default_rng(0).integers(0, 256, (2, 20_000 * dtype.itemsize), np.uint8).view(dtype)
    expected, found = host(function(a, b)), host(function(on_gpu(a), on_gpu(b)))
    is_number = ~np.isnan(wide(expected))
    assert bits(found[is_number]) == bits(expected[is_number])
    assert np.isnan(wide(found[~is_number])).all()


@pytest.mark.parametrize("dtype", [BF16, F16, F32, C64])
@pytest.mark.parametrize("function", [xp.sum, xp.mean, xp.cumulative_sum])
def test_sums_repeat_and_are_within_one_ulp_of_the_cpu(dtype, function):
    values = uniform((40_003, 3), dtype)
    found = function(on_gpu(values), axis=0)
    assert bits(found) == bits(function(on_gpu(values), axis=0))
    assert_close(found, wide(function(values, axis=0)), dtype, ulps=1)


def test_a_grid_smaller_than_the_job_gives_the_same_bits(monkeypatch):
    x = on_gpu(uniform((5, 70_001), F16))
    calls = [
        xp.sum,
        xp.sort,
        xp.negative,
        lambda x: xp.cumulative_sum(x, axis=1),
        lambda x: xp.argsort(x, axis=0),
    ]
    expected = [bits(call(x)) for call in calls]
    monkeypatch.setattr(gpu, "MAX_GRID", 3)
    assert [bits(call(x)) for call in calls] == expected


def test_functions_that_cupy_computes_keep_subnormals():
    tiny = on_gpu(make([2.0**-140], F32))
    assert_equal(xp.sin(tiny), host(tiny))
    assert xp.sign(tiny).tolist() == [1]
    assert xp.isin(tiny, 0.0).tolist() == [False]
    assert xp.nextafter(tiny * 0, 1).tolist() == [2.0**-149]


def test_nothing_moves_unasked():
    here, there = xp.arange(3), on_gpu([0, 1, 2])
    for mix in (
        xp.add,
        xp.matmul,
        xp.take,
        lambda a, b: xp.concat([a, b]),
        lambda a, b: xp.diff(a, append=b),
        lambda a, b: a[b],
        lambda a, b: xp.where(a > 0, b, b),
    ):
        with pytest.raises(ValueError, match=r"cpu.*cuda:0"):
            mix(here, there)
    with pytest.raises(TypeError, match="to_device"):
        np.asarray(there)
    with pytest.raises(ValueError, match="needs a copy"):
        xp.asarray(here, device="cuda", copy=False)
    assert there.to_device("cpu").tolist() == there.tolist() == [0, 1, 2]
    assert there.device in xp.__array_namespace_info__().devices()
    assert pickle.loads(pickle.dumps(there)).device is there.device


@pytest.mark.parametrize("index", [3, -4])
def test_an_index_out_of_range_raises(index):
    x, indices = on_gpu(np.zeros((2, 3))), on_gpu([0, index])
    for call in (
        lambda: x[:, indices],
        lambda: x[..., [index]],
        lambda: x[on_gpu([True, True]), indices],
        lambda: x.__setitem__((0, indices), 1),
        lambda: xp.take(x, indices, axis=1),
        lambda: xp.take_along_axis(x, indices[None, :]),
    ):
        with pytest.raises(IndexError, match=f"index {index} is out of bounds"):
            call()
    assert not xp.any(x)


def test_a_broadcast_is_read_only():
    x = xp.broadcast_to(on_gpu([1.0]), (3,))
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1


def test_running_out_of_memory_leaves_the_device_usable():
    x = xp.ones(3, device="cuda")
    with pytest.raises(MemoryError):
        xp.broadcast_to(x, (2**40, 3)) + 1
    assert float(xp.sum(x)) == 3


class Foreign:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_shares_or_copies_as_asked():
    x = on_gpu(make([1, 2], BF16))
    shared, copied = xp.asarray(Foreign(x)), xp.from_dlpack(Foreign(x), copy=True)
    moved = xp.from_dlpack(Foreign(x), device="cpu")
    x[0] = 5
    assert (shared.device, copied.device, moved.device) == ("cuda:0", "cuda:0", "cpu")
    assert [y.tolist() for y in (shared, copied, moved)] == [[5, 2], [1, 2], [1, 2]]
    assert moved.dtype is xp.bfloat16
    assert x.__dlpack__(copy=True) is not None


def test_no_such_gpu():
    with pytest.raises(ValueError, match="'cuda:99', but the number of GPUs is"):
        xp.ones(1, device="cuda:99")


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("sys.modules['cupy'] = None", "install accarray with its extra cuda12 or cuda13"),
        ("os.environ['CUDA_VISIBLE_DEVICES'] = ''", "it needs an NVIDIA GPU, and a driver"),
    ],
)
def test_what_is_missing_is_named(setup, message):
    code = f"import os, sys; {setup}; import accarray as xp; xp.show_config(); xp.ones(1, device='cuda')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert "devices: cpu\n" in result.stdout
    assert message in result.stderr


def test_a_list_of_arrays_stays_on_its_devices():
    here, there = xp.ones((), device="cpu"), xp.ones((), device="cuda:0")
    assert xp.asarray([there, 2]).device == "cuda:0"
    assert xp.asarray([there, here], device="cpu").tolist() == [1, 1]
    for arrays in ([here, there], [[there], [here]]):
        with pytest.raises(ValueError, match="move one with to_device"):
            xp.asarray(arrays)
