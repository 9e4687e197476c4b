"""Searching functions."""

from typing import Literal

from ._apply import (
    Axes,
    axis_index,
    cast,
    check_not_empty,
    checked,
    common_device,
    delegate,
    reduce,
    wrap,
)
from ._array import Array
from ._creation import asarray
from ._data_types import iinfo
from ._dtypes import HALVES, INTEGER, REAL, Scalar, float32, float64, int64
from ._elementwise.dispatch import Comparison, Value, gather, run_kernel
from ._promotion import as_scalar


def _place_of_extreme(function: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    x = checked(function, x, REAL)
    axis = None if axis is None else axis_index(axis, x._data.ndim)
    check_not_empty(function, x, axis)
    return reduce(function, x, axis, keepdims, int64, x._dtype)


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first greatest element, or of the first NaN."""
    return _place_of_extreme("argmax", x, axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first least element, or of the first NaN."""
    return _place_of_extreme("argmin", x, axis, keepdims)


def truth(function: str, x: Array) -> Array:
    """Whether each element is not 0."""
    x = checked(function, x)
    return x if x._dtype.kind == "b" else x != 0


def count_nonzero(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """How many elements over `axis` are not 0."""
    x = truth("count_nonzero", x)
    if axis is None and not keepdims:
        library = x._device._backend.library
        return cast(wrap(library.asarray(library.count_nonzero(x._data)), x._device), int64)
    return reduce("sum", x, axis, keepdims, int64)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """The indices of the elements that are not 0, as one vector for each axis."""
    x = truth("nonzero", x)
    if x.ndim == 0:
        raise ValueError("nonzero needs at least 1 dimension, not a 0-d array")
    return tuple(wrap(indices, x._device) for indices in x._device._backend.library.nonzero(x._data))


def comparable(function: str, x1: Value, x2: Value) -> tuple[Array, Array]:
    """Both in one dtype that the backend's library orders, after rounding a scalar as a comparison does."""
    operands, dtype, device = gather(function, x1, x2)
    dtype = Comparison.read_as(operands, dtype)
    if dtype.kind in "iu" and any(
        type(x) is int and not iinfo(dtype).min <= x <= iinfo(dtype).max for x in operands
    ):
        dtype = float64 if dtype.itemsize == 8 else int64
    first, second = (asarray(x, dtype=dtype, device=device) for x in (x1, x2))
    return (cast(first, float32), cast(second, float32)) if dtype in HALVES else (first, second)


def searchsorted(
    x1: Array, x2: Array | float, /, *, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Where each element of x2 would go in the sorted vector x1. NaNs go last, as in `sort`."""
    x1 = checked("searchsorted", x1, REAL)
    if x1.ndim != 1:
        raise ValueError(f"searchsorted needs x1 to be a vector, not an array of shape {x1.shape}")
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    order = None
    if sorter is not None:
        sorter = checked("searchsorted", sorter, INTEGER)
        common_device("searchsorted", (x1, sorter))
        order = cast(sorter, int64)._data
    haystack, needles = comparable("searchsorted", x1, x2)
    checked("searchsorted", needles, REAL)
    return delegate("searchsorted", haystack, needles._data, side=side, sorter=order)


def where(condition: Array, x1: Value | None = None, x2: Value | None = None, /) -> Array:
    """x1 where `condition` is true, and x2 elsewhere. With neither, it is `nonzero(condition)`."""
    if x1 is None and x2 is None:
        return nonzero(condition)  # type: ignore[return-value]
    condition = checked("where", condition)
    if as_scalar(x1) is not None and as_scalar(x2) is not None:
        x1 = asarray(x1, device=condition._device)
    operands, dtype, device = gather("where", x1, x2)
    if device is not condition._device:
        common_device("where", (condition, asarray(False, device=device)))
    values = [asarray(x, dtype=dtype, device=device)._data if isinstance(x, Scalar) else x for x in operands]
    return run_kernel("where", (condition._data, *values), dtype, device)
