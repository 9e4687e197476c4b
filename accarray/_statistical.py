"""Statistical functions. Each computes wide and rounds once."""

from ._apply import Axes, checked, reduce, scan
from ._array import Array
from ._dtypes import AS_FLOATING, DType, total_dtype


def sum(x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False) -> Array:
    """The sum over `axis`. With `dtype`, each element is first cast to it, with no copy of the array."""
    x = checked("sum", x)
    return reduce("sum", x, axis, keepdims, total_dtype(x._dtype, dtype))


def mean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The arithmetic mean over `axis`, or NaN of no elements. Integers give float64."""
    x = checked("mean", x)
    return reduce("mean", x, axis, keepdims, AS_FLOATING[x._dtype])


def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: DType | None = None, include_initial: bool = False
) -> Array:
    """The sum of each prefix along `axis`. It never falls where the input is not negative."""
    x = checked("cumulative_sum", x)
    return scan("sum", x, axis, total_dtype(x._dtype, dtype), 0.0 if include_initial else None)
