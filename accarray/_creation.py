"""Creation functions. Halves are computed wide, and each element is rounded once."""

import math
import operator
import sys
from typing import Any, Literal

import numpy as np

from ._apply import checked, checked_matrices, common_device, from_numpy
from ._array import Array
from ._backends import Data, Shape, cpu
from ._devices import CPU, Device, DeviceLike, as_device, cuda
from ._dtypes import (
    BY_STORAGE,
    DType,
    Scalar,
    as_dtype,
    bfloat16,
    check_cast,
    complex128,
    float32,
    float64,
    int64,
    uint64,
)
from ._manipulation import reshape, spread, stack

_DLPACK_CPU, _DLPACK_CUDA = 1, (2, 13)


def asarray(
    obj: Any, /, *, dtype: DType | None = None, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An array of `obj`: an array, a scalar, nested sequences or a buffer. Shares memory where it can."""
    if (
        type(obj) is Array
        and (dtype is None or dtype is obj._dtype)
        and not copy
        and (device is None or device is obj._device)
    ):
        return obj
    if dtype is not None:
        dtype = as_dtype(dtype)
    if type(obj) is Array:
        x, is_fresh = obj, False
        target = obj._device if device is None else as_device(device)
    else:
        x, is_fresh = _from_object(obj, dtype, device)
        target = x._device if device is None and x._device is not CPU else as_device(device)
    dtype = dtype or x._dtype
    if copy is False and (is_fresh or dtype is not x._dtype or target is not x._device):
        raise ValueError(
            f"copy=False, but making {dtype} on {target} from this {type(obj).__name__} needs a copy"
        )
    if target is not x._device:
        x, is_fresh = (
            Array(target._backend.from_host(x._device._backend.to_host(x._data)), x._dtype, target),
            True,
        )
    if dtype is x._dtype and (is_fresh or not copy):
        return x
    check_cast(x._dtype, dtype)
    return Array(target._backend.cast(x._data, dtype._storage), dtype, target)


def _first_array(obj: Any) -> Array | None:
    """The first element of nested sequences, if that is an array."""
    while isinstance(obj, (list, tuple)) and obj:
        obj = obj[0]
    return obj if type(obj) is Array else None


def _from_object(obj: Any, dtype: DType | None, device: DeviceLike | None) -> tuple[Array, bool]:
    """An array that `dtype` can be cast from, and whether its memory is new."""
    if not isinstance(obj, (float, int, list, tuple, range, complex, np.generic)):
        if hasattr(obj, "__dlpack__") and not isinstance(obj, np.ndarray):
            return from_dlpack(obj), False
        data = np.asarray(obj)
        return from_numpy(data), not data.dtype.isnative
    if isinstance(obj, (list, tuple)) and (first := _first_array(obj)) is not None:
        # Unless a device is named, arrays stay where they are, and scalars go to join them.
        homes = [device or (first._device if _first_array(part) is None else None) for part in obj]
        parts = [asarray(part, dtype=dtype, device=home) for part, home in zip(obj, homes, strict=True)]
        return stack(parts), True
    if dtype is not None and dtype.kind in "iu":
        # NumPy checks that each Python integer fits.
        return from_numpy(np.asarray(obj, dtype=dtype._storage)), True
    data = np.asarray(obj)
    if data.dtype == object and dtype is not None:  # Integers too large for 64 bits.
        data = data.astype(complex if dtype.kind == "c" else float)
    return from_numpy(data), True


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """An array over the memory of any object that has `__dlpack__`, bfloat16 included."""
    if type(x) is Array or isinstance(x, np.ndarray):
        shared = checked("from_dlpack", x)[...]
    elif not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack needs an object that has __dlpack__, not {type(x).__name__}")
    elif x.__dlpack_device__()[0] in _DLPACK_CUDA and (device is None or as_device(device) is not CPU):
        data, index = cuda().from_dlpack(x)
        shared = Array(data, BY_STORAGE[data.dtype], as_device(f"cuda:{index}"))
    else:
        source: Any = cpu.DLPackSource(x)
        # Only a request for a device lets the other library copy to the host.
        moves = device is not None and x.__dlpack_device__()[0] != _DLPACK_CPU
        data = np.from_dlpack(source, device="cpu" if moves else None, copy=copy if moves else None)
        shared = from_numpy(data.view(bfloat16._storage) if source.is_bfloat16 else data)
    return asarray(shared, device=device, copy=copy)


def _empty(shape: Shape, dtype: DType, device: DeviceLike | None) -> Array:
    target, dtype = as_device(device), as_dtype(dtype)
    return Array(target._backend.empty(shape, dtype._storage), dtype, target)


def _zeros(shape: Shape, dtype: DType, device: DeviceLike | None) -> Array:
    target, dtype = as_device(device), as_dtype(dtype)
    return Array(target._backend.library.zeros(shape, dtype._storage), dtype, target)


def _like(
    function: str, x: Array, dtype: DType | None, device: DeviceLike | None
) -> tuple[Shape, DType, DeviceLike]:
    x = checked(function, x)
    return x._data.shape, x._dtype if dtype is None else dtype, x._device if device is None else device


def _filled(fill_value: Scalar, shape: Shape, dtype: DType | None, device: DeviceLike | None) -> Array:
    if (
        type(dtype) is DType
        and dtype.kind in "fc"
        and type(fill_value) in (float, int)
        and abs(fill_value) < 2**63
    ):
        filled = _empty(shape, dtype, device)
        backend = filled._device._backend
        backend.assign(filled._data, backend.from_host(np.asarray(fill_value)))
        return filled
    value = asarray(fill_value, dtype=dtype, device=as_device(device))
    return spread(value, value._data, shape)


def empty(shape: Shape, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """An array whose elements are not yet set."""
    return _empty(shape, float64 if dtype is None else dtype, device)


def empty_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """An array of x's shape whose elements are not yet set."""
    if type(x) is Array and dtype is None and device is None:
        return x._with(x._device._backend.empty(x.shape, x._dtype._storage))
    return _empty(*_like("empty_like", x, dtype, device))


def zeros(shape: Shape, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """An array of zeros."""
    return _zeros(shape, float64 if dtype is None else dtype, device)


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """Zeros in x's shape."""
    return _zeros(*_like("zeros_like", x, dtype, device))


def ones(shape: Shape, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """An array of ones."""
    return _filled(1.0, shape, dtype, device)


def ones_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """Ones in x's shape."""
    return _filled(1, *_like("ones_like", x, dtype, device))


def full(
    shape: Shape, fill_value: Scalar, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """An array in which every element is `fill_value`."""
    return _filled(fill_value, shape, dtype, device)


def full_like(
    x: Array, /, fill_value: Scalar, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """`fill_value` in x's shape."""
    return _filled(fill_value, *_like("full_like", x, dtype, device))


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
    values = _empty(length, wide if dtype is None else dtype, device)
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
    values = _empty(num, wide if dtype is None else dtype, device)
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
    if 0 < abs(x._data.strides[-2]) < abs(x._data.strides[-1]):  # The mask is made row by row.
        return _triangle("triu" if function == "tril" else "tril", x.mT, -operator.index(k)).mT
    (rows, columns), device = x.shape[-2:], x._device
    k = min(max(operator.index(k), -rows), columns)
    counter = float32 if rows + columns < 2**23 else float64  # Exact, and quick to compare.
    across = arange(-k, columns - k, dtype=counter, device=device)
    down = arange(rows, dtype=counter, device=device)
    mask = across <= down[:, None] if function == "tril" else across >= down[:, None]
    operands = mask._data, x._data, zeros((), dtype=x._dtype, device=device)._data
    return x._with(device._backend.map("where", operands, x._dtype._storage, x._dtype._storage, None))


def tril(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros above diagonal `k`."""
    return _triangle("tril", x, k)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros below diagonal `k`."""
    return _triangle("triu", x, k)
