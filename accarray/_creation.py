"""Creation functions. Halves are computed wide, and each element is rounded once."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ._apply import checked, checked_matrices, common_device, copied, from_numpy
from ._array import Array
from ._backends import Data, cpu
from ._devices import CPU, DeviceLike, as_device, cuda
from ._dtypes import BY_STORAGE, DType, Scalar, as_dtype, bfloat16, check_cast, float32, float64
from ._manipulation import broadcast_arrays, reshape, stack

Shape = int | Sequence[int]

_DLPACK_CPU, _DLPACK_CUDA = 1, (2, 13)


def asarray(
    obj: Any, /, *, dtype: DType | None = None, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An array of `obj`: an array, a scalar, nested sequences or a buffer. Shares memory where it can."""
    if dtype is not None:
        dtype = as_dtype(dtype)
    elif type(obj) is Array and device is None and not copy:
        return obj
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


def _allocate(function: str, shape: Shape, dtype: DType, device: DeviceLike | None) -> Array:
    target, dtype = as_device(device), as_dtype(dtype)
    return Array(getattr(target._backend.library, function)(shape, dtype._storage), dtype, target)


def _like(
    function: str, x: Array, dtype: DType | None, device: DeviceLike | None
) -> tuple[Shape, DType, DeviceLike]:
    x = checked(function, x)
    return x._data.shape, x._dtype if dtype is None else dtype, x._device if device is None else device


def _filled(fill_value: Scalar, shape: Shape, dtype: DType | None, device: DeviceLike | None) -> Array:
    value = asarray(fill_value, dtype=dtype, device=as_device(device))
    backend = value._device._backend
    filled = backend.quietly(backend.library.empty, shape, value._dtype._storage)
    backend.assign(filled, value._data)
    return value._with(filled)


def empty(shape: Shape, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """An array whose elements are not yet set."""
    return _allocate("empty", shape, float64 if dtype is None else dtype, device)


def empty_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """An array of x's shape whose elements are not yet set."""
    return _allocate("empty", *_like("empty_like", x, dtype, device))


def zeros(shape: Shape, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """An array of zeros."""
    return _allocate("zeros", shape, float64 if dtype is None else dtype, device)


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Array:
    """Zeros in x's shape."""
    return _allocate("zeros", *_like("zeros_like", x, dtype, device))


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
    start, stop, step = map(_number, (0, start, step) if stop is None else (start, stop, step))
    if step == 0:
        raise ValueError("step must not be 0")
    dtype = None if dtype is None else as_dtype(dtype)
    target = as_device(device)
    backend = target._backend
    values = backend.quietly(_range, backend.library, start, stop, step)
    return asarray(Array(values, BY_STORAGE[values.dtype], target), dtype=dtype)


def _range(library: Any, start: float, stop: float, step: float) -> Data:
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        return _integer_range(library, range(start, stop, step))
    values: Data = library.arange(max(0, math.ceil((stop - start) / step)), dtype=np.float64)
    values *= step
    values += start
    return values


def _integer_range(library: Any, values: range) -> Data:
    if max(map(abs, (values.start, values.stop, values.step))) < 2**52:
        return library.arange(values.start, values.start + len(values) * values.step, values.step, np.int64)  # type: ignore[no-any-return]
    ends = (values[0], values[-1]) if values else (0, 0)
    for storage in (np.int64, np.uint64):
        if np.iinfo(storage).min <= min(ends) and max(ends) <= np.iinfo(storage).max:
            # Exact modulo 2**64, whatever the sign and size of the step.
            bits = library.arange(len(values), dtype=np.uint64)
            if values.step != 1:
                bits *= values.step % 2**64
            if values.start != 0:
                bits += values.start % 2**64
            return bits.view(storage)  # type: ignore[no-any-return]
    return library.arange(len(values)) * float(values.step) + float(values.start)  # type: ignore[no-any-return]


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
    target = as_device(device)
    ends = [value if isinstance(value, complex) else float(value) for value in map(_number, (start, stop))]
    values = target._backend.quietly(target._backend.library.linspace, *ends, num, endpoint=endpoint)
    return asarray(Array(values, BY_STORAGE[values.dtype], target), dtype=dtype)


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
    lines = [
        reshape(x, tuple(x.size if each == axis else 1 for each in range(len(axes))))
        for x, axis in zip(vectors, axes, strict=True)
    ]
    return tuple(map(copied, broadcast_arrays(*lines)))


def _triangle(function: str, x: Array, k: int) -> Array:
    x = checked_matrices(function, x)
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
