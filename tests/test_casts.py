from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import strided_arrays
from oracle import (
    ALL,
    BF16,
    F32,
    F64,
    FLOATS,
    FORMATS,
    HALVES,
    INTEGERS,
    assert_equal,
    assert_rounded,
    bits,
    every_value,
    make,
    ours,
    ulp,
    wide,
)

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")


def cast(values, dtype):
    return xp.astype(xp.asarray(values), ours(dtype))


@pytest.mark.parametrize("source", HALVES)
@pytest.mark.parametrize("target", FLOATS)
def test_every_half_to_every_floating_dtype(source, target):
    values = every_value(source)
    result = cast(values, target)
    assert_rounded(result, values, target)
    assert_equal(np.signbit(wide(result).real), values.view(np.uint16) >= 0x8000)


@pytest.mark.parametrize("source", HALVES)
@pytest.mark.parametrize("target", INTEGERS)
def test_every_half_to_integers_truncates_and_saturates(source, target):
    info = np.iinfo(target)
    finite = np.nan_to_num(wide(every_value(source)), nan=0, posinf=1e30, neginf=-1e30).tolist()
    expected = [min(max(int(value), info.min), info.max) for value in finite]
    assert_equal(cast(every_value(source), target), np.array(expected, target))


@pytest.mark.parametrize("source", [F32, F64])
@pytest.mark.parametrize("target", HALVES)
def test_every_tie_and_its_neighbours(source, target):
    exact = wide(every_value(target))
    exact = exact[np.isfinite(exact)]
    ties = (exact + np.copysign(ulp(exact, target) / 2, exact)).astype(source)
    for values in (ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)):
        assert_rounded(cast(values, target), values, target)


@pytest.mark.parametrize("target", HALVES)
def test_a_nan_with_any_payload_stays_a_nan(target):
    for patterns, source in (([0x7F800001, 0xFFFFFFFF], F32), ([0x7FF0000000000001, 2**64 - 1], F64)):
        assert np.isnan(wide(cast(np.array(patterns * 20, f"u{source.itemsize}").view(source), target))).all()


@pytest.mark.parametrize("source", [dtype for dtype in INTEGERS if dtype.itemsize >= 4])
@pytest.mark.parametrize("target", [BF16, F32])
def test_large_integers_round_once(source, target):
    precision = FORMATS[target][0]
    values = [
        sign * (2**top + odd * 2 ** (top - precision) + nudge)
        for top in range(precision + 1, np.iinfo(source).max.bit_length())
        for sign in ((1, -1) if source.kind == "i" else (1,))
        for odd in (1, 3)
        for nudge in (-1, 0, 1)
    ]
    steps = [2 ** (abs(value).bit_length() - precision) for value in values]
    expected = [float(round(Fraction(value, step)) * step) for value, step in zip(values, steps, strict=True)]
    assert_rounded(cast(np.array(values, source), target), expected, target)


@given(st.data(), st.sampled_from(ALL), st.sampled_from(ALL))
def test_any_pair_of_dtypes_in_any_layout(data, source, target):
    values = data.draw(
        strided_arrays(
            lambda shape, seed: make(np.random.default_rng(seed).integers(0, 99, shape), source), 0
        )
    )
    if source.kind == "c" and target.kind not in "cb":
        with pytest.raises(TypeError, match="real"):
            cast(values, target)
    else:
        assert bits(cast(values, target)) == bits(make(wide(values).real, target))
