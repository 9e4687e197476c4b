"""The dtypes, their categories, and which dtype a result has."""

import builtins
from functools import cached_property
from typing import Any, Literal

import numpy as np

import accarray

from ._backends import Storage

Kind = Literal["b", "i", "u", "f", "c"]


class DType:
    """The type of an array's elements. Each exists once, so `==` and `is` agree."""

    def __init__(self, name: str, kind: Kind, itemsize: int) -> None:
        self.name = name
        self.kind = kind
        self.itemsize = itemsize
        BY_NAME[name] = self

    @cached_property
    def _storage(self) -> Storage:
        if self is bfloat16:
            # Importing it takes most of a second, which programs without bfloat16 need not pay.
            import ml_dtypes

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(self.name)

    def __repr__(self) -> str:
        return f"accarray.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return accarray._pickling.reduced("dtype", self.name)


BY_NAME: dict[str, DType] = {}

bool = DType("bool", "b", 1)
int8 = DType("int8", "i", 1)
int16 = DType("int16", "i", 2)
int32 = DType("int32", "i", 4)
int64 = DType("int64", "i", 8)
uint8 = DType("uint8", "u", 1)
uint16 = DType("uint16", "u", 2)
uint32 = DType("uint32", "u", 4)
uint64 = DType("uint64", "u", 8)
bfloat16 = DType("bfloat16", "f", 2)
float16 = DType("float16", "f", 2)
float32 = DType("float32", "f", 4)
float64 = DType("float64", "f", 8)
complex64 = DType("complex64", "c", 8)
complex128 = DType("complex128", "c", 16)

HALVES = frozenset({bfloat16, float16})


class Category:
    """The dtypes that a function accepts, and how an error message calls them."""

    def __init__(self, description: str, kinds: str) -> None:
        self.description = description
        self.dtypes = frozenset(dtype for dtype in BY_NAME.values() if dtype.kind in kinds)


ANY = Category("any", "biufc")
REAL = Category("a real-valued or boolean", "biuf")


class _ByStorage(dict[Storage, DType]):
    def __missing__(self, storage: Storage) -> DType:
        if storage.name not in BY_NAME:
            raise TypeError(f"unsupported dtype {storage}: accarray has {', '.join(BY_NAME)}")
        return self.setdefault(storage, BY_NAME[storage.name])


BY_STORAGE = _ByStorage()


def as_dtype(dtype: object) -> DType:
    """One of our dtypes, or NumPy's spelling of one."""
    if type(dtype) is DType:
        return dtype
    if isinstance(dtype, np.dtype | type):
        return BY_STORAGE[np.dtype(dtype)]
    raise TypeError(f"dtype must be a dtype such as accarray.float32, not {dtype!r}")


def check_cast(source: DType, target: DType) -> None:
    if source.kind == "c" and target.kind not in "cb":
        raise TypeError(f"cannot cast {source} to {target}: take real(x), imag(x) or abs(x) first")


def total_dtype(dtype: DType, requested: object) -> DType:
    """The dtype of a sum or product, cumulative or not."""
    if requested is None:
        return _TOTALS[dtype]
    result = as_dtype(requested)
    if result is bool:
        raise TypeError("dtype must be a numeric dtype, not bool")
    check_cast(dtype, result)
    return result


_TOTALS = {dtype: {"b": int64, "i": int64, "u": uint64}.get(dtype.kind, dtype) for dtype in BY_NAME.values()}

# The dtype of a mean, or of any other statistic that need not be whole.
AS_FLOATING = {dtype: dtype if dtype.kind in "fc" else float64 for dtype in BY_NAME.values()}

Scalar = builtins.bool | int | float | complex
