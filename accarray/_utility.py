"""Utility functions."""

from ._apply import Axes, axis_index, axis_tuple, cast, checked, delegate, reduce
from ._array import Array
from ._creation import asarray
from ._data_types import result_type
from ._dtypes import bool as bool_
from ._dtypes import float64
from ._manipulation import broadcast_to, concat
from ._promotion import as_scalar, promote


def _test(function: str, extreme: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    x = checked(function, x)
    # The library stops early along one long run of bools, but is slow over many short rows.
    if x.size == 0 or (x._dtype is bool_ and (axis is None or x.ndim < 2 or x.shape[-1] >= 256)):
        return delegate(function, cast(x, bool_), axis=axis_tuple(axis, x.ndim), keepdims=keepdims)
    return reduce(extreme, x, axis, keepdims, bool_)


def all(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether no element over `axis` is 0."""
    return _test("all", "min", x, axis, keepdims)


def any(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether some element over `axis` is not 0."""
    return _test("any", "max", x, axis, keepdims)


def diff(
    x: Array, /, n: int = 1, axis: int = -1, *, prepend: Array | None = None, append: Array | None = None
) -> Array:
    """The n-th differences along `axis`, rounded once, after any values are joined to either end."""
    x = checked("diff", x)
    axis = axis_index(axis, x.ndim)
    if n < 0:
        raise ValueError(f"n must not be negative, but is {n}")

    def as_end(values: Array) -> Array:
        end = values
        if type(values) is not Array:
            dtype = None if as_scalar(values) is None else result_type(x, values)
            end = asarray(values, dtype=dtype, device=x._device)
        return end if end.ndim else broadcast_to(end, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))

    if prepend is not None or append is not None or n == 0:
        x = concat([as_end(part) for part in (prepend, x, append) if part is not None], axis=axis)
    dtype, before = x._dtype, (slice(None),) * axis
    if n > 1 and dtype.kind in "fc":
        x = cast(x, promote(dtype, float64))
    for _ in range(n):
        later, earlier = x[(*before, slice(1, None))], x[(*before, slice(None, -1))]
        x = later != earlier if dtype.kind == "b" else later - earlier
    return cast(x, dtype)
