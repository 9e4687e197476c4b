"""One GPU as a Backend: our kernels, and CuPy made to behave as NumPy does."""

import functools
from collections.abc import Callable
from typing import Any

import cupy
import cupyx
import numpy as np

from .. import Data, Operand, Shape, Storage
from . import maps, products, reductions, scans, sorts
from .gpu import INT64, Gpu, address, empty_like

# CuPy's own kernels flush float32 subnormals to zero, so they get float64.
_UNFLUSHED: dict[Storage, Storage] = {
    np.dtype("float32"): np.dtype("float64"),
    np.dtype("complex64"): np.dtype("complex128"),
}


class _OnDevice:
    """A module whose functions run with our GPU current, and some of which are replaced."""

    def __init__(self, backend: CudaBackend, module: Any, **replaced: Any) -> None:
        self._backend, self._module, self._replaced = backend, module, replaced

    def __getattr__(self, name: str) -> Any:
        found = self._replaced[name] if name in self._replaced else getattr(self._module, name)
        return functools.partial(self._backend.quietly, found) if callable(found) else found


def _plain(x: Data) -> Data:
    """For a function that only moves elements: CuPy knows uint16 better than bfloat16."""
    return x.view(np.uint16) if x.dtype.name == "bfloat16" else x


def _cholesky(x: Data, upper: bool) -> Any:
    if not upper:
        return cupy.linalg.cholesky(x)
    # The upper factor comes from the upper triangle.
    return cupy.linalg.cholesky(x.swapaxes(-1, -2)).swapaxes(-1, -2)


