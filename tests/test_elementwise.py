import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import strided_arrays, views
from oracle import (
    ALL,
    BF16,
    F16,
    F32,
    F64,
    FORMATS,
    HALVES,
    REALS,
    assert_close,
    assert_equal,
    assert_rounded,
    bits,
    every_value,
    make,
    uniform,
    wide,
)

import accarray as xp
from accarray._elementwise import dispatch

pytestmark = pytest.mark.usefixtures("backend")

ARITHMETIC = [
    operator.add,
    operator.sub,
    operator.mul,
    operator.truediv,
    operator.floordiv,
    operator.mod,
    operator.pow,
]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
UNARY = """
    abs acos acosh asin asinh atan atanh ceil conj cos cosh exp expm1 floor imag log log10 log1p log2 negative
    positive real reciprocal round sign sin sinh sqrt square tan tanh trunc
""".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def quiet_oracle():
    with np.errstate(all="ignore"):
        yield


def in_place(function):
    return getattr(operator, f"i{function.__name__}")


def pairs(dtype):
    """Every value, each with three others."""
    first = np.tile(every_value(dtype), 3)
    return first, np.random.default_rng(0).permutation(first)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", UNARY)
def test_unary_functions_on_every_half(dtype, name):
    values = every_value(dtype)
    assert_rounded(getattr(xp, name)(values), getattr(np, name)(wide(values)), dtype)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", ["exp", "tanh"])
def test_polynomials_on_every_half(dtype, name):
    """The public functions may prefer a table."""
    x = xp.asarray(every_value(dtype))
    found = dispatch.run_kernel(name, (x._data,), x.dtype, x.device)
    assert_rounded(found, getattr(np, name)(wide(every_value(dtype))), dtype)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", ["isnan", "isinf", "isfinite", "signbit", "logical_not"])
def test_predicates_on_every_half(dtype, name):
    assert_equal(getattr(xp, name)(every_value(dtype)), getattr(np, name)(wide(every_value(dtype))))


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(
    "name", ["add", "subtract", "multiply", "divide", "maximum", "minimum", "copysign", "remainder"]
)
def test_correctly_rounded_functions(dtype, name):
    a, b = pairs(dtype)
    assert_rounded(getattr(xp, name)(a, b), getattr(np, name)(wide(a), wide(b)), dtype)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", ["pow", "atan2", "hypot", "logaddexp", "floor_divide"])
def test_other_binary_functions(dtype, name):
    a, b = (np.where(np.isfinite(wide(x)), x, make(1, dtype)) for x in pairs(dtype))
    assert_close(getattr(xp, name)(a, b), getattr(np, name)(wide(a), wide(b)), dtype, ulps=0.55)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", ["pow", "atan2", "logaddexp"])
def test_binary_functions_where_results_are_ordinary(dtype, name):
    a, b = uniform(200_000, dtype, 0.01, 4), uniform(200_000, dtype, -30, 30, seed=1)
    assert_close(getattr(xp, name)(a, b), getattr(np, name)(wide(a), wide(b)), dtype, ulps=0.55)


@pytest.mark.parametrize("dtype", [*HALVES, F32])
@pytest.mark.parametrize("name", ["pow", "atan2", "logaddexp"])
def test_binary_functions_of_special_values(dtype, name):
    magnitudes = np.array([0, 2.0 ** FORMATS[dtype][1], 0.5, 1, 2, 3, 2.5, 4_096, np.inf, np.nan])
    a, b = np.meshgrid(*[make(np.concatenate([magnitudes, -magnitudes]), dtype)] * 2)
    found, exact = getattr(xp, name)(a, b), getattr(np, name)(wide(a), wide(b))
    assert_close(found, exact, dtype, ulps=4 if dtype == F32 else 0.55)
    assert (np.signbit(wide(found)) == np.signbit(exact))[exact == exact].all()


@pytest.mark.parametrize("dtype", REALS)
def test_a_power_of_one_half_is_no_square_root(dtype):
    x = xp.asarray(make([[-np.inf, -0.0, 9, -1] * 10] * 2, dtype))
    for exponent in (0.5, xp.asarray(make([[0.5], [0.5]], dtype)), xp.full_like(x, 0.5)):
        assert_rounded(x**exponent, [[np.inf, 0, 3, np.nan] * 10] * 2, dtype)
        assert not xp.any(xp.signbit((x**exponent)[:, 1]))


