"""What accarray calls of cuBLAS, on the host's memory. A handle is the index of a GPU."""

import collections
import ctypes

import ml_dtypes
import numpy as np

DTYPES = {0: np.dtype(np.float32), 2: np.dtype(np.float16), 14: np.dtype(ml_dtypes.bfloat16)}
modes = collections.defaultdict(int)
getMathMode, setMathMode = modes.__getitem__, modes.__setitem__


def stack(count, rows, columns, is_transposed, address, kind, leading, step):
    """Matrices that are stored by columns."""
    if is_transposed:
        return stack(count, columns, rows, False, address, kind, leading, step).mT
    assert 0 < rows <= leading < 2**31
    size = DTYPES[kind].itemsize
    memory = (ctypes.c_char * (((count - 1) * step + (columns - 1) * leading + rows) * size)).from_address(
        address
    )
    return np.ndarray((count, rows, columns), DTYPES[kind], memory, 0, (step * size, size, leading * size))


def gemmStridedBatchedEx(handle, transposes_a, transposes_b, m, n, k, alpha, *rest):
    of_a, of_b, beta, of_c, (count, compute_type, _) = rest[:4], rest[4:8], rest[8], rest[9:13], rest[13:]
    assert (compute_type, modes[handle]) == (68, 16), "sums may be narrower than float32"
    assert [ctypes.c_float.from_address(number).value for number in (alpha, beta)] == [1, 0]
    a, b = stack(count, m, k, transposes_a, *of_a), stack(count, k, n, transposes_b, *of_b)
    with np.errstate(all="ignore"):
        stack(count, m, n, False, *of_c)[...] = a.astype(np.float32) @ b.astype(np.float32)
