"""Launch planning, at sizes that are never allocated."""

import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import F16

from accarray._backends.cuda import jobs, maps, reductions, scans, sorts

SHAPES = st.lists(
    st.sampled_from([1, 3, 130, 8_192, 2**18 + 1, 2**31 + 1, 2**32 + 5]), min_size=3, max_size=3
).filter(lambda shape: math.prod(shape) <= 2**46)


def dense_strides(shape):
    return tuple(2 * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@given(st.integers(1, 2**31 - 1), st.integers(0, 2**31 - 1))
def test_a_reciprocal_divides_exactly(value, dividend):
    _, reciprocal, shift = struct.unpack("qII", jobs.divisor(value))
    multiple = (2**31 - 1) // value * value
    for each in (dividend, multiple, multiple - 1, 2**31 - 1):
        assert each * reciprocal >> shift == each // value


@given(SHAPES, st.integers(0, 7))
def test_a_reduction_covers_every_element_with_little_workspace(shape, axes):
    strides = dense_strides(shape)
    along, across, _ = jobs.plan_loops(shape, [strides, strides, None, None], axes, "any")
    loads = reductions.choose_loads(along, across, 2, [0, 0])
    cuts = reductions.cut(along, across, loads)
    assert jobs.count_iterations(along) * cuts.lines == math.prod(shape)
    assert cuts.groups * cuts.teams.slabs * cuts.teams.spacing * loads.abreast >= cuts.lines
    assert cuts.loop_chunks * cuts.width * loads.batch >= along[0][0] // loads.along
    assert cuts.pieces * cuts.piece_chunks >= cuts.loop_chunks * jobs.count_iterations(along[1:])
    assert cuts.piece_chunks <= jobs.MAX_PIECE_STEPS * cuts.teams.size // cuts.width
    assert (cuts.pieces - 1) * cuts.lines * jobs.STATE_BYTES <= 2**25 + math.prod(shape) // 100


@given(SHAPES)
def test_a_scan_has_little_workspace(shape):
    assert scans.plan("sum", F16, *shape).workspace_bytes <= 2**25 + math.prod(shape) // 100


def test_a_plan_keeps_all_64_bits():
    shape = (2**19 + 1, 2**33 + 1)
    x = F16, (-(2**34 + 2), 2), 0
    plan = reductions.plan("sum", F16, F16, shape, 0b01, False, x, x)
    assert plan.start[0] == -(2**19) * (2**34 + 2)
    assert jobs.divisor(2**19 + 1) + jobs.integers(2**34 + 2) in plan.launches[0].layout
    assert jobs.divisor(2**33 + 1) + jobs.integers(2) in plan.launches[0].layout


@pytest.mark.parametrize(
    ("count", "stride", "index"), [(2**20, 4, "i32"), (2**20, 2**11, "i64"), (2**31, 0, "i64")]
)
def test_offsets_are_32_bit_only_where_all_fit(count, stride, index):
    launch = maps.plan(maps.CONVERT, True, (F16, (count,), (2,)), (F16, (count,), (stride,)))
    assert f"Strided<{index}" in launch.program.struct


@pytest.mark.parametrize("lines", [2**18 + 1, 2**32 + 1])
def test_a_sort_of_more_than_2_31_elements_in_rows_has_a_block_for_each(lines):
    assert sorts.plan_in_block(F16, False, lines, 8_192, 32).blocks == lines


@pytest.mark.parametrize(("length", "index"), [(2**31 + 1, "uint32"), (2**32 + 1, "uint64")])
def test_indices_between_passes_hold_every_place(length, index):
    assert sorts.plan_radix_pass(F16, True, 3, length)[2] == index
