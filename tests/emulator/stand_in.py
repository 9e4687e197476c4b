"""A stand-in for CuPy over NumPy, which refuses what CuPy 14.3 refuses and shares its faults.

A function exists only if the installed CuPy has it, and its arguments must fit CuPy's own signature.
"""

import contextlib
import ctypes
import inspect
import operator
import threading
from types import SimpleNamespace

import cupy as real_cupy
import cupyx as real_cupyx
import numpy as np

from . import VERSION, WARP_WIDTHS, cublas, scheduler

state = threading.local()
# Set by tests: the most bytes that one allocation may have.
limits = SimpleNamespace(allocation=2**33)

SHARED_BYTES = (227 * 1024, 64 * 1024)

NO_BFLOAT16 = {
    "cumsum",
    "cumprod",
    "sort",
    "argsort",
    "matmul",
    "where",
    "tril",
    "triu",
    "searchsorted",
    "isin",
}
FLUSH_SUBNORMALS = {"searchsorted", "isin"}  # And every ufunc.
RETURN_VIEWS = {
    "as_strided",
    "broadcast_to",
    "expand_dims",
    "flip",
    "moveaxis",
    "real",
    "imag",
    "may_share_memory",
}
VIEW_METHODS = {"diagonal", "squeeze", "swapaxes", "transpose", "view", "item", "tolist", "__dlpack_device__"}


def current():
    return getattr(state, "device", 0)


class Device(contextlib.AbstractContextManager):
    compute_capability = f"emulated_{VERSION}"

    def __init__(self, index):
        self.id = index
        self.attributes = {
            "WarpSize": WARP_WIDTHS[index],
            "MaxSharedMemoryPerBlockOptin": SHARED_BYTES[index],
        }

    def __enter__(self):
        self.before, state.device = current(), self.id

    def __exit__(self, *_):
        state.device = self.before


def unwrap(value, must_be_current=True):
    if isinstance(value, np.ndarray):
        raise TypeError(f"Unsupported type {type(value)}")
    if isinstance(value, ndarray):
        if must_be_current and value.device.id != current():
            raise ValueError("The device where the array resides is different from the current device")
        return value.host
    if isinstance(value, list | tuple):
        return type(value)(unwrap(each, must_be_current) for each in value)
    return value


def wrap(value, device):
    if isinstance(value, np.ndarray | np.generic):
        return ndarray(np.asarray(value), device)
    return tuple(wrap(each, device) for each in value) if isinstance(value, tuple) else value


def flushed(value):
    if not isinstance(value, np.ndarray) or value.dtype.name not in ("float32", "complex64", "bfloat16"):
        return value
    return np.where(np.abs(value) < 2.0**-126, np.zeros_like(value), value)


def wrapped_around(key, shape):
    """CuPy takes each index in an array modulo the length of its axis."""
    parts, fixed = key if isinstance(key, tuple) else (key,), []

    def axes_of(part):
        return 0 if part is None or part is ... else np.ndim(part) if np.asarray(part).dtype == bool else 1

    axis = 0
    for part in parts:
        is_index_array = isinstance(part, np.ndarray) and part.dtype.kind in "iu" and axis < len(shape)
        fixed.append(part.astype(np.int64) % max(1, shape[axis]) if is_index_array else part)
        axis += len(shape) - sum(map(axes_of, parts)) if part is ... else axes_of(part)
    return tuple(fixed)


class ndarray:
    __array_ufunc__ = None
    __hash__ = None

    def __init__(self, host, device):
        self.__dict__.update(host=host, device=Device(device), data=SimpleNamespace(ptr=host.ctypes.data))

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def get(self):
        return self.host.copy()

    def __getattr__(self, name):
        getattr(real_cupy.ndarray, name)
        found = getattr(self.host, name)
        if name == "flags":
            return SimpleNamespace(c_contiguous=found.c_contiguous, f_contiguous=found.f_contiguous)
        if not callable(found):
            return wrap(found, self.device.id) if isinstance(found, np.ndarray) else found

        def method(*arguments, **options):
            unwrap(self, name not in VIEW_METHODS)
            return wrap(found(*unwrap(arguments), **options), self.device.id)

        return method

    def __setattr__(self, name, value):
        assert name in ("real", "imag")
        setattr(unwrap(self), name, unwrap(value))

    def __bool__(self):
        return bool(self.host)

    def __len__(self):
        return len(self.host)

    def __getitem__(self, key):
        parts = key if isinstance(key, tuple) else (key,)
        host = unwrap(self, any(isinstance(part, ndarray) for part in parts))
        key = wrapped_around(unwrap(key), host.shape)
        return wrap(host[key if any(part is ... for part in parts) else (*key, ...)], self.device.id)

    def __setitem__(self, key, value):
        unwrap(self)[wrapped_around(unwrap(key), self.host.shape)] = unwrap(value)

    def __dlpack_device__(self):
        return 2, self.device.id

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if dl_device in (None, self.__dlpack_device__()):
            if copy:
                raise BufferError("copy=True only supported for copy to CPU.")
            return self  # No capsule can describe this memory, so only the stand-in can take it.
        if copy is False:
            raise ValueError("GPU memory cannot be exported to CPU without copy.")
        from accarray._backends import cpu

        return cpu.to_dlpack(self.get(), max_version=max_version)


