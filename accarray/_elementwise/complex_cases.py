"""Complex functions whose special cases NumPy gets wrong. Each takes a backend's library and complex128."""

from typing import Any

from .._backends import Data


def _from_parts(library: Any, real: Data, imag: Data, like: Data) -> Data:
    # Adding 1j * imag would make NaNs of infinities, and lose the sign of a zero.
    result: Data = library.empty_like(like)
    result.real, result.imag = real, imag
    return result


def expm1(library: Any, z: Data) -> Data:
    # Far from 0 nothing cancels, and exp has the special cases right.
    near, far = library.expm1(z), library.exp(z)
    is_near = (library.abs(z.real) < 1) & library.isfinite(z.imag)
    # Adding 0 makes the real part of expm1(-0) positive.
    real = library.where(is_near, near.real + 0, far.real - 1)
    return _from_parts(library, real, library.where(is_near, near.imag, far.imag), z)


def log1p(library: Any, z: Data) -> Data:
    # NumPy adds 1 first, which loses a small real part altogether.
    plain = library.log1p(z)
    x, y = z.real, z.imag
    is_small = (library.abs(z) < 0.5) & (z != 0)
    real = library.where(is_small, library.log1p(x * (2 + x) + y * y) / 2, plain.real)
    return _from_parts(library, real, plain.imag, z)


def tanh(library: Any, z: Data) -> Data:
    # The standard gives the zero that an infinite real part leaves the sign of the imaginary part.
    plain = library.tanh(z)
    is_flat = library.isinf(z.real) & library.isfinite(z.imag)
    return _from_parts(
        library, plain.real, library.where(is_flat, library.copysign(0, z.imag), plain.imag), z
    )


def sign(library: Any, z: Data) -> Data:
    # Scaling first keeps a modulus that is too large or too small for the dtype from spoiling the direction.
    larger = library.maximum(library.abs(z.real), library.abs(z.imag))
    scale = library.where((larger > 0) & (larger < library.inf), larger, 1)
    direction = library.sign(_from_parts(library, z.real / scale, z.imag / scale, z))
    result: Data = library.where(library.isnan(z), complex(library.nan, library.nan), direction)
    return result
