"""Creation functions whose values depend on their places. Each element is computed wide and rounded once."""

import math
import operator
import sys
from typing import Any, Literal

import numpy as np

from ._apply import checked, checked_matrices, common_device
from ._array import Array
from ._backends import Data
from ._creation import asarray, empty
from ._devices import Device, DeviceLike, as_device
from ._dtypes import DType, as_dtype, check_cast, complex128, float64, int64, uint64
from ._manipulation import reshape, spread


def _number(value: Any) -> Any:
    """A Python number, so that arithmetic on it is not done in a narrow dtype."""
    if type(value) is int or type(value) is float:
        return value
    if type(value) is Array:
        return value._scalar("a number")
    return value.item() if isinstance(value, np.generic) else value


def arange(
    start: int | float,
    /,
    stop: int | float | None = None,
    step: int | float = 1,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """The values `start + i * step` that come before `stop`."""
    if stop is None:
        start, stop = 0, start
    start, stop, step = _number(start), _number(stop), _number(step)
    if step == 0:
        raise ValueError("step must not be 0")
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        length = max(0, -((start - stop) // step))
        wide = _holding(start, start + (length - 1) * step) if length else int64
    else:
        length, wide = max(0, math.ceil((stop - start) / step)), float64
    values = empty(length, dtype=wide if dtype is None else dtype, device=device)
    if values._dtype.kind == "f" and abs(start) + abs(stop) + abs(step) < 2**53:
        wide = float64  # As exact, and only AVX-512 converts int64 in vectors.
    values._device._backend.fill_ramp(values._data, start, step, wide._storage)
    return values


def _holding(first: int, last: int) -> DType:
    if -(2**63) <= first < 2**63 and -(2**63) <= last < 2**63:
        return int64
    return uint64 if 0 <= first < 2**64 and 0 <= last < 2**64 else float64


def linspace(
    start: int | float | complex,
    stop: int | float | complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`."""
    if num < 0:
        raise ValueError(f"num must not be negative, but is {num}")
    start, stop = _number(start), _number(stop)
    wide = complex128 if isinstance(start, complex) or isinstance(stop, complex) else float64
    values = empty(num, dtype=wide if dtype is None else dtype, device=device)
    check_cast(wide, values._dtype)
    if wide is float64:
        _space_evenly(values._data, float(start), float(stop), endpoint, values._device)
    elif values._dtype.kind == "c":
        _space_evenly(values._data.real, float(start.real), float(stop.real), endpoint, values._device)
        _space_evenly(values._data.imag, float(start.imag), float(stop.imag), endpoint, values._device)
    else:
        return asarray(linspace(start, stop, num, device=device, endpoint=endpoint), dtype=dtype)
    return values


def _space_evenly(out: Data, start: float, stop: float, endpoint: bool, device: Device) -> None:
    backend, steps = device._backend, max(1, out.size - bool(endpoint))
    step = (stop - start) / steps
    if (
        start != stop
        and not sys.float_info.min <= abs(step) < math.inf
        and math.isfinite(start)
        and math.isfinite(stop)
    ):
        # The step is out of range though the values are not, so they are found at another scale.
        scale = 2.0**600 if abs(step) < 1 else 0.25
        scaled = backend.empty(out.size, float64._storage)
        _space_evenly(scaled, start * scale, stop * scale, endpoint, device)
        backend.map("divide", (scaled, scale), float64._storage, out.dtype, out)
    else:
        backend.fill_ramp(out, start, step, float64._storage)
    if endpoint and out.size > 1:
        backend.assign(out[-1:], backend.from_host(np.asarray(stop)))


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on diagonal `k` and zeros elsewhere."""
    target, dtype = as_device(device), float64 if dtype is None else as_dtype(dtype)
    return Array(target._backend.library.eye(n_rows, n_cols, k, dtype._storage), dtype, target)


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of each point of the grid that some vectors span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    if not arrays:
        return ()
    vectors = [checked("meshgrid", x) for x in arrays]
    common_device("meshgrid", vectors)
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = [vectors[axis].size for axis in axes]
    lines = [x._data if x.ndim == 1 else reshape(x, (-1,))._data for x in vectors]
    return tuple(
        [
            spread(x, line[(..., *[None] * (len(axes) - 1 - axis))], shape)
            for x, line, axis in zip(vectors, lines, axes, strict=True)
        ]
    )


def _triangle(function: str, x: Array, k: int) -> Array:
    x = checked_matrices(function, x)
    if 0 < abs(x._data.strides[-2]) < abs(x._data.strides[-1]):  # The mask runs along rows.
        return _triangle("triu" if function == "tril" else "tril", x.mT, -operator.index(k)).mT
    (rows, columns), backend, storage = x.shape[-2:], x._device._backend, x._dtype._storage
    # One flag for each diagonal, of which each row sees a stretch.
    place = rows + min(max(operator.index(k), -rows), columns)
    is_kept = backend.library.zeros(rows + columns, bool)
    kept = slice(place + 1) if function == "tril" else slice(place, None)
    backend.quietly(is_kept[kept].fill, True)
    operands = backend.windows(is_kept, columns)[:0:-1], x._data, backend.library.zeros((), storage)
    return x._with(backend.map("where", operands, storage, storage, None))


def tril(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros above diagonal `k`."""
    return _triangle("tril", x, k)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros below diagonal `k`."""
    return _triangle("triu", x, k)
