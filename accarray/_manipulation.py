"""Manipulation functions."""

from ._apply import checked
from ._array import Array


def reshape(x: Array, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Array:
    """The same elements in another shape, of which one length may be -1."""
    x = checked("reshape", x)
    return x._with(x._data.reshape(shape, copy=copy))
