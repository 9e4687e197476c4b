"""Plans and launches the elementwise kernels of native/cuda/map.h."""

from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np

from .. import Data, Operand, Storage
from .gpu import Gpu, address, empty_like
from .jobs import (
    PACK_BYTES,
    Extents,
    Launch,
    Loop,
    count_iterations,
    divide_up,
    divisor,
    integers,
    nest,
    plan_loops,
    planned_once,
)
from .programs import BLOCK_THREADS, Program, operator, template

DENSE_PACKS = 2  # For each thread and operand.
SCALARS = (int, float, complex)

# The dtype, shape and strides of an array, or None for a scalar.
type Form = tuple[Storage, Extents, Extents] | None
# A struct, and its arguments between the walk and the dtypes of the arrays.
type Kernel = tuple[Any, ...]
CONVERT, LOOK_UP = ("Convert",), ("LookUp",)


def function(name: str, via: Storage) -> Kernel:
    return "Map", operator(name), via


def broadcast_strides(own_shape: Extents, strides: Extents, shape: Extents) -> Extents:
    own = [stride if extent != 1 else 0 for extent, stride in zip(own_shape, strides, strict=True)]
    return (0,) * (len(shape) - len(own_shape)) + tuple(own)


def _walk(
    loops: list[Loop], sizes: dict[int, int], is_aligned: bool, may_transpose: bool
) -> tuple[str, int, bytes]:
    """The walk of native/cuda/walks.h for arrays of these item sizes by slot, its blocks, and its layout."""
    count, widest = count_iterations(loops), max(sizes.values())
    is_dense = len(loops) == 1 and all(loops[0][1 + slot] == size for slot, size in sizes.items())
    if is_aligned and (is_dense or count == 1):
        pack = PACK_BYTES // widest
        blocks = divide_up(count, pack * DENSE_PACKS * BLOCK_THREADS)
        return template("Dense", pack, DENSE_PACKS), blocks, integers(count)
    reading = min(loops, key=lambda loop: abs(loop[1]) or np.inf)
    if may_transpose and reading is not loops[0] and min(reading[0], loops[0][0]) >= 32 and loops[0][1] != 0:
        side, rest = 64 if widest <= 4 else 32, [loop for loop in loops[1:] if loop is not reading]
        columns, rows = divide_up(loops[0][0], side), divide_up(reading[0], side)
        layout = divisor(columns) + divisor(rows) + nest([loops[0], reading], rest)
        return template("Transposed", side), columns * rows * count_iterations(rest), layout
    reach = max(sum(loop[0] * abs(loop[1 + slot]) for loop in loops) for slot in sizes)
    is_near = max(reach, count + 8 * BLOCK_THREADS) < 2**31
    size = 8 if is_near and widest <= 4 else 4
    walk = template("Strided", "i32" if is_near else "i64", size)
    return walk, divide_up(count, size * BLOCK_THREADS), integers(count) + nest([], loops)


@planned_once
def plan(kernel: Kernel, is_aligned: bool, out: tuple[Storage, Extents, Extents], *inputs: Form) -> Launch:
    dtype, shape, out_strides = out
    arrays = {slot: form for slot, form in enumerate(inputs) if form}
    strides = [broadcast_strides(*arrays[slot][1:], shape) if slot in arrays else None for slot in range(3)]
    _, loops, _ = plan_loops(shape, [*strides, out_strides], 0, "output")
    sizes = {slot: form[0].itemsize for slot, form in arrays.items()} | {3: dtype.itemsize}
    walk, blocks, layout = _walk(loops, sizes, is_aligned, may_transpose=kernel == CONVERT)
    sources = [] if kernel == LOOK_UP else [form and form[0] for form in inputs]
    struct = template(kernel[0], walk, *kernel[1:], dtype, *sources)
    return Launch(Program("map", struct, ("map",)), "map", blocks, layout)


def run(gpu: Gpu, kernel: Kernel, operands: Sequence[Any], out: Data, table: Data | None = None) -> Data:
    if out.size == 0:
        return out
    addresses, numbers = [0, 0, 0, address(out), address(table)], [0.0] * 8
    forms: list[Form] = []
    for slot, x in enumerate(operands):
        if isinstance(x, SCALARS):
            numbers[2 * slot : 2 * slot + 2] = float(x.real), x.imag
            forms.append(None)
        else:
            addresses[slot] = address(x)
            forms.append((x.dtype, x.shape, x.strides))
    is_aligned = (addresses[0] | addresses[1] | addresses[2] | addresses[3]) % PACK_BYTES == 0
    gpu.launch(plan(kernel, is_aligned, (out.dtype, out.shape, out.strides), *forms), addresses, numbers)
    return out


def check_writeable(x: Data) -> None:
    """CuPy has no read-only flag, but an element that stands for many cannot take their values."""
    if x.size and any(stride == 0 and extent > 1 for extent, stride in zip(x.shape, x.strides, strict=True)):
        raise ValueError("the array is a broadcast view, which is read-only")


_broadcast_shapes = planned_once(np.broadcast_shapes)


def _check_fits(shape: Extents, out: Data) -> None:
    if _broadcast_shapes(shape, out.shape) != out.shape:
        raise ValueError(f"cannot broadcast shape {shape} into {out.shape}")
    check_writeable(out)


def assign(gpu: Gpu, out: Data, x: Data) -> Data:
    _check_fits(x.shape, out)
    return run(gpu, CONVERT, [x], out)


def cast(gpu: Gpu, x: Data, dtype: Storage) -> Data:
    return run(gpu, CONVERT, [x], empty_like(x, dtype))


def _safe_to_read(gpu: Gpu, x: Any, out: Data) -> Any:
    if isinstance(x, SCALARS):
        return x
    has_one_layout = (x.shape, x.strides, x.itemsize) == (out.shape, out.strides, out.itemsize)
    is_in_step = has_one_layout and address(x) == address(out)
    return x if is_in_step or not cupy.may_share_memory(x, out) else cast(gpu, x, x.dtype)


def apply(gpu: Gpu, kernel: Kernel, operands: Sequence[Operand], dtype: Storage, out: Data | None) -> Data:
    arrays = [x for x in operands if not isinstance(x, SCALARS)]
    shape = _broadcast_shapes(*[x.shape for x in arrays])
    if out is None:
        like = arrays[0] if arrays[0].shape == shape else max(arrays, key=lambda x: x.size)
        return run(gpu, kernel, operands, empty_like(like, dtype, shape))
    _check_fits(shape, out)
    return run(gpu, kernel, [_safe_to_read(gpu, x, out) for x in operands], out)
