"""Indexing functions."""

from ._apply import axis_index, checked, common_device, delegate
from ._array import Array
from ._backends import Data
from ._creation import asarray
from ._dtypes import INTEGER, int64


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
    before = (slice(None),) * axis_index(0 if axis is None else axis, x.ndim)
    places = _indices("take", x, indices)
    # The library's take is the faster, but refuses uint64 and copies an array that is not contiguous.
    if x._data.flags.c_contiguous and places.dtype.kind == "i":
        return delegate("take", x, places, axis=len(before))
    return asarray(x[(*before, places)], copy=places.ndim == 0 or None)


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """From each line along `axis`, the elements that the same line of `indices` names."""
    x = checked("take_along_axis", x)
    places = _indices("take_along_axis", x, indices)
    return x._with(x._device._backend.take_along_axis(x._data, places, axis_index(axis, x.ndim)))
