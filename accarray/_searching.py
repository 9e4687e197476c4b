"""Searching functions."""

from typing import Any, Literal

from ._apply import Axes, axis_index, cast, check_not_empty, checked, common_device, reduce, wrap
from ._array import Array
from ._creation import asarray
from ._data_types import iinfo
from ._dtypes import INTEGER, REAL, Scalar, int64
from ._dtypes import bool as bool_
from ._elementwise.dispatch import Comparison, Value, gather, is_whole, run_kernel
from ._indexing import take
from ._manipulation import reshape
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


def count_nonzero(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """How many elements over `axis` are not 0."""
    x = checked("count_nonzero", x)
    if x._dtype is bool_ and axis is None and not keepdims:
        library = x._device._backend.library
        return cast(wrap(library.asarray(library.count_nonzero(x._data)), x._device), int64)
    return reduce("sum", x, axis, keepdims, int64, bool_)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """The indices of the elements that are not 0, as one vector for each axis."""
    x = checked("nonzero", x)
    if x.ndim == 0:
        raise ValueError("nonzero needs at least 1 dimension, not a 0-d array")
    # The library is several times faster on a vector.
    backend, flat = x._device._backend, reshape(cast(x, bool_), (x.size,))
    places, indices = wrap(backend.quietly(backend.library.nonzero, flat._data)[0], x._device), []
    for extent in x.shape[:0:-1]:
        outer = places // extent
        places -= outer * extent
        indices.append(places)
        places = outer
    return (places, *reversed(indices))


def comparable(
    function: str, values: Value, others: Array
) -> tuple[Array, Array, tuple[Array, Array] | None]:
    """Both in one dtype, after rounding a scalar as a comparison does.

    Where no dtype holds both sets of integers, `values` take that of the others. Then the last result
    says which were too low, and which too high.
    """
    operands, dtype, device = gather(function, values, others)
    whole = operands[0] if type(operands[0]) is int else None
    if others._dtype.kind not in "biu" or not is_whole(operands[0]) or (whole is None and dtype.kind != "f"):
        dtype = Comparison.read_as(operands, dtype)
        return asarray(values, dtype=dtype, device=device), cast(others, dtype), None
    others = cast(others, int64) if others._dtype is bool_ else others
    low, high = iinfo(others._dtype).min, iinfo(others._dtype).max
    given: Any = wrap(operands[0], device) if whole is None else whole
    too_low, too_high = (asarray(outside, device=device) for outside in (given < low, given > high))
    inside = given if whole is None else min(max(whole, low), high)
    return asarray(inside, dtype=others._dtype, device=device), others, (too_low, too_high)


def searchsorted(
    x1: Array, x2: Array | float, /, *, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Where each element of x2 would go in the sorted vector x1. NaNs go last, as in `sort`."""
    x1 = checked("searchsorted", x1, REAL)
    if x1.ndim != 1:
        raise ValueError(f"searchsorted needs x1 to be a vector, not an array of shape {x1.shape}")
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    if sorter is not None:
        if checked("searchsorted", sorter, INTEGER).shape != x1.shape:
            raise ValueError(f"sorter must have x1's shape {x1.shape}, not {sorter.shape}")
        x1 = take(x1, sorter)
    values, ordered, outside = comparable("searchsorted", x2, x1)
    flat = reshape(checked("searchsorted", values, REAL), (values.size,))
    found = x1._device._backend.search_sorted(ordered._data, flat._data, side == "right")
    places = reshape(wrap(found, x1._device), values.shape)
    return places if outside is None else where(outside[0], 0, where(outside[1], x1.size, places))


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
