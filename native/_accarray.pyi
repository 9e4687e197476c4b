"""The types of what module.cpp binds. accarray._backends.Backend says what the operations do."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from accarray import Device, DType
from accarray._backends import Data, Operand, Storage

class ArrayFields:
    _data: Data
    _dtype: DType
    _device: Device
    def __new__(cls, data: Data, dtype: DType, device: Device, /) -> Self: ...

class Shortcut:
    """Does what `general` does, faster where the operands are on `device` and need no promotion.

    For their dtype, `route` gives None, or else the result's dtype after a kernel's name, a ufunc or a table.
    """

    def __new__(
        cls,
        general: Callable[..., Any],
        route: Callable[[DType], tuple[str | np.ufunc | Data, DType] | None],
        device: Device,
        operands: int,
        *,
        reflected: bool = False,
        in_place: bool = False,
    ) -> Self: ...
    def __call__(self, *operands: Any) -> Any: ...

def reduce(
    name: str,
    x: Data,
    axes: int,
    keepdims: bool,
    operand: Storage,
    dtype: Storage,
    parameter: float,
    other: Data | None,
    /,
) -> Data: ...
def map(
    function: str | np.ufunc,
    operands: tuple[Operand, ...],
    operand: Storage,
    dtype: Storage,
    out: Data | None,
    /,
) -> Data: ...
def assign(out: Data, x: Data, /) -> None: ...
def look_up(table: Data, x: Data, /) -> Data: ...
def relabel_capsule(capsule: object, from_code: int, to_code: int, /) -> bool: ...
def scan(name: str, x: Data, axis: int, dtype: Storage, initial: Data | None, /) -> Data: ...
def sort(x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data: ...
def argsort(x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data: ...
def cast(x: Data, dtype: Storage, /) -> Data: ...
def search_sorted(ordered: Data, values: Data, after_equals: bool, /) -> Data: ...
def use_our_allocator() -> object: ...
def plan(
    shape: Sequence[int], strides: Sequence[Sequence[int]], axes: int, order: str, /
) -> tuple[list[Sequence[int]], list[Sequence[int]], list[int]]: ...
def usable_cores() -> int: ...
def thread_count() -> int: ...
def set_thread_count(count: int, /) -> None: ...
def instruction_sets() -> list[str]: ...
def instruction_set() -> str: ...
def use_instruction_set(name: str, /) -> None: ...
