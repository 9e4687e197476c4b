"""Operations make no widened or contiguous copy of their input, leak nothing, and survive a memory cap."""

import contextlib
import gc
import resource
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import accarray as xp

# Measures the peak of a fresh process, which counts the kernels' own allocations as well as NumPy's.
PROGRAM = """
import re, numpy as np, accarray as xp

def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

xp.set_num_threads(2)
for size in (2**16, 2**24):  # The first loads code and tables, and leaves no freed blocks to hide a copy.
    line = xp.asarray(np.full(size, 0.5, np.float16))
    square, tall = xp.reshape(line, (int(size**0.5), -1)), xp.reshape(line, (-1, 8))
    open("/proc/self/clear_refs", "w").write("5")
    before = kilobytes("VmRSS")
    result = np.asarray({call})
print(kilobytes("VmHWM") - before - result.nbytes // 1024)
"""

# Kilobytes beyond the output, for an input of 32,768. Huge pages can round each array up by 2,048.
BUDGETS = {
    "xp.sum(square, axis=0)": 2_400,
    "xp.sum(line[::2], dtype=xp.float64)": 2_400,
    "xp.var(tall.T, axis=1)": 2_400,
    "xp.cumulative_sum(line)": 4_400,
    "xp.cumulative_sum(tall, axis=1, dtype=xp.float32)": 4_400,
    "xp.logcumsumexp(square, axis=0)": 4_400,
    "xp.sort(line)": 4_400,
    "xp.exp(square.T)": 4_400,
    "xp.addcmul(square, square.T, square[0], value=0.1)": 4_400,
    "line**0.3": 4_400,
    "tall.T @ tall": 20_000,
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("call", BUDGETS)
def test_extra_memory_is_small_beside_the_input(call):
    program = PROGRAM.format(call=call)
    assert int(subprocess.check_output([sys.executable, "-c", program], timeout=120)) <= BUDGETS[call]


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_freed_results_are_kept_only_up_to_a_limit():
    x, before = xp.ones(1, dtype=xp.uint8), resident_megabytes()
    results = [xp.broadcast_to(x, (n * 2**20,)) + 1 for n in (300, *range(35, 45))]
    assert resident_megabytes() - before > 400
    del results
    assert resident_megabytes() - before < 270


def test_a_reused_block_belongs_to_one_array():
    x = xp.zeros(2**17)
    results = [x + i for i in range(40)][::3] + [x + i for i in range(40, 60)]
    assert [(float(xp.min(each)), float(xp.max(each))) for each in results] == [
        (i, i) for i in (*range(0, 40, 3), *range(40, 60))
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_calls_leak_nothing():
    values = np.ones((2, 3), ml_dtypes.bfloat16)
    x = xp.asarray(values)

    class Foreign:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    def counts_after(rounds):
        for _ in range(rounds):
            xp.sum(x), xp.sort(x), xp.sin(x), xp.cumulative_sum(x, axis=0, include_initial=True)
            xp.cumulative_sum(x, axis=1), xp.mean(x, axis=-1, keepdims=True)
            xp.take_along_axis(x, (x > 0.5).astype(xp.int8) * 2)
            xp.from_dlpack(Foreign()).__imul__(x[0])
            with contextlib.suppress(ValueError):
                x + x.T
        gc.collect()
        counts = [sys.getrefcount(each) for each in (values, values.dtype, x, x.dtype, x.device, xp.Array)]
        return np.array([*counts, sys.getallocatedblocks(), resident_megabytes()])

    before = counts_after(100)
    assert (counts_after(100_000) - before < [1] * 6 + [500, 1]).all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_memory_cap_raises_and_the_next_call_works():
    program = """
import resource, accarray as xp
x = xp.broadcast_to(xp.ones(1, dtype=xp.float32), (2**26,))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28 + 2**25,) * 2)
xp.set_num_threads(2)
# The output of the first is too large. That of the second fits, but its working memory does not.
for function in (xp.argsort, xp.sort):
    try:
        function(x)
    except MemoryError:
        print(float(xp.mean(x)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120) == "1.0\n1.0\n"
