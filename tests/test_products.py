"""prod, cumulative_prod and logcumsumexp."""

import math
from fractions import Fraction

import numpy as np
import pytest
from layouts import LINES, views
from oracle import (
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
    make,
    uniform,
    wide,
)

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")


def near_one(shape, dtype):
    return make(np.exp(wide(uniform(shape, C128 if dtype.kind == "c" else F64, -0.01, 0.01))), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_products_round_once(dtype, shape, axis):
    values = near_one(shape, dtype)
    exact = np.cumprod(wide(values), axis)
    slack = 1e-11 * np.abs(exact)  # The oracle's own roundings.
    assert_close(xp.cumulative_prod(values, axis=axis), exact, dtype, slack=slack)
    assert_close(xp.prod(values, axis=axis), exact.take(-1, axis), dtype, slack=slack.take(-1, axis))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_logcumsumexp_rounds_once(dtype, shape, axis):
    values = uniform(shape, dtype, 0.5, 9)
    exact = np.log(np.cumsum(np.exp(wide(values)), axis))
    assert_close(xp.logcumsumexp(values, axis=axis), exact, dtype, slack=1e-11)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("columns", [1, 3, 70])
def test_no_intermediate_leaves_the_range(dtype, columns):
    # Each lane of a vector meets only the large factors or only the small.
    for column in ([1_024, 1 / 1_024] * (40_000 // columns) + [3], [1_024] * 700 + [1 / 1_024] * 700 + [3]):
        values = np.stack([make(column, dtype)] * columns, axis=1)
        assert_rounded(xp.prod(values, axis=0), [3] * columns, dtype)
        assert_rounded(xp.cumulative_prod(values, axis=0)[-1], [3] * columns, dtype)


@pytest.mark.parametrize("dtype", REALS)
def test_a_product_stays_zero_after_a_zero(dtype):
    values = make([2, 0] + [48] * 1_400, dtype)
    assert_rounded(xp.cumulative_prod(values), [2] + [0] * 1_401, dtype)
    assert_rounded(xp.prod(values), 0, dtype)


@pytest.mark.parametrize("dtype", REALS)
def test_products_of_special_values(dtype):
    rows = [[np.inf, -2], [np.inf, 0], [np.nan, 1], [-0.0, 3]]
    result = xp.prod(make(np.pad(rows, ((0, 0), (0, 70)), constant_values=1), dtype), axis=1)
    assert_rounded(result, [-np.inf, np.nan, np.nan, 0], dtype)
    assert math.copysign(1, float(result[3])) == -1
    assert_rounded(xp.prod(make([1_000] * 500, dtype)), np.inf, dtype)
    assert_rounded(xp.prod(make([], dtype)), 1, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("depth", [20, 200, 1_050, 3_000])
@pytest.mark.parametrize("sign", [-1, 1])
def test_a_product_comes_back_from_any_depth(dtype, depth, sign):
    """Beyond float16, beyond float32, and beyond float64 within a block or only between blocks."""
    steps = np.repeat([sign * 10, -sign * 10], depth // 10)
    with np.errstate(over="ignore"):
        exact = np.ldexp(1.0, np.cumsum(steps))
    for values, axis in ((np.tile(2.0**steps, (9, 1)), 1), (np.tile(2.0 ** steps[:, None], (1, 9)), 0)):
        x = make(values, dtype)
        assert_rounded(xp.moveaxis(xp.cumulative_prod(x, axis=axis), axis, 1), [exact] * 9, dtype)
        assert_rounded(xp.prod(x, axis=axis), [1] * 9, dtype)


def test_float64_subnormals_as_factors_and_as_results():
    values = np.array([3 * 2.0**-1074] * 300 + [2.0**1000] * 320 + [2.0**600])
    assert_close(xp.prod(values), float(math.prod(map(Fraction, values))), F64, ulps=300)
    assert_rounded(xp.cumulative_prod(np.array([2.0**-600, 3 * 2.0**-474])), [2.0**-600, 3 * 2.0**-1074], F64)


@pytest.mark.parametrize("dtype", [C64, C128])
def test_real_factors_scale_each_part(dtype):
    values = np.array([2, complex(np.inf, 3), 0.5, 4], dtype)
    assert_rounded(xp.prod(values), complex(np.inf, 12), dtype)
    assert_rounded(xp.cumulative_prod(values), [2, *(complex(np.inf, y) for y in (6, 3, 12))], dtype)


@pytest.mark.parametrize("dtype", HALVES)
def test_a_wider_dtype_holds_the_product(dtype):
    assert_rounded(xp.prod(make([384, 640, 3], dtype), dtype=xp.float32), 737_280, F32)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_products_wrap(dtype):
    values = (np.random.default_rng(0).integers(0, 60, (70, 90)) * 2 + 1).astype(dtype)
    for axis in (0, 1):
        assert_equal(xp.prod(values, axis=axis), values.prod(axis))
        assert_equal(xp.cumulative_prod(values, axis=axis), values.cumprod(axis))


@pytest.mark.parametrize("dtype", [BF16, F16, F32])
def test_every_kind_of_view(dtype):
    values = near_one((300, 19), dtype)
    for view in views(values).values():
        for axis in (0, 1):
            assert_close(xp.cumulative_prod(view, axis=axis), np.cumprod(wide(values), axis), dtype)
            assert_close(xp.logcumsumexp(view, axis=axis), np.logaddexp.accumulate(wide(values), axis), dtype)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("columns", [1, 20])
@pytest.mark.parametrize(
    "line",
    [
        [-np.inf] * 70 + [1, -np.inf, 2],
        [1, 2, np.inf, 3, np.inf, -np.inf] * 11,
        [1, np.inf, np.nan, np.inf, 5] * 11,
        [-8_000, -4_000, -8_000, 1, 4_000, 2, 8_000] * 11,
    ],
    ids=["leading -inf", "inf", "nan", "far apart"],
)
def test_logcumsumexp_of_special_values(dtype, columns, line):
    values = np.stack([make(line, dtype)] * columns, axis=1)
    with np.errstate(invalid="ignore"):
        exact = np.logaddexp.accumulate(wide(values), 0)
    assert_close(xp.logcumsumexp(values, axis=0), exact, dtype, slack=1e-11)


def test_initial_values():
    x = make([2, 3], BF16)
    assert_rounded(xp.cumulative_prod(x, include_initial=True), [1, 2, 6], BF16)
    assert_rounded(xp.logcumsumexp(x[:1], include_initial=True), [-np.inf, 2], BF16)


@pytest.mark.parametrize("dtype", [BF16, F32])
def test_logcumsumexp_keeps_results_that_are_tiny(dtype):
    values = make([0, -50, -49], dtype)
    assert_close(xp.logcumsumexp(values), np.log1p(np.cumsum([0, np.exp(-50), np.exp(-49)])), dtype)
    assert_rounded(xp.logsumexp(make([2.0**-70], dtype)), 2.0**-70, dtype)
