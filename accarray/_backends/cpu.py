"""The CPU backend: the native kernels over NumPy arrays."""

import operator
import os
from collections.abc import Callable
from typing import Any

import _accarray
import numpy as np

from . import Data, Operand, Storage

library: Any = np
get_item: Any = operator.getitem

cast = _accarray.cast
assign = _accarray.assign
map = _accarray.map
look_up = _accarray.look_up
reduce = _accarray.reduce
scan = _accarray.scan
sort = _accarray.sort
argsort = _accarray.argsort
search_sorted = _accarray.search_sorted
matmul = _accarray.matmul
empty = _accarray.empty
empty_like = _accarray.empty_like
broadcast_to = _accarray.broadcast_to
concat = _accarray.concat
fill_ramp = _accarray.fill_ramp
take = _accarray.take
take_along_axis = _accarray.take_along_axis


# NumPy keeps its error state and its allocator in context variables. Entering a context is far cheaper
# than np.errstate.
_QUIET = _accarray.allocating_context.copy()
_QUIET.run(np.seterr, all="ignore")

_DLPACK_UINT, _DLPACK_BFLOAT = 1, 4


def quietly(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return _QUIET.copy().run(function, *arguments, **options)


def ufunc(
    name: str, operands: tuple[Operand, ...], operand: Storage, dtype: Storage, out: Data | None, /
) -> Data:
    return map(getattr(np, name), operands, operand, dtype, out)


def set_item(x: Data, key: Any, values: Data, /) -> None:
    parts = key if type(key) is tuple else (key,)
    # Our copy takes longer to start than NumPy's, but has threads and transposes in vectors.
    if values.size > 2**14 and all(part is ... or type(part) in (slice, int) for part in parts):
        target = x[key]
        if values.ndim <= target.ndim:
            return assign(target, values)
    x[key] = values


def windows(x: Data, length: int, /) -> Data:
    return np.ndarray((len(x) - length + 1, length), x.dtype, x, 0, x.strides * 2)


def is_thin_product(a: Data, b: Data, /) -> bool:
    """Whether reading a's rows once for each column of b is quicker than transposing them."""
    rows, depth = a.shape[-2:]
    return b.shape[-1] <= 4 and a.size >= 2**16 and rows >= 64 and depth >= 16 and a.strides[-1] == a.itemsize


def is_tall_product(a: Data, b: Data, /) -> bool:
    """Whether a is long and all else is small, so that BLAS would spend its time packing, on few threads."""
    if a.ndim != 2 or b.ndim != 2 or a.size * b.shape[1] < 2**20:
        return False
    widths = min(a.shape), b.shape[1]
    return min(widths) > 1 and max(widths) <= 128 and max(a.shape) >= 2048 and has_matmul_for(a, b)


def tall_vector_product(a: Data, b: Data, /) -> Data | None:
    """a @ b in float32, if one is a vector and the other a large matrix of short, dense lines."""
    if a.ndim + b.ndim != 3 or a.size + b.size < 2**19 or a.dtype != b.dtype:
        return None
    matrix, vector = (a, b) if b.ndim == 1 else (b.T, a)
    sums_rows = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if sums_rows else matrix
    if 8 <= tall.shape[1] <= 128 and tall.flags.c_contiguous and has_matmul_for(tall, tall.T):
        return _accarray.matvec(tall, np.ascontiguousarray(vector), sums_rows)
    return None


def has_matmul_for(a: Data, b: Data, /) -> bool:
    """Our product needs wide vectors to beat BLAS, and results to fill them."""
    is_plain = a.ndim == b.ndim == 2 and _accarray.instruction_set() != "baseline"
    return is_plain and (a.shape[0] * b.shape[1] >= 64 or a.shape[1] < 4096)


def address(x: Data, /) -> int:
    return int(x.ctypes.data)


def to_dlpack(x: Data, /, **options: Any) -> Any:
    if x.dtype.name != "bfloat16":
        return x.__dlpack__(**options)
    capsule = x.view(np.uint16).__dlpack__(**options)
    _accarray.relabel_capsule(capsule, _DLPACK_UINT, _DLPACK_BFLOAT)
    return capsule


class DLPackSource:
    """Shows NumPy another library's array, with bfloat16 passed off as uint16."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self.is_bfloat16 = False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.array.__dlpack__(**options)
        self.is_bfloat16 = _accarray.relabel_capsule(capsule, _DLPACK_BFLOAT, _DLPACK_UINT)
        return capsule


def from_host(x: Data, /) -> Data:
    return x


def to_host(x: Data, /) -> Data:
    return x


def _default_thread_count() -> int:
    # OpenMP allows a list, whose first entry is for the outermost level.
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(requested) if requested.isdecimal() and int(requested) > 0 else _accarray.usable_cores()


_accarray.set_thread_count(_default_thread_count())
if _instruction_set := os.environ.get("ACCARRAY_ISA"):
    _accarray.use_instruction_set(_instruction_set)