def test_integers_have_no_negative_powers():
    exponents = xp.asarray([2] * 99_999 + [-1])
    for call in (lambda: 2**exponents, lambda: exponents**-1):
        with pytest.raises(ValueError, match="negative integer power"):
            call()
    assert_equal(3 ** exponents[:-1], np.full(99_999, 9))


def test_a_python_integer_must_fit_the_array():
    x = xp.asarray([1], dtype=xp.uint8)
    assert (x + 255).tolist() == [0]
    for scalar in (256, -1, 2**70):
        with pytest.raises(OverflowError):
            x + scalar
    assert (xp.asarray([1], dtype=xp.uint64) + (2**64 - 3)).tolist() == [2**64 - 2]


@pytest.mark.parametrize("dtype", [F64, np.dtype("int16")])
@pytest.mark.cpu_only
def test_numpys_loops_on_every_kind_of_view(dtype):
    values = uniform((2_100, 19), F64, 1, 9).astype(dtype)
    for name, view in views(values).items():
        x = xp.asarray(view)
        assert_close(xp.log(x), np.log(wide(values)), F64, ulps=2)
        if name != "read-only":
            x **= x[0].astype(xp.int8) % 3
            assert_close(xp.astype(x, xp.float64), wide(values) ** (values[0].astype(int) % 3), F64, ulps=2)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("compare", COMPARISONS)
def test_comparisons(dtype, compare):
    a, b = pairs(dtype)
    b[::5] = a[::5]
    assert_equal(compare(xp.asarray(a), xp.asarray(b)), compare(wide(a), wide(b)))


@pytest.mark.parametrize("dtype", HALVES)
def test_nextafter_visits_every_value_in_order(dtype):
    ordered = make(np.unique(wide(every_value(dtype)))[:-1], dtype)
    assert_rounded(xp.nextafter(ordered[:-1], np.inf), wide(ordered[1:]), dtype)
    assert_rounded(xp.nextafter(ordered[1:], -np.inf), wide(ordered[:-1]), dtype)
    assert bits(xp.nextafter(make(0.0, dtype), -0.0)) == bits(make(-0.0, dtype))
    assert_rounded(xp.nextafter(make([np.nan, 1], dtype), make([1, np.nan], dtype)), [np.nan] * 2, dtype)


def test_nextafter_in_float32():
    patterns = np.random.default_rng(0).integers(0, 2**32, 30_000, np.uint32)
    near_powers = (np.arange(512, dtype=np.uint32)[:, None] << 23) + np.array([2**32 - 1, 0, 1], np.uint32)
    values = np.append(patterns, near_powers).view(F32)
    values = values[values == values]
    for goal in (-np.inf, 0.0, np.inf):
        assert bits(xp.nextafter(values, goal)) == bits(np.nextafter(values, np.float32(goal)))


@pytest.mark.parametrize("dtype", [F32, F64])
@pytest.mark.parametrize("name", ["floor", "ceil", "trunc", "round", "sqrt"])
def test_rounding_keeps_signs_and_large_values(dtype, name):
    near_whole = [2.0**k + d for k in (22, 23, 24, 51, 52, 53) for d in (-1, -0.5, 0.5, 1)]
    values = make([0, 0.3, 0.5, 0.7, 1.5, 2.5, 1e30, np.inf, *near_whole], dtype)
    values = values if name == "sqrt" else np.concatenate([values, -values])
    assert bits(getattr(xp, name)(values)) == bits(getattr(np, name)(values))


