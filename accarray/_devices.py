"""Devices, each of which owns a backend."""

import os
from typing import Any

import accarray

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

    def __reduce__(self) -> tuple[Any, ...]:
        return accarray._pickling.reduced("device", self.name)


CPU = Device("cpu", cpu)
DeviceLike = Device | str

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
    if name.partition(":")[0] == "cuda":
        raise ValueError(f"{argument} is {name!r}, but this release has no CUDA back end: use 'cpu'")
    raise ValueError(f"{argument} is {name!r}, which is unknown: use 'cpu'")
