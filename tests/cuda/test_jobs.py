"""Launch planning at sizes that are never allocated."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import F16

import accarray as xp
from accarray._backends.cuda import jobs


def dense_strides(shape, itemsize=2):
    return [itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


@given(
    st.lists(st.sampled_from([1, 3, 8_192, 2**18 + 1, 2**31 + 1, 2**32 + 5]), min_size=1, max_size=3),
    st.integers(0, 7),
)
def test_teams_cover_every_element_with_little_workspace(shape, axes):
    while math.prod(shape) > 2**46:
        shape.pop()
    axes %= 2 ** len(shape)
    plan = jobs.Plan(shape, [dense_strides(shape), None, None, None], axes)
    teams = jobs.form_teams(plan, 8)
    along_pack, across_pack = (8, 1) if teams.packs_along else (1, 8)
    assert jobs.count_units(plan.along) * jobs.count_units(plan.across) == math.prod(shape)
    assert teams.pieces * teams.piece_steps * teams.team >= jobs.count_units(plan.along, along_pack)
    assert teams.groups * (jobs.BLOCK_THREADS // teams.team) >= jobs.count_units(plan.across, across_pack)
    assert teams.piece_steps <= jobs.MAX_PIECE_STEPS
    assert teams.workspace_bytes <= 2**24 + math.prod(shape) // 100


def test_a_job_keeps_all_64_bits():
    shape = [2**19 + 1, 2**33 + 1]
    plan = jobs.Plan(shape, [[-(2**34 + 2), 2], None, None, None], 0b01, "any")
    (job,) = plan.job([2**60, 0, 0, 0], blocks=2**40)
    assert job["loops"][:2, :2].tolist() == [[2**19 + 1, 2**34 + 2], [2**33 + 1, 2]]
    assert (job["data"][0], job["blocks"]) == (2**60 - 2**19 * (2**34 + 2), 2**40)


class Unallocated:
    """Has the attributes of a dense array, and no memory."""

    def __init__(self, shape, dtype, like=None):
        self.shape, self.dtype, self.itemsize, self.size = (
            tuple(shape),
            dtype,
            dtype.itemsize,
            math.prod(shape),
        )
        self.strides, self.data, self.ptr = dense_strides(shape, dtype.itemsize), self, 4_096


@pytest.mark.parametrize(
    ("shape", "entry", "blocks"),
    [
        ((2**18 + 1, 8_192), "sort", 2**18 + 1),
        ((2**32 + 1, 8_192), "sort", 2**32 + 1),
        ((2**31 + 1,), "scatter", 2**19 + 1),
        ((3, 2**32 + 1), "scatter", 3 * (2**20 + 1)),
    ],
)
def test_sorts_past_2_31_elements_launch_every_block(shape, entry, blocks, monkeypatch):
    kernels, launched = xp.asarray(0, device="cuda").device._backend, {}
    monkeypatch.setattr(kernels, "_empty", Unallocated)
    monkeypatch.setattr(kernels, "_launch", lambda _, entry, job: launched.update({entry: job.copy()[0]}))
    kernels.sort(Unallocated(shape, F16), len(shape) - 1, False, F16)
    assert launched[entry]["blocks"] == blocks
    assert launched[entry]["loops"][:2, 0].tolist() == [shape[-1], math.prod(shape[:-1])]