def _solve(a: Data, b: Data) -> Any:
    if b.ndim > 1:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        a, b = (cupy.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
    return cupy.linalg.solve(a, b)


def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    if weights is None and x.size:
        return cupy.bincount(x, minlength=minlength)
    # CuPy adds weights with atomics, whose order changes from run to run.
    return cupy.asarray(np.bincount(x.get(), None if weights is None else weights.get(), minlength))


class CudaBackend:
    def __init__(self, index: int) -> None:
        self.index, self.gpu = index, Gpu(index)
        self._tables: dict[int, tuple[Data, Data]] = {}
        linalg = _OnDevice(
            self,
            cupy.linalg,
            cholesky=_cholesky,
            solve=_solve,
            svdvals=functools.partial(cupy.linalg.svd, compute_uv=False),
        )
        self.library: Any = _OnDevice(
            self,
            cupy,
            linalg=linalg,
            fft=_OnDevice(self, cupy.fft),
            bincount=_bincount,
            isin=lambda x, candidates: cupy.isin(self._widened(x), self._widened(candidates)),
        )

    def current(self) -> Any:
        """CuPy allocates and launches on the current device, whatever device the arguments are on."""
        return cupy.cuda.Device(self.index)

    def assign(self, out: Data, x: Data, /) -> None:
        with self.current():
            maps.assign(self.gpu, out, x)

    def cast(self, x: Data, dtype: Storage, /) -> Data:
        with self.current():
            return maps.cast(self.gpu, x, dtype)

    def map(
        self, name: str, operands: tuple[Operand, ...], operand: Storage, dtype: Storage, out: Data | None, /
    ) -> Data:
        with self.current():
            return maps.apply(self.gpu, maps.function(name, operand), operands, dtype, out)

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
        with self.current():
            return reductions.reduce(self.gpu, name, x, axes, keepdims, operand, dtype, parameter, other)

    def scan(self, name: str, x: Data, axis: int, dtype: Storage, initial: Data | None, /) -> Data:
        with self.current():
            return scans.scan(self.gpu, name, x, axis, dtype, initial)

    def sort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data:
        with self.current():
            return sorts.sort(self.gpu, x, axis, descending, gives_indices=False)

    def argsort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data:
        with self.current():
            return sorts.sort(self.gpu, x, axis, descending, gives_indices=True)

    def has_matmul_for(self, a: Data, b: Data, /) -> bool:
        return products.has_product_for(self.gpu, a, b)

    def matmul(self, a: Data, b: Data, dtype: Storage, /) -> Data:
        with self.current():
            a, b = (x if x.dtype == dtype else maps.cast(self.gpu, x, dtype) for x in (a, b))
            return products.product(self.gpu, a, b)

    def quietly(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        # By default CuPy returns nonsense for a singular matrix.
        with self.current(), cupyx.errstate(linalg="raise"):
            return function(*arguments, **options)

    def _widened(self, x: Data) -> Data:
        return self.cast(x, _UNFLUSHED[x.dtype]) if x.dtype in _UNFLUSHED else x

    def ufunc(
        self, name: str, operands: tuple[Operand, ...], operand: Storage, dtype: Storage, out: Data | None, /
    ) -> Data:
        def read(x: Any) -> Any:
            x = self.from_host(np.asarray(x, operand)) if isinstance(x, int | float | complex) else x
            return self._widened(x if x.dtype == operand else self.cast(x, operand))

        result: Data = getattr(self.library, name)(*map(read, operands))
        if out is None:
            return result if result.dtype == dtype else self.cast(result, dtype)
        self.assign(out, result)
        return out

    def search_sorted(self, ordered: Data, values: Data, after_equals: bool, /) -> Data:
        if ordered.dtype.name in ("bfloat16", "float16", "float32"):
            ordered, values = (self.cast(x, np.dtype("float64")) for x in (ordered, values))
        places: Data = self.library.searchsorted(ordered, values, side="right" if after_equals else "left")
        return places

    def look_up(self, table: Data, x: Data, /) -> Data:
        with self.current():
            if id(table) not in self._tables:  # Blocking, because any stream may read it next.
                self._tables[id(table)] = table, cupy.asarray(table, blocking=True)
            return maps.run(
                self.gpu, maps.LOOK_UP, [x], empty_like(x, table.dtype), self._tables[id(table)][1]
            )

    def from_host(self, x: Data, /) -> Data:
        copy: Data = self.library.asarray(x, blocking=True)
        return copy

    def to_host(self, x: Any, /) -> Data:
        copy: Data = self.quietly(x.get)
        return copy

    def address(self, x: Data, /) -> int:
        return address(x)

    def to_dlpack(self, x: Data, /, **options: Any) -> Any:
        stays = options["dl_device"] in (None, x.__dlpack_device__())
        if options["copy"] is False and not stays:
            raise BufferError(f"copy=False, but leaving cuda:{self.index} needs a copy")
        if options["copy"] and stays:
            x, options["copy"] = self.cast(x, x.dtype), None
        return self.quietly(x.__dlpack__, **options)

    def _on_gpu(self, part: Any) -> Any:
        if isinstance(part, list | tuple):
            part = np.asarray(part) if part else np.zeros(0, INT64)
        return self.from_host(part) if isinstance(part, np.ndarray) else part

    def _checked_key(self, x: Data, key: Any) -> tuple[Any, ...]:
        """The key with its arrays on this GPU. Raises where CuPy would wrap an index around."""
        parts = [self._on_gpu(part) for part in (key if isinstance(key, tuple) else [key])]
        if any(isinstance(part, cupy.ndarray) for part in parts):
            for extreme in ("min", "max"):
                probe = [each for part in parts for each in self._probe(part, extreme)]
                np.broadcast_to(False, x.shape)[tuple(probe)]
        return tuple(parts)

    def _probe(self, part: Any, extreme: str) -> list[Any]:
        """Stands in for a part of a key, and is out of range if some element of that is."""
        if not isinstance(part, cupy.ndarray):
            return [part]
        if part.dtype.kind not in "biu":
            raise IndexError(f"an index array must have an integer or boolean dtype, not {part.dtype}")
        if part.dtype.kind == "b" or part.size == 0:
            return [slice(None)] * (part.ndim if part.dtype.kind == "b" else 1)
        found = self.reduce(extreme, part, 2**part.ndim - 1, False, part.dtype, part.dtype, 0.0, None)
        return [min(int(found.item()), 2**63 - 1)]

    def _taking(self, function: Callable[..., Any], x: Data, indices: Data, axis: int) -> Data:
        self._checked_key(x, (*[slice(None)] * axis, indices))
        signed = self.cast(indices, INT64) if indices.dtype.kind == "u" else indices
        taken: Data = self.quietly(function, _plain(x), signed, axis)
        return taken.view(x.dtype)

    def take(self, x: Data, indices: Data, axis: int, /) -> Data:
        return self._taking(cupy.take, x, indices, axis)

    def take_along_axis(self, x: Data, indices: Data, axis: int, /) -> Data:
        return self._taking(cupy.take_along_axis, x, indices, axis)

    def empty(self, shape: Shape, dtype: Storage, /) -> Data:
        made: Data = self.library.empty(shape, dtype)
        return made

    def empty_like(self, x: Data, /) -> Data:
        with self.current():
            return empty_like(x, x.dtype)

    def broadcast_to(self, x: Data, shape: Shape, /) -> Data:
        view: Data = self.library.broadcast_to(x, shape)
        return view

    def windows(self, x: Data, length: int, /) -> Data:
        view: Data = cupy.lib.stride_tricks.as_strided(x, (len(x) - length + 1, length), x.strides * 2)
        return view

    def concat(self, parts: list[Data], axis: int, dtype: Storage, /) -> Data:
        plain = [_plain(x if x.dtype == dtype else self.cast(x, dtype)) for x in parts]
        joined: Data = self.library.concatenate(plain, axis)
        return joined.view(dtype)

    def fill_ramp(self, out: Data, start: float, step: float, wide: Storage, /) -> None:
        if wide.kind == "f":
            values, start, step = self.library.arange(out.size, dtype=wide), float(start), float(step)
        else:  # Exact modulo 2**64, whatever the sign and size of the step.
            values, start, step = self.library.arange(out.size, dtype=np.uint64), start % 2**64, step % 2**64
        with self.current():
            values *= step
            values += start
        self.assign(out, values.view(wide))

    def get_item(self, x: Data, key: Any, /) -> Data:
        parts = self._checked_key(x, key)
        with self.current():
            found = x[parts]
        # One element comes as a copy, as in NumPy.
        is_element = found.ndim == 0 and not any(part is ... for part in parts)
        return self.cast(found, found.dtype) if is_element else found

    def set_item(self, x: Data, key: Any, values: Data, /) -> None:
        maps.check_writeable(x)
        parts = self._checked_key(x, key)
        values = self.cast(values, values.dtype) if cupy.may_share_memory(x, values) else values
        with self.current():
            x[parts] = values


def device_count() -> int:
    try:
        return int(cupy.cuda.runtime.getDeviceCount())
    except cupy.cuda.runtime.CUDARuntimeError as error:
        raise RuntimeError(
            f"CUDA is not usable ({error}): it needs an NVIDIA GPU, and a driver for this release of CuPy"
        ) from error


def current_index() -> int:
    return int(cupy.cuda.runtime.getDevice())


def from_dlpack(x: Any) -> tuple[Data, int]:
    """A CuPy array over the memory of another library's, and the index of its GPU."""
    shared = cupy.from_dlpack(x)
    return shared, shared.device.id
