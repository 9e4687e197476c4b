"""An Array API namespace that computes wide and rounds once."""

from math import e, inf, nan, pi

from . import _pickling as _pickling
from ._array import Array
from ._creation import (
    arange,
    asarray,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    linspace,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from ._data_types import astype
from ._devices import Device
from ._dtypes import (
    DType,
    bfloat16,
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._manipulation import reshape
from ._sorting import argsort, sort
from ._statistical import cumulative_sum, mean, sum

__version__ = "0.1.0"
__array_api_version__ = "2025.12"

newaxis = None

__all__ = [
    "Array",
    "DType",
    "Device",
    "arange",
    "argsort",
    "asarray",
    "astype",
    "bfloat16",
    "bool",
    "complex64",
    "complex128",
    "cumulative_sum",
    "e",
    "empty",
    "empty_like",
    "eye",
    "float16",
    "float32",
    "float64",
    "full",
    "full_like",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "linspace",
    "mean",
    "nan",
    "newaxis",
    "ones",
    "ones_like",
    "pi",
    "reshape",
    "sort",
    "sum",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "zeros",
    "zeros_like",
]
