"""Devices, each of which owns a backend."""

import os
import re
from typing import Any

from ._backends import Backend, cpu


class Device:
    """Where an array's memory is. Equal to its name, which every `device=` also takes."""

    __slots__ = ("_backend", "name")

    def __init__(self, name: str, backend: Backend) -> None:
        self.name = name
        self._backend = backend

    def __eq__(self, other: object) -> bool:
        return self.name == (other.name if isinstance(other, Device) else other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Device({self.name!r})"

    def __str__(self) -> str:
        return self.name


CPU = Device("cpu", cpu)
type DeviceLike = Device | str

_GPUS: dict[str, Device] = {}
_DEFAULT_NAME = os.environ.get("ACCARRAY_DEVICE") or "cpu"


def as_device(device: DeviceLike | None) -> Device:
    """The device that an argument names. None names the default."""
    if isinstance(device, Device):
        return device
    name = _DEFAULT_NAME if device is None else device
    if name == "cpu":
        return CPU
    argument = "ACCARRAY_DEVICE" if device is None else "device"
    if not isinstance(name, str):
        raise TypeError(f"{argument} must be a Device or a name such as 'cpu', not {name!r}")
    if not re.fullmatch("cuda(:[0-9]+)?", name):
        raise ValueError(f"{argument} is {name!r}, which is unknown: use 'cpu', 'cuda' or 'cuda:N'")
    if name in _GPUS:
        return _GPUS[name]
    count = cuda().device_count()
    index = cuda().current_index() if name == "cuda" else int(name.removeprefix("cuda:"))
    if index >= count:
        raise ValueError(f"{argument} is {name!r}, but the number of GPUs is {count}")
    name = f"cuda:{index}"
    return _GPUS.get(name) or _GPUS.setdefault(name, Device(name, cuda().CudaBackend(index)))


def cuda() -> Any:
    """The CUDA backend's module, which is slow to import."""
    try:
        from ._backends.cuda import backend
    except ImportError as error:
        raise ImportError(
            f"a CUDA device needs CuPy and NVRTC ({error}): install accarray with its extra cuda12 or cuda13"
        ) from error
    return backend


def all_devices() -> tuple[Device, ...]:
    try:
        count = cuda().device_count()
    except ImportError, RuntimeError:
        count = 0
    return (CPU, *(as_device(f"cuda:{index}") for index in range(count)))
