"""Manipulation functions."""

import itertools
from collections.abc import Sequence

import numpy as np

from ._apply import Axes, axis_bits, axis_index, axis_tuple, cast, checked, common_device, delegate
from ._array import Array
from ._backends import Backend, Data, Storage
from ._devices import CPU
from ._dtypes import INTEGER, int64
from ._promotion import promote_all

_ALL, _REVERSED = slice(None), slice(None, None, -1)


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    return np.broadcast_shapes(*shapes)


def broadcast_to(x: Array, /, shape: tuple[int, ...]) -> Array:
    """A read-only view in which axes of length 1 repeat to fill `shape`."""
    return delegate("broadcast_to", checked("broadcast_to", x), shape)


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
    device, dtype = common_device("concat", inputs), promote_all([x._dtype for x in inputs])
    backend, first = device._backend, inputs[0]._data
    # Our copies cost more to start than the library's, but use threads and vectors.
    is_dense = first.flags.c_contiguous or first.flags.f_contiguous
    if axis is not None and first.nbytes >= (2**19 if is_dense else 2**15):
        joined = _copy_in_turn(
            backend, [x._data for x in inputs], axis_index(axis, first.ndim), dtype._storage
        )
    else:
        joined = backend.quietly(backend.library.concatenate, [cast(x, dtype)._data for x in inputs], axis)
    return Array(joined, dtype, device)


def _copy_in_turn(backend: Backend, parts: list[Data], axis: int, dtype: Storage) -> Data:
    first, shapes = parts[0], [part.shape for part in parts]
    if len({(len(shape), shape[:axis], shape[axis + 1 :]) for shape in shapes}) > 1:
        raise ValueError(f"concat needs shapes that differ only along axis {axis}, not {shapes}")
    joined_shape = (*first.shape[:axis], sum(shape[axis] for shape in shapes), *first.shape[axis + 1 :])
    steps = [
        abs(step) for step, extent in zip(first.strides, first.shape, strict=True) if extent > 1 and step
    ]
    order = "F" if len(steps) > 1 and steps == sorted(steps) else "C"
    joined: Data = backend.quietly(backend.library.empty, joined_shape, dtype, order)
    start = 0
    for part in parts:
        stop = start + part.shape[axis]
        backend.assign(joined[(*[_ALL] * axis, slice(start, stop))], part)
        start = stop
    return joined


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """The arrays joined along a new axis."""
    inputs = [checked("stack", x) for x in arrays]
    shapes = {x._data.shape for x in inputs}
    if len(shapes) != 1:
        raise ValueError(f"stack needs one or more arrays of one shape, not shapes {sorted(shapes)}")
    common_device("stack", inputs)
    key = (*[_ALL] * axis_index(axis, inputs[0].ndim + 1), None)
    return concat([Array(x._data[key], x._dtype, x._device) for x in inputs], axis=axis)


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
    return x._with(x._data.squeeze(axis_tuple(axis, x.ndim)))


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
    return delegate("repeat", x, repeats, axis=axis)


def reshape(x: Array, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Array:
    """The same elements in another shape, of which one length may be -1."""
    x = checked("reshape", x)
    data, backend = x._data, x._device._backend
    if copy is None and data.flags.c_contiguous and x._device is CPU:
        return Array(data.reshape(shape), x._dtype, CPU)
    return x._with(backend.quietly(data.reshape, shape, copy=copy))


def roll(x: Array, /, shift: int | tuple[int, ...], *, axis: Axes = None) -> Array:
    """The elements moved `shift` places along `axis`, with those that pass the end coming round."""
    x = checked("roll", x)
    if type(shift) is not int or type(axis) is not int or x.size == 0:
        return delegate("roll", x, shift, axis=axis)
    before, cut = [_ALL] * axis_index(axis, x.ndim), -shift % x.shape[axis]
    return concat([x._with(x._data[(*before, part)]) for part in (slice(cut, None), slice(cut))], axis=axis)


def tile(x: Array, repetitions: tuple[int, ...], /) -> Array:
    """The whole array, repeated along each axis."""
    return delegate("tile", checked("tile", x), repetitions)
