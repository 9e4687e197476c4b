"""Small arrays of awkward values, in any dtype and layout, against exact oracles."""

import math
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import strided_arrays
from oracle import (
    ALL,
    BF16,
    C64,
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
    bits,
    make,
    ours,
    part_dtype,
    stable_order,
    wide,
)

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")

ORDERED = [dtype for dtype in ALL if dtype.kind != "c"]
# The contract's bound on a sum's error before its one rounding, as a share of the sum of magnitudes.
SUM_ERROR = {BF16: 2.0**-18, F16: 2.0**-18, F32: 2.0**-32, F64: 2.0**-43}


@pytest.fixture(autouse=True)
def quiet_oracle():
    with np.errstate(all="ignore"):
        yield


def awkward(shape, dtype, rng):
    """Ordinary, subnormal, nearly overflowing or any values, perhaps with NaNs, infinities and zeros."""
    if dtype.kind in "biu":
        return rng.integers(0, 2 ** int(rng.choice([1, 3, 64])), shape, np.uint64).astype(dtype)
    if dtype.kind == "c":
        return awkward((*shape, 2), part_dtype(dtype), rng).view(dtype)[..., 0]
    precision, lowest, highest = FORMATS[dtype]
    highest = min(highest, 1000)  # Sums of float64 may overflow early.
    ranges = [(-2, 2), (0, 0), (lowest, lowest + precision + 2), (highest - 2, highest), (lowest, highest)]
    exponents = rng.integers(*ranges[rng.integers(5)], shape, endpoint=True)
    values = np.ldexp(rng.uniform(1, 1.99, shape), exponents) * np.where(
        rng.random(shape) < rng.integers(2) / 2, -1, 1
    )
    specials = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan])[
        rng.integers(rng.choice([2, 4, 6]), size=shape)
    ]
    return make(np.where(rng.random(shape) < rng.choice([0, 0, 0.01, 0.3]), specials, values), dtype)


def arrays(dtypes, min_rank=1):
    def of(dtype):
        return strided_arrays(
            lambda shape, seed: awkward(tuple(shape), dtype, np.random.default_rng(seed)), min_rank, room=700
        )

    return st.one_of([of(dtype) for dtype in dtypes])


def some_axes(mask, values):
    return tuple(axis for axis in range(values.ndim) if mask >> axis & 1)


def add_exactly(add, values):
    """`add`, which sums, done in Python's integers and rounded once to float64."""
    fraction, exponent = np.frexp(np.where(np.isfinite(values), values, 0))
    least = int(np.min(exponent, initial=0)) - 53
    whole = np.ldexp(fraction, 53).astype(np.int64).astype(object) << (exponent - 53 - least).astype(object)
    exact = np.asarray(np.asarray(add(np.asarray(whole, object)), object) / (1 << -least), float)
    return exact + add(np.where(np.isfinite(values), 0, values))


def check_sums(result, add, values, count=1):
    assert result.dtype == ours(values.dtype)
    dtype = part_dtype(values.dtype)
    for found, part in [(xp.real(result), np.real), (xp.imag(result), np.imag)][
        : 1 + (dtype != values.dtype)
    ]:
        terms = part(wide(values))
        slack = SUM_ERROR[dtype] * add(np.abs(np.where(np.isfinite(terms), terms, 0))) / count
        assert_close(found, add_exactly(add, terms) / count, dtype, 0.5 + (dtype == F64), slack)


@given(arrays(FLOATS, 0), st.integers(0, 15))
def test_sum_and_mean(values, mask):
    axes = some_axes(mask, values)
    check_sums(xp.sum(values, axis=axes), lambda x: np.sum(x, axes), values)
    count = math.prod(values.shape[axis] for axis in axes)
    check_sums(xp.mean(values, axis=axes), lambda x: np.sum(x, axes), values, count)


@given(arrays(FLOATS), st.integers(0, 3))
def test_cumulative_sum(values, axis):
    axis %= values.ndim
    check_sums(xp.cumulative_sum(values, axis=axis), lambda x: np.cumsum(x, axis), values)


