"""Sends an elementwise function to a native kernel, to a table, or to the backend's library."""

import math
from collections.abc import Callable, Mapping, Set
from typing import Any

import numpy as np

from .._apply import cast, checked, common_device, wrap
from .._array import Array
from .._backends import Data, Operand, cpu
from .._devices import Device
from .._dtypes import ANY, FORMATS, HALVES, REAL_FLOATING, Category, DType, Scalar, complex128, float64
from .._dtypes import bool as bool_
from .._promotion import AS_FLOATING, AS_REAL, as_scalar, check_in_place, promote, promote_with_scalar

Value = Array | Scalar
REAL_FLOATS = REAL_FLOATING.dtypes
UNCHANGED = {dtype: dtype for dtype in ANY.dtypes}


def gather(function: str, *values: object) -> tuple[tuple[Operand, ...], DType, Device]:
    """The operands as a backend takes them, the dtype that they promote to, and their device."""
    operands: list[Operand] = []
    arrays, scalars = [], []
    for value in values:
        if type(value) is not Array and (scalar := as_scalar(value)) is not None:
            scalars.append(scalar)
            operands.append(scalar)
        else:
            arrays.append(checked(function, value))
            operands.append(arrays[-1]._data)
    if not arrays:
        raise TypeError(f"{function} needs at least one array: convert a scalar with asarray")
    dtype, device = arrays[0]._dtype, arrays[0]._device
    for x in arrays:
        dtype = promote(dtype, x._dtype)
        if x._device is not device:
            common_device(function, arrays)
    for scalar in scalars:
        dtype = promote_with_scalar(dtype, scalar)
    return tuple(operands), dtype, device


def check_dtype(function: str, dtype: DType, category: Category) -> None:
    if dtype not in category.dtypes:
        raise TypeError(f"{function} needs operands of {category.description} dtype, not {dtype}")


def run_kernel(name: str, operands: tuple[Operand, ...], dtype: DType, device: Device) -> Array:
    return Array(device._backend.map(name, operands, dtype._storage, dtype._storage, None), dtype, device)


class Binary:
    """A function of two operands. Dtypes in `native` have a kernel, and the rest go to the library."""

    def __init__(
        self,
        name: str,
        category: Category,
        *,
        ufunc: str | None = None,
        native: Set[DType] = frozenset(),
        computes_in: Mapping[DType, DType] = UNCHANGED,
    ) -> None:
        self.name, self.category, self.native, self.computes_in = name, category, native, computes_in
        self.ufunc = ufunc or name
        self.native_reals = native & REAL_FLOATS
        self.gives: DType | None = None  # If not the dtype that it computes in.

    def apply(self, x1: Value, x2: Value, out: Array | None = None) -> Array:
        # The commonest calls need no promotion, and at small sizes the general path would double their cost.
        if type(x1) is Array and (dtype := x1._dtype) in self.native_reals and out is None:
            device = x1._device
            second: Any = None
            if type(x2) is Array:
                if x2._dtype is dtype and x2._device is device:
                    second = x2._data
            elif (type(x2) is float or type(x2) is int) and -65504 <= x2 <= 65504:
                second = x2
            if second is not None:
                result = self.gives or dtype
                data = device._backend.map(
                    self.name, (x1._data, second), dtype._storage, result._storage, None
                )
                return Array(data, result, device)
        operands, dtype, device = gather(self.name, x1, x2)
        check_dtype(self.name, dtype, self.category)
        dtype = self.computes_in[dtype]
        if out is not None:
            check_in_place(self.name, dtype, out._dtype)
        return self.choose(operands, dtype, device, out)

    def choose(self, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None) -> Array:
        # The library could round twice on its way to a half.
        if dtype in self.native or (out is not None and out._dtype in HALVES):
            return self.compute(self.name, operands, dtype, device, out)
        result = device._backend.ufunc(
            self.ufunc, operands, dtype._storage, None if out is None else out._data
        )
        return wrap(result, device) if out is None else out

    def compute(
        self, kernel: str, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None
    ) -> Array:
        if out is None:
            return run_kernel(kernel, operands, dtype, device)
        device._backend.map(kernel, operands, dtype._storage, dtype._storage, out._data)
        return out


# The least magnitude that rounds to infinity.
_OVERFLOWS_AT = {
    dtype: math.inf if dtype is float64 else math.ldexp(1 - 2.0 ** (-1 - precision), limit)
    for dtype, (precision, limit) in FORMATS.items()
}


class Comparison(Binary):
    """Rounds a scalar to the array's dtype, unless that would make it infinite."""

    def __init__(self, name: str, category: Category) -> None:
        super().__init__(name, category, native=REAL_FLOATS)
        self.gives = bool_

    def choose(self, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None) -> Array:
        if dtype.kind == "f" and not all(map(_is_whole, operands)):
            return self.compute(self.name, operands, dtype, device, out)
        # Left as they are, integers compare exactly: even int64 with uint64.
        operand = self.read_as(operands, dtype)._storage if dtype.kind == "c" else None
        return wrap(device._backend.ufunc(self.ufunc, operands, operand, None), device)

    def compute(
        self, kernel: str, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None
    ) -> Array:
        storage = self.read_as(operands, dtype)._storage
        return Array(device._backend.map(kernel, operands, storage, bool_._storage, None), bool_, device)

    @staticmethod
    def read_as(operands: tuple[Operand, ...], dtype: DType) -> DType:
        for value in operands:
            if isinstance(value, (int, float, complex)):
                limit = _OVERFLOWS_AT[AS_REAL[dtype]]
                if limit <= abs(value.real) < math.inf or limit <= abs(value.imag) < math.inf:
                    return promote(dtype, float64)
        return dtype


def _is_whole(operand: Any) -> bool:
    return not isinstance(operand, float) and (isinstance(operand, int) or operand.dtype.kind in "biu")


class Unary:
    """A function of one array. For a half with no kernel, it is a table of all 65,536 results."""

    def __init__(
        self,
        ufunc: str,
        category: Category = ANY,
        *,
        name: str | None = None,
        computes_in: Mapping[DType, DType] = AS_FLOATING,
        native: Set[DType] = frozenset(),
        for_complex: Callable[[Any, Data], Data] | None = None,
    ) -> None:
        self.ufunc, self.category, self.computes_in, self.for_complex = (
            ufunc,
            category,
            computes_in,
            for_complex,
        )
        self.name, self.native = name or ufunc, native
        self.tables: dict[DType, tuple[Data, DType]] = {}

    def apply(self, x: Array) -> Array:
        x = checked(self.name, x, self.category)
        dtype, device = x._dtype, x._device
        backend = device._backend
        if dtype in self.native:
            return run_kernel(self.name, (x._data,), dtype, device)
        if dtype in HALVES:
            table, dtype = self.tables.get(dtype) or self.tabulate(dtype)
            return Array(backend.look_up(table, x._data), dtype, device)
        if self.for_complex and dtype.kind == "c":
            wide = cast(x, complex128)._data
            return cast(wrap(backend.quietly(self.for_complex, backend.library, wide), device), dtype)
        return wrap(backend.ufunc(self.ufunc, (x._data,), self.computes_in[dtype]._storage, None), device)

    def tabulate(self, dtype: DType) -> tuple[Data, DType]:
        every_value = np.arange(2**16, dtype=np.uint16).view(dtype._storage)
        exact = cpu.quietly(getattr(np, self.ufunc), cpu.cast(every_value, float64._storage))
        result = bool_ if exact.dtype == bool else dtype
        return self.tables.setdefault(dtype, (cpu.cast(exact, result._storage), result))
