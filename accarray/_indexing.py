"""Indexing functions."""

from ._apply import axis_index, checked, common_device
from ._array import Array
from ._backends import Data
from ._creation import asarray
from ._dtypes import INTEGER, int64
from ._manipulation import reshape


def _indices(function: str, x: Array, indices: Array) -> Data:
    if isinstance(indices, (list, tuple, int)):
        indices = asarray(indices, dtype=None if indices else int64, device=x._device)
    indices = checked(function, indices, INTEGER)
    common_device(function, (x, indices))
    return indices._data


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The slices at `indices` along `axis`, which a vector need not name."""
    x = checked("take", x)
    if axis is None and x.ndim > 1:
        raise ValueError(f"axis is required for an array of {x.ndim} dimensions")
    data, backend = x._data, x._device._backend
    axis, places = axis_index(0 if axis is None else axis, data.ndim), _indices("take", x, indices)
    if places.ndim == 1:
        return x._with(backend.take(data, places, axis))
    taken = backend.take(data, backend.quietly(places.reshape, -1), axis)
    return reshape(x._with(taken), (*data.shape[:axis], *places.shape, *data.shape[axis + 1 :]))


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """From each line along `axis`, the elements that the same line of `indices` names."""
    x = checked("take_along_axis", x)
    places = _indices("take_along_axis", x, indices)
    return x._with(x._device._backend.take_along_axis(x._data, places, axis_index(axis, x.ndim)))
