"""Plans and launches the reductions of native/cuda/reduce.h."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .. import Data, Storage
from .gpu import Gpu, address, empty, workspace
from .jobs import (
    ABREAST_BYTES,
    BATCH_BYTES,
    ENOUGH_BLOCKS,
    MAX_PIECE_STEPS,
    PACK_BYTES,
    STATE_BYTES,
    Extents,
    Launch,
    Loop,
    Teams,
    count_iterations,
    divide_up,
    divisor,
    integers,
    nest,
    plan_loops,
    planned_once,
    power_of_two_above,
)
from .maps import broadcast_strides
from .programs import BLOCK_THREADS, Program, operator, template

# Neighbouring threads should read a few whole cache lines: so many lie across wide rows, or along a line.
WIDE_SPACING, LEAST_TEAM = 128, 16

# The dtype and strides of an array, and its address modulo PACK_BYTES.
type Input = tuple[Storage, Extents, int]


class Loads(NamedTuple):
    """What a thread reads at once. See Reduce in the header."""

    along: int
    abreast: int
    batch: int


class Cuts(NamedTuple):
    """How the lines are shared out. See ReduceJob in the header."""

    teams: Teams
    groups: int
    lines: int
    pieces: int
    width: int = 1
    loop_chunks: int = 1
    piece_chunks: int = 0
    line_chunks: int = 0

    def encode(self) -> bytes:
        return b"".join([
            self.teams.encode(),
            divisor(self.groups),
            integers(self.lines, self.pieces),
            divisor(self.width),
            divisor(self.loop_chunks),
            integers(self.teams.size // self.width, self.piece_chunks, self.line_chunks),
        ])  # fmt: skip


class Plan(NamedTuple):
    shape: Extents
    launches: tuple[Launch, ...] = ()
    start: Sequence[int] = ()
    length: int = 0
    workspace_bytes: int = 0


def runs_along(along: Sequence[Loop], across: Sequence[Loop]) -> bool:
    """Whether memory follows the lines, rather than crossing them."""
    return across[0][0] == 1 or (abs(along[0][1]) or math.inf) < (abs(across[0][1]) or math.inf)


def choose_loads(along: Sequence[Loop], across: Sequence[Loop], size: int, skews: Sequence[int]) -> Loads:
    """For two arrays of one item size, whose first elements are `skews` bytes past an aligned address."""
    loops, pack = [*along, *across], min(8, PACK_BYTES // size)
    if runs_along(along, across):
        are_in_step = skews[0] % PACK_BYTES == skews[1] % PACK_BYTES and all(
            loop[1] == loop[2] for loop in loops
        )
        if are_in_step and along[0][1] == size and along[0][0] >= 4 * pack:
            return Loads(pack, 1, 4)
    elif size < ABREAST_BYTES and across[0][1] == across[0][2] == size:
        outer_strides = [stride for loop in loops if loop is not across[0] for stride in loop[1:3]]
        if math.gcd(across[0][0] * size, *skews, *outer_strides) % ABREAST_BYTES == 0:
            return Loads(1, ABREAST_BYTES // size, BATCH_BYTES // ABREAST_BYTES)
    return Loads(1, 1, min(16, BATCH_BYTES // size))


def cut(along: Sequence[Loop], across: Sequence[Loop], loads: Loads) -> Cuts:
    lines, loops = count_iterations(across), count_iterations(along[1:])
    units, batches = lines // loads.abreast, max(1, divide_up(along[0][0] // loads.along, loads.batch))
    if runs_along(along, across):
        wanted = max(LEAST_TEAM, ENOUGH_BLOCKS * BLOCK_THREADS // units)
        teams = Teams(1, power_of_two_above(min(wanted, BLOCK_THREADS, batches * loops)))
        width = min(teams.size, power_of_two_above(batches))
    else:
        spacing = min(across[0][0] // loads.abreast, WIDE_SPACING if units >= 4 * WIDE_SPACING else 32)
        teams = Teams(spacing, max(1, min(BLOCK_THREADS // spacing, batches * loops)))
        width = teams.size if loops == 1 or batches >= 4 * teams.size else 1
    groups, depth = divide_up(units, teams.spacing * teams.slabs), teams.size // width
    loop_chunks = divide_up(batches, width)
    steps = max(1, divide_up(loop_chunks * loops, depth))
    pieces = max(min(ENOUGH_BLOCKS // groups, steps // 2), divide_up(steps, MAX_PIECE_STEPS))
    piece_steps = divide_up(steps, pieces)
    pieces = divide_up(steps, piece_steps)
    return Cuts(teams, groups, lines, pieces, width, loop_chunks, piece_steps * depth, loop_chunks * loops)


def cut_for_merging(cuts: Cuts) -> Cuts:
    size = min(BLOCK_THREADS, power_of_two_above(cuts.pieces // 4))
    spacing = min(BLOCK_THREADS // size, cuts.lines)
    teams = Teams(spacing, size)
    return Cuts(teams, divide_up(cuts.lines, spacing * teams.slabs), cuts.lines, cuts.pieces)


@planned_once
def plan(
    name: str,
    via: Storage,
    dtype: Storage,
    shape: Extents,
    axes: int,
    keepdims: bool,
    first: Input,
    second: Input,
) -> Plan:
    kept = tuple(1 if axes >> axis & 1 else extent for axis, extent in enumerate(shape))
    result = kept if keepdims else tuple(extent for axis, extent in enumerate(shape) if not axes >> axis & 1)
    if 0 in kept:
        return Plan(result)
    dense = tuple(dtype.itemsize * math.prod(kept[axis + 1 :]) for axis in range(len(kept)))
    strides = [first[1], second[1], None, broadcast_strides(kept, dense, shape)]
    along, across, start = plan_loops(shape, strides, axes, "positional" if name.startswith("arg") else "any")
    if first[0].itemsize == second[0].itemsize:
        loads = choose_loads(along, across, first[0].itemsize, [first[2] + start[0], second[2] + start[1]])
    else:
        loads = Loads(1, 1, 8)
    cuts, loops = cut(along, across, loads), nest(along, across)
    struct = template("Reduce", operator(name), via, dtype, *loads, first[0], second[0])
    program = Program("reduce", struct, ("reduce", "merge"))
    launches = [Launch(program, "reduce", cuts.groups * cuts.pieces, cuts.encode() + loops)]
    if cuts.pieces > 1:
        merging = cut_for_merging(cuts)
        launches.append(Launch(program, "merge", merging.groups, merging.encode() + loops))
    states = cuts.pieces * cuts.lines if cuts.pieces > 1 else 0
    return Plan(result, tuple(launches), start, count_iterations(along), states * STATE_BYTES)


def reduce(
    gpu: Gpu,
    name: str,
    x: Data,
    axes: int,
    keepdims: bool,
    via: Storage,
    dtype: Storage,
    parameter: float = 0.0,
    other: Data | None = None,
) -> Data:
    at = other_at = address(x)
    first = second = x.dtype, x.strides, at % PACK_BYTES
    if other is not None:
        other_at = address(other)
        second = other.dtype, other.strides, other_at % PACK_BYTES
    shape, launches, start, length, workspace_bytes = plan(
        name, via, dtype, x.shape, axes, keepdims, first, second
    )
    out, states = empty(shape, dtype), workspace(workspace_bytes)
    for launch in launches:
        addresses = at + start[0], other_at + start[1], 0, address(out), address(states)
        gpu.launch(launch, addresses, (length, parameter, 0, 0, 0, 0, 0, 0))
    return out