def define_operator(name):
    def method(self, *others):
        with np.errstate(all="ignore"):
            if name.startswith("__i") and name != "__invert__":
                getattr(unwrap(self), name)(*unwrap(others))
                return self
            return wrap(getattr(flushed(unwrap(self)), name)(*map(flushed, unwrap(others))), current())

    setattr(ndarray, name, method)


for each in (
    "add",
    "sub",
    "mul",
    "truediv",
    "and",
    "or",
    "radd",
    "rmul",
    "iadd",
    "imul",
    "eq",
    "ne",
    "lt",
    "gt",
):
    define_operator(f"__{each}__")


class Module:
    def __init__(self, real, numpy, **own):
        self.__dict__.update(own, _real=real, _numpy=numpy)

    def __getattr__(self, name):
        real, implementation = getattr(self._real, name), getattr(self._numpy, name)
        if not callable(real):
            return real
        is_ufunc = isinstance(real, real_cupy.ufunc)

        def function(*arguments, **options):
            if inspect.isfunction(real):
                inspect.signature(real).bind(*arguments, **options)
            elif is_ufunc and options.keys() - {"out", "dtype", "casting"}:
                raise TypeError(f"Wrong arguments {options}")
            arrays = [x for x in arguments if isinstance(x, ndarray)]
            if (name in NO_BFLOAT16 or is_ufunc) and any(x.dtype.name == "bfloat16" for x in arrays):
                raise TypeError(f"{name} cannot be trusted with bfloat16")
            device = arrays[0].device.id if name in RETURN_VIEWS else current()
            values = unwrap(arguments, name not in RETURN_VIEWS)
            values = map(flushed, values) if is_ufunc or name in FLUSH_SUBNORMALS else values
            with np.errstate(all="ignore"):
                return wrap(implementation(*values, **{key: unwrap(x) for key, x in options.items()}), device)

        return function


def empty(shape, dtype=float, order="C"):
    if np.prod(shape, dtype=float) * np.dtype(dtype).itemsize > limits.allocation:
        raise real_cupy.cuda.memory.OutOfMemoryError(limits.allocation, 0)
    return poisoned(np.empty(shape, dtype, order))


def poisoned(host):
    """New memory has a pattern that no test expects, so that a missed write shows."""
    host.ravel("K").view(np.uint8).fill(0xA5)
    return ndarray(host, current())


def asarray(values, blocking=False):
    if isinstance(values, ndarray):
        return values
    return ndarray(np.array(values, order="F" if np.asarray(values).flags.fnc else "C"), current())


def from_dlpack(x):
    return wrap(x.__dlpack__(stream=1, max_version=(1, 0), copy=None).host[...], x.__dlpack_device__()[1])


class RawModule:
    def __init__(self, *, path):
        scheduler()
        self.library, self.device = ctypes.CDLL(path), current()

    def get_function(self, name):
        kernel = getattr(self.library, name)

        def launch(grid, block, arguments, *, shared_mem):
            (job,) = arguments
            assert (job.size, block, current()) == (1, (256,), self.device)
            assert 0 < grid[0] < 2**31
            assert job.nbytes <= 4096
            assert shared_mem <= launch.max_dynamic_shared_size_bytes <= SHARED_BYTES[self.device]
            if not scheduler().launch(kernel, job.tobytes(), job.nbytes, grid[0], WARP_WIDTHS[self.device]):
                raise RuntimeError("the threads of a block reached different barriers")

        launch.max_dynamic_shared_size_bytes = 48 * 1024
        return launch


cupy = Module(
    real_cupy,
    np,
    ndarray=ndarray,
    RawModule=RawModule,
    asarray=asarray,
    from_dlpack=from_dlpack,
    empty=empty,
    empty_like=lambda x, dtype=None: poisoned(np.empty_like(x.host, dtype)),
    take=lambda x, indices, axis: x[(*[slice(None)] * operator.index(axis), indices)].copy(),
    lib=SimpleNamespace(stride_tricks=Module(real_cupy.lib.stride_tricks, np.lib.stride_tricks)),
    linalg=Module(real_cupy.linalg, np.linalg),
    fft=Module(real_cupy.fft, np.fft),
    cuda=SimpleNamespace(
        Device=Device,
        cublas=cublas,
        device=SimpleNamespace(get_cublas_handle=current),
        runtime=SimpleNamespace(
            getDeviceCount=lambda: len(WARP_WIDTHS),
            getDevice=current,
            CUDARuntimeError=real_cupy.cuda.runtime.CUDARuntimeError,
        ),
    ),
)
cupyx = SimpleNamespace(errstate=real_cupyx.errstate)
