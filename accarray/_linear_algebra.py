"""The linear algebra functions of the main namespace."""

import math
from collections.abc import Sequence

from . import _panels
from ._apply import axis_index, cast, checked, checked_matrices, common_device, reduce, wrap
from ._array import Array
from ._backends import cpu
from ._devices import CPU
from ._dtypes import HALVES
from ._manipulation import broadcast_arrays, moveaxis, permute_dims, reshape
from ._promotion import FOR_LIBRARIES, promote


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product. Halves accumulate in float32 and are rounded once."""
    x1, x2 = checked("matmul", x1), checked("matmul", x2)
    device, dtype = common_device("matmul", (x1, x2)), promote(x1._dtype, x2._dtype)
    backend, a, b = device._backend, x1._data, x2._data
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"matmul cannot multiply arrays of shapes {a.shape} and {b.shape}")
    widens_much = any(x._dtype is not dtype and x.size > _panels.PANEL_ELEMENTS for x in (x1, x2))
    if dtype not in HALVES and not (widens_much and dtype.kind in "fc"):
        return wrap(
            backend.quietly(backend.library.matmul, cast(x1, dtype)._data, cast(x2, dtype)._data), device
        )
    if dtype in HALVES:
        # Against a vector each element is used once, so widening a panel would cost more than the sum.
        if 1 in (a.ndim, b.ndim):
            return vecdot(x1, x2) if b.ndim == 1 else vecdot(x1[:, None], x2, axis=-2)
        if b.shape[-1] == 1:
            return vecdot(x1, x2.mT)[..., None]
        if a.shape[-2] == 1:
            return vecdot(x1.mT, x2, axis=-2)[..., None, :]
        if device is CPU and cpu.has_matmul_for(a, b):
            return Array(cpu.matmul(a, b, dtype._storage), dtype, CPU)
    rows, columns = a if a.ndim > 1 else a[None], b if b.ndim > 1 else b[:, None]
    product = _panels.matmul(backend, rows, columns, FOR_LIBRARIES[dtype]._storage, dtype._storage)
    return wrap(product[..., slice(None) if a.ndim > 1 else 0, slice(None) if b.ndim > 1 else 0], device)


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    x = checked_matrices("matrix_transpose", x)
    return x._with(x._data.swapaxes(-1, -2))


def tensordot(x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Array:
    """The sum of products over paired axes, or over the last `axes` of x1 and the first of x2."""
    x1, x2 = checked("tensordot", x1), checked("tensordot", x2)
    if not isinstance(axes, tuple | list):
        if axes < 0:
            raise ValueError(f"axes must not be negative, but is {axes}")
        axes = range(-axes, 0), range(axes)
    summed1, summed2 = (
        tuple(axis_index(axis, x.ndim) for axis in (named if isinstance(named, Sequence) else [named]))
        for x, named in zip((x1, x2), axes, strict=True)
    )
    lengths = [x1.shape[axis] for axis in summed1]
    if lengths != [x2.shape[axis] for axis in summed2]:
        raise ValueError(
            f"tensordot cannot pair axes {summed1} of {x1.shape} with axes {summed2} of {x2.shape}"
        )
    kept1 = tuple(axis for axis in range(x1.ndim) if axis not in summed1)
    kept2 = tuple(axis for axis in range(x2.ndim) if axis not in summed2)
    shape1, shape2 = [x1.shape[axis] for axis in kept1], [x2.shape[axis] for axis in kept2]
    left = reshape(permute_dims(x1, kept1 + summed1), (math.prod(shape1), math.prod(lengths)))
    right = reshape(permute_dims(x2, summed2 + kept2), (math.prod(lengths), math.prod(shape2)))
    return reshape(matmul(left, right), (*shape1, *shape2))


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The sum of conj(x1) * x2 along `axis`, computed wide and rounded once."""
    x1, x2 = checked("vecdot", x1), checked("vecdot", x2)
    common_device("vecdot", (x1, x2))
    dtype = promote(x1._dtype, x2._dtype)
    if x1.shape[axis_index(axis, x1.ndim)] != x2.shape[axis_index(axis, x2.ndim)]:
        raise ValueError(
            f"vecdot needs equal lengths along axis {axis}, not shapes {x1.shape} and {x2.shape}"
        )
    if x1.shape != x2.shape:
        x1, x2 = broadcast_arrays(moveaxis(x1, axis, -1), moveaxis(x2, axis, -1))
        axis = -1
    return reduce("vecdot", x1, axis, False, dtype, other=x2._data)
