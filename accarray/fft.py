"""The Fourier transform extension. Halves are widened to float32, so their transforms are complex64."""

import operator
from collections.abc import Sequence
from typing import Any, Literal

from ._apply import axis_tuple, cast, checked, wrap
from ._array import Array
from ._devices import DeviceLike, as_device
from ._dtypes import ANY, HALVES, REAL, Category, DType, as_dtype, float64
from ._manipulation import roll
from ._promotion import FOR_LIBRARIES

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

type Norm = Literal["backward", "ortho", "forward"]
type Lengths = Sequence[int] | None


def _transform(function: str, x: Array, category: Category, **options: Any) -> Array:
    x = checked(function, x, category)
    backend = x._device._backend
    wide = cast(x, FOR_LIBRARIES[x._dtype])._data
    result = wrap(backend.quietly(getattr(backend.library.fft, function), wide, **options), x._device)
    return cast(result, x._dtype) if x._dtype in HALVES and result._dtype.kind == "f" else result


def _transform_n(function: str, x: Array, category: Category, s: Lengths, axes: Lengths, norm: Norm) -> Array:
    if s is not None and axes is None:
        axes = range(-len(s), 0)
    return _transform(function, x, category, s=s, axes=axes, norm=norm)


def fft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The discrete Fourier transform along `axis`, cut or padded to `n`."""
    return _transform("fft", x, ANY, n=n, axis=axis, norm=norm)


def ifft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `fft`."""
    return _transform("ifft", x, ANY, n=n, axis=axis, norm=norm)


def rfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The transform of real input, without its negative frequencies."""
    return _transform("rfft", x, REAL, n=n, axis=axis, norm=norm)


def irfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `rfft`, with `n` real results."""
    return _transform("irfft", x, ANY, n=n, axis=axis, norm=norm)


def hfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The real transform of a signal that has Hermitian symmetry."""
    return _transform("hfft", x, ANY, n=n, axis=axis, norm=norm)


def ihfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return _transform("ihfft", x, REAL, n=n, axis=axis, norm=norm)


def fftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The discrete Fourier transform over `axes`, cut or padded to the lengths `s`."""
    return _transform_n("fftn", x, ANY, s, axes, norm)


def ifftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The inverse of `fftn`."""
    return _transform_n("ifftn", x, ANY, s, axes, norm)


def rfftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The transform of real input over `axes`, without the negative frequencies of the last."""
    return _transform_n("rfftn", x, REAL, s, axes, norm)


def irfftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The inverse of `rfftn`."""
    return _transform_n("irfftn", x, ANY, s, axes, norm)


def _frequencies(function: str, n: int, d: float, dtype: DType | None, device: DeviceLike | None) -> Array:
    target, dtype = as_device(device), float64 if dtype is None else as_dtype(dtype)
    if dtype.kind != "f":
        raise TypeError(f"dtype must be a real floating-point dtype, not {dtype}")
    if operator.index(n) < 1:
        raise ValueError(f"n must be positive, but is {n}")
    backend, step, wide = target._backend, 1 / (n * float(d)), float64._storage
    if function == "rfftfreq":
        values = backend.empty(n // 2 + 1, dtype._storage)
        backend.fill_ramp(values, 0, step, wide)
        return Array(values, dtype, target)
    # The negative frequencies run back from a 0 that is past the end.
    values, positive = backend.empty(n + 1, dtype._storage), (n + 1) // 2
    backend.fill_ramp(values[:positive], 0, step, wide)
    backend.fill_ramp(values[: positive - 1 : -1], 0, -step, wide)
    return Array(values[:n], dtype, target)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """The frequencies of `fft` for n samples that are `d` apart."""
    return _frequencies("fftfreq", n, d, dtype, device)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """The frequencies of `rfft` for n samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, dtype, device)


def _shift(function: str, x: Array, axes: int | Lengths, direction: int) -> Array:
    x = checked(function, x)
    named = axis_tuple(tuple(axes) if isinstance(axes, Sequence) else axes, x.ndim)
    return roll(x, tuple(direction * (x.shape[axis] // 2) for axis in named), axis=named)


def fftshift(x: Array, /, *, axes: int | Lengths = None) -> Array:
    """A spectrum with frequency 0 moved to the middle of `axes`."""
    return _shift("fftshift", x, axes, 1)


def ifftshift(x: Array, /, *, axes: int | Lengths = None) -> Array:
    """The inverse of `fftshift`."""
    return _shift("ifftshift", x, axes, -1)
