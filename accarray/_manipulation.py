"""Manipulation functions."""

import functools
from collections.abc import Sequence

import numpy as np

from ._apply import Axes, axis_tuple, cast, checked, common_device, delegate, wrap
from ._array import Array
from ._dtypes import INTEGER, int64
from ._promotion import promote


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    return np.broadcast_shapes(*shapes)


def broadcast_to(x: Array, /, shape: tuple[int, ...]) -> Array:
    """A read-only view in which axes of length 1 repeat to fill `shape`."""
    return delegate("broadcast_to", checked("broadcast_to", x), shape)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays in one shape. Those that had to repeat are read-only."""
    inputs = [checked("broadcast_arrays", x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in inputs))
    return tuple(x[...] if x.shape == shape else broadcast_to(x, shape) for x in inputs)


def _join(function: str, join: str, arrays: Sequence[Array], axis: int | None) -> Array:
    inputs = [checked(function, x) for x in arrays]
    if not inputs:
        raise ValueError(f"{function} needs at least one array")
    device = common_device(function, inputs)
    dtype = functools.reduce(promote, (x._dtype for x in inputs))
    return wrap(
        getattr(device._backend.library, join)([cast(x, dtype)._data for x in inputs], axis=axis), device
    )


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """The arrays joined along an axis that they have, or flattened and joined if `axis` is None."""
    return _join("concat", "concatenate", arrays, axis)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """The arrays joined along a new axis."""
    return _join("stack", "stack", arrays, axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Views of the slices along `axis`."""
    x = moveaxis(checked("unstack", x), axis, 0)
    return tuple([x._with(x._data[i, ...]) for i in range(len(x))])


def expand_dims(x: Array, /, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with new axes of length 1, at these places in the result."""
    return delegate("expand_dims", checked("expand_dims", x), axis)


def squeeze(x: Array, /, axis: int | tuple[int, ...]) -> Array:
    """A view without these axes, which must have length 1."""
    x = checked("squeeze", x)
    return x._with(x._data.squeeze(axis_tuple(axis, x.ndim)))


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    """A view that runs backwards along `axis`."""
    x = checked("flip", x)
    return delegate("flip", x, axis_tuple(axis, x.ndim))


def moveaxis(x: Array, source: int | tuple[int, ...], destination: int | tuple[int, ...], /) -> Array:
    """A view with some axes in new places, and the others in their old order."""
    return delegate("moveaxis", checked("moveaxis", x), source, destination)


def permute_dims(x: Array, /, axes: tuple[int, ...]) -> Array:
    """A view whose axis i is axis `axes[i]` of x."""
    x = checked("permute_dims", x)
    return x._with(x._data.transpose(axes))


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Each slice along `axis`, or each element, as many times as `repeats` says."""
    x = checked("repeat", x)
    if isinstance(repeats, Array):
        common_device("repeat", (x, repeats))
        return delegate("repeat", x, cast(checked("repeat", repeats, INTEGER), int64)._data, axis=axis)
    return delegate("repeat", x, repeats, axis=axis)


def reshape(x: Array, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Array:
    """The same elements in another shape, of which one length may be -1."""
    x = checked("reshape", x)
    return x._with(x._device._backend.quietly(x._data.reshape, shape, copy=copy))


def roll(x: Array, /, shift: int | tuple[int, ...], *, axis: Axes = None) -> Array:
    """The elements moved `shift` places along `axis`, with those that pass the end coming round."""
    return delegate("roll", checked("roll", x), shift, axis=axis)


def tile(x: Array, repetitions: tuple[int, ...], /) -> Array:
    """The whole array, repeated along each axis."""
    return delegate("tile", checked("tile", x), repetitions)
