"""Launches our kernels on one GPU, in its current stream."""

from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np

from .. import Data, Operand, Storage
from . import compiler, programs
from .jobs import (
    BLOCK_THREADS,
    MAX_GRID,
    Plan,
    Strides,
    count_units,
    divide_up,
    form_teams,
    power_of_two_above,
)

INT64 = np.dtype(np.int64)


def address(x: Any) -> int:
    return 0 if x is None else int(x.data.ptr)


def check_writeable(x: Data) -> None:
    """CuPy has no read-only flag, but an element that stands for many cannot take their values."""
    if x.size and any(stride == 0 and extent > 1 for extent, stride in zip(x.shape, x.strides, strict=True)):
        raise ValueError("the array is a broadcast view, which is read-only")


def _broadcast_strides(x: Data, shape: Sequence[int]) -> Strides:
    own = [stride if extent != 1 else 0 for extent, stride in zip(x.shape, x.strides, strict=True)]
    return [0] * (len(shape) - x.ndim) + own


def _broadcast_shape(arrays: Sequence[Data], out: Data | None) -> tuple[int, ...]:
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    if out is not None and np.broadcast_shapes(shape, out.shape) != out.shape:
        raise ValueError(f"cannot broadcast shape {shape} into {out.shape}")
    return shape if out is None else out.shape


