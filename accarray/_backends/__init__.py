"""What a device must be able to do. Backends work on NumPy or CuPy arrays, and never see an Array."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

type Data = np.ndarray[Any, Any]
type Storage = np.dtype[Any]
type Operand = Data | complex
type Shape = int | Sequence[int]


class Backend(Protocol):
    """Callers have checked dtypes and axes, and say which dtype the result has."""

    # NumPy, or a module like it, for allocation, indexing and shapes.
    library: Any

    def quietly(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        """Calls a function of the library, which neither warns nor raises over a floating-point result."""

    def ufunc(
        self, name: str, operands: tuple[Operand, ...], operand: Storage, dtype: Storage, out: Data | None, /
    ) -> Data:
        """As `map`, for a function of the library's."""

    def get_item(self, x: Data, key: Any, /) -> Any:
        """x[key], as NumPy has it."""

    def set_item(self, x: Data, key: Any, values: Data, /) -> None: ...

    def empty(self, shape: Shape, dtype: Storage, /) -> Data: ...

    def empty_like(self, x: Data, /) -> Data:
        """Has x's order in memory."""

    def broadcast_to(self, x: Data, shape: Shape, /) -> Data: ...

    def windows(self, x: Data, length: int, /) -> Data:
        """A view of a dense vector, whose row i is x[i : i + length]."""

    def concat(self, parts: list[Data], axis: int, dtype: Storage, /) -> Data: ...

    def fill_ramp(self, out: Data, start: float, step: float, wide: Storage, /) -> None:
        """Sets element i of a vector to start + i * step, computed in int64, uint64 or float64."""

    def take(self, x: Data, indices: Data, axis: int, /) -> Data:
        """The slices that a vector of indices names."""

    def take_along_axis(self, x: Data, indices: Data, axis: int, /) -> Data: ...

    def address(self, x: Data, /) -> int: ...

    def to_dlpack(self, x: Data, /, **options: Any) -> Any: ...

    def from_host(self, x: Data, /) -> Data: ...

    def to_host(self, x: Data, /) -> Data: ...

    def cast(self, x: Data, dtype: Storage, /) -> Data:
        """A new array of x's values, each rounded once."""

    def reduce(
        self,
        name: str,
        x: Data,
        axes: int,
        keepdims: bool,
        operand: Storage,
        dtype: Storage,
        parameter: float,
        other: Data | None,
        /,
    ) -> Data:
        """Reduces x and any `other`, read as `operand` values, over each axis whose bit is set."""

    def map(
        self, name: str, operands: tuple[Operand, ...], operand: Storage, dtype: Storage, out: Data | None, /
    ) -> Data:
        """A function of operands that broadcast, read as `operand` values. They may overlap `out`."""

    def assign(self, out: Data, x: Data, /) -> None:
        """Broadcasts x's values into an array that it does not overlap, each rounded once."""

    def look_up(self, table: Data, x: Data, /) -> Data:
        """The entry of a table on the host that the bits of each 16-bit element index."""

    def scan(self, name: str, x: Data, axis: int, dtype: Storage, initial: Data | None, /) -> Data:
        """The prefixes of each line, after the 0-d `initial` if there is one."""

    def sort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data: ...

    def argsort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data: ...

    def has_matmul_for(self, a: Data, b: Data, /) -> bool:
        """Whether `matmul` suits these stacks of matrices. If not, they go to BLAS in widened panels."""

    def matmul(self, a: Data, b: Data, dtype: Storage, /) -> Data:
        """Their product in a half dtype, accumulated in float32."""

    def search_sorted(self, ordered: Data, values: Data, after_equals: bool, /) -> Data:
        """Where each of a vector of values would go in a sorted vector of the same dtype."""
