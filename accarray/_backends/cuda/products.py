"""Matrix products of halves on tensor cores, through cuBLAS."""

import math
from typing import NamedTuple

import cupy
import numpy as np

from .. import Data
from . import maps, reductions
from .gpu import Gpu, address, empty
from .jobs import Extents, count_iterations, divide_up, plan_loops

# A tensor core truncates its float32 sum at each step, and the bias grows with the depth. So deep products
# are cut into slices, whose float32 results are summed wide. Slices also give a small result enough blocks.
DEEPEST_SLICE, SHALLOWEST_SLICE = 2**14, 2**11
ENOUGH_RESULTS = 2**22

FLOAT32 = np.dtype(np.float32)
_ONE, _ZERO = np.ones(1, FLOAT32), np.zeros(1, FLOAT32)
_WITHOUT_BFLOAT16 = ("sm_70", "sm_72", "sm_75")
# From library_types.h and cublas_api.h. CuPy does not name them all.
_DATA_TYPES = {"float32": 0, "float16": 2, "bfloat16": 14}
_COMPUTE_32F, _DEFAULT_ALGORITHM, _DISALLOW_REDUCED_PRECISION_REDUCTION = 68, -1, 16


class Matrices(NamedTuple):
    """How cuBLAS finds the elements of each matrix of a stack."""

    is_transposed: bool
    leading: int


def has_product_for(gpu: Gpu, a: Data, b: Data) -> bool:
    """cuBLAS counts in 32 bits."""
    extents = (*a.shape[-2:], b.shape[-1], math.prod(a.shape[:-2]) * math.prod(b.shape[:-2]))
    is_supported = gpu.architecture not in _WITHOUT_BFLOAT16 or "bfloat16" not in (a.dtype.name, b.dtype.name)
    return is_supported and min(extents) > 0 and max(extents) < 2**31


def _matrices(x: Data) -> Matrices | None:
    for is_transposed, (slow, fast) in enumerate([(-2, -1), (-1, -2)]):
        leading = x.strides[slow] // x.itemsize if x.shape[slow] > 1 else x.shape[fast]
        if (x.strides[fast] == x.itemsize or x.shape[fast] == 1) and x.shape[fast] <= leading < 2**31:
            return Matrices(bool(is_transposed), leading)
    return None


def _stack_step(x: Data, batch: Extents) -> int | None:
    """The bytes from each matrix to the next, if they are always the same."""
    if not batch:
        return 0
    order = tuple(math.prod(batch[axis + 1 :]) for axis in range(len(batch)))
    strides = maps.broadcast_strides(x.shape[:-2], x.strides[:-2], batch)
    _, loops, _ = plan_loops(batch, [strides, None, None, order], 0, "output")
    return loops[0][1] if loops[0][0] == count_iterations(loops) and loops[0][1] >= 0 else None


def _for_cublas(gpu: Gpu, x: Data, batch: Extents) -> tuple[Data, Matrices, int]:
    matrices, step = _matrices(x), _stack_step(x, batch)
    if matrices is not None and step is not None:
        return x, matrices, step
    shape = x.shape if step == 0 else (*batch, *x.shape[-2:])
    return _for_cublas(gpu, maps.assign(gpu, empty(shape, x.dtype), x), batch)


def product(gpu: Gpu, a: Data, b: Data) -> Data:
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    (a, of_a, a_step), (b, of_b, b_step) = _for_cublas(gpu, a, batch), _for_cublas(gpu, b, batch)
    (rows, depth), columns, stack = a.shape[-2:], b.shape[-1], math.prod(batch)
    wanted = min(ENOUGH_RESULTS // (stack * rows * columns), depth // SHALLOWEST_SLICE)
    slices = max(wanted, divide_up(depth, DEEPEST_SLICE))
    slice_depth = 64 * divide_up(depth, 64 * slices)  # So that each slice is as aligned as the first.
    whole, rest = divmod(depth, slice_depth)
    slices = whole + (rest > 0)
    shape = (*batch, rows, columns)
    out = empty(shape, a.dtype) if slices == 1 else empty((slices, *shape), FLOAT32)
    starts = np.array([address(a), address(b), address(out)])
    stack_steps = np.array([a_step, b_step, rows * columns * out.itemsize])
    slice_steps = np.array([slice_depth * a.strides[-1], slice_depth * b.strides[-2], stack * stack_steps[2]])
    cublas, handle = cupy.cuda.cublas, cupy.cuda.device.get_cublas_handle()

    def multiply(places: Data, steps: Data, count: int, terms: int) -> None:
        (at_a, at_b, at_out), (step_a, step_b, step_out) = places.tolist(), steps.tolist()
        kind = _DATA_TYPES[a.dtype.name]
        # cuBLAS has columns where we have rows, so it is asked for the transpose.
        cublas.gemmStridedBatchedEx(
            *(handle, of_b.is_transposed, of_a.is_transposed, columns, rows, terms, _ONE.ctypes.data),
            *(at_b, kind, of_b.leading, step_b // 2),
            *(at_a, kind, of_a.leading, step_a // 2),
            *(_ZERO.ctypes.data, at_out, _DATA_TYPES[out.dtype.name], columns, step_out // out.itemsize),
            *(count, _COMPUTE_32F, _DEFAULT_ALGORITHM),
        )

    mode = cublas.getMathMode(handle)
    cublas.setMathMode(handle, _DISALLOW_REDUCED_PRECISION_REDUCTION)
    try:
        # One call takes the longer of the two loops.
        if whole > stack:
            for i in range(stack):
                multiply(starts + i * stack_steps, slice_steps, whole, slice_depth)
        else:
            for i in range(whole):
                multiply(starts + i * slice_steps, stack_steps, stack, slice_depth)
        if rest:
            multiply(starts + whole * slice_steps, stack_steps, stack, rest)
    finally:
        cublas.setMathMode(handle, mode)
    return out if slices == 1 else reductions.reduce(gpu, "sum", out, 1, False, FLOAT32, a.dtype)
