"""The steps that the chapters share: check the arguments, call the backend, wrap the result."""

import operator
from collections.abc import Sequence
from typing import Any

import _accarray
import numpy as np
from numpy.exceptions import AxisError

from ._array import Array
from ._backends import Data
from ._devices import CPU, Device
from ._dtypes import ANY, BY_STORAGE, Category, DType, bfloat16, uint16

type Axes = int | tuple[int, ...] | None


def from_numpy(data: Data) -> Array:
    """Shares the memory, unless its bytes are in the other order."""
    dtype = BY_STORAGE[data.dtype]
    return Array(data if data.dtype.isnative else data.astype(dtype._storage), dtype, CPU)


def checked(function: str, x: object, category: Category = ANY) -> Array:
    """x as an Array of a dtype that `function` takes. NumPy's arrays count as arrays on the CPU."""
    if type(x) is not Array:
        if not isinstance(x, np.ndarray | np.generic):
            raise TypeError(f"{function} needs an array, not {type(x).__name__}: convert it with asarray")
        x = from_numpy(np.asarray(x))
    if category is not ANY and x._dtype not in category.dtypes:
        raise TypeError(f"{function} needs an array of {category.description} dtype, not {x._dtype}")
    return x


def checked_matrices(function: str, x: object) -> Array:
    matrices = checked(function, x)
    if matrices.ndim < 2:
        raise ValueError(f"{function} needs at least 2 dimensions, not an array of shape {matrices.shape}")
    return matrices


def axis_index(axis: int, ndim: int) -> int:
    """The non-negative index of an axis."""
    if type(axis) is not int:
        if isinstance(axis, bool) or not hasattr(axis, "__index__"):
            raise TypeError(f"axis must be an integer, not {axis!r}")
        axis = operator.index(axis)
    if not -ndim <= axis < ndim:
        raise AxisError(axis, ndim)
    return axis % ndim


def axis_bits(axis: Axes, ndim: int) -> int:
    """A mask in which bit i is set if axis i is named. None names them all."""
    if axis is None:
        return (1 << ndim) - 1
    if type(axis) is int and -ndim <= axis < ndim:
        return 1 << axis % ndim
    if not isinstance(axis, (tuple, list)):
        return 1 << axis_index(axis, ndim)
    bits = 0
    for each in axis:
        bits |= 1 << axis_index(each, ndim)
    if bits.bit_count() != len(axis):
        raise ValueError(f"axis {axis} repeats an axis")
    return bits


def axis_tuple(axis: Axes, ndim: int) -> tuple[int, ...]:
    """The axes that are named, in ascending order."""
    if type(axis) is int:
        return (axis_index(axis, ndim),)
    bits = axis_bits(axis, ndim)
    return tuple([each for each in range(ndim) if bits >> each & 1])


def common_device(function: str, arrays: Sequence[Array]) -> Device:
    first = arrays[0]._device
    for x in arrays:
        if x._device is not first:
            raise ValueError(f"{function} got arrays on {first} and on {x._device}: move one with to_device")
    return first


def wrap(data: Any, device: Device) -> Array:
    """A result of the backend's library, which may have made a scalar of a 0-d array."""
    return Array(np.asarray(data) if isinstance(data, np.generic) else data, BY_STORAGE[data.dtype], device)


def cast(x: Array, dtype: DType) -> Array:
    """x itself if it has that dtype."""
    if x._dtype is dtype:
        return x
    return Array(x._device._backend.cast(x._data, dtype._storage), dtype, x._device)


def copied(x: Array) -> Array:
    return Array(x._device._backend.cast(x._data, x._dtype._storage), x._dtype, x._device)


def delegate(function: str, x: Array, *arguments: Any, **options: Any) -> Array:
    """Calls a function of the backend's library that does no arithmetic."""
    data, backend = x._data, x._device._backend
    call = getattr(backend.library, function)
    if x._dtype is not bfloat16:
        return wrap(backend.quietly(call, data, *arguments, **options), x._device)
    # NumPy and CuPy both know uint16 better.
    bits = wrap(backend.quietly(call, data.view(uint16._storage), *arguments, **options), x._device)
    return Array(bits._data.view(data.dtype), bfloat16, x._device)


@_accarray.shorten_reduce
def reduce(
    name: str,
    x: Array,
    axis: Axes,
    keepdims: bool,
    dtype: DType,
    read_as: DType | None = None,
    parameter: float = 0.0,
    other: Data | None = None,
) -> Array:
    """Reduces x to `dtype`, reading its elements as that dtype too unless told otherwise."""
    data, device = x._data, x._device
    axes, operand = axis_bits(axis, data.ndim), (read_as or dtype)._storage
    result = device._backend.reduce(
        name, data, axes, bool(keepdims), operand, dtype._storage, parameter, other
    )
    return Array(result, dtype, device)


def check_not_empty(function: str, x: Array, axis: Axes) -> None:
    if x._data.size == 0 and any(x.shape[each] == 0 for each in axis_tuple(axis, x.ndim)):
        raise ValueError(f"{function} of no elements has no value: x has shape {x.shape}, and axis is {axis}")


@_accarray.shorten_scan
def scan(name: str, x: Array, axis: int | None, dtype: DType, initial: float | None) -> Array:
    data, device = x._data, x._device
    if axis is None:
        if data.ndim > 1:
            raise ValueError(f"axis is required for an array of {data.ndim} dimensions")
        axis, data = 0, data if data.ndim else data[None]
    first = None if initial is None else np.asarray(initial)
    return Array(
        device._backend.scan(name, data, axis_index(axis, data.ndim), dtype._storage, first), dtype, device
    )
