"""The array object. Methods that compute call the namespace's functions, as any user would."""

import operator
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

import _accarray
import numpy as np

import accarray as xp

from ._backends import Data
from ._devices import CPU, DeviceLike
from ._dtypes import DType, Scalar, bfloat16

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def _extending_its_base[Class: type](methods: Class) -> Class:
    """An instance of a Python class takes twice as long to make and to free as one of the native type."""
    for name, member in vars(methods).items():
        setattr(_accarray.Array, name, member)
    return cast(Class, _accarray.Array)


@_extending_its_base
class Array(_accarray.Array):
    """An n-dimensional array. Make one with `asarray` or another creation function."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    if TYPE_CHECKING:  # _operators.py defines these.

        def __neg__(self, /) -> Array: ...
        def __add__(self, other: Array | Scalar, /) -> Array: ...
        def __eq__(self, other: Array | Scalar, /) -> Array: ...  # type: ignore[override]
        def __ne__(self, other: Array | Scalar, /) -> Array: ...  # type: ignore[override]
        def __divmod__(self, other: Array | Scalar, /) -> tuple[Array, Array]: ...

        __abs__ = __pos__ = __invert__ = __neg__
        __lt__ = __le__ = __gt__ = __ge__ = __radd__ = __iadd__ = __sub__ = __rsub__ = __isub__ = __add__
        __mul__ = __rmul__ = __imul__ = __truediv__ = __rtruediv__ = __itruediv__ = __add__
        __floordiv__ = __rfloordiv__ = __ifloordiv__ = __mod__ = __rmod__ = __imod__ = __add__
        __pow__ = __rpow__ = __ipow__ = __matmul__ = __rmatmul__ = __imatmul__ = __add__
        __and__ = __rand__ = __iand__ = __or__ = __ror__ = __ior__ = __xor__ = __rxor__ = __ixor__ = __add__
        __lshift__ = __rlshift__ = __ilshift__ = __rshift__ = __rrshift__ = __irshift__ = __add__
        __rdivmod__ = __divmod__

    @property
    def T(self) -> Array:
        """The transpose of a matrix, as a view. A vector is its own."""
        if self.ndim > 2:
            raise ValueError(f"T is for a matrix, not shape {self.shape}: use mT or permute_dims")
        return self._with(self._data.T)

    @property
    def mT(self) -> Array:
        """The transpose of each matrix, as a view."""
        return xp.matrix_transpose(self)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version must be one of {', '.join(API_VERSIONS)}, not {api_version!r}")
        return xp

    def to_device(self, device: DeviceLike, /, *, stream: int | None = None) -> Array:
        """This array on `device`: itself if it is there already."""
        if stream is not None:
            raise ValueError("stream must be None: a transfer uses the current stream")
        return xp.asarray(self, device=device)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Data:
        if self._device is not CPU:
            raise TypeError(
                f"an array on {self._device} does not move to NumPy unasked: use to_device('cpu')"
            )
        if dtype is not None and np.dtype(dtype).name in ("float16", "bfloat16"):
            # NumPy and ml_dtypes can round twice on the way to these.
            return xp.asarray(self, dtype=np.dtype(dtype), device=CPU, copy=copy)._data
        return np.asarray(self._data.view(), dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        return xp._numpy_calls.call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any, /) -> Any:
        return xp._numpy_calls.call_function(function, arguments, options)

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return self._device._backend.to_dlpack(
            self._data, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return self._data.__dlpack_device__()

    def __copy__(self) -> Array:
        return xp.asarray(self, copy=True)

    def __repr__(self) -> str:
        # Four digits tell any two bfloat16 values apart.
        formatter: Any = {"all": lambda value: f"{float(value):.4g}"} if self._dtype is bfloat16 else None
        host = self._device._backend.to_host(self._data)
        values = np.array2string(host, separator=", ", prefix="Array(", formatter=formatter)
        shape = f", shape={self.shape}" if "..." in values or (self.size == 0 and self.ndim > 1) else ""
        return f"Array({values}{shape}, dtype={self._dtype})"

    def _key(self, key: Any) -> Any:
        if type(key) is tuple:
            return tuple([self._key(part) for part in key])
        if type(key) is not Array:
            return key
        if key._device is not self._device:
            raise ValueError(f"an array on {self._device} cannot take an index on {key._device}")
        return key._data

    def _get_item(self, key: Any, /) -> Any:
        """The data for `__getitem__`, which itself serves plain keys on the CPU."""
        backend, key = self._device._backend, self._key(key)
        if type(key) is type(self._data) and key.ndim == 1 <= self.ndim and key.dtype.kind in "iu":
            return backend.take(self._data, key, 0)
        return backend.get_item(self._data, key)

    def __setitem__(self, key: Any, value: Array | Scalar, /) -> None:
        if type(value) is Array and value._device is not self._device:
            raise ValueError(f"an array on {self._device} cannot take values on {value._device}")
        values = xp.asarray(value, dtype=self._dtype, device=self._device)._data
        self._device._backend.set_item(self._data, self._key(key), values)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a 0-d array has no length")
        return len(self._data)

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def _scalar(self, wanted: str) -> Any:
        if self.ndim != 0:
            raise TypeError(f"only a 0-d array converts to {wanted}, not one of shape {self.shape}")
        return self._data.item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} has no truth value: use any(x) or all(x)")
        return bool(self._data.item())

    def __int__(self) -> int:
        return int(self._scalar("int"))

    def __float__(self) -> float:
        return float(self._scalar("float"))

    def __complex__(self) -> complex:
        return complex(self._scalar("complex"))

    def __index__(self) -> int:
        if self._dtype.kind not in "iu":
            raise TypeError(f"an index must have an integer dtype, not {self._dtype}")
        return operator.index(self._scalar("an index"))

    def __format__(self, specification: str, /) -> str:
        return format(self._scalar("a formatted number"), specification) if specification else str(self)

    def item(self) -> Any:
        """The only element, as a Python scalar."""
        return self._data.item()

    def tolist(self) -> Any:
        """The elements, as nested lists of Python scalars."""
        return self._data.tolist()

    def astype(self, dtype: DType, *, copy: bool = True) -> Array:
        """`astype(self, dtype)`."""
        return xp.astype(self, dtype, copy=copy)

    def reshape(self, *shape: Any) -> Array:
        """`reshape(self, shape)`."""
        return xp.reshape(self, shape[0] if len(shape) == 1 else shape)

    def sum(
        self, axis: int | tuple[int, ...] | None = None, dtype: DType | None = None, *, keepdims: bool = False
    ) -> Array:
        """`sum(self)`."""
        return xp.sum(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def mean(self, axis: int | tuple[int, ...] | None = None, *, keepdims: bool = False) -> Array:
        """`mean(self)`."""
        return xp.mean(self, axis=axis, keepdims=keepdims)
