"""Manipulation functions."""

import itertools
import operator
from collections.abc import Iterable, Sequence

import numpy as np

from ._apply import Axes, axis_bits, axis_index, axis_tuple, cast, checked, common_device, delegate
from ._array import Array
from ._backends import Data, Shape
from ._devices import CPU
from ._dtypes import INTEGER, int64
from ._promotion import promote_all

_ALL, _REVERSED = slice(None), slice(None, None, -1)


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    return np.broadcast_shapes(*shapes)


def broadcast_to(x: Array, /, shape: tuple[int, ...]) -> Array:
    """A read-only view in which axes of length 1 repeat to fill `shape`."""
    x = checked("broadcast_to", x)
    return x._with(x._device._backend.broadcast_to(x._data, shape))


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays in one shape. Those that had to repeat are read-only."""
    inputs = [checked("broadcast_arrays", x) for x in arrays]
    shapes = {x._data.shape for x in inputs}
    shape = shapes.pop() if len(shapes) == 1 else broadcast_shapes(*shapes)
    return tuple([x._with(x._data) if x._data.shape == shape else broadcast_to(x, shape) for x in inputs])


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """The arrays joined along an axis that they have, or flattened and joined if `axis` is None."""
    inputs = [checked("concat", x) for x in arrays]
    if not inputs:
        raise ValueError("concat needs at least one array")
    if axis is None:
        inputs, axis = [reshape(x, (-1,)) for x in inputs], 0
    return _joined("concat", inputs, [x._data for x in inputs], axis_index(axis, inputs[0].ndim))


def _joined(function: str, inputs: list[Array], parts: list[Data], axis: int) -> Array:
    device, dtype = common_device(function, inputs), promote_all([x._dtype for x in inputs])
    return Array(device._backend.concat(parts, axis, dtype._storage), dtype, device)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """The arrays joined along a new axis."""
    inputs = [checked("stack", x) for x in arrays]
    shapes = {x._data.shape for x in inputs}
    if len(shapes) != 1:
        raise ValueError(f"stack needs one or more arrays of one shape, not shapes {sorted(shapes)}")
    axis = axis_index(axis, inputs[0].ndim + 1)
    key = (*[_ALL] * axis, None)
    return _joined("stack", inputs, [x._data[key] for x in inputs], axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Views of the slices along `axis`."""
    x = moveaxis(checked("unstack", x), axis, 0)
    data, dtype, device = x._data, x._dtype, x._device
    slices = data if data.ndim > 1 else [data[i, ...] for i in range(len(data))]
    return tuple(map(Array, slices, itertools.repeat(dtype), itertools.repeat(device)))


def _view(x: Array, axes: int, index: slice | None) -> Array:
    """Indexes with `index` at each place whose bit is set."""
    key = [index if axes >> place & 1 else _ALL for place in range(axes.bit_length())]
    return Array(x._data[(*key, ...)], x._dtype, x._device)


