"""Special values where NumPy departs from the standard, and complex arithmetic at extreme scales."""

import cmath
from math import inf, nan

import numpy as np
import pytest
from oracle import C64, C128, F32, REALS, assert_close, assert_rounded, make, part_dtype, uniform, wide

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")

COMPLEX = (C64, C128)


def assert_identical(result, expected):
    """Printed values tell the zeros apart, and make all NaNs equal."""
    assert repr(result.item()) == repr(expected)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize(
    ("function", "a", "b", "expected"),
    [
        (xp.floor_divide, inf, 2.0, inf),
        (xp.floor_divide, inf, -2.0, -inf),
        (xp.floor_divide, -inf, 2.0, -inf),
        (xp.floor_divide, -inf, -2.0, inf),
        (xp.floor_divide, 2.0, -inf, -0.0),
        (xp.floor_divide, -2.0, inf, -0.0),
        (xp.floor_divide, inf, inf, nan),
        (xp.floor_divide, -0.0, 2.0, -0.0),
        (xp.floor_divide, 2.0, -0.0, -inf),
        (xp.remainder, -2.0, inf, inf),
        (xp.remainder, 0.0, -2.0, -0.0),
        (xp.remainder, 2.0, 0.0, nan),
        (xp.pow, -inf, 0.5, inf),
        (xp.pow, -0.0, 0.5, 0.0),
        (xp.hypot, nan, -inf, inf),
        (xp.logaddexp, -inf, -inf, -inf),
        (xp.logaddexp, inf, inf, inf),
        (xp.logaddexp, inf, nan, nan),
    ],
)
def test_real_cases(dtype, function, a, b, expected):
    for second in (b, make(b, dtype), make([b] * 5, dtype)):
        assert_identical(function(make([a] * 5, dtype), second)[4], expected)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize(
    ("function", "z", "expected"),
    [
        (xp.expm1, (-0.0, 0.0), (0.0, 0.0)),
        (xp.expm1, (inf, 0.0), (inf, 0.0)),
        (xp.expm1, (-inf, 1.0), (-1.0, 0.0)),
        (xp.expm1, (-inf, inf), (-1.0, 0.0)),
        (xp.expm1, (-inf, nan), (-1.0, 0.0)),
        (xp.expm1, (inf, nan), (inf, nan)),
        (xp.expm1, (nan, 0.0), (nan, 0.0)),
        (xp.tanh, (inf, 2.0), (1.0, 0.0)),
        (xp.tanh, (-inf, -2.0), (-1.0, -0.0)),
        (xp.sign, (inf, nan), (nan, nan)),
        (xp.sign, (0.0, 0.0), (0.0, 0.0)),
        (xp.log1p, (2.0**-80, 0.0), (2.0**-80, 0.0)),
    ],
)
def test_complex_cases(dtype, function, z, expected):
    assert_identical(function(np.array(complex(*z), dtype)), complex(*expected))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_sign_of_a_modulus_that_overflows(dtype):
    largest = xp.finfo(dtype).max
    assert_close(
        xp.sign(np.array(complex(largest, largest), dtype)), cmath.rect(1, cmath.pi / 4), dtype, ulps=2
    )


@pytest.mark.parametrize("dtype", COMPLEX)
def test_a_real_operand_scales_each_part(dtype):
    x = xp.asarray(np.array([complex(inf, 3)] * 19, dtype))
    for two in (2, 2.0, make([2] * 19, part_dtype(dtype)), np.array([2], np.int8)):
        assert_rounded(x * two, [complex(inf, 6)] * 19, dtype)
        assert_rounded(two * x, [complex(inf, 6)] * 19, dtype)
        assert_rounded(x / two, [complex(inf, 1.5)] * 19, dtype)
    x *= 2
    assert_rounded(x, [complex(inf, 6)] * 19, dtype)
    assert_identical(xp.asarray(complex(1, -0.0), dtype=x.dtype) * 2, complex(2, -0.0))


@pytest.mark.parametrize("scale", [1, 2.0**125, 2.0**-135])
def test_complex64_abs_and_division_round_once_at_any_scale(scale):
    a, b = (make(wide(uniform(1_003, C64, 1, 4, seed)) * scale, C64) for seed in range(2))
    assert_close(xp.abs(a), np.abs(wide(a)), F32)
    assert_close(xp.divide(a, b), wide(a) / wide(b), C64, slack=1e-15)


def test_complex64_products_round_once():
    a, b = (uniform(1_003, C64, -1.7e19, 1.7e19, seed) for seed in range(2))
    assert_close(xp.multiply(a, b), wide(a) * wide(b), C64)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_infinities(dtype):
    assert_rounded(xp.abs(np.array([complex(nan, -inf)] * 11, dtype)), [inf] * 11, part_dtype(dtype))
    assert_rounded(xp.divide(np.array([1 + 2j], dtype), complex(inf, 1)), [0], dtype)
    assert_rounded(xp.divide(np.array([1 - 2j], dtype), 0j), [complex(inf, -inf)], dtype)
    assert xp.equal(np.array([inf], dtype), 1e300).tolist() == [False]


@pytest.mark.parametrize("scale", [1e-30, 1e-4, 0.4, 3, 40])
@pytest.mark.parametrize("name", ["abs", "expm1", "log1p", "tanh"])
def test_complex64_functions_round_once(name, scale):
    z = make(wide(uniform(3_000, C64, -1, 1)) * scale, C64)
    x, y = wide(z).real, wide(z).imag
    exact = getattr(np, name)(wide(z))
    if name == "log1p" and scale < 1:
        exact.real = np.log1p(2 * x + x * x + y * y) / 2
    assert_close(getattr(xp, name)(z), exact, F32 if name == "abs" else C64)
