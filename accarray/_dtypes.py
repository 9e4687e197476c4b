"""The dtypes and their categories."""

import builtins
from typing import Literal

import numpy as np
lazy import ml_dtypes

from ._backends import Storage

type Kind = Literal["b", "i", "u", "f", "c"]


class DType:
    """The type of an array's elements. Each exists once, so `==` and `is` agree."""

    _storage: Storage

    def __init__(self, name: str, kind: Kind, itemsize: int) -> None:
        self.name = name
        self.kind = kind
        self.itemsize = itemsize
        if type(self) is DType:
            self._storage = np.dtype(name)
        BY_NAME[name] = self

    @property
    def dtype(self) -> Storage:
        """NumPy's equal of this dtype. NumPy looks for this attribute wherever it takes a dtype."""
        return self._storage

    def __repr__(self) -> str:
        return f"accarray.{self.name}"

    def __str__(self) -> str:
        return self.name


class _UnloadedBFloat16(DType):
    """Programs without bfloat16 need not wait for ml_dtypes to be imported."""

    def __getattr__(self, name: str) -> Storage:
        if name != "_storage":
            raise AttributeError(name)
        storage: Storage = np.dtype(ml_dtypes.bfloat16)
        self._storage = storage
        self.__class__ = DType  # type: ignore[assignment]  # Attributes are slower with __getattr__.
        return storage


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
bfloat16: DType = _UnloadedBFloat16("bfloat16", "f", 2)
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
NUMERIC = Category("a numeric", "iufc")
REAL_NUMERIC = Category("a real-valued", "iuf")
INTEGER = Category("an integer", "iu")
INTEGER_OR_BOOL = Category("an integer or boolean", "biu")
REAL_FLOATING = Category("a real floating-point", "f")

# Significand bits, and the exponent of the least power of two that overflows.
FORMATS = {bfloat16: (8, 128), float16: (11, 16), float32: (24, 128), float64: (53, 1024)}


class _ByStorage(dict[Storage, DType]):
    def __missing__(self, storage: Storage) -> DType:
        if storage == "V2" and storage.name == "void16":
            raise TypeError(
                "unsupported dtype V2, as np.load makes of bfloat16: use x.view(ml_dtypes.bfloat16)"
            )
        if storage.name not in BY_NAME:
            raise TypeError(f"unsupported dtype {storage}: accarray has {', '.join(BY_NAME)}")
        return self.setdefault(storage, BY_NAME[storage.name])


BY_STORAGE = _ByStorage()


def as_dtype(dtype: object) -> DType:
    """One of our dtypes, or NumPy's spelling of one."""
    if isinstance(dtype, DType):
        return dtype
    if isinstance(dtype, np.dtype | type):
        return BY_STORAGE[np.dtype(dtype)]
    raise TypeError(f"dtype must be a dtype such as accarray.float32, not {dtype!r}")


def check_cast(source: DType, target: DType) -> None:
    if source.kind == "c" and target.kind not in "cb":
        raise TypeError(f"cannot cast {source} to {target}: take real(x), imag(x) or abs(x) first")


Scalar = builtins.bool | int | float | complex  # No `type` statement, because isinstance takes it.
