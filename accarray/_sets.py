"""Set functions. Unique values come sorted as by `sort`: each NaN counts, and -0.0 is 0.0."""

from typing import NamedTuple

from ._apply import cast, checked, delegate
from ._array import Array
from ._creation import empty_like, ones, zeros_like
from ._dtypes import bool as bool_
from ._dtypes import uint16
from ._elementwise.dispatch import Value
from ._elementwise.elementary import imag, real
from ._elementwise.logic import equal, not_equal
from ._indexing import take
from ._manipulation import reshape
from ._promotion import as_scalar
from ._searching import comparable, nonzero, searchsorted
from ._sorting import argsort, sort
from ._statistical import cumulative_sum, max, min


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _order(flat: Array) -> Array:
    if flat._dtype.kind != "c":
        return argsort(flat)
    by_imag = argsort(imag(flat))
    return by_imag[argsort(real(flat)[by_imag])]


def _runs(ordered: Array) -> Array:
    """Whether a run of equal values starts at each place, and at the end."""
    starts = ones(ordered.size + 1, dtype=bool_, device=ordered._device)
    starts[1:-1] = ordered[1:] != ordered[:-1]
    return starts


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    flat = reshape(checked("unique_counts", x), (-1,))
    if flat._dtype.kind in "iu" and flat._dtype.itemsize > 2 and flat.size > 2**14:
        # Labels span a small range, and 16-bit keys are sorted by counting.
        least = min(flat)
        if int(max(flat)) - int(least) < 2**16:
            offsets, counts = unique_counts(cast(flat, uint16) - cast(least, uint16))
            return UniqueCountsResult(cast(offsets, flat._dtype) + least, counts)
    ordered = flat[_order(flat)] if flat._dtype.kind == "c" else sort(flat)
    (bounds,) = nonzero(_runs(ordered))
    return UniqueCountsResult(ordered[bounds[:-1]], bounds[1:] - bounds[:-1])


def unique_values(x: Array, /) -> Array:
    """The distinct values."""
    return unique_counts(checked("unique_values", x)).values


def unique_all(x: Array, /) -> UniqueAllResult:
    """The distinct values, where each first occurs, which each element is, and their counts."""
    x = checked("unique_all", x)
    flat = reshape(x, (-1,))
    order = _order(flat)
    starts = _runs(flat[order])
    (bounds,) = nonzero(starts)
    first, inverse = order[bounds[:-1]], empty_like(order)
    inverse[order] = cumulative_sum(starts[1:-1], include_initial=True)[: flat.size]
    return UniqueAllResult(flat[first], first, reshape(inverse, x.shape), bounds[1:] - bounds[:-1])


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The distinct values, and which of them each element is."""
    found = unique_all(checked("unique_inverse", x))
    return UniqueInverseResult(found.values, found.inverse_indices)


def isin(x1: Value, x2: Value, /, *, invert: bool = False) -> Array:
    """Whether each element of x1 equals some element of x2."""
    if as_scalar(x2) is not None:
        return (not_equal if invert else equal)(checked("isin", x1), x2)
    elements, candidates, outside = comparable("isin", x1, checked("isin", x2))
    if candidates.size == 0:
        found = zeros_like(elements, dtype=bool_)
    elif elements._dtype.kind == "f":
        ordered = sort(reshape(candidates, (-1,)))
        found = take(ordered, searchsorted(ordered[:-1], elements)) == elements
    else:
        found = delegate("isin", elements, candidates._data)
    if outside is not None:
        found &= ~(outside[0] | outside[1])
    return ~found if invert else found
