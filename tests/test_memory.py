"""Operations make no widened or contiguous copy of their input."""

import subprocess
import sys

import pytest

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
