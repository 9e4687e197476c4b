"""Sizes on both sides of each point where a GPU changes its kernel, or the way that it cuts an array."""

import numpy as np
import pytest
from oracle import (
    BF16,
    C64,
    C128,
    F16,
    F32,
    F64,
    HALVES,
    assert_close,
    assert_equal,
    bits,
    every_value,
    host,
    make,
    ours,
    stable_order,
    uniform,
    wide,
)

import accarray as xp
from accarray._backends.cuda import products, sorts

pytestmark = pytest.mark.usefixtures("backend")


def any_bits(shape, dtype):
    """Includes NaNs and, for a float, zeros of both signs."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 256, (*shape, np.dtype(dtype).itemsize), np.uint8).view(dtype)[..., 0]
    zeros = make(rng.choice([0.0, -0.0], shape), np.dtype(dtype))
    return np.where(rng.random(shape) < 0.02, zeros, values)


def assert_sorts(values, axis=-1, descending=False):
    order = stable_order(values, axis, descending)
    assert_equal(xp.argsort(values, axis=axis, descending=descending), order)
    assert bits(xp.sort(values, axis=axis, descending=descending)) == bits(
        np.take_along_axis(values, order, axis)
    )


@pytest.mark.warps
@pytest.mark.parametrize("dtype", [F16, F64])
@pytest.mark.parametrize(
    "shape", [(70, 64), (11, 65), (5, 513), (3, 4_096), (2, 4_097), (2, 8_192), (2, 8_193)]
)
def test_each_length_of_sort(shape, dtype):
    assert_sorts(any_bits(shape, dtype), descending=shape[1] % 2 == 1)


def test_a_radix_pass_whose_blocks_take_several_tiles(monkeypatch):
    monkeypatch.setattr(sorts, "ENOUGH_BLOCKS", 2)
    assert_sorts(any_bits((2, 30_011), F32))


@pytest.mark.warps
@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", [BF16, F16, np.dtype("int16")])
def test_a_counting_sort_keeps_ties_in_order_in_each_line(dtype, descending, monkeypatch):
    monkeypatch.setattr(sorts, "SHORTEST_COUNTING_SORT", 0)
    values = any_bits((3, 9_001), dtype)
    values[1] = uniform(9_001, dtype, 1, 99)
    values[2] = 1
    values[2, [4_095, 9_000, 0]] = make([-0.0, 0.0, 0.0], dtype)
    expected = np.take_along_axis(values, stable_order(values, -1, descending), -1)
    assert bits(xp.sort(values, descending=descending)) == bits(expected)


def test_a_long_line_of_halves():
    values = any_bits((sorts.SHORTEST_COUNTING_SORT + 1,), F16)
    assert bits(xp.sort(values)) == bits(values[stable_order(values)])


@pytest.mark.parametrize("dtype", [F16, C64])
@pytest.mark.parametrize(
    "shape",
    [
        (1_000, 3, 1),
        (300, 33, 1),
        (3, 2_859, 1),
        (2, 50_001, 1),
        (7, 5, 3),
        (2, 4_001, 10),
        (2, 400, 128),
        (2, 90, 129),
        (1, 90, 600),
    ],
)
def test_each_cut_of_a_scan_or_a_reduction(shape, dtype):
    values = uniform(shape, dtype)
    assert_close(xp.cumulative_sum(values, axis=1), wide(values).cumsum(1), dtype)
    assert_close(xp.sum(values, axis=1), wide(values).sum(1), dtype)
    assert_close(xp.sum(values, axis=(0, 2)), wide(values).sum((0, 2)), dtype)
    if dtype is F16:
        assert_equal(xp.argmax(values, axis=1), wide(values).argmax(1))


@pytest.mark.parametrize("start", range(9))
def test_each_distance_from_an_aligned_address(start):
    values = uniform((3, 1_003), F16)
    x, exact = xp.asarray(values)[:, start:], wide(values)[:, start:]
    assert_close(xp.sum(x, axis=1), exact.sum(1), F16)
    assert_close(xp.sum(x, axis=0), exact.sum(0), F16)
    assert_equal(xp.argmin(x, axis=1), exact.argmin(1))
    assert_close(
        xp.vecdot(x[0, :900], xp.asarray(values)[1, :900]), exact[0, :900] @ wide(values)[1, :900], F16
    )
    assert_close(xp.cumulative_sum(x[0, :]), exact[0].cumsum(), F16)
    assert_close(x[0, :] * 3, exact[0] * 3, F16)


@pytest.mark.parametrize("dtype", [np.dtype("uint8"), F16, C128])
def test_a_copy_that_transposes(dtype):
    values = uniform((2, 70, 131), dtype, 0, 99)
    out = xp.zeros((2, 131, 70), dtype=ours(dtype))
    out.device._backend.assign(out._data, xp.asarray(values).mT._data)
    assert_equal(out, values.mT)


@pytest.mark.parametrize("dtype", HALVES)
def test_a_nan_keeps_its_sign(dtype):
    values = every_value(dtype)
    is_negative = values.view(np.int16) < 0
    assert_equal(xp.signbit(values), is_negative)
    assert_equal(xp.signbit(xp.negative(values)), ~is_negative)
    for other in (xp.float32, xp.float64, xp.float16, xp.bfloat16):
        assert_equal(host(xp.astype(xp.astype(values, other), ours(dtype))).view(np.int16) < 0, is_negative)
    assert_equal(host(xp.copysign(values[::-1], values)).view(np.int16) < 0, is_negative)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("stack", [(), (2,), (2, 3)])
@pytest.mark.parametrize("depth", [100, 2 * products.SHALLOWEST_SLICE, 3 * products.SHALLOWEST_SLICE + 5])
def test_a_product_in_slices(depth, stack, dtype):
    a, b = uniform((*stack, 5, depth), dtype), uniform((*stack[1:], 7, depth), dtype, seed=1)
    assert_close(xp.asarray(a) @ xp.asarray(b).mT, wide(a) @ wide(b).mT, dtype, ulps=0.55)
    assert_close(
        xp.asarray(a)[..., ::2] @ xp.asarray(b.mT.copy())[..., ::-2, :],
        wide(a[..., ::2]) @ wide(b.mT[..., ::-2, :]),
        dtype,
        ulps=0.55,
    )
