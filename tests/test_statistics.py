"""The reductions other than sum and mean."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import LINES, strided_arrays
from oracle import (
    ALL,
    BF16,
    C64,
    C128,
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
    host,
    make,
    part_dtype,
    uniform,
    wide,
)

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")

NARROW = (*HALVES, F32, C64)


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_each_reduction_rounds_once(dtype, shape, axis):
    values, other = uniform(shape, dtype, 0.25, 0.5), uniform(shape, dtype, 0.25, 0.5, seed=1)
    x, exact, real = xp.asarray(values), wide(values), part_dtype(dtype)
    assert_close(xp.var(x, axis=axis), exact.var(axis), real)
    assert_close(xp.std(x, axis=axis, correction=0.5), exact.std(axis, ddof=0.5), real)
    assert_close(xp.vecdot(x, other, axis=axis), np.vecdot(exact, wide(other), axis=axis), dtype, slack=1e-9)
    for order in (1, 2, 3, np.inf, -np.inf):
        norm = xp.linalg.vector_norm(x, axis=axis, ord=order)
        assert_close(norm, np.linalg.vector_norm(exact, axis=axis, ord=order), real)
    if dtype != C64:
        assert_close(xp.logsumexp(x, axis=axis), np.log(np.exp(exact).sum(axis)), dtype)


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_nans_are_left_out(dtype, shape, axis):
    values = uniform(shape, dtype, high=0.125)
    values[np.random.default_rng(1).random(shape) < 0.3] = complex(1, np.nan) if dtype == C64 else np.nan
    is_number = ~np.isnan(wide(values))
    total = np.where(is_number, wide(values), 0).sum(axis)
    assert_close(xp.nansum(values, axis=axis), total, dtype)
    with np.errstate(invalid="ignore"):
        assert_close(xp.nanmean(values, axis=axis), total / is_number.sum(axis), dtype)


@given(st.data(), st.sampled_from([dtype for dtype in ALL if dtype.kind != "c"]), st.booleans())
def test_extremes_and_their_first_places_in_any_layout(data, dtype, has_nans):
    def few_values(shape, seed):
        rng = np.random.default_rng(seed)
        if dtype.kind in "biu":
            return np.asarray(rng.integers(-9, 9, shape)).astype(dtype)
        choices = [-np.inf, np.inf, *[np.nan] * has_nans, *range(-90, 90)]
        return make(rng.choice(choices, shape), dtype)

    values = data.draw(strided_arrays(few_values))
    axis = data.draw(st.none() | st.integers(0, values.ndim - 1))
    exact = values if dtype.kind in "biu" else wide(values)
    for name in ("max", "min"):
        found = host(getattr(xp, name)(values, axis=axis))
        assert found.dtype == dtype
        np.testing.assert_array_equal(found.astype(exact.dtype), getattr(np, name)(exact, axis))
        assert_equal(getattr(xp, f"arg{name}")(values, axis=axis), getattr(np, f"arg{name}")(exact, axis))


@pytest.mark.parametrize("dtype", [*REALS, *INTEGERS])
@pytest.mark.parametrize("length", [1, 3, 13, 70, 100_003])
def test_the_first_place_wins_when_every_element_is_the_identity(dtype, length):
    low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype in INTEGERS else (-np.inf, np.inf)
    assert int(xp.argmax(np.full((3, length), low, dtype).T)) == 0
    assert int(xp.argmin(np.full((3, length), high, dtype).T)) == 0


def test_a_place_beyond_what_float32_counts():
    values = np.zeros(2**24 + 1_003, F16)
    values[2**24 + 1] = 1
    assert int(xp.argmax(values)) == 2**24 + 1


@pytest.mark.parametrize("function", [xp.max, xp.min, xp.argmax, xp.argmin])
def test_extremes_of_nothing_raise(function):
    with pytest.raises(ValueError, match="no elements"):
        function(xp.zeros((2, 0)), axis=1)
    assert function(xp.zeros((2, 0)), axis=0).shape == (0,)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(7, 3), (200_001, 3), (1_001, 70)])
def test_constant_data_has_no_variance(dtype, shape):
    values = np.broadcast_to(uniform(shape[1], dtype, -333, 1_001), shape)
    assert_rounded(xp.var(values.copy(), axis=0), [0] * shape[1], part_dtype(dtype))
    assert_rounded(xp.std(values.T.copy(), axis=1), [0] * shape[1], part_dtype(dtype))


@pytest.mark.parametrize("first", [1e9, 0.0])
def test_float64_variance_far_from_zero_and_from_the_first_element(first):
    values = 1e9 + uniform(20_001, F64)
    values[0] = first
    exact = list(map(Fraction, values))
    mean = sum(exact) / len(exact)
    assert_close(xp.var(values), float(sum((x - mean) ** 2 for x in exact) / len(exact)), F64, ulps=128)


def test_variance_where_only_an_intermediate_overflows():
    values = make(np.random.default_rng(0).normal(5, 2, 150_001), F16)
    assert_close(xp.var(values), wide(values).var(), F16)
    for dtype, size in ((F16, 900), (BF16, 2.0**120), (F32, 2.0**120), (F32, 2.0**-140)):
        assert_rounded(xp.std(make([-size, size] * 4, dtype)), size, dtype)
    assert_rounded(xp.var(np.array([-1e200, 1e200] * 99)), np.inf, F64)
    assert_rounded(xp.var(np.array([1e300] * 99)), 0, F64)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("length", [1, 2, 100])
def test_variance_that_has_no_value(dtype, length):
    assert_rounded(xp.var(make([1] * length, dtype), correction=length), np.nan, dtype)
    assert_rounded(xp.var(make([], dtype)), np.nan, dtype)
    for bad in (np.inf, np.nan):
        assert_rounded(xp.var(make([*[1] * (length - 1), bad], dtype)), np.nan, dtype)


@pytest.mark.parametrize("dtype", [BF16, F32, C64])
@pytest.mark.parametrize("scale", [2.0**70, 2.0**-90])
def test_norms_and_dots_whose_squares_leave_float32(dtype, scale):
    x = make(np.array([8, 15] * 100) * scale, dtype)
    assert_rounded(xp.linalg.vector_norm(x), 170 * scale, part_dtype(dtype))
    assert_rounded(xp.vecdot(x, make(np.array([15, -8] * 100) * scale, dtype)), 0, dtype)


def test_tiny_bfloat16_products_add_up():
    x = make([2.0**-76] * 2**20, BF16)
    assert_rounded(xp.vecdot(x, x), 2.0**-132, BF16)


def test_a_long_float32_norm_and_dot():
    values = uniform(6_000_011, F32)
    exact = np.square(values, dtype=F64).sum()
    assert_close(xp.linalg.vector_norm(values), math.sqrt(exact), F32)
    assert_close(xp.vecdot(values, values), exact, F32)


def test_vecdot_broadcasts_promotes_and_conjugates():
    a, b = uniform((4, 1, 9), C128), uniform((3, 9), F16)
    assert_close(xp.vecdot(a, b), (a.conj() * wide(b)).sum(-1), C128, ulps=4)
    whole = np.arange(40, dtype=np.int8)
    assert_equal(xp.vecdot(whole, whole), np.vecdot(whole, whole))


@pytest.mark.parametrize("dtype", REALS)
def test_logsumexp_of_special_values(dtype):
    rows = [
        [-np.inf] * 3,
        [-np.inf, 2, -np.inf],
        [np.inf, np.inf, 1],
        [np.inf, np.nan, 1],
        [-3_008, 3_008, 0],
    ]
    values = np.pad(rows, ((0, 0), (40, 40)), constant_values=-np.inf)
    assert_rounded(xp.logsumexp(make(values, dtype), axis=1), [-np.inf, 2, np.inf, np.nan, 3_008], dtype)
    assert_rounded(xp.logsumexp(make([], dtype)), -np.inf, dtype)


def test_float64_logsumexp_keeps_a_tiny_rest():
    gaps = np.concatenate([uniform(2_000, F64, -745, 0), uniform(2_000, F64, -2, 0)])
    pairs = np.stack([np.zeros_like(gaps), gaps])
    assert_close(xp.logsumexp(pairs, axis=0), [math.log1p(math.exp(gap)) for gap in gaps], F64, ulps=4)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("axis", [None, 0, 1, (0, 2)])
def test_median(dtype, axis):
    values = uniform((4, 7, 6), dtype, 40_000, 65_000)
    assert_rounded(
        xp.median(values, axis=axis, keepdims=True), np.median(wide(values), axis, keepdims=True), dtype
    )
    values[1, 2, 3] = np.nan
    assert_rounded(xp.median(values, axis=axis), np.median(wide(values), axis), dtype)
    assert_rounded(xp.median(make([], dtype)), np.nan, dtype)


def test_bincount_adds_weights_wide():
    labels = np.arange(9_000) % 3
    assert_equal(xp.bincount(labels, minlength=4), np.array([3_000, 3_000, 3_000, 0]))
    assert_rounded(xp.bincount(labels, weights=make([1] * 9_000, BF16)), [3_000] * 3, BF16)


@pytest.mark.parametrize("shape", [(), (1,), (7,), (1, 90), (90, 1), (3, 1, 5)])
@pytest.mark.parametrize("keepdims", [False, True, 1])
def test_each_way_to_name_the_axes_of_a_small_array(shape, keepdims):
    exact = np.random.default_rng(3).integers(-99, 99, shape).astype(float)
    x = xp.asarray(make(exact, F32))
    for axis in (None, *range(-len(shape), len(shape))):
        for name in ("sum", "max", "argmin"):
            expected = getattr(np, name)(exact, axis=axis, keepdims=bool(keepdims))
            for spelt in (axis, axis if axis is None else np.int64(axis)):
                assert getattr(xp, name)(x, axis=spelt, keepdims=keepdims).tolist() == expected.tolist()
        if axis is not None:
            assert xp.cumulative_sum(x, axis=axis).tolist() == exact.cumsum(axis).tolist()
