"""Results too large for the cache, which some processors write past it."""

import numpy as np
import pytest
from layouts import misaligned
from oracle import BF16, C64, F16, F32, F64, bits

import accarray as xp

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.cpu_only]

# An odd width puts the rows at every alignment.
COLUMNS = 2_051
# Only a later result has memory that was used before, and so is streamed.
STEPS = (1, 2)


def small_integers(dtype, megabytes):
    """Exact in every dtype, as are their sums."""
    rows = megabytes * 2**20 // (COLUMNS * dtype.itemsize)
    return np.resize(np.arange(101).astype(dtype), (rows, COLUMNS))


@pytest.mark.parametrize("dtype", [BF16, F16, F32, F64])
def test_arithmetic(dtype):
    values = small_integers(dtype, 17)
    x, exact = xp.asarray(values), values.astype(F32)
    for step in STEPS:
        assert bits(x + step) == bits((exact + step).astype(dtype))
    assert bits(x - x[0]) == bits((exact - exact[0]).astype(dtype))


@pytest.mark.parametrize(("source", "target"), [(BF16, F32), (F32, F16), (F32, C64), (F16, F16)])
def test_an_assignment_writes_only_its_own_elements(source, target):
    values = small_integers(source, 24)
    padded = misaligned(np.full((len(values), COLUMNS + 2), 7, target))
    expected = padded.copy()
    for each in (values, values[:, ::-1]):
        xp.asarray(padded)[:, 1:-1] = xp.asarray(each)
        expected[:, 1:-1] = each
        assert bits(padded) == bits(expected)


def test_a_fill():
    for step in STEPS:
        assert bits(xp.full(2**24 + 3, step, dtype=xp.float32)) == bits(np.full(2**24 + 3, step, F32))
