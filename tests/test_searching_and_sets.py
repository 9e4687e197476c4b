import numpy as np
import pytest
from oracle import BF16, C64, F16, REALS, assert_equal, assert_rounded, make, wide

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")

VALUES = [2, np.nan, -0.0, 2, -np.inf, 0.0, -np.nan, 1]


@pytest.mark.parametrize("dtype", REALS)
def test_unique_follows_the_sort_order(dtype):
    x = make(VALUES, dtype).reshape(2, 4)
    found = xp.unique_all(x)
    assert_rounded(found.values, [-np.inf, 0, 1, 2, np.nan, np.nan], dtype)
    assert found.indices.tolist() == [4, 2, 7, 0, 1, 6]
    assert found.inverse_indices.tolist() == [[3, 4, 1, 3], [0, 1, 5, 2]]
    assert found.counts.tolist() == xp.unique_counts(x).counts.tolist() == [1, 2, 1, 2, 1, 1]
    assert xp.unique_all(x[:0]).inverse_indices.shape == (0, 4)


@pytest.mark.parametrize(
    ("dtype", "least"), [("int32", -9), ("int64", -(2**63)), ("uint64", 2**64 - 2**16 - 1)]
)
@pytest.mark.parametrize("span", [2, 2**16 - 1, 2**16])
def test_many_integers_in_a_small_range(dtype, least, span):
    values = np.random.default_rng(0).integers(least, least + span, 20_000, dtype, endpoint=True)
    values[:2] = least, least + span
    for found, expected in zip(xp.unique_counts(values), np.unique(values, return_counts=True), strict=True):
        assert_equal(found, expected)


def test_complex_values_are_ordered_by_real_part_first():
    assert xp.unique_values(np.array([2j, 1 - 1j, 1j, 2j], C64)).tolist() == [1j, 2j, 1 - 1j]


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_follows_the_sort_order(dtype, side):
    x = make(VALUES, dtype)
    expected = np.searchsorted(np.sort(wide(x)), wide(x), side)
    assert_equal(xp.searchsorted(xp.sort(x), x, side=side), expected)
    assert_equal(xp.searchsorted(x, x, side=side, sorter=xp.argsort(x)), expected)


def test_scalars_are_compared_as_by_equal():
    assert xp.isin(make([0.1, 0.2], BF16), 0.1).tolist() == [True, False]
    assert xp.isin(make([np.inf], F16), 1e9).tolist() == [False]
    assert int(xp.searchsorted(make([1, np.inf], F16), 1e9, side="right")) == 1


def test_integers_are_compared_exactly():
    small = np.array([1, 255], np.uint8)
    assert xp.isin(small, -1).tolist() == [False, False]
    assert int(xp.searchsorted(small, 300)) == 2


@pytest.mark.parametrize("dtype", REALS)
def test_nans_are_true_and_both_zeros_false(dtype):
    x = make(VALUES, dtype)
    assert xp.nonzero(x)[0].tolist() == xp.where(x)[0].tolist() == [0, 1, 3, 4, 6, 7]
    assert int(xp.count_nonzero(x)) == 6
    assert (bool(xp.all(x[:2])), bool(xp.any(x[2::3]))) == (True, False)


def test_int64_and_uint64_are_compared_exactly():
    signed, unsigned = (
        np.array([-1, 2**53 + 1, 2**63 - 1]),
        np.array([2**53, 2**63 - 1, 2**64 - 1], np.uint64),
    )
    assert xp.isin(signed, unsigned).tolist() == [False, False, True]
    assert xp.isin(unsigned, signed, invert=True).tolist() == [True, False, True]
    assert xp.searchsorted(unsigned, signed).tolist() == [0, 1, 1]
    assert xp.searchsorted(signed, unsigned, side="right").tolist() == [1, 3, 3]
    assert (int(xp.searchsorted(unsigned, 2**64)), bool(xp.isin(2**64, unsigned))) == (3, False)


@pytest.mark.parametrize("length", [0, 1, 1_000, 90_001])
def test_searchsorted_of_many_values(length):
    rng = np.random.default_rng(0)
    ordered, values = np.sort(rng.integers(-999, 999, length)), rng.integers(-1_100, 1_100, (301, 70)).T
    for side in ("left", "right"):
        assert_equal(xp.searchsorted(ordered, values, side=side), np.searchsorted(ordered, values, side))


@pytest.mark.parametrize("dtype", REALS)
def test_isin_finds_either_zero_and_no_nan(dtype):
    x = make(VALUES, dtype).reshape(2, 4)
    for candidates in ([], [np.nan], [0.0, np.nan, -np.inf], [[2, 5], [-0.0, 2]]):
        assert_equal(xp.isin(x, make(candidates, dtype)), np.isin(wide(x), candidates))
    assert xp.isin(2, x).tolist() is True
