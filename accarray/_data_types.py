"""Data type functions."""

from ._apply import checked
from ._array import Array
from ._creation import asarray
from ._devices import DeviceLike
from ._dtypes import DType, as_dtype


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: DeviceLike | None = None) -> Array:
    """x as `dtype`, rounded once. Floats go to integers by truncating and saturating, and NaN goes to 0."""
    return asarray(checked("astype", x), dtype=as_dtype(dtype), device=device, copy=True if copy else None)
