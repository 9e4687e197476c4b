"""Which dtype a result has."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._dtypes import (
    BY_NAME,
    BY_STORAGE,
    HALVES,
    DType,
    as_dtype,
    bfloat16,
    check_cast,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int64,
    uint64,
)

_ALL = BY_NAME.values()

# The dtype of a mean, or of any other result that need not be whole.
AS_FLOATING = {dtype: dtype if dtype.kind in "fc" else float64 for dtype in _ALL}
# The dtype of a modulus, a variance or a norm.
AS_REAL = AS_FLOATING | {complex64: float32, complex128: float64}
AS_COMPLEX = {dtype: complex128 if AS_REAL[dtype] is float64 else complex64 for dtype in _ALL}
# What BLAS, LAPACK and the FFT compute in.
FOR_LIBRARIES = AS_FLOATING | dict.fromkeys(HALVES, float32)

_TOTALS = {dtype: {"b": int64, "i": int64, "u": uint64}.get(dtype.kind, dtype) for dtype in _ALL}


@functools.cache
def promote(first: DType, second: DType) -> DType:
    """The standard's rule, and NumPy's where it has none, with bfloat16 treated like float16."""
    if {first, second} == HALVES:
        return float32
    storages = [(float16 if dtype is bfloat16 else dtype)._storage for dtype in (first, second)]
    result = BY_STORAGE[np.promote_types(*storages)]
    return bfloat16 if result is float16 and bfloat16 in (first, second) else result


def promote_with_scalar(dtype: DType, scalar: complex) -> DType:
    """A scalar can change an array's kind, but never its width within a kind."""
    if isinstance(scalar, float):
        return AS_FLOATING[dtype]
    if isinstance(scalar, complex):
        return AS_COMPLEX[dtype]
    return int64 if dtype.kind == "b" and not isinstance(scalar, bool) else dtype


def promote_all(dtypes: list[DType], scalars: Iterable[complex] = ()) -> DType:
    dtype = dtypes[0]
    if dtypes.count(dtype) < len(dtypes):
        # Floats go first: int8 and uint8 each fit a half, though what they promote to does not.
        dtype = functools.reduce(promote, sorted(dtypes, key=lambda each: each.kind not in "fc"))
    for scalar in scalars:
        dtype = promote_with_scalar(dtype, scalar)
    return dtype


def as_scalar(value: Any) -> complex | None:
    """A Python or NumPy scalar as a Python one, and anything else as None."""
    if type(value) is float or type(value) is int:
        return value
    if isinstance(value, np.generic):
        BY_STORAGE[value.dtype]  # Raises if it is no number of ours.
        value = value.item()
    return value if isinstance(value, (float, int, complex)) else None


def total_dtype(dtype: DType, requested: object) -> DType:
    """The dtype of a sum or product, cumulative or not."""
    if requested is None:
        return _TOTALS[dtype]
    result = as_dtype(requested)
    if result.kind == "b":
        raise TypeError("dtype must be a numeric dtype, not bool")
    check_cast(dtype, result)
    return result


def check_in_place(function: str, result: DType, target: DType) -> None:
    """An array takes a result of any width in place, but not one of a higher kind."""
    rank = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
    if rank[result.kind] > rank[target.kind]:
        raise TypeError(f"cannot store the {result} result of {function} in place in an array of {target}")
