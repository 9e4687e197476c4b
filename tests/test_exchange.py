"""DLPack, and NumPy's own functions on our arrays."""

import gc
import weakref

import numpy as np
import pytest
from oracle import ALL, BF16, F32, HALVES, assert_close, assert_rounded, bits, make, uniform, wide

import accarray as xp


class Foreign:
    """Hides an array's type, so that only DLPack can reach it."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Legacy(Foreign):
    """Knows only the capsule that has no version."""

    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("producer", [Foreign, Legacy])
@pytest.mark.parametrize("convert", [xp.from_dlpack, xp.asarray])
def test_dlpack_shares_memory(dtype, producer, convert):
    values = np.arange(12).reshape(3, 4).astype(dtype)[::-1, ::2]
    source = producer(xp.asarray(values))
    assert bits(convert(source)) == bits(values)
    assert np.shares_memory(convert(source), values)
    assert not np.shares_memory(convert(source, copy=True), values)


def test_memory_lives_exactly_as_long_as_its_last_user():
    values = make([1, 2], BF16)
    alive, x = weakref.ref(values), xp.from_dlpack(Foreign(xp.asarray(values)))
    del values
    gc.collect()
    assert alive() is not None
    assert x.tolist() == [1, 2]
    del x
    gc.collect()
    assert alive() is None


def test_read_only_stays_read_only():
    x = xp.from_dlpack(Foreign(xp.broadcast_to(xp.asarray(make([1, 2], BF16)), (2,))))
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 3


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(
    "call",
    [
        np.sum,
        np.mean,
        np.cumsum,
        np.nansum,
        np.nanvar,
        np.average,
        np.median,
        np.linalg.norm,
        np.add.reduce,
        np.add.accumulate,
        np.exp,
        lambda x: np.sum(x, 0, keepdims=True),
        lambda x: np.sum(x, axis=0, initial=3),
        lambda x: np.std(x, axis=0, ddof=1),
        lambda x: np.cumulative_sum(x, axis=0),
        lambda x: np.dot(x.T, x),
        lambda x: np.einsum("ij->j", x),
        lambda x: np.float64(0.1) * x,
        lambda x: x.sum(0),
        lambda x: x.mean(),
    ],
)
def test_numpy_functions_round_once(dtype, call):
    values = uniform((9_001, 3), dtype)
    result = call(xp.asarray(values))
    assert isinstance(result, xp.Array)
    assert_close(result, call(wide(values)), dtype)


def test_numpy_arrays_as_operands():
    values, x = make([1, 2], F32), xp.asarray(make([3, 4], BF16))
    assert isinstance(values + x, xp.Array)
    values += x
    assert type(values) is np.ndarray
    assert_rounded(values, [4, 6], F32)
    with pytest.raises(TypeError, match="in place"):
        np.add(1, x, out=np.zeros(2, int))


def test_other_numpy_functions_see_numpy_arrays():
    x = xp.arange(3.0)
    np.add.at(x, [0, 0], 1)
    assert np.hstack([x, x]).tolist() == [2, 1, 2] * 2
    assert np.allclose(x, [2, 1, 2])
    assert np.cbrt(x * 0 + 8).tolist() == [2] * 3