class Kernels:
    def __init__(self, index: int) -> None:
        self.index = index
        device = cupy.cuda.Device(index)
        self._target = f"sm_{device.compute_capability}", device.attributes["WarpSize"]
        self._loaded: dict[programs.Program, dict[str, Any]] = {}

    def current(self) -> Any:
        """CuPy allocates and launches on the current device, whatever device the arguments are on."""
        return cupy.cuda.Device(self.index)

    def _launch(self, program: programs.Program, entry: str, job: Data) -> None:
        with self.current():
            if program not in self._loaded:
                module = cupy.RawModule(path=str(compiler.cached_binary(program.source, *self._target)))
                self._loaded[program] = {
                    each: module.get_function(f"{each}_kernel") for each in program.entries
                }
            self._loaded[program][entry]((min(int(job["blocks"][0]), MAX_GRID),), (BLOCK_THREADS,), (job,))

    def _empty(self, shape: Sequence[int], dtype: Storage, like: Data | None = None) -> Data:
        """Has the memory order of `like`, if that has this shape and is no broadcast."""
        with self.current():
            is_like = like is not None and like.shape == tuple(shape) and 0 not in like.strides
            made: Data = cupy.empty_like(like, dtype) if is_like else cupy.empty(tuple(shape), dtype)
        return made

    def _workspace(self, size: int) -> Data | None:
        return self._empty([size // 8], INT64) if size else None

    def _run_map(
        self, program: programs.Program, operands: Sequence[Operand], out: Data, table: Data | None = None
    ) -> None:
        if out.size == 0:
            return
        arrays = [None if isinstance(x, int | float | complex) else x for x in operands]
        arrays = [*arrays, None, None][:3]
        scalars = [complex(x) if isinstance(x, int | float | complex) else 0j for x in operands]
        strides = [None if x is None else _broadcast_strides(x, out.shape) for x in arrays]
        plan = Plan(out.shape, [*strides, out.strides], 0, "output")
        pack = programs.common_pack(out.dtype, *(x.dtype for x in arrays if x is not None))
        numbers = [part for scalar in scalars for part in (scalar.real, scalar.imag)]
        blocks = divide_up(count_units(plan.across, pack), BLOCK_THREADS)
        self._launch(
            program,
            "map",
            plan.job([*map(address, arrays), address(out)], address(table), numbers, blocks=blocks),
        )

    def assign(self, out: Data, x: Data, /) -> None:
        _broadcast_shape([x], out)
        check_writeable(out)
        self._run_map(programs.convert(False, out.dtype, x.dtype), [x], out)

    def cast(self, x: Data, dtype: Storage, /) -> Data:
        out = self._empty(x.shape, dtype, x)
        self._run_map(programs.convert(False, dtype, x.dtype), [x], out)
        return out

    def _look_up(self, table: Data, x: Data) -> Data:
        out = self._empty(x.shape, table.dtype, x)
        self._run_map(programs.convert(True, table.dtype, x.dtype), [x], out, table)
        return out

    def _safe_to_read(self, x: Operand, out: Data) -> Operand:
        if isinstance(x, int | float | complex) or not cupy.may_share_memory(x, out):
            return x
        is_in_step = (address(x), x.shape, x.strides, x.itemsize) == (
            address(out),
            out.shape,
            out.strides,
            out.itemsize,
        )
        return x if is_in_step else self.cast(x, x.dtype)

    def map(
        self, name: str, operands: tuple[Operand, ...], operand: Storage, dtype: Storage, out: Data | None, /
    ) -> Data:
        arrays = [x for x in operands if not isinstance(x, int | float | complex)]
        shape = _broadcast_shape(arrays, out)
        if out is None:
            out = self._empty(shape, dtype, max(arrays, key=lambda x: x.size))
        else:
            check_writeable(out)
            operands = tuple(self._safe_to_read(x, out) for x in operands)
        sources = [getattr(x, "dtype", None) for x in operands]
        self._run_map(programs.elementwise(name, operand, out.dtype, *sources), operands, out)
        return out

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
        out = self._empty([1 if axes >> axis & 1 else extent for axis, extent in enumerate(x.shape)], dtype)
        second = x if other is None else other
        if out.size:
            strides = [x.strides, second.strides, None, _broadcast_strides(out, x.shape)]
            plan = Plan(x.shape, strides, axes, "positional" if name.startswith("arg") else "any")
            teams = form_teams(plan, programs.common_pack(x.dtype, second.dtype))
            program = programs.reduce(name, operand, dtype, teams.packs_along, x.dtype, second.dtype)
            workspace = self._workspace(teams.workspace_bytes)
            addresses, numbers = (
                [address(x), address(second), 0, address(out)],
                [count_units(plan.along), parameter],
            )
            job = plan.job(addresses, address(workspace), numbers, **teams.counts)
            self._launch(program, "reduce", job)
            if teams.pieces > 1:
                job["blocks"] = teams.groups
                self._launch(program, "merge", job)
        return out if keepdims else out.squeeze(tuple(axis for axis in range(x.ndim) if axes >> axis & 1))

    def scan(self, name: str, x: Data, axis: int, dtype: Storage, initial: Data | None, /) -> Data:
        shape = [extent + (initial is not None and i == axis) for i, extent in enumerate(x.shape)]
        out = prefixes = self._empty(shape, dtype, x)
        if initial is not None:
            before = (slice(None),) * axis
            with self.current():
                self.assign(out[(*before, slice(1))], cupy.asarray(initial))
            prefixes = out[(*before, slice(1, None))]
        if x.size == 0:
            return out
        plan = Plan(x.shape, [x.strides, None, None, prefixes.strides], 1 << axis)
        teams = form_teams(plan, programs.common_pack(x.dtype, dtype))
        program = programs.scan(name, dtype, teams.packs_along, x.dtype)
        workspace = self._workspace(teams.workspace_bytes)
        job = plan.job([address(x), 0, 0, address(prefixes)], address(workspace), (), **teams.counts)
        if teams.pieces > 1:
            self._launch(program, "total", job)
            job["blocks"] = divide_up(teams.states, BLOCK_THREADS)
            self._launch(program, "carry", job)
            job["blocks"] = teams.counts["blocks"]
        self._launch(program, "emit", job)
        return out

    def sort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data:
        return self._sort(x, axis, descending, gives_indices=False)

    def argsort(self, x: Data, axis: int, descending: bool, dtype: Storage, /) -> Data:
        return self._sort(x, axis, descending, gives_indices=True)

    def _sort(self, x: Data, axis: int, descending: bool, gives_indices: bool) -> Data:
        if x.size == 0:
            return self._empty(x.shape, INT64 if gives_indices else x.dtype)
        length, capacity = x.shape[axis], programs.block_sort_capacity(x.dtype)
        passes = 1 if length <= capacity else x.itemsize
        values, indices = x, None
        for byte in range(passes):
            moved_values = None if gives_indices and byte + 1 == passes else self._empty(x.shape, x.dtype, x)
            moved_indices = self._empty(x.shape, INT64, x) if gives_indices else None
            arrays = [values, indices, moved_indices, moved_values]
            plan = Plan(x.shape, [getattr(each, "strides", None) for each in arrays], 1 << axis)
            job = plan.job(list(map(address, arrays)), numbers=[descending, 8 * byte])
            if length <= capacity:
                job["team"] = width = power_of_two_above(length)
                job["blocks"] = divide_up(x.size // length, capacity // width)
                self._launch(programs.block_sort(x.dtype), "sort", job)
            else:
                self._radix_pass(programs.radix_pass(x.dtype), job, x.size // length, length)
            values, indices = moved_values, moved_indices  # type: ignore[assignment]
        return values if indices is None else indices

    def _radix_pass(self, program: programs.Program, job: Data, lines: int, length: int) -> None:
        tiles = divide_up(length, programs.RADIX_TILE)
        counts = self._empty([lines, 256 * tiles], INT64)
        job["pieces"], job["blocks"], job["workspace"] = tiles, lines * tiles, address(counts)
        self._launch(program, "count", job)
        ends = self.scan("sum", counts, 1, INT64, None)
        job["workspace"] = address(ends)
        self._launch(program, "scatter", job)
