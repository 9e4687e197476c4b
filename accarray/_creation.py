"""Creation functions that convert an object, or fill a shape with one value."""

from typing import Any

import numpy as np

from ._apply import checked, from_numpy
from ._array import Array
from ._backends import Shape, cpu
from ._devices import CPU, DeviceLike, as_device, cuda
from ._dtypes import (
    BY_STORAGE,
    DType,
    Scalar,
    as_dtype,
    bfloat16,
    check_cast,
    float64,
)
from ._manipulation import spread, stack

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
