"""Chooses, plans and launches the sorts of native/cuda."""

import cupy
import numpy as np

from .. import Data, Storage
from . import maps, scans
from .gpu import INT64, Gpu, address, empty
from .jobs import ENOUGH_BLOCKS, Launch, divide_up, divisor, integers, planned_once, power_of_two_above
from .programs import BLOCK_THREADS, Program, template

LONGEST_RANK_SORT = 64
# From here, a line is long beside the table of 65,536 counts that it needs.
SHORTEST_COUNTING_SORT = 2**18
# Items for each thread.
RANK_ROUNDS, RADIX_ROUNDS = 8, 16
# Left to itself, the compiler gives a radix sort so many registers that only one or two blocks fit.
RESIDENT_BLOCKS = 3
# Elements for each block that writes counted keys, and for each warp that copies ties.
FILL_PIECE, TIES_PIECE = 2**14, 2**12
DIGITS, KEYS = 2**8, 2**16
# The blocks that split the keys among them, where shared memory has room for that many 4-byte counts.
SHARES = 4


def _layout(lines: int, length: int, block_lines: int = 1, piece_length: int = 0) -> bytes:
    pieces = divide_up(length, piece_length or length)
    of_lines = integers(lines) + divisor(length) + integers(block_lines)
    return of_lines + divisor(pieces) + integers(piece_length)


