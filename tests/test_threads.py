import concurrent.futures
import ctypes
import itertools
import multiprocessing
import os
import platform
import subprocess
import sys
import threading

import _accarray
import numpy as np
import pytest
from oracle import BF16, C64, F16, F32, F64, bits, uniform

import accarray as xp

LARGE = [((1_000_003,), 0), ((700, 1_031), 0), ((700, 1_031), 1), ((70_001, 10), 0), ((3, 200_003), 1)]


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize("dtype", [BF16, F16, F32, F64, C64])
@pytest.mark.parametrize(("shape", "axis"), LARGE)
def test_same_bits_for_every_thread_count(dtype, shape, axis, set_threads):
    x = xp.asarray(uniform(shape, dtype, -1, 1))
    functions = [xp.sum, xp.mean, xp.var, xp.prod, xp.cumulative_sum, xp.cumulative_prod]
    if dtype != C64:
        functions += [xp.sort, xp.argsort, xp.argmax, xp.logcumsumexp]
    results = set()
    for threads in (1, 2, 3, 7):
        set_threads(threads)
        results.add(tuple(bits(function(x, axis=axis)) for function in functions))
    assert len(results) == 1


@pytest.mark.parametrize("shape", [(9_001, 50), (300, 400)])
@pytest.mark.skipif(_accarray.instruction_set() == "baseline", reason="would test BLAS")
def test_a_product_of_halves_has_the_same_bits_for_every_thread_count(shape, set_threads):
    x, results = xp.asarray(uniform(shape, BF16, -1, 1)), set()
    for threads in (1, 2, 7):
        set_threads(threads)
        results.add(bits(x.mT @ x))
    assert len(results) == 1


def work(_=None):
    x = xp.asarray(uniform(400_003, F16))
    return [bits(function(x)) for function in (xp.sum, xp.cumulative_sum, xp.sort)]


def test_python_threads_call_at_once_while_the_thread_count_changes(set_threads):
    expected = work()

    def change_and_work(i):
        set_threads(1 + i % 4)
        return work() == expected

    with concurrent.futures.ThreadPoolExecutor(8) as executor:
        assert all(executor.map(change_and_work, range(32)))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_child_process_has_a_pool_of_its_own(set_threads, method):
    set_threads(3)
    expected = work()
    with multiprocessing.get_context(method).Pool(2) as children:
        assert children.map_async(work, range(2)).get(timeout=60) == [expected] * 2


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_during_a_parallel_call(set_threads):
    set_threads(3)
    expected, x, done = work(), xp.ones(10**7), threading.Event()

    def keep_busy():
        while not done.is_set():
            xp.cumulative_sum(x)

    with concurrent.futures.ThreadPoolExecutor(1) as executor:
        executor.submit(keep_busy)
        try:
            with multiprocessing.get_context("fork").Pool(3) as children:
                assert children.map_async(work, range(3)).get(timeout=60) == [expected] * 3
        finally:
            done.set()


@pytest.mark.parametrize("dtype", [F16, F32, F64])
@pytest.mark.parametrize("shape", [(200_000,), (40, 5_000), (4_000, 50)])
def test_sorting_an_array_that_another_thread_writes_stays_in_bounds(dtype, shape):
    values, done = uniform(shape, dtype), threading.Event()
    versions = [uniform(shape, dtype, -9, 9), np.full(shape, np.nan, dtype), np.full(shape, -0.0, dtype)]

    def keep_writing():
        for version in itertools.cycle(versions):
            values[...] = version
            if done.is_set():
                return

    with concurrent.futures.ThreadPoolExecutor(1) as executor:
        executor.submit(keep_writing)
        try:
            assert {(xp.sort(values).shape, xp.argsort(values).shape) for _ in range(10)} == {(shape, shape)}
        finally:
            done.set()


def test_omp_num_threads_sets_the_default_and_workers_do_not_block_exit():
    code = "import accarray as xp, _accarray; xp.sum(xp.ones(10**6)); print(_accarray.thread_count())"
    result = python(code, OMP_NUM_THREADS="3")
    assert (result.returncode, result.stdout) == (0, "3\n")


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_follows_cpu_affinity():
    code = (
        "import os; os.sched_setaffinity(0, {min(os.sched_getaffinity(0))});"
        "import accarray, _accarray; print(_accarray.thread_count())"
    )
    assert python(code, OMP_NUM_THREADS="").stdout == "1\n"


def test_the_environment_chooses_the_instruction_set():
    code = "import accarray, _accarray; print(_accarray.instruction_set())"
    assert python(code, ACCARRAY_ISA="baseline").stdout == "baseline\n"
    assert "ACCARRAY_ISA is 'mmx'" in python(code, ACCARRAY_ISA="mmx").stderr


@pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() != "x86_64", reason="sets MXCSR through glibc"
)
def test_kernels_ignore_and_keep_the_callers_floating_point_mode():
    libm, tiny = ctypes.CDLL("libm.so.6"), xp.asarray(np.full(200_000, 2.0**-149, F32))
    usual, flushing, after = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(usual)
    flushing[:] = [*usual[:7], usual[7] | 0xE040]  # Flushes subnormals, and rounds towards zero.
    libm.fesetenv(flushing)
    try:
        found = xp.sum(tiny), tiny * 3
        libm.fegetenv(after)
    finally:
        libm.fesetenv(usual)
    assert after[7] & ~0x3F == flushing[7] & ~0x3F
    assert (float(found[0]), float(found[1][-1])) == (200_000 * 2.0**-149, 3 * 2.0**-149)
