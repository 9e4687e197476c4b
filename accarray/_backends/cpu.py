"""The CPU backend: the native kernels over NumPy arrays."""

import os
from typing import Any

import _accarray
import numpy as np

from . import Data

library: Any = np
cast = _accarray.cast
reduce = _accarray.reduce
scan = _accarray.scan
sort = _accarray.sort
argsort = _accarray.argsort


def from_host(x: Data, /) -> Data:
    return x


def to_host(x: Data, /) -> Data:
    return x


def _default_thread_count() -> int:
    # OpenMP allows a list, whose first entry is for the outermost level.
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(requested) if requested.isdecimal() and int(requested) > 0 else _accarray.usable_cores()


_accarray.set_thread_count(_default_thread_count())
if _instruction_set := os.environ.get("ACCARRAY_ISA"):
    _accarray.use_instruction_set(_instruction_set)