def _piece_length(lines: int, length: int, blocks: int, least: int) -> int:
    """A multiple of `least` that makes about that many blocks, and that 32 bits can count."""
    return min(2**30, least * divide_up(length, least * max(1, blocks // lines)))


def longest_block_sort(dtype: Storage) -> int:
    """As many keys as 32 KB of shared memory hold, where a narrow key takes 4 bytes."""
    return BLOCK_THREADS * (32 if dtype.itemsize < 8 else 16)


@planned_once
def plan_in_block(dtype: Storage, gives_indices: bool, lines: int, length: int, warp_width: int) -> Launch:
    if length <= LONGEST_RANK_SORT:
        program = Program("rank_sort", template("RankSort", dtype, gives_indices, RANK_ROUNDS), ("sort",))
        block_lines = RANK_ROUNDS * BLOCK_THREADS // length
    else:
        team = min(BLOCK_THREADS, max(warp_width, power_of_two_above(divide_up(length, RADIX_ROUNDS))))
        rounds, block_lines = 4 * divide_up(length, 4 * team), BLOCK_THREADS // team
        struct = template("BlockSort", dtype, gives_indices, rounds)
        program = Program("radix_sort", struct, ("sort",), RESIDENT_BLOCKS if rounds <= RADIX_ROUNDS else 2)
    return Launch(program, "sort", divide_up(lines, block_lines), _layout(lines, length, block_lines))


@planned_once
def plan_radix_pass(
    dtype: Storage, gives_indices: bool, lines: int, length: int
) -> tuple[Launch, Launch, Storage]:
    """The two launches, and the dtype of indices between passes."""
    index = np.dtype(np.uint32 if length <= 2**32 - 2**12 else np.uint64)
    struct = template("RadixPass", dtype, gives_indices, index, RADIX_ROUNDS)
    program = Program("radix_sort", struct, ("count", "scatter"), RESIDENT_BLOCKS)
    piece_length = _piece_length(lines, length, 2 * ENOUGH_BLOCKS, RADIX_ROUNDS * BLOCK_THREADS)
    blocks, layout = lines * divide_up(length, piece_length), _layout(lines, length, 1, piece_length)
    return Launch(program, "count", blocks, layout), Launch(program, "scatter", blocks, layout), index


@planned_once
def plan_counting(
    dtype: Storage, lines: int, length: int, warp_width: int, shared_bytes: int
) -> dict[str, Launch]:
    shares = SHARES if shared_bytes > 4 * KEYS // SHARES else 2 * SHARES
    entries = ("count", "fill", "count_ties", "place_ties")[: 2 if dtype.kind in "iu" else 4]
    program = Program("counting_sort", template("CountingSort", dtype, shares), entries)

    def launch(entry: str, blocks: int, piece_length: int, counts: int = 0) -> Launch:
        return Launch(program, entry, blocks, _layout(lines, length, 1, piece_length), 4 * counts)

    piece_length = _piece_length(lines, length, ENOUGH_BLOCKS // shares, KEYS)
    tie_blocks = divide_up(lines * divide_up(length, TIES_PIECE) * warp_width, BLOCK_THREADS)
    launches = [
        launch("count", lines * divide_up(length, piece_length) * shares, piece_length, KEYS // shares + 1),
        launch("fill", divide_up(lines * length, FILL_PIECE), FILL_PIECE),
        *(launch(entry, tie_blocks, TIES_PIECE) for entry in entries[2:]),
    ]
    return {each.entry: each for each in launches}


def _numbers(descending: bool, shift: int = 0) -> tuple[float, ...]:
    return descending, shift, 0, 0, 0, 0, 0, 0


def _radix_sort(gpu: Gpu, rows: Data, lines: int, length: int, descending: bool, gives_indices: bool) -> Data:
    count, scatter, index = plan_radix_pass(rows.dtype, gives_indices, lines, length)
    counts = empty((lines, DIGITS * count.blocks // lines), INT64)
    values: Data | None = rows
    indices = None
    for byte in range(rows.itemsize):
        gives_result = gives_indices and byte + 1 == rows.itemsize
        moved_values = None if gives_result else empty(rows.shape, rows.dtype)
        moved_indices = empty(rows.shape, INT64 if gives_result else index) if gives_indices else None
        addresses = [address(each) for each in (values, indices, moved_indices, moved_values)]
        gpu.launch(count, (*addresses, address(counts)), _numbers(descending, 8 * byte))
        ends = scans.scan(gpu, "sum", counts, 1, INT64)
        gpu.launch(scatter, (*addresses, address(ends)), _numbers(descending, 8 * byte))
        values, indices = moved_values, moved_indices
    return indices if gives_indices else values  # type: ignore[return-value]


def _counting_sort(gpu: Gpu, rows: Data, lines: int, length: int, descending: bool) -> Data:
    launches = plan_counting(rows.dtype, lines, length, gpu.warp_width, gpu.shared_bytes)
    numbers = _numbers(descending)
    counts, out = cupy.zeros(lines * KEYS, INT64), empty(rows.shape, rows.dtype)
    gpu.launch(launches["count"], (address(rows), address(counts), 0, 0, 0), numbers)
    ends = scans.scan(gpu, "sum", counts, 0, INT64)
    addresses = address(rows), address(ends), 0, address(out)
    gpu.launch(launches["fill"], (*addresses, 0), numbers)
    if "count_ties" in launches:
        ties = empty((2 * lines, divide_up(length, TIES_PIECE)), INT64)
        gpu.launch(launches["count_ties"], (*addresses, address(ties)), numbers)
        tie_ends = scans.scan(gpu, "sum", ties, 1, INT64)
        gpu.launch(launches["place_ties"], (*addresses, address(tie_ends)), numbers)
    return out


def _sort_rows(gpu: Gpu, rows: Data, descending: bool, gives_indices: bool) -> Data:
    length = rows.shape[-1]
    lines = rows.size // length
    if length <= longest_block_sort(rows.dtype):
        out = empty(rows.shape, INT64 if gives_indices else rows.dtype)
        launch = plan_in_block(rows.dtype, gives_indices, lines, length, gpu.warp_width)
        gpu.launch(launch, (address(rows), 0, address(out), address(out), 0), _numbers(descending))
        return out
    if rows.itemsize == 2 and length >= SHORTEST_COUNTING_SORT and not gives_indices:
        return _counting_sort(gpu, rows, lines, length, descending)
    return _radix_sort(gpu, rows, lines, length, descending, gives_indices)


def sort(gpu: Gpu, x: Data, axis: int, descending: bool, gives_indices: bool) -> Data:
    """The kernels sort dense rows, so the result has that axis innermost in memory."""
    if x.size == 0:
        return empty(x.shape, INT64 if gives_indices else x.dtype)
    is_last = axis == x.ndim - 1
    rows = x if is_last else x.swapaxes(axis, -1)
    if not rows.flags.c_contiguous:
        rows = maps.assign(gpu, empty(rows.shape, rows.dtype), rows)
    ordered = _sort_rows(gpu, rows, descending, gives_indices)
    return ordered if is_last else ordered.swapaxes(axis, -1)
