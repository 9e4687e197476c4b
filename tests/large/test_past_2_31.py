"""More than 2**31 elements in real memory. These need 14 GB, and run only under `make test-large`."""

import numpy as np
import pytest
from oracle import F16, F32, assert_close, assert_rounded, make, wide

import accarray as xp

ROWS, WIDTH = 2**18 + 2, 8_192
ROW = make(np.random.default_rng(0).integers(0, 8, WIDTH) * 2.0**-20, F16)


@pytest.fixture
def x():
    """Equal rows, but for a 1 near the end."""
    values = np.tile(ROW, ROWS)
    values[-WIDTH + int(np.argmin(ROW))] = 1
    return xp.asarray(values)


TOTAL = wide(ROW).sum() * ROWS + 1


def test_reductions(x):
    assert_close(xp.sum(x), TOTAL, F16)
    assert_close(xp.sum(x, dtype=xp.float32), TOTAL, F32)
    assert_close(xp.mean(x), TOTAL / x.size, F16)
    assert int(xp.argmax(x)) == x.size - WIDTH + np.argmin(ROW)


def test_cumulative_sum(x):
    ends = xp.cumulative_sum(x)[WIDTH - 1 :: WIDTH]
    assert_close(ends, [*wide(ROW).sum() * np.arange(1, ROWS), TOTAL], F16)


def test_a_cast_and_a_scalar(x):
    assert_rounded((x + 0.001)[-WIDTH:], wide(x[-WIDTH:]) + np.float32(0.001), F16)
    assert int(xp.count_nonzero(xp.astype(x, xp.int8)[2**31 :])) == 1


def test_sort_in_rows(x):
    rows = xp.sort(xp.reshape(x, (ROWS, WIDTH)))
    assert_rounded(xp.min(rows[:-1], axis=0), np.sort(wide(ROW)), F16)
    assert_rounded(xp.max(rows[:-1], axis=0), np.sort(wide(ROW)), F16)
    assert_rounded(rows[-1], np.sort(wide(x[-WIDTH:])), F16)


def test_sort_as_one_axis(x):
    ordered = xp.sort(x)
    assert bool(xp.all(ordered[1:] >= ordered[:-1]))
    assert float(xp.sum(ordered, dtype=xp.float64)) == TOTAL


def test_sort_with_more_than_2_32_of_one_value():
    values = np.zeros(2**32 + 9, F16)  # Pages that are never written take no memory.
    values[[5, -5]] = 1, -1
    ordered = xp.sort(xp.asarray(values))
    assert (ordered[:2].tolist(), ordered[-2:].tolist()) == ([-1, 0], [0, 1])
    assert float(xp.linalg.vector_norm(ordered, ord=1)) == 2
