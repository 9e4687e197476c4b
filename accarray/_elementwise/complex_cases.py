"""Mends the cases that NumPy gets wrong in complex functions. Each computes wide and gives a new array."""

from .._apply import cast
from .._array import Array
from .._dtypes import DType, complex128, float64
from .._promotion import AS_REAL, promote
from .arithmetic import abs, copysign
from .dispatch import run_kernel
from .logic import isfinite, isinf


def _plain(ufunc: str, *inputs: Array, dtype: DType | None = None) -> Array:
    x = inputs[0]
    wide, dtype = promote(x._dtype, float64), dtype or x._dtype
    data = x._device._backend.ufunc(
        ufunc, tuple(x._data for x in inputs), wide._storage, dtype._storage, None
    )
    return Array(data, dtype, x._device)


def _parts(z: Array) -> tuple[Array, Array]:
    return Array(z._data.real, AS_REAL[z._dtype], z._device), Array(
        z._data.imag, AS_REAL[z._dtype], z._device
    )


def _where(condition: Array, chosen: Array, otherwise: Array) -> Array:
    return run_kernel(
        "where", (condition._data, chosen._data, otherwise._data), otherwise._dtype, condition._device
    )


def _is_all(condition: Array) -> bool:
    return bool(condition._device._backend.library.all(condition._data))


def expm1(z: Array) -> Array:
    result = _plain("expm1", z)
    (x, y), (real, imag) = _parts(z), _parts(result)
    real += 0  # Makes the real part of expm1(-0) positive.
    if not _is_all(abs(z) < 32):
        # Far from 0 nothing cancels, and exp has the special cases right.
        is_near = (abs(x) < 32) & isfinite(y)
        far_real, far_imag = _parts(_plain("exp", z, dtype=complex128))
        real[...], imag[...] = _where(is_near, real, far_real - 1), _where(is_near, imag, far_imag)
    return result


def log1p(z: Array) -> Array:
    result = z._with(z._device._backend.empty_like(z._data))
    (x, y), (real, imag) = (cast(part, float64) for part in _parts(z)), _parts(result)
    shifted = cast(z, complex128) + 1
    imag[...] = _plain("arctan2", y, _parts(shifted)[0])
    # NumPy adds 1 first, which loses a small real part altogether.
    small = _plain("log1p", x * (2 + x) + y * y) / 2
    real[...] = _where(abs(z) < 0.5, small, _plain("log", abs(shifted)))
    return result


def tanh(z: Array) -> Array:
    result = _plain("tanh", z)
    if not _is_all(isfinite(z)):
        # The standard gives the zero that an infinite real part leaves the sign of the imaginary part.
        (x, y), (_, imag) = _parts(z), _parts(result)
        imag[...] = _where(isinf(x) & isfinite(y), copysign(0, y), imag)
    return result
