"""The emulator finds the faults that it is there to find."""

import shutil

import numpy as np
import pytest
from oracle import F16, assert_close, host, uniform, wide

import accarray as xp
from accarray._backends.cuda import compiler


@pytest.fixture(autouse=True)
def only_without_a_gpu(request):
    if not request.config.is_emulated:
        pytest.skip("the kernels run on a real GPU")


@pytest.mark.parametrize("barrier", ["posted[threadIdx.x] = own;", "read(posted);"])
def test_a_missing_barrier_shows(barrier, tmp_path, monkeypatch):
    for folder in ("shared", "cuda"):
        shutil.copytree(compiler.SOURCES / folder, tmp_path / folder)
    header = tmp_path / "cuda" / "team.h"
    header.write_text(header.read_text().replace(f"{barrier}\n  __syncthreads();", barrier))
    values = uniform(50_000, F16)
    x = xp.asarray(values, device="cuda")
    monkeypatch.setattr(compiler, "SOURCES", tmp_path)
    monkeypatch.setenv("ACCARRAY_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(x.device._backend.gpu, "_kernels", {})
    with pytest.raises(AssertionError, match="wrong"):
        assert_close(xp.cumulative_sum(x), wide(values).cumsum(), F16)


def test_the_stand_in_has_the_limits_of_cupy():
    from emulator.stand_in import cupy

    x = cupy.asarray(np.array([2.0**-140, 1], np.float32))
    assert cupy.sign(x).get().tolist() == [0, 1]
    assert x[cupy.asarray([3])].get().tolist() == [1]
    for refused in (
        lambda: np.asarray(x),
        lambda: cupy.add(x, x.get()),
        lambda: cupy.linalg.cholesky(x, upper=True),
    ):
        with pytest.raises(TypeError):
            refused()
    with pytest.raises(AttributeError):
        cupy.linalg.svdvals(x)


def test_each_gpu_works_whichever_is_current():
    first, second = (xp.arange(5.0, device=f"cuda:{index}") for index in (0, 1))
    assert (xp.sum(xp.sin(second[second > 1]))).device == "cuda:1"
    assert host(first.to_device("cuda:1") + second).tolist() == [0, 2, 4, 6, 8]
    with pytest.raises(ValueError, match="cuda:0 and on cuda:1"):
        first + second
