"""Allocates and launches on one GPU, in its current stream. The GPU must be the current device."""

import struct
from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np

from .. import Data, Storage
from . import compiler
from .jobs import NO_NUMBERS, OPERANDS, Extents, Launch
from .programs import BLOCK_THREADS, Program

MAX_GRID = 2**20
INT64 = np.dtype(np.int64)
_BLOCKS = struct.Struct("q")


def address(x: Any) -> int:
    return 0 if x is None else x.data.ptr


def empty(shape: Extents, dtype: Storage) -> Data:
    made: Data = cupy.empty(shape, dtype)
    return made


def empty_like(x: Data, dtype: Storage, shape: Extents | None = None) -> Data:
    """Has the memory order of x, if that has this shape and is no broadcast."""
    shape = x.shape if shape is None else shape
    if x.flags.c_contiguous or x.shape != shape or 0 in x.strides:
        return empty(shape, dtype)
    made: Data = cupy.empty_like(x, dtype)
    return made


def workspace(size: int) -> Data | None:
    return empty((size // 8,), INT64) if size else None


class Gpu:
    def __init__(self, index: int) -> None:
        device = cupy.cuda.Device(index)
        self.architecture = f"sm_{device.compute_capability}"
        self.warp_width: int = device.attributes["WarpSize"]
        self.shared_bytes: int = device.attributes["MaxSharedMemoryPerBlockOptin"]
        self._kernels: dict[tuple[Program, str], tuple[Any, Storage]] = {}

    def launch(self, launch: Launch, addresses: Sequence[int], numbers: Sequence[float] = NO_NUMBERS) -> None:
        """Takes the addresses of the four slots and of the workspace, and eight numbers."""
        program, entry, blocks, layout, shared_bytes = launch
        job = OPERANDS.pack(*addresses, *numbers) + _BLOCKS.pack(blocks) + layout
        kernel, job_dtype = self._kernels.get((program, entry)) or self._load(launch, len(job))
        grid = blocks if blocks < MAX_GRID else MAX_GRID
        kernel((grid,), (BLOCK_THREADS,), (np.frombuffer(job, job_dtype),), shared_mem=shared_bytes)

    def _load(self, launch: Launch, job_bytes: int) -> tuple[Any, Storage]:
        binary = compiler.cached_binary(launch.program.source, self.architecture, self.warp_width)
        kernel = cupy.RawModule(path=str(binary)).get_function(f"{launch.entry}_kernel")
        if launch.shared_bytes:
            kernel.max_dynamic_shared_size_bytes = launch.shared_bytes
        # CuPy passes an array of one element by value.
        loaded = self._kernels[launch.program, launch.entry] = (
            kernel,
            np.dtype([("job", np.uint8, job_bytes)]),
        )
        return loaded
