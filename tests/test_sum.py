import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import LINES, strided_arrays, views
from oracle import (
    BF16,
    C64,
    C128,
    F16,
    F32,
    F64,
    FLOATS,
    FORMATS,
    HALVES,
    INTEGERS,
    REALS,
    assert_close,
    assert_equal,
    assert_rounded,
    make,
    ours,
    uniform,
    wide,
)

import accarray as xp

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.warps]

NARROW = (*HALVES, F32, C64)


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_sum_and_mean_round_once(dtype, shape, axis):
    values = uniform(shape, dtype, high=0.125)
    assert_close(xp.sum(xp.asarray(values), axis=axis), wide(values).sum(axis), dtype)
    assert_close(xp.mean(xp.asarray(values), axis=axis), wide(values).mean(axis), dtype)


@given(st.data(), st.sampled_from(FLOATS), st.booleans())
def test_any_axes_of_any_layout(data, dtype, keepdims):
    # Whole numbers, so that the sum is exact and one dropped element shows.
    values = data.draw(
        strided_arrays(lambda shape, seed: make(np.round(wide(uniform(shape, dtype, -9, 9, seed))), dtype), 0)
    )
    axes = tuple(axis for axis in range(values.ndim) if data.draw(st.booleans()))
    result = xp.sum(xp.asarray(values), axis=axes, keepdims=keepdims)
    assert_rounded(result, wide(values).sum(axes, keepdims=keepdims), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_kind_of_view(dtype):
    values = make(np.random.default_rng(0).integers(-50, 51, (1_100, 19)), dtype)
    for view in views(values).values():
        before = view.tobytes()
        for axis in (None, 0, 1):
            assert_rounded(xp.sum(xp.asarray(view), axis=axis), wide(values).sum(axis), dtype)
        assert view.tobytes() == before


@pytest.mark.parametrize("dtype", HALVES)
def test_every_length_reads_every_element_once(dtype):
    values = make(np.random.default_rng(0).integers(-2, 3, 600), dtype)
    for length in range(600):
        assert_rounded(xp.sum(xp.asarray(values[:length])), wide(values[:length]).sum(), dtype)


@pytest.mark.parametrize("shape", [(1_000_003, 1), (200_003, 3), (30_001, 300)])
def test_float64_is_as_accurate_as_pairwise_summation(shape):
    values = np.full(shape, 0.1)
    assert_close(xp.sum(xp.asarray(values), axis=0), [math.fsum(values[:, 0])] * shape[1], F64, ulps=8)


@pytest.mark.parametrize("dtype", HALVES)
def test_mean_of_more_values_than_a_half_can_count(dtype):
    values = make(np.full((90_001, 3), 1.5), dtype)
    assert_rounded(xp.mean(xp.asarray(values), axis=0), [1.5] * 3, dtype)
    assert_rounded(xp.mean(xp.asarray(values.T.copy()), axis=1), [1.5] * 3, dtype)


def test_float32_mean_down_a_tall_array():
    values = uniform((2_000_003, 3), F32, 240, 310)
    assert_close(xp.mean(xp.asarray(values), axis=0), wide(values).mean(0), F32)


@pytest.mark.parametrize(("dtype", "big"), [(F16, 50_000), (BF16, 2.0**127), (F32, 2.0**127)])
@pytest.mark.parametrize("columns", [1, 3, 70])
def test_partial_sums_do_not_overflow(dtype, big, columns):
    column = make([big] * 400 + [-big] * 400 + [big / 4], dtype)
    values = np.stack([column] * columns, axis=1)
    assert_rounded(xp.sum(xp.asarray(values), axis=0), wide(values[-1]), dtype)
    assert_rounded(xp.mean(xp.asarray(values[:37]), axis=0), wide(values[0]), dtype)
    assert_rounded(xp.sum(xp.asarray(values[:37]), axis=0), [np.inf] * columns, dtype)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("length", [3, 1_000])
def test_infinities_and_nans(dtype, length):
    values = np.ones((4, length))
    values[0, 1], values[1, 1], values[2, 1], values[3, 1:3] = np.inf, -np.inf, np.nan, (np.inf, -np.inf)
    assert_rounded(xp.sum(xp.asarray(make(values, dtype)), axis=1), [np.inf, -np.inf, np.nan, np.nan], dtype)


@pytest.mark.parametrize("dtype", [C64, C128])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_complex_parts_are_independent(dtype, bad):
    x = xp.asarray(np.array([complex(bad, 1), 4 + 2j, 5 + 6j], dtype))
    assert_rounded(xp.sum(x), complex(bad, 9), dtype)
    assert_rounded(xp.mean(x), complex(bad, 3), dtype)


@pytest.mark.parametrize("dtype", REALS)
def test_subnormals_count(dtype):
    tiny = 2.0 ** FORMATS[dtype][1]
    assert_rounded(xp.sum(xp.asarray(make([3 * tiny] * 40, dtype))), 120 * tiny, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_no_elements(dtype):
    x = xp.asarray(np.zeros((2, 0), dtype))
    assert_rounded(xp.sum(x, axis=1), [0, 0], dtype)
    assert_rounded(xp.sum(x, axis=0), [], dtype)
    assert_rounded(xp.sum(x), 0, dtype)
    assert_rounded(xp.mean(x, axis=1), [complex(np.nan, np.nan)] * 2, dtype)


@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS])
def test_integers_are_exact_and_wrap(dtype):
    values = np.random.default_rng(0).integers(0, 2**64, (301, 70), np.uint64).astype(dtype)
    for axis in (None, 0, 1):
        assert_equal(xp.sum(xp.asarray(values), axis=axis), values.sum(axis))
        assert_equal(xp.sum(xp.asarray(values), axis=axis, dtype=xp.int8), values.sum(axis, np.int8))
    assert_rounded(xp.mean(xp.asarray(values[:2]), axis=0), wide(values[:2]).mean(0), F64)


@pytest.mark.parametrize("source", REALS)
@pytest.mark.parametrize("target", [*HALVES, F32, C64])
def test_dtype_casts_each_element_first(source, target):
    values = uniform((5_003, 10), source)
    for axis in (None, 0, 1):
        result = xp.sum(xp.asarray(values), axis=axis, dtype=ours(target))
        assert_close(result, wide(make(wide(values), target)).sum(axis), target)


def test_more_than_2_31_elements():
    row = np.tile(np.array([1, 2], F32), 2**13)
    assert_rounded(xp.mean(xp.asarray(np.broadcast_to(row, (2**17 + 2**7, row.size)))), 1.5, F32)


def test_the_most_axes_that_numpy_allows():
    x = xp.asarray(np.ones((1,) * 62 + (2, 3), F32))
    assert_rounded(xp.sum(x), 6, F32)
    assert_rounded(xp.sum(x, axis=-1), np.full((1,) * 62 + (2,), 3), F32)
