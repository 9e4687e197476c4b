"""What a device must be able to do. Backends work on NumPy or CuPy arrays, and never see an Array."""

from typing import Any, Protocol, TypeAlias

import numpy as np

Data: TypeAlias = np.ndarray[Any, Any]
Storage: TypeAlias = np.dtype[Any]


class Backend(Protocol):
    """Callers have checked dtypes and axes, and say which dtype the result has."""

    # NumPy, or a module like it, for allocation, indexing and shapes.
    library: Any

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
        /,
    ) -> Data:
        """Reduce x, read as `operand` values, over each axis whose bit is set in `axes`."""

    def scan(self, name: str, x: Data, axis: int, dtype: Storage, initial: Data | None, /) -> Data:
        """The prefixes of each line, after the 0-d `initial` if there is one."""

    def sort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data: ...

    def argsort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data: ...
