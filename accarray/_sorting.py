"""Sorting functions. Both are always stable, put NaNs last in either direction, and let -0.0 tie with 0.0."""

from ._apply import axis_index, checked
from ._array import Array
from ._dtypes import REAL, int64


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A copy sorted along `axis`, with NaNs last. It is stable whatever `stable` says."""
    x = checked("sort", x, REAL)
    data, device = x._data, x._device
    return Array(
        device._backend.sort(data, axis_index(axis, data.ndim), bool(descending), data.dtype),
        x._dtype,
        device,
    )


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort x along `axis`. Ties keep their order whatever `stable` says."""
    x = checked("argsort", x, REAL)
    data, device = x._data, x._device
    return Array(
        device._backend.argsort(data, axis_index(axis, data.ndim), bool(descending), int64._storage),
        int64,
        device,
    )