@given(arrays([*HALVES, F32]), st.integers(0, 3))
def test_products(values, axis):
    axis %= values.ndim
    fraction, exponent = np.frexp(wide(values))
    exact = np.ldexp(np.cumprod(fraction, axis), np.cumsum(exponent, axis))
    assert_close(xp.cumulative_prod(values, axis=axis), exact, values.dtype)
    assert_close(xp.prod(values, axis=axis), exact.take(-1, axis), values.dtype)


@given(arrays([*HALVES, F32]), st.integers(0, 3))
def test_variance_and_logsumexp(values, axis):
    axis %= values.ndim
    exact = wide(values)
    assert_close(xp.var(values, axis=axis), (exact - exact.take([0], axis)).var(axis), values.dtype)
    prefixes = np.logaddexp.accumulate(exact, axis)
    # Only cancellation may cost more than the rounding: a small result from terms that are not small.
    peaks = np.abs(np.maximum.accumulate(exact, axis))
    slack = 1e-11 * np.where(np.isfinite(peaks), np.minimum(peaks, 1), 0)
    assert_close(xp.logcumsumexp(values, axis=axis), prefixes, values.dtype, 0.52, slack)
    assert_close(
        xp.logsumexp(values, axis=axis), prefixes.take(-1, axis), values.dtype, 0.52, slack.take(-1, axis)
    )


@given(arrays(ORDERED), st.integers(0, 3))
def test_extremes_and_truths(values, axis):
    axis %= values.ndim
    exact = wide(values) if values.dtype in REALS else values
    for name in ("max", "min"):
        assert_equal(getattr(xp, f"arg{name}")(values, axis=axis), getattr(np, f"arg{name}")(exact, axis))
        assert_equal(
            xp.astype(getattr(xp, name)(values, axis=axis), exact.dtype), getattr(np, name)(exact, axis)
        )
    for name in ("any", "all", "count_nonzero"):
        assert_equal(getattr(xp, name)(values, axis=axis), getattr(np, name)(exact, axis))


@given(arrays(ORDERED), st.integers(0, 3), st.booleans())
def test_sorting_and_searching(values, axis, descending):
    axis %= values.ndim
    order = stable_order(values, axis, descending)
    assert_equal(xp.argsort(values, axis=axis, descending=descending), order)
    expected = bits(np.take_along_axis(values, order, axis))
    assert bits(xp.sort(values, axis=axis, descending=descending)) == expected
    assert bits(xp.take_along_axis(values, order, axis=axis)) == expected
    exact, side = wide(values) if values.dtype in REALS else values, "right" if descending else "left"
    found = xp.searchsorted(xp.sort(values.ravel()[::2]), values, side=side)
    assert_equal(found, np.searchsorted(np.sort(exact.ravel()[::2]), exact, side))


@given(
    arrays(REALS, 0),
    st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv]),
    st.floats(width=32),
)
def test_arithmetic(values, function, scalar):
    x, dtype, exact = xp.asarray(values), values.dtype, wide(values)
    other = awkward(values.shape[1:], dtype, np.random.default_rng(values.size))
    assert_rounded(function(x, xp.asarray(other)), function(exact, wide(other)), dtype)
    # With a scalar, a half is the float32 result, rounded.
    through = F64 if dtype == F64 else F32
    assert_rounded(function(x, scalar), make(function(exact, scalar), through), dtype)
    assert_rounded(function(scalar, x), make(function(scalar, exact), through), dtype)


@given(
    arrays(INTEGERS, 0),
    st.sampled_from([operator.sub, operator.mul, operator.floordiv, operator.mod, operator.xor, operator.lt]),
    st.integers(0, 127),
)
def test_integer_arithmetic(values, function, scalar):
    x, other = xp.asarray(values), awkward(values.shape[1:], values.dtype, np.random.default_rng(values.size))
    assert_equal(function(x, xp.asarray(other)), function(values, other))
    assert_equal(function(x, scalar), function(values, scalar))
    assert_equal(function(scalar, x), function(scalar, values))


@given(arrays(REALS, 0), st.sampled_from([*REALS, C64]))
def test_casts(values, dtype):
    assert_rounded(xp.astype(values, ours(dtype)), wide(values), dtype)
    assert_equal(xp.astype(values, xp.bool), wide(values) != 0)