def expand_dims(x: Array, /, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with new axes of length 1, at these places in the result."""
    x = checked("expand_dims", x)
    ndim = x._data.ndim + (len(axis) if isinstance(axis, (tuple, list)) else 1)
    return _view(x, axis_bits((axis,) if axis is None else axis, ndim), None)


def squeeze(x: Array, /, axis: int | tuple[int, ...]) -> Array:
    """A view without these axes, which must have length 1."""
    x = checked("squeeze", x)
    return x._with(x._data.squeeze(axis if type(axis) is int and x.ndim else axis_tuple(axis, x.ndim)))


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    """A view that runs backwards along `axis`."""
    x = checked("flip", x)
    return _view(x, axis_bits(axis, x._data.ndim), _REVERSED)


def moveaxis(x: Array, source: int | tuple[int, ...], destination: int | tuple[int, ...], /) -> Array:
    """A view with some axes in new places, and the others in their old order."""
    x = checked("moveaxis", x)
    data = x._data
    if type(source) is not int or type(destination) is not int:
        return delegate("moveaxis", x, source, destination)
    order = list(range(data.ndim))
    order.insert(axis_index(destination, data.ndim), order.pop(axis_index(source, data.ndim)))
    return Array(data.transpose(order), x._dtype, x._device)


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
    if type(repeats) is not int:
        return delegate("repeat", x, repeats, axis=axis)
    if repeats < 0:
        raise ValueError(f"repeats must not be negative, but is {repeats}")
    if axis is None or x.ndim == 0:
        x, axis = reshape(x, (-1,)), axis or 0
    before, shape = axis_index(axis, x.ndim) + 1, x.shape
    copies = spread(x, x._data[(*[_ALL] * before, None)], (*shape[:before], repeats, *shape[before:]))
    return reshape(copies, (*shape[: before - 1], shape[before - 1] * repeats, *shape[before:]))


def spread(x: Array, view: Data, shape: Shape) -> Array:
    """A view of x, broadcast and copied in row-major order."""
    backend = x._device._backend
    copies = backend.empty(shape, view.dtype)
    backend.assign(copies, view)
    return x._with(copies)


def reshape(x: Array, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Array:
    """The same elements in another shape, of which one length may be -1."""
    x = checked("reshape", x)
    data = x._data
    if x._device is not CPU:
        return x._with(x._device._backend.quietly(data.reshape, shape, copy=copy))
    if copy is None and (data.size < 2**14 or data.flags.c_contiguous):
        return x._with(data.reshape(shape))
    if not copy:
        try:
            return x._with(data.reshape(shape, copy=False))
        except ValueError:
            if copy is not None:
                raise
    return x._with(spread(x, data, data.shape)._data.reshape(shape))


def roll(x: Array, /, shift: int | tuple[int, ...], *, axis: Axes = None) -> Array:
    """The elements moved `shift` places along `axis`, with those that pass the end coming round."""
    x = checked("roll", x)
    if axis is None:
        return reshape(roll(reshape(x, (-1,)), shift, axis=0), x.shape)
    if type(shift) is not int or type(axis) is not int:
        shifts = [0] * x.ndim
        for places, each in np.broadcast(shift, axis):
            shifts[axis_index(each, x.ndim)] += operator.index(places)
        return _roll_in_blocks(x, shifts)
    data, axis = x._data, axis_index(axis, x.ndim)
    before, cut = [_ALL] * axis, -shift % (data.shape[axis] or 1)
    parts = [data[(*before, slice(cut, None))], data[(*before, slice(cut))]]
    return x._with(x._device._backend.concat(parts, axis, data.dtype))


def _roll_in_blocks(x: Array, shifts: list[int]) -> Array:
    moves = []
    for shift, extent in zip(shifts, x.shape, strict=True):
        cut = shift % (extent or 1)
        moves.append(
            [(slice(cut, None), slice(-cut)), (slice(cut), slice(-cut, None))] if cut else [(_ALL, _ALL)]
        )
    data, backend = x._data, x._device._backend
    rolled = backend.empty_like(data)
    for block in itertools.product(*moves):
        target, source = zip(*block, (..., ...), strict=True)
        backend.assign(rolled[target], data[source])
    return x._with(rolled)


def tile(x: Array, repetitions: tuple[int, ...], /) -> Array:
    """The whole array, repeated along each axis."""
    x = checked("tile", x)
    counts = tuple(repetitions) if isinstance(repetitions, Iterable) else (repetitions,)
    counts, shape = (1,) * (x.ndim - len(counts)) + counts, (1,) * (len(counts) - x.ndim) + x.shape
    key: list[slice | None] = []
    paired: list[int] = []
    for count, extent in zip(counts, shape, strict=True):
        key += (_ALL,) if count == 1 else (None, _ALL)
        paired += (extent,) if count == 1 else (count, extent)
    copies = spread(x, x._data[(*[None] * (len(shape) - x.ndim), ...)][(*key, ...)], paired)
    return reshape(copies, tuple(map(operator.mul, counts, shape, strict=True)))
