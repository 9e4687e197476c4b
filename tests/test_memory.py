"""Operations make no widened or contiguous copy of their input, leak nothing, and survive a memory cap."""

import contextlib
import gc
import subprocess
import sys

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
line = xp.asarray(np.full(2**24, 0.5, np.float16))
square, tall = xp.reshape(line, (4096, -1)), xp.reshape(line, (-1, 8))
for call in {calls!r}:
    eval(call)  # Code, tables and BLAS's buffers are loaded once.
    open("/proc/self/clear_refs", "w").write("5")
    before = kilobytes("VmRSS")
    result = np.asarray(eval(call))
    print(kilobytes("VmHWM") - before - result.nbytes // 1024)
    del result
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
def test_extra_memory_is_small_beside_the_input():
    program = PROGRAM.format(calls=list(BUDGETS))
    used = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120).split()
    assert {call: int(n) for call, n in zip(BUDGETS, used, strict=True) if int(n) > BUDGETS[call]} == {}


def test_calls_leak_no_references():
    values = np.ones((2, 3), ml_dtypes.bfloat16)
    x = xp.asarray(values)

    class Foreign:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    def counts_after(rounds):
        for _ in range(rounds):
            xp.sum(x), xp.sort(x), xp.exp(x), xp.cumulative_sum(x, axis=0, include_initial=True)
            xp.from_dlpack(Foreign()).__imul__(x[0])
            with contextlib.suppress(ValueError):
                x + x.T
        gc.collect()
        return np.array([sys.getrefcount(values), sys.getrefcount(values.dtype), sys.getallocatedblocks()])

    before = counts_after(100)
    assert (counts_after(5_000) - before < [1, 1, 500]).all()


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