@pytest.mark.parametrize("dtype", [*HALVES, F32])
def test_division_with_a_remainder_near_whole_quotients(dtype):
    b = uniform(9_000, dtype, -2, 2)
    a = make(wide(b) * np.random.default_rng(1).integers(-30_000, 30_000, b.size), dtype)
    assert_rounded(xp.floor_divide(a, b), wide(a) // wide(b), dtype)
    assert_rounded(xp.remainder(a, b), wide(a) % wide(b), dtype)


@pytest.mark.parametrize("scale", [1e-320, 1e-305, 1, 1e295])
@pytest.mark.parametrize("most", [2, 2**27, 2**40])
def test_float64_division_with_a_remainder_is_pythons(scale, most):
    rng = np.random.default_rng(2)
    b = rng.uniform(0.1, 2, 600) * rng.choice([-scale, scale], 600)
    multiples = b * rng.integers(-most, most, b.size)
    for a in (
        multiples,
        np.nextafter(multiples, np.inf),
        np.nextafter(multiples, -np.inf),
        multiples + b / 3,
    ):
        expected = np.array([divmod(x, y) for x, y in zip(a.tolist(), b.tolist(), strict=True)])
        assert bits(xp.floor_divide(a, b)) == bits(expected[:, 0])
        assert bits(xp.remainder(a, b)) == bits(expected[:, 1])


@given(st.data(), st.sampled_from(REALS), st.sampled_from(REALS))
def test_any_layouts_and_dtypes_broadcast(data, first, second):
    a = data.draw(strided_arrays(lambda shape, seed: uniform(shape, first, -9, 9, seed), 0))
    shape = [data.draw(st.sampled_from([n, n, 1])) for n in a.shape[data.draw(st.integers(0, a.ndim)) :]]
    b = np.asarray(uniform(shape, second, -9, 9), order=data.draw(st.sampled_from("CF")))
    dtype = F32 if {first, second} == set(HALVES) else max(first, second, key=lambda each: each.itemsize)
    assert_rounded(xp.subtract(a, b), wide(a) - wide(b), dtype)
    assert_rounded(xp.subtract(b, a), wide(b) - wide(a), dtype)
    assert_equal(xp.less(a, b), wide(a) < wide(b))
    assert_rounded(xp.where(wide(b) > 0, a, b), np.where(wide(b) > 0, wide(a), wide(b)), dtype)
    assert_close(xp.exp(a), np.exp(wide(a)), first, ulps=0.5 if first in HALVES else 4)


@pytest.mark.parametrize("dtype", REALS)
def test_every_length_writes_only_its_own_elements(dtype):
    for length in range(140):
        memory = xp.asarray(make(np.arange(142), dtype))
        x = memory[1 : 1 + length]
        x += 100
        assert_rounded(memory, np.arange(142) + np.pad([100] * length, (1, 141 - length)), dtype)
        assert_equal(x > 150, np.arange(101, 101 + length) > 150)


@pytest.mark.parametrize("dtype", ALL)
def test_where_moves_bits(dtype):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2 if dtype.kind == "b" else 256, (2, 301 * dtype.itemsize), np.uint8).view(dtype)
    mask = rng.random(301) < 0.5
    assert bits(xp.where(mask, a, b)) == bits(np.where(mask, a, b))
    assert bits(xp.where(mask, a, True)) == bits(np.where(mask, a, np.ones((), dtype)))


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("function", ARITHMETIC)
@pytest.mark.parametrize("scalar", [2.3, 100_000, -1e5, np.float64(0.1), np.int64(7)])
def test_scalars_stay_wide(dtype, function, scalar):
    values = make([-60_000, -3, -0.1, 1e-4, 0.1, 0.2, 1, 2.3, 300, 60_000] * 7, dtype)
    exact, kept = wide(values), np.float64(np.float32(scalar))
    assert_close(function(xp.asarray(values), scalar), function(exact, kept), dtype, ulps=0.55)
    assert_close(function(scalar, xp.asarray(values)), function(kept, exact), dtype, ulps=0.55)
    x = xp.asarray(values)
    assert in_place(function)(x, scalar) is x
    assert_close(x, function(exact, kept), dtype, ulps=0.55)


def test_scalars_beyond_float16():
    x = xp.asarray(make([-60_000], F16))
    assert_rounded(x + 1e5, [40_000], F16)
    assert_rounded(-1e5 - x, [-40_000], F16)
    assert_rounded(xp.clip(x, -1e6, 1e6), [-60_000], F16)


def test_float32_rounds_a_scalar_first_and_divides_exactly():
    values = uniform(100, F32)
    assert_equal(xp.asarray(values) * 0.1, values * np.float32(0.1))
    for divisor in (7.0, 41.0, 97.0):
        assert_rounded(xp.asarray(make(np.arange(1_001) * divisor, F32)) / divisor, np.arange(1_001), F32)


@pytest.mark.parametrize("dtype", [*HALVES, F32])
def test_comparisons_round_a_scalar_but_not_to_infinity(dtype):
    assert bool(xp.all(xp.asarray(make([0.1] * 3, dtype)) == 0.1))
    x = xp.asarray(make([-np.inf, xp.finfo(dtype).max, np.inf], dtype))
    assert (x == 1e300).tolist() == [False, False, False]
    assert (x < 1e300).tolist() == [True, True, False]
    assert xp.greater(-1e300, x).tolist() == [True, False, False]
    assert (x == xp.finfo(dtype).max * (1 + 2.0**-30)).tolist() == [False, True, False]


def test_a_comparison_rounds_a_scalar_once():
    assert bool(xp.asarray(make(1 + 2.0**-10, F16)) == 1 + 2.0**-11 + 2.0**-40)


