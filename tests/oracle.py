"""Reference values that owe nothing to accarray, nor to ml_dtypes' casts, which can round twice."""

import ml_dtypes
import numpy as np

import accarray as xp

BF16, F16, F32, F64 = map(np.dtype, (ml_dtypes.bfloat16, "float16", "float32", "float64"))
C64, C128 = np.dtype("complex64"), np.dtype("complex128")
HALVES = (BF16, F16)
REALS = (*HALVES, F32, F64)
FLOATS = (*REALS, C64, C128)
INTEGERS = tuple(np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8))
ALL = (np.dtype(bool), *INTEGERS, *FLOATS)

# Significand bits, exponent of the smallest subnormal, exponent of the largest finite value.
FORMATS = {BF16: (8, -133, 127), F16: (11, -24, 15), F32: (24, -149, 127), F64: (53, -1074, 1023)}


def ours(dtype):
    return getattr(xp, np.dtype(dtype).name)


def host(values):
    return np.asarray(values.to_device("cpu") if isinstance(values, xp.Array) else values)


def part_dtype(dtype):
    return {C64: F32, C128: F64}.get(dtype, dtype)


def wide(values):
    values = host(values)
    with np.errstate(all="ignore"):
        return values.astype(C128 if values.dtype.kind == "c" else F64)


def ulp(values, dtype):
    bits, lowest, _ = FORMATS[dtype]
    exponent = np.frexp(np.where(np.isfinite(values), values, 1.0))[1]
    return np.ldexp(1.0, np.where(values == 0, lowest, np.maximum(exponent - bits, lowest)))


def make(values, dtype):
    """The values rounded once to `dtype`, with ties to even."""
    with np.errstate(all="ignore"):
        if dtype not in HALVES:
            return np.asarray(values).astype(dtype)
        values = np.asarray(values, F64)
        step = ulp(values, dtype)
        rounded = np.rint(values / step) * step
        overflows = np.abs(rounded) >= 2.0 ** (FORMATS[dtype][2] + 1)
        return np.where(overflows, np.copysign(np.inf, values), rounded).astype(dtype)


def uniform(shape, dtype, low=0.0, high=1.0, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.uniform(low, high, shape)
    return make(values + 1j * rng.uniform(low, high, shape) if dtype.kind == "c" else values, dtype)


def every_value(dtype):
    return np.arange(2**16, dtype=np.uint16).view(dtype)


def bits(values):
    values = host(values)
    return values.dtype, values.shape, values.tobytes()


def assert_close(result, exact, dtype, ulps=0.51, slack=0.0):
    """The result has `dtype`, and each part is within `ulps` (and `slack`) of the exact value."""
    got, exact = host(result), wide(exact)
    assert got.dtype == dtype
    assert got.shape == exact.shape
    dtype = part_dtype(dtype)
    for part in (np.real, np.imag) if got.dtype.kind == "c" else (np.real,):
        have, want = part(wide(got)), part(exact)
        with np.errstate(all="ignore"):
            error = (np.abs(have - want) - slack) / ulp(want, dtype)
        is_right = (error <= ulps) | (have == wide(make(want, dtype))) | (np.isnan(have) & np.isnan(want))
        wrong = np.flatnonzero(~is_right)
        assert wrong.size == 0, (
            f"{wrong.size} of {have.size} wrong: at {wrong[0]}, got {have.flat[wrong[0]]!r}"
            f" for {want.flat[wrong[0]]!r}"
        )


def assert_rounded(result, exact, dtype):
    assert_close(result, exact, dtype, ulps=-1)


def assert_equal(result, expected):
    np.testing.assert_array_equal(host(result), expected, strict=True)


def stable_order(values, axis=-1, descending=False):
    """The contract's order: stable, NaNs last, and both zeros equal."""
    keys = values if values.dtype.kind in "biu" else wide(values)
    if descending:
        keys = ~keys if keys.dtype.kind in "biu" else -keys
    return np.argsort(keys, axis=axis, kind="stable")
