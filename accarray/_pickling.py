"""The pickle format. Stored pickles name `load` in this module, so neither may move.

Version 1 is `load(1, kind, *fields)`:
    "namespace"
    "dtype", name
    "device", name
    "array", dtype, device, data    (a NumPy array; for bfloat16, its bits as uint16)
"""

import copyreg
import sys
from types import ModuleType
from typing import Any

import numpy as np

from ._array import Array
from ._devices import Device, as_device
from ._dtypes import BY_NAME, DType, bfloat16

VERSION = 1


def _reduced(kind: str, *fields: object) -> tuple[Any, ...]:
    return load, (VERSION, kind, *fields)


def _reduced_array(x: Array) -> tuple[Any, ...]:
    data = x._device._backend.to_host(x._data)
    # As bits, a bfloat16 array does not depend on how a release of ml_dtypes pickles its dtype.
    return _reduced("array", x._dtype, x._device, data.view(np.uint16) if x._dtype is bfloat16 else data)


class _Namespace(ModuleType):
    def __reduce__(self) -> tuple[Any, ...]:
        return _reduced("namespace")


def define_pickling() -> None:
    for each in (DType, type(bfloat16)):
        copyreg.pickle(each, lambda dtype: _reduced("dtype", dtype.name))
    copyreg.pickle(Device, lambda device: _reduced("device", device.name))
    copyreg.pickle(Array, _reduced_array)
    # Some of scikit-learn's fitted estimators hold the namespace, and a plain module does not pickle.
    sys.modules["accarray"].__class__ = _Namespace


def load(version: int, kind: str, *fields: Any) -> object:
    if version > VERSION:
        raise ValueError(f"this pickle has format {version}, and needs a later release of accarray")
    if kind == "namespace":
        return sys.modules["accarray"]
    if kind == "dtype":
        return BY_NAME[fields[0]]
    if kind == "device":
        return as_device(fields[0])
    dtype, device, data = fields
    native = data.astype(data.dtype.newbyteorder("="), copy=False)
    return Array(device._backend.from_host(native.view(dtype._storage)), dtype, device)
