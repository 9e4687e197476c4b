"""Sends an elementwise function to a native kernel, to a table, or to the backend's library."""

import functools
import math
from collections.abc import Callable, Mapping, Set
from typing import Any

import _accarray
import numpy as np

from .._apply import checked, common_device, wrap
from .._array import Array
from .._backends import Data, Operand, cpu
from .._devices import CPU, Device
from .._dtypes import ANY, FORMATS, HALVES, REAL_FLOATING, Category, DType, Scalar, bfloat16, float64
from .._dtypes import bool as bool_
from .._promotion import AS_FLOATING, AS_REAL, as_scalar, check_in_place, promote, promote_all

type Value = Array | Scalar
REAL_FLOATS = REAL_FLOATING.dtypes
UNCHANGED = {dtype: dtype for dtype in ANY.dtypes}
AS_BOOL = dict.fromkeys(ANY.dtypes, bool_)
type Route = tuple[str | np.ufunc | Data, DType] | None


def gather(function: str, *values: object) -> tuple[tuple[Operand, ...], DType, Device]:
    """The operands as a backend takes them, the dtype that they promote to, and their device."""
    operands: list[Operand] = []
    arrays, dtypes, scalars = [], [], []
    for value in values:
        if type(value) is not Array and (scalar := as_scalar(value)) is not None:
            scalars.append(scalar)
            operands.append(scalar)
        else:
            x = value if type(value) is Array else checked(function, value)
            arrays.append(x)
            dtypes.append(x._dtype)
            operands.append(x._data)
    if not arrays:
        raise TypeError(f"{function} needs at least one array: convert a scalar with asarray")
    return tuple(operands), promote_all(dtypes, scalars), common_device(function, arrays)


def check_dtype(function: str, dtype: DType, category: Category) -> None:
    if dtype not in category.dtypes:
        raise TypeError(f"{function} needs operands of {category.description} dtype, not {dtype}")


def run_kernel(name: str, operands: tuple[Operand, ...], dtype: DType, device: Device) -> Array:
    return Array(device._backend.map(name, operands, dtype._storage, dtype._storage, None), dtype, device)


class Function:
    """Dtypes in `native` have a kernel, and the rest go to the library's `ufunc`."""

    operands: int
    general: Callable[..., Array]

    def __init__(
        self,
        name: str,
        category: Category = ANY,
        *,
        ufunc: str | None = None,
        native: Set[DType] = frozenset(),
        computes_in: Mapping[DType, DType] = UNCHANGED,
        gives: Mapping[DType, DType] = UNCHANGED,
    ) -> None:
        self.name, self.category, self.ufunc, self.native = name, category, ufunc or name, native
        self.computes_in, self.gives = computes_in, gives
        self.apply = self.shortcut(self.general)

    def shortcut(self, general: Callable[..., Any], **form: bool) -> Callable[..., Array]:
        return _accarray.Shortcut(general, self.route, CPU, self.operands, **form)

    def route(self, dtype: DType) -> Route:
        """Where `general` would send operands of this dtype on the CPU, if it would do nothing else."""
        if dtype not in self.category.dtypes or self.computes_in[dtype] is not dtype:
            return None
        if dtype in self.native:
            return self.name, self.gives[dtype]
        return (getattr(np, self.ufunc), self.gives[dtype]) if self.operands <= 2 else None

    def run(
        self,
        operands: tuple[Operand, ...],
        dtype: DType,
        device: Device,
        out: Array | None = None,
        kernel: str | None = None,
    ) -> Array:
        backend, result = device._backend, self.gives[dtype]
        arguments = operands, dtype._storage, result._storage, None if out is None else out._data
        if kernel or dtype in self.native:
            data = backend.map(kernel or self.name, *arguments)
        else:
            data = backend.ufunc(self.ufunc, *arguments)
        return Array(data, result, device) if out is None else out


class Binary(Function):
    operands = 2

    def general(self, x1: Value, x2: Value, out: Array | None = None) -> Array:
        operands, dtype, device = gather(self.name, x1, x2)
        check_dtype(self.name, dtype, self.category)
        dtype = self.computes_in[dtype]
        if out is not None:
            check_in_place(self.name, dtype, out._dtype)
        return self.choose(operands, dtype, device, out)

    def choose(self, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None) -> Array:
        return self.run(operands, dtype, device, out)


# The least magnitude that rounds to infinity.
_OVERFLOWS_AT = {
    dtype: math.inf if dtype is float64 else math.ldexp(1 - 2.0 ** (-1 - precision), limit)
    for dtype, (precision, limit) in FORMATS.items()
}


class Comparison(Binary):
    """Rounds a scalar to the array's dtype, unless that would make it infinite."""

    def __init__(self, name: str, category: Category) -> None:
        super().__init__(name, category, native=REAL_FLOATS, gives=AS_BOOL)

    def choose(self, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None) -> Array:
        if all(map(is_whole, operands)) and (dtype.kind == "f" or int in map(type, operands)):
            # The library compares integers exactly even where no dtype holds both, as for int64 and uint64.
            return wrap(getattr(device._backend.library, self.ufunc)(*operands), device)
        return self.run(operands, self.read_as(operands, dtype), device)

    @staticmethod
    def read_as(operands: tuple[Operand, ...], dtype: DType) -> DType:
        for value in operands:
            if isinstance(value, (int, float, complex)) and dtype.kind in "fc":
                limit = _OVERFLOWS_AT[AS_REAL[dtype]]
                if limit <= abs(value.real) < math.inf or limit <= abs(value.imag) < math.inf:
                    return promote(dtype, float64)
        return dtype


def is_whole(operand: Any) -> bool:
    return isinstance(operand, int) or (
        not isinstance(operand, (float, complex)) and operand.dtype.kind in "biu"
    )


class Unary(Function):
    """For a half with no kernel, it is a table of all 65,536 results."""

    operands = 1

    def __init__(
        self,
        name: str,
        category: Category = ANY,
        *,
        computes_in: Mapping[DType, DType] = AS_FLOATING,
        for_complex: Callable[[Array], Array] | None = None,
        is_polynomial: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(name, category, computes_in=computes_in, **options)
        self.for_complex, self.is_polynomial = for_complex, is_polynomial
        self.table = functools.cache(self.tabulate)

    def route(self, dtype: DType) -> Route:
        if dtype in self.category.dtypes and (self.is_tabulated(dtype) or self.is_table_quicker(dtype)):
            return self.table(dtype), dtype
        return None if self.for_complex and dtype.kind == "c" else super().route(dtype)

    def is_tabulated(self, dtype: DType) -> bool:
        return self.computes_in[dtype] in HALVES and dtype not in self.native

    def is_table_quicker(self, dtype: DType) -> bool:
        """The likely entries for bfloat16 stay in the cache, where only the widest vectors beat them."""
        return self.is_polynomial and dtype is bfloat16 and _accarray.instruction_set() != "avx512"

    def general(self, x: Array) -> Array:
        x = checked(self.name, x, self.category)
        dtype, device = x._dtype, x._device
        backend = device._backend
        if self.is_tabulated(dtype):
            return Array(backend.look_up(self.table(dtype), x._data), dtype, device)
        if self.for_complex and dtype.kind == "c":
            return self.for_complex(x)
        return self.run((x._data,), self.computes_in[dtype], device)

    def tabulate(self, dtype: DType) -> Data:
        every_value = np.arange(2**16, dtype=np.uint16).view(dtype._storage)
        return cpu.ufunc(self.ufunc, (every_value,), float64._storage, dtype._storage, None)
