"""Data type functions."""

import math
from dataclasses import dataclass

import numpy as np

from ._apply import checked
from ._array import Array
from ._creation import asarray
from ._devices import DeviceLike
from ._dtypes import FORMATS, DType, Scalar, as_dtype, check_cast
from ._promotion import AS_REAL, as_scalar, promote, promote_all

KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: object) -> DType:
    return as_dtype(value.dtype if isinstance(value, Array | np.ndarray) else value)


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: DeviceLike | None = None) -> Array:
    """x as `dtype`, rounded once. Floats go to integers by truncating and saturating, and NaN goes to 0."""
    x, dtype = checked("astype", x), as_dtype(dtype)
    if device is not None or (dtype is x._dtype and not copy):
        return asarray(x, dtype=dtype, device=device, copy=True if copy else None)
    check_cast(x._dtype, dtype)
    return Array(x._device._backend.cast(x._data, dtype._storage), dtype, x._device)


def can_cast(from_: DType | Array, to: DType, /) -> bool:
    """Whether `to` is what the two dtypes promote to."""
    return promote(_dtype_of(from_), as_dtype(to)) is as_dtype(to)


def finfo(type: DType | Array, /) -> FloatInfo:
    """The limits of a floating-point dtype, or of each part of a complex one."""
    dtype = _dtype_of(type)
    if dtype.kind not in "fc":
        raise ValueError(f"finfo needs a floating-point dtype, not {dtype}")
    dtype = AS_REAL[dtype]
    precision, limit = FORMATS[dtype]
    largest = math.ldexp(1 - 2.0**-precision, limit)
    return FloatInfo(8 * dtype.itemsize, 2.0 ** (1 - precision), largest, -largest, 2.0 ** (2 - limit), dtype)


def iinfo(type: DType | Array, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo needs an integer dtype, not {dtype}")
    limits = np.iinfo(dtype._storage)
    return IntegerInfo(limits.bits, limits.max, limits.min, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether `dtype` is of a kind, or of any of several. The halves are "real floating"."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return as_dtype(dtype) is as_dtype(kind)
    if kind not in KINDS:
        raise ValueError(f"kind must be a dtype or one of {', '.join(map(repr, KINDS))}, not {kind!r}")
    return as_dtype(dtype).kind in KINDS[kind]


def result_type(*arrays_and_dtypes: Array | DType | Scalar) -> DType:
    """The dtype that the arguments promote to."""
    dtypes = [_dtype_of(value) for value in arrays_and_dtypes if as_scalar(value) is None]
    if not dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    return promote_all(dtypes, [scalar for scalar in map(as_scalar, arrays_and_dtypes) if scalar is not None])
