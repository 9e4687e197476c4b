"""Plans launches from shapes and strides alone, and writes the Job of native/cuda/job.h."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import _accarray
import numpy as np

from .. import Data

BLOCK_THREADS = 256
MAX_GRID = 2**20
# Enough to fill the largest GPU. It is no property of the one at hand, so that all give the same bits.
ENOUGH_BLOCKS = 1024
# A longer run of float64 additions could pass the error bound of a float32 result.
MAX_PIECE_STEPS = 2**20
STATE_BYTES = 48

JOB = np.dtype(
    [
        ("data", np.uint64, 4),
        ("workspace", np.uint64),
        *(
            (name, np.int64)
            for name in ("blocks", "team", "pieces", "piece_steps", "along_rank", "across_rank")
        ),
        ("numbers", np.float64, 8),
        ("loops", np.int64, (66, 5)),
    ]
)

# An extent, then a stride in bytes for each of the four slots.
Loop = Sequence[int]
Strides = Sequence[int]


def divide_up(n: int, divisor: int) -> int:
    return -(-n // divisor)


def power_of_two_above(n: int) -> int:
    """The least power of two that is at least n."""
    return 1 << max(n - 1, 0).bit_length()


def count_units(loops: Sequence[Loop], pack: int = 1) -> int:
    return divide_up(loops[0][0], pack) * math.prod(loop[0] for loop in loops[1:])


def pack_size(itemsize: int) -> int:
    """At least 16 bytes, and enough elements to share out the cost of finding them."""
    return max(4, 16 // itemsize)


class Plan:
    """The loops along some axes and across the rest, from the planner that the CPU uses."""

    def __init__(
        self, shape: Sequence[int], strides: Sequence[Strides | None], axes: int, order: str = "fixed"
    ) -> None:
        filled = [[0] * len(shape) if each is None else each for each in strides]
        self.along, self.across, self.start = _accarray.plan(shape, filled, axes, order)

    def job(
        self, addresses: Sequence[int], workspace: int = 0, numbers: Sequence[float] = (), **counts: int
    ) -> Data:
        job = np.zeros(1, JOB)
        job["data"] = [
            address and address + start for address, start in zip(addresses, self.start, strict=True)
        ]
        job["workspace"], job["along_rank"], job["across_rank"] = workspace, len(self.along), len(self.across)
        job["numbers"][0, : len(numbers)] = numbers
        job["loops"][0, : len(self.along) + len(self.across)] = self.along + self.across
        for name, count in counts.items():
            job[name] = count
        return job


@dataclass(frozen=True)
class Teams:
    """How the lines of a reduction or scan are shared out. See Team in native/cuda/warp.h."""

    packs_along: bool
    team: int
    groups: int  # Blocks for each piece.
    pieces: int
    piece_steps: int
    states: int  # For each piece.

    @property
    def counts(self) -> dict[str, int]:
        return {
            "blocks": self.groups * self.pieces,
            "team": self.team,
            "pieces": self.pieces,
            "piece_steps": self.piece_steps,
        }

    @property
    def workspace_bytes(self) -> int:
        return self.pieces * self.states * STATE_BYTES if self.pieces > 1 else 0


def form_teams(plan: Plan, pack: int) -> Teams:
    def distance(loop: Loop) -> float:
        return abs(loop[1]) or math.inf

    packs_along = plan.across[0][0] == 1 or distance(plan.along[0]) < distance(plan.across[0])
    lines = 1 if packs_along else pack
    along_units, across_units = count_units(plan.along, pack // lines), count_units(plan.across, lines)
    side_by_side = 1 if packs_along else min(32, power_of_two_above(across_units))
    # Each thread gets a few steps, which pay for combining the team's states.
    team = min(BLOCK_THREADS // side_by_side, power_of_two_above(along_units // 4))
    groups, steps = divide_up(across_units, BLOCK_THREADS // team), max(1, divide_up(along_units, team))
    pieces = max(min(ENOUGH_BLOCKS // groups, steps // 8), divide_up(steps, MAX_PIECE_STEPS))
    piece_steps = divide_up(steps, pieces)
    return Teams(packs_along, team, groups, divide_up(steps, piece_steps), piece_steps, across_units * lines)
