"""The steps that the chapters share: check the arguments, call the backend, wrap the result."""

import operator

import numpy as np
from numpy.exceptions import AxisError

from ._array import Array
from ._backends import Data
from ._devices import CPU
from ._dtypes import ANY, BY_STORAGE, Category, DType

Axes = int | tuple[int, ...] | None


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
    if x._dtype not in category.dtypes:
        raise TypeError(f"{function} needs an array of {category.description} dtype, not {x._dtype}")
    return x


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
    if not isinstance(axis, (tuple, list)):
        return 1 << axis_index(axis, ndim)
    bits = sum({1 << axis_index(each, ndim) for each in axis})
    if bits.bit_count() != len(axis):
        raise ValueError(f"axis {axis} repeats an axis")
    return bits


def reduce(name: str, x: Array, axis: Axes, keepdims: bool, dtype: DType) -> Array:
    data, device, storage = x._data, x._device, dtype._storage
    axes = axis_bits(axis, data.ndim)
    return Array(
        device._backend.reduce(name, data, axes, bool(keepdims), storage, storage, 0.0), dtype, device
    )


def scan(name: str, x: Array, axis: int | None, dtype: DType, initial: float | None) -> Array:
    data, device = x._data, x._device
    if axis is None:
        if data.ndim > 1:
            raise ValueError(f"axis is required for an array of {data.ndim} dimensions")
        axis = 0
    first = None if initial is None else np.asarray(initial)
    return Array(
        device._backend.scan(name, data, axis_index(axis, data.ndim), dtype._storage, first), dtype, device
    )
