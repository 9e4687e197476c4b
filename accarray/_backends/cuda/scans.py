"""Plans and launches the scans of native/cuda/scan.h."""

import math
from typing import NamedTuple

import cupy

from .. import Data, Storage
from . import maps
from .gpu import Gpu, address, empty_like, workspace
from .jobs import (
    ABREAST_BYTES,
    BATCH_BYTES,
    ENOUGH_BLOCKS,
    MAX_PIECE_STEPS,
    PACK_BYTES,
    STATE_BYTES,
    Launch,
    Teams,
    divide_up,
    divisor,
    integers,
    planned_once,
)
from .programs import BLOCK_THREADS, Program, operator, template

# A GPU scans with a reduction's operator, except that it need not compensate a sum.
_OPERATORS = {"sum": "RunningSum"}
RUN_BYTES = 128  # The most that each thread has of a tile.


class Plan(NamedTuple):
    launches: tuple[Launch, ...]
    workspace_bytes: int


def count_pieces(groups: int, steps: int, step_depth: int) -> int:
    """Cutting a line costs another read of it, so it is done only where blocks are few."""
    wanted = min(ENOUGH_BLOCKS // groups, steps) if groups < ENOUGH_BLOCKS // 4 and steps > 4 else 1
    return max(wanted, divide_up(steps * step_depth, MAX_PIECE_STEPS))


@planned_once
def plan(name: str, dtype: Storage, outer: int, length: int, inner: int) -> Plan:
    family, size, lines = _OPERATORS.get(name) or operator(name), dtype.itemsize, outer * inner
    if inner > BLOCK_THREADS // 2:
        abreast = math.gcd(inner, max(1, ABREAST_BYTES // size))
        step = step_depth = min(16, BATCH_BYTES // (abreast * size))
        struct = template("ScanColumns", family, dtype, abreast, step)
        teams, turns, groups = Teams(1, 1), 1, divide_up(lines, abreast * BLOCK_THREADS)
    else:
        run = min(32, RUN_BYTES // size)
        struct = template("ScanTiles", family, dtype, run)
        teams = Teams(inner, min(BLOCK_THREADS // inner, divide_up(length, run)))
        step, step_depth, turns = teams.size * run, 1, max(1, run // length)
        groups = divide_up(outer, teams.slabs * turns)
    steps = divide_up(length, step)
    piece_length = step * divide_up(steps, count_pieces(groups, steps, step_depth))
    pieces = divide_up(length, piece_length)
    layout = integers(outer, length) + divisor(inner) + divisor(groups)
    layout += integers(pieces, piece_length) + teams.encode() + integers(turns)
    program = Program("scan", struct, ("total", "carry", "emit"))
    blocks = {"total": groups * pieces, "carry": divide_up(lines, BLOCK_THREADS), "emit": groups * pieces}
    launches = tuple(Launch(program, entry, blocks[entry], layout) for entry in blocks)
    return Plan(launches, pieces * lines * STATE_BYTES) if pieces > 1 else Plan(launches[-1:], 0)


def scan(gpu: Gpu, name: str, x: Data, axis: int, dtype: Storage, initial: Data | None = None) -> Data:
    """What the kernels cannot read as it lies is copied to the output, and scanned there."""
    if initial is not None:
        before = (slice(None),) * axis
        out = empty_like(x, dtype, (*x.shape[:axis], x.shape[axis] + 1, *x.shape[axis + 1 :]))
        maps.assign(gpu, out[(*before, slice(1))], cupy.asarray(initial))
        maps.assign(gpu, out[(*before, slice(1, None))], x)
        x = out
    else:
        out = empty_like(x, dtype)
        is_in_step = x.strides == out.strides or (x.flags.c_contiguous and out.flags.c_contiguous)
        if not is_in_step or x.dtype != dtype or address(x) % PACK_BYTES:
            x = maps.assign(gpu, out, x)
    if out.size == 0:
        return out
    length = out.shape[axis]
    inner = out.strides[axis] // dtype.itemsize if length > 1 else 1
    launches, workspace_bytes = plan(name, dtype, out.size // (length * inner), length, inner)
    states = workspace(workspace_bytes)
    for launch in launches:
        gpu.launch(launch, (address(x), 0, 0, address(out), address(states)))
    return out
