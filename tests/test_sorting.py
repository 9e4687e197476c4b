import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import strided_arrays, views
from oracle import (
    BF16,
    F16,
    F32,
    F64,
    HALVES,
    INTEGERS,
    REALS,
    assert_equal,
    bits,
    every_value,
    make,
    stable_order,
    uniform,
    wide,
)

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")

SORTABLE = (np.dtype(bool), *INTEGERS, *REALS)


def awkward(shape, dtype, seed=0):
    """Random bit patterns, among which are ties, both zeros, infinities and NaNs of both signs."""
    rng = np.random.default_rng(seed)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    patterns = rng.integers(0, 2**64, shape, np.uint64).astype(f"u{dtype.itemsize}")
    if dtype in REALS:
        common = make([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1, -1], dtype)
    else:
        common = np.array([0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    common = np.append(common.view(patterns.dtype), ~patterns.dtype.type(0))
    return np.where(rng.random(shape) < 0.3, rng.choice(common, shape), patterns).view(dtype)


def check(values, axis=-1, directions=(False, True)):
    x = xp.asarray(values)
    values = values.astype(values.dtype.newbyteorder("="))
    for descending in directions:
        order = stable_order(values, axis, descending)
        assert_equal(xp.argsort(x, axis=axis, descending=descending), order)
        assert bits(xp.sort(x, axis=axis, descending=descending)) == bits(
            np.take_along_axis(values, order, axis)
        )


@pytest.mark.parametrize("dtype", SORTABLE)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *(((n,), 0) for n in (1, 2, 9, 150, 5_003, 90_001)),
        ((301, 20), 1),
        ((20, 301), 0),
        ((70, 333), 1),
        ((1_031, 70), 0),
        ((2, 33_001), 1),
        ((33_001, 3), 0),
        ((5, 40, 3), 1),
    ],
)
def test_order_is_stable_with_nans_last(dtype, shape, axis):
    check(awkward(shape, dtype), axis)


@pytest.mark.warps
@given(st.data(), st.sampled_from(SORTABLE), st.booleans())
def test_any_axis_of_any_layout(data, dtype, descending):
    values = data.draw(strided_arrays(lambda shape, seed: awkward(shape, dtype, seed)))
    check(values, data.draw(st.integers(-values.ndim, values.ndim - 1)), [descending])


@pytest.mark.warps
@pytest.mark.parametrize("dtype", [BF16, F32, F64])
def test_every_short_length(dtype):
    for length in range(1, 140):
        check(awkward((33, length), dtype, seed=length), directions=[False])


@pytest.mark.parametrize("dtype", REALS)
def test_every_kind_of_view(dtype):
    for view in views(uniform((1_100, 19), dtype, -1, 1)).values():
        before = view.tobytes()
        check(view, 0, [False])
        check(view, 1, [True])
        assert view.tobytes() == before


@pytest.mark.warps
@pytest.mark.parametrize("dtype", HALVES)
def test_every_value(dtype):
    check(np.random.default_rng(0).permutation(every_value(dtype).view(np.uint16)).view(dtype))


@pytest.mark.parametrize("dtype", [F16, F32, F64, np.dtype("int64")])
def test_ordered_constant_and_few_valued_data(dtype):
    ramp = np.arange(70_001)
    for values in (ramp // 2, -ramp // 2, ramp * 0, ramp % 3):
        check(make(values, dtype))


def test_keys_that_differ_only_in_their_lowest_bits():
    values = 1 + np.random.default_rng(0).integers(0, 5_000, 70_001) * 2.0**-52
    values[:2] = -1e300, 1e300
    check(values)


def test_no_elements():
    for axis in (0, 1):
        check(np.zeros((2, 0), BF16), axis)


@pytest.mark.parametrize("dtype", [F32, F64, np.dtype("int64")])
@pytest.mark.parametrize("threads", [1, 3, 5])
@pytest.mark.cpu_only
def test_long_lines_that_buckets_split_badly(dtype, threads, set_threads):
    set_threads(threads)
    rng, length = np.random.default_rng(0), 270_001
    nearly_sorted = np.arange(length)
    nearly_sorted[[7, 99_999]] = nearly_sorted[[99_999, 7]]
    clusters = rng.choice([0, 2**40, 2**60], length) + rng.integers(0, 2**20, length)
    for values in (nearly_sorted, clusters, rng.standard_cauchy(length) * 1e6):
        check(make(values, dtype), directions=[False])


@pytest.mark.parametrize("dtype", [np.dtype("int32"), np.dtype("uint64")])
@pytest.mark.parametrize("common", ["min", "max"])
@pytest.mark.cpu_only
def test_a_long_line_that_is_mostly_one_extreme(dtype, common, set_threads):
    set_threads(4)
    values = awkward(40_001, dtype)
    values[uniform(40_001, F32) < 0.9] = getattr(np.iinfo(dtype), common)
    check(values)


@pytest.mark.parametrize("dtype", [BF16, F64])
@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("stored", [(1, 40, 1), (9, 1, 30), (1, 1, 1)])
def test_lines_that_repeat_or_have_one_value(dtype, axis, stored):
    broadcast = np.broadcast_to(uniform(stored, dtype), (9, 40, 30))
    for values in (broadcast, broadcast.copy()):
        order = np.argsort(-wide(values), axis, kind="stable")
        assert_equal(xp.argsort(values, axis=axis, descending=True), order)
        assert bits(xp.sort(values, axis=axis, descending=True)) == bits(
            np.take_along_axis(values, order, axis)
        )
