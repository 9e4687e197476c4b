"""Statistical functions. Each computes wide and rounds once."""

import math

from ._apply import Axes, axis_tuple, cast, check_not_empty, checked, common_device, reduce, scan, wrap
from ._array import Array
from ._dtypes import INTEGER_OR_BOOL, REAL, DType, float64, int64
from ._manipulation import permute_dims, reshape
from ._promotion import AS_FLOATING, AS_REAL, total_dtype
from ._searching import where
from ._sorting import sort


def sum(x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False) -> Array:
    """The sum over `axis`. With `dtype`, each element is first cast to it, with no copy of the array."""
    x = checked("sum", x)
    return reduce("sum", x, axis, keepdims, total_dtype(x._dtype, dtype))


def nansum(x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False) -> Array:
    """The sum over `axis` of the elements that are not NaN."""
    x = checked("nansum", x)
    return reduce("nansum", x, axis, keepdims, total_dtype(x._dtype, dtype))


def prod(x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False) -> Array:
    """The product over `axis`. No intermediate overflows or underflows."""
    x = checked("prod", x)
    return reduce("prod", x, axis, keepdims, total_dtype(x._dtype, dtype))


def mean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The arithmetic mean over `axis`, or NaN of no elements. Integers give float64."""
    x = checked("mean", x)
    return reduce("mean", x, axis, keepdims, AS_FLOATING[x._dtype])


def nanmean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The mean over `axis` of the elements that are not NaN, or NaN if there are none."""
    x = checked("nanmean", x)
    return reduce("nanmean", x, axis, keepdims, AS_FLOATING[x._dtype])


def var(x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The squared deviations' sum over their number less `correction`, or NaN if that is not positive."""
    x = checked("var", x)
    return reduce("var", x, axis, keepdims, AS_REAL[x._dtype], AS_FLOATING[x._dtype], float(correction))


def std(x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The square root of the variance, which is finite even where only the variance would overflow."""
    x = checked("std", x)
    return reduce("std", x, axis, keepdims, AS_REAL[x._dtype], AS_FLOATING[x._dtype], float(correction))


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element over `axis`, or NaN if there is one."""
    x = checked("max", x, REAL)
    check_not_empty("max", x, axis)
    return reduce("max", x, axis, keepdims, x._dtype)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element over `axis`, or NaN if there is one."""
    x = checked("min", x, REAL)
    check_not_empty("min", x, axis)
    return reduce("min", x, axis, keepdims, x._dtype)


def logsumexp(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """log(sum(exp(x))) over `axis`, for elements of any size. Of no elements it is -inf."""
    x = checked("logsumexp", x, REAL)
    return reduce("logsumexp", x, axis, keepdims, AS_FLOATING[x._dtype])


def median(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The middle element over `axis`, or the mean of the middle two. NaN if there is one, or no element."""
    x = checked("median", x, REAL)
    axes = axis_tuple(axis, x.ndim)
    kept = tuple(each for each in range(x.ndim) if each not in axes)
    length = math.prod(x.shape[each] for each in axes)
    lines = sort(reshape(permute_dims(x, kept + axes), (*(x.shape[each] for each in kept), length)))
    result = mean(lines[..., (length - 1) // 2 : length // 2 + 1], axis=-1)
    if length > 0 and x._dtype.kind == "f":
        result = where(lines[..., -1] != lines[..., -1], math.nan, result)
    return (
        reshape(result, tuple(1 if i in axes else n for i, n in enumerate(x.shape))) if keepdims else result
    )


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each non-negative integer occurs in a vector, or the sum of its weights."""
    x = cast(checked("bincount", x, INTEGER_OR_BOOL), int64)
    count = x._device._backend.library.bincount
    if weights is None:
        return wrap(count(x._data, minlength=minlength), x._device)
    weights = checked("bincount", weights, REAL)
    device = common_device("bincount", (x, weights))
    totals = wrap(count(x._data, cast(weights, float64)._data, minlength), device)
    return cast(totals, AS_FLOATING[weights._dtype])


def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: DType | None = None, include_initial: bool = False
) -> Array:
    """The sum of each prefix along `axis`. It never falls where the input is not negative."""
    x = checked("cumulative_sum", x)
    return scan("sum", x, axis, total_dtype(x._dtype, dtype), 0.0 if include_initial else None)


def cumulative_prod(
    x: Array, /, *, axis: int | None = None, dtype: DType | None = None, include_initial: bool = False
) -> Array:
    """The product of each prefix along `axis`. No intermediate overflows or underflows."""
    x = checked("cumulative_prod", x)
    return scan("prod", x, axis, total_dtype(x._dtype, dtype), 1.0 if include_initial else None)


def logcumsumexp(x: Array, /, *, axis: int | None = None, include_initial: bool = False) -> Array:
    """log(cumulative_sum(exp(x))) along `axis`, for elements of any size. The initial value is -inf."""
    x = checked("logcumsumexp", x, REAL)
    return scan("logsumexp", x, axis, AS_FLOATING[x._dtype], -math.inf if include_initial else None)