def test_integers_compare_exactly():
    assert xp.less(np.array([2**63 - 1]), np.array([2**63], np.uint64)).tolist() == [True]
    assert (xp.asarray([1, 2], dtype=xp.uint8) > -1).tolist() == [True, True]


@pytest.mark.parametrize("dtype", [*HALVES, F32])
def test_fused_functions_round_once(dtype):
    x, a, b = (uniform(1_003, dtype, 0.5, 9, seed) for seed in range(3))
    value = float(np.float32(0.3))
    assert_close(xp.addcmul(x, a, b, value=0.3), wide(x) + value * wide(a) * wide(b), dtype, ulps=0.55)
    assert_close(
        xp.addcdiv(x, a, b[:1], value=0.3), wide(x) + value * wide(a) / wide(b[:1]), dtype, ulps=0.55
    )


@pytest.mark.parametrize(("dtype", "big"), [(F16, 60_000), (BF16, 2.0**127), (F32, 2.0**127)])
def test_fused_functions_do_not_overflow_early(dtype, big):
    x = make([big] * 40, dtype)
    assert_rounded(xp.addcmul(x, x, make([-1], dtype), value=2), -wide(x), dtype)
    assert_rounded(xp.addcdiv(x, x, make([-0.5], dtype)), -wide(x), dtype)


def test_fused_functions_on_integers_and_complex_numbers():
    assert_equal(xp.addcmul(np.array([1]), np.array([2]), np.array([3]), value=4), np.array([25]))
    assert_equal(xp.addcdiv(np.array([1]), np.array([1]), np.array([2])), np.array([1.5]))
    z = np.array([1 + 2j], np.complex64)
    assert_equal(xp.addcmul(z, z, z, value=2j), np.array([-7 - 4j], np.complex64))


@pytest.mark.parametrize("dtype", REALS)
def test_clip(dtype):
    x = make([-5, 0.5, 5, np.nan] * 9, dtype)
    assert_rounded(xp.clip(x, -1, 1), [-1, 0.5, 1, np.nan] * 9, dtype)
    assert_rounded(xp.clip(x, max=np.array([0.1])), [-5, 0.1, 0.1, np.nan] * 9, dtype)
    assert_rounded(xp.clip(x, min=np.nan), [np.nan] * 36, dtype)


@pytest.mark.parametrize("dtype", REALS)
def test_subnormals_are_kept(dtype):
    tiny = 2.0 ** FORMATS[dtype][1]
    x = xp.asarray(make([3 * tiny] * 40, dtype))
    assert_rounded(x * 2, [6 * tiny] * 40, dtype)
    assert bool(xp.all(x > 0))


@pytest.mark.parametrize("dtype", [BF16, F32, np.dtype("int32")])
@pytest.mark.parametrize(
    ("target", "source"),
    [
        (np.s_[1:], np.s_[:-1]),
        (np.s_[:-1], np.s_[1:]),
        (np.s_[:], np.s_[::-1]),
        (np.s_[:], np.s_[7]),
        (np.s_[:], np.s_[:, 3:4]),
    ],
    ids=str,
)
def test_in_place_on_overlapping_views(dtype, target, source):
    values = np.random.default_rng(0).integers(-9, 9, (300, 300))
    x = xp.asarray(values.astype(dtype))
    x[target] += x[source]
    values[target] += values[source]
    x *= x.mT
    assert_equal(x, (values * values.T).astype(dtype))


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.cpu_only
def test_in_place_on_every_kind_of_view(dtype):
    values, other = uniform((70, 19), dtype), uniform(19, F64)
    for name, view in views(values).items():
        x = xp.asarray(view)
        if name == "read-only":
            with pytest.raises(ValueError, match="read-only"):
                x += other
        else:
            x **= other
            assert_rounded(x, wide(values) ** other, dtype)


def test_in_place_keeps_the_shape_and_the_kind():
    x, whole = xp.ones(3), xp.arange(3)
    with pytest.raises(ValueError, match=r"cannot broadcast shape \(2, 3\) into \(3,\)"):
        x += xp.ones((2, 3))
    with pytest.raises(TypeError, match="in place"):
        whole /= 2
    with pytest.raises(TypeError, match="in place"):
        x *= 1j
    assert (x.tolist(), whole.tolist()) == ([1, 1, 1], [0, 1, 2])


def test_a_complex_scalar_is_compared_with_integers():
    assert (
        xp.equal(1 + 0j, np.array([1, 2])).tolist()
        == (xp.asarray([1, 2]) == 1 + 0j).tolist()
        == [True, False]
    )
