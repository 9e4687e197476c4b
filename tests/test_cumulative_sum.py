import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import LINES, strided_arrays, views
from oracle import (
    BF16,
    C64,
    F16,
    F32,
    F64,
    FLOATS,
    HALVES,
    INTEGERS,
    REALS,
    assert_close,
    assert_equal,
    assert_rounded,
    every_value,
    make,
    ours,
    uniform,
    wide,
)

import accarray as xp

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.warps]


@pytest.mark.parametrize("dtype", [*HALVES, F32, C64])
@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_every_prefix_is_rounded_once(dtype, shape, axis):
    values = uniform(shape, dtype, high=0.125)
    assert_close(xp.cumulative_sum(xp.asarray(values), axis=axis), wide(values).cumsum(axis), dtype)


@given(st.data(), st.sampled_from(FLOATS), st.booleans())
def test_any_axis_of_any_layout(data, dtype, include_initial):
    values = data.draw(
        strided_arrays(lambda shape, seed: make(np.round(wide(uniform(shape, dtype, -9, 9, seed))), dtype))
    )
    axis = data.draw(st.integers(-values.ndim, values.ndim - 1))
    result = xp.cumulative_sum(xp.asarray(values), axis=axis, include_initial=include_initial)
    assert_rounded(result, np.cumulative_sum(wide(values), axis=axis, include_initial=include_initial), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_kind_of_view(dtype):
    values = make(np.random.default_rng(0).integers(-50, 51, (1_100, 19)), dtype)
    for view in views(values).values():
        before = view.tobytes()
        for axis in (0, 1):
            assert_rounded(xp.cumulative_sum(xp.asarray(view), axis=axis), wide(values).cumsum(axis), dtype)
        assert view.tobytes() == before


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("shape", [(1, 300_007), (400, 3_001), (10, 40_003), (3, 40_003), (20_000, 30)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_never_falls_and_is_flat_across_zeros(dtype, shape, order):
    rng = np.random.default_rng(6)
    values = make(rng.lognormal(-6, 2, shape) * (rng.random(shape) < 0.4), dtype).copy(order)
    steps = np.diff(wide(xp.cumulative_sum(xp.asarray(values), axis=1)))
    assert (steps >= 0).all()
    assert (steps[wide(values[:, 1:]) == 0] == 0).all()


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("columns", [1, 10])
def test_small_terms_are_not_lost_beside_a_large_prefix(dtype, columns):
    values = np.full((2**22 // columns, columns), 2.0**-24)
    values[0] = 16
    assert_close(xp.cumulative_sum(xp.asarray(make(values, dtype)), axis=0), values.cumsum(0), dtype)


def test_float32_counts_past_2_24():
    length = 2**24 + 50_000
    tail = xp.cumulative_sum(xp.ones(length, dtype=xp.float32))[-100_000:]
    assert_rounded(tail, np.arange(length - 100_000, length) + 1.0, F32)


def test_float64_is_no_worse_than_a_plain_loop():
    assert_close(xp.cumulative_sum(xp.full(300_007, 0.1)), np.arange(1, 300_008) * 0.1, F64, ulps=32)


@pytest.mark.parametrize(("dtype", "big"), [(F16, 2.0**15), (BF16, 2.0**127), (F32, 2.0**127)])
@pytest.mark.parametrize(("rows", "columns"), [(9, 1), (9, 70), (400, 1), (400, 70), (50_000, 1)])
def test_a_prefix_comes_back_from_overflow(dtype, big, rows, columns):
    values = np.repeat([[big] * columns, [-big] * columns], rows, axis=0)
    assert_rounded(xp.cumulative_sum(xp.asarray(make(values, dtype)), axis=0), values.cumsum(0), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("length", [9, 100_003])
def test_infinities_and_nans_affect_only_what_follows(dtype, length):
    values = np.zeros(length) + (1j if dtype.kind == "c" else 0)
    values[length // 3], values[length // 2] = np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        assert_rounded(xp.cumulative_sum(xp.asarray(make(values, dtype))), values.cumsum(), dtype)


@pytest.mark.parametrize("dtype", HALVES)
def test_every_value_survives_alone(dtype):
    values = every_value(dtype)[:, None]
    assert_rounded(xp.cumulative_sum(xp.asarray(values), axis=1), values, dtype)


def test_no_elements():
    x = xp.zeros((2, 0), dtype=xp.bfloat16)
    assert_rounded(xp.cumulative_sum(x, axis=1), np.zeros((2, 0)), BF16)
    assert_rounded(xp.cumulative_sum(x, axis=1, include_initial=True), [[0], [0]], BF16)
    assert_rounded(xp.cumulative_sum(x, axis=0, include_initial=True), np.zeros((3, 0)), BF16)


@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS])
def test_integers_are_exact_and_wrap(dtype):
    values = np.random.default_rng(0).integers(0, 2**64, (3_001, 70), np.uint64).astype(dtype)
    for axis in (0, 1):
        assert_equal(xp.cumulative_sum(xp.asarray(values), axis=axis), values.cumsum(axis))
        assert_equal(
            xp.cumulative_sum(xp.asarray(values), axis=axis, dtype=xp.int8), values.cumsum(axis, np.int8)
        )


@pytest.mark.parametrize("source", REALS)
@pytest.mark.parametrize("target", [*HALVES, F32, C64])
def test_dtype_casts_each_element_first(source, target):
    values = uniform((9_001, 10), source)
    for axis in (0, 1):
        result = xp.cumulative_sum(xp.asarray(values), axis=axis, dtype=ours(target))
        assert_close(result, wide(make(wide(values), target)).cumsum(axis), target)
