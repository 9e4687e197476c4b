"""Writes the structs of native/cuda/job.h, from shapes and strides alone."""

import functools
import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import _accarray

from .programs import BLOCK_THREADS, Program

# Enough to fill the largest GPU. It is no property of the one at hand, so that all give the same bits.
ENOUGH_BLOCKS = 1024
# A longer run of float64 additions could pass the error bound of a float32 result.
MAX_PIECE_STEPS = 2**20
# The most that one load moves, and what a thread's loads in flight should add up to.
PACK_BYTES, BATCH_BYTES = 16, 64
# A thread takes several narrow columns at once, but each more line needs registers for its state.
ABREAST_BYTES = 4
STATE_BYTES = 48
MAX_LOOPS = 66

OPERANDS = struct.Struct("5Q8d")
NO_NUMBERS = (0.0,) * 8

# An extent, then a stride in bytes for each of the four slots.
type Loop = Sequence[int]
type Extents = tuple[int, ...]

# Planning takes several times as long as launching, and programs repeat their calls.
planned_once = functools.lru_cache(maxsize=1024)


class Launch(NamedTuple):
    program: Program
    entry: str
    blocks: int
    layout: bytes  # The rest of the job, after its operands.
    shared_bytes: int = 0


def divide_up(n: int, divisor: int) -> int:
    return -(-n // divisor)


def power_of_two_above(n: int) -> int:
    """The least power of two that is at least n."""
    return 1 << max(n - 1, 0).bit_length()


def count_iterations(loops: Sequence[Loop]) -> int:
    return math.prod(loop[0] for loop in loops)


def plan_loops(
    shape: Extents, strides: Sequence[Extents | None], axes: int, order: str
) -> tuple[list[Loop], list[Loop], list[int]]:
    """From the CPU's planner: the loops along some axes and across the rest, and each slot's start."""
    return _accarray.plan(
        shape, [[0] * len(shape) if each is None else each for each in strides], axes, order
    )


def integers(*values: int) -> bytes:
    return struct.pack(f"{len(values)}q", *values)


def divisor(value: int) -> bytes:
    shift = 31 + (value - 1).bit_length()
    return struct.pack(
        "qII", value, *((divide_up(1 << shift, value), shift) if 0 < value < 2**31 else (0, 0))
    )


def nest(along: Sequence[Loop], across: Sequence[Loop]) -> bytes:
    loops = [divisor(extent) + integers(*strides) for extent, *strides in (*along, *across)]
    return integers(len(along), len(loops)) + b"".join(loops).ljust(MAX_LOOPS * len(loops[0]), b"\0")


class Teams(NamedTuple):
    """See native/cuda/team.h."""

    spacing: int
    size: int

    @property
    def slabs(self) -> int:
        return BLOCK_THREADS // (self.spacing * self.size)

    def encode(self) -> bytes:
        return divisor(self.spacing) + divisor(self.size) + integers(self.slabs)
