"""Mends the cases that NumPy gets wrong in complex functions. Each takes complex128 and gives a new array."""

from .._array import Array
from .._dtypes import float64
from .arithmetic import abs, copysign
from .dispatch import run_kernel
from .logic import isfinite, isinf


def _plain(ufunc: str, x: Array) -> Array:
    storage = x._dtype._storage
    return x._with(x._device._backend.ufunc(ufunc, (x._data,), storage, storage, None))


def _parts(z: Array) -> tuple[Array, Array]:
    return Array(z._data.real, float64, z._device), Array(z._data.imag, float64, z._device)


def _replace(part: Array, condition: Array, values: Array) -> None:
    operands = condition._data, values._data, part._data
    part[...] = run_kernel("where", operands, float64, part._device)


def expm1(z: Array) -> Array:
    result = _plain("expm1", z)
    (x, y), (real, imag) = _parts(z), _parts(result)
    real += 0  # Makes the real part of expm1(-0) positive.
    # Far from 0 nothing cancels, and exp has the special cases right.
    is_far = ~((abs(x) < 32) & isfinite(y))
    if z._device._backend.library.any(is_far._data):
        far_real, far_imag = _parts(_plain("exp", z))
        _replace(real, is_far, far_real - 1)
        _replace(imag, is_far, far_imag)
    return result


def log1p(z: Array) -> Array:
    # NumPy adds 1 first, which loses a small real part altogether.
    result, (x, y) = _plain("log1p", z), _parts(z)
    is_small = (abs(x) + abs(y) < 0.5) & ((x != 0) | (y != 0))
    _replace(_parts(result)[0], is_small, _plain("log1p", x * (2 + x) + y * y) / 2)
    return result


def tanh(z: Array) -> Array:
    # The standard gives the zero that an infinite real part leaves the sign of the imaginary part.
    result, (x, y) = _plain("tanh", z), _parts(z)
    _replace(_parts(result)[1], isinf(x) & isfinite(y), copysign(0, y))
    return result
