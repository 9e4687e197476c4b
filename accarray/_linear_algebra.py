"""The linear algebra functions of the main namespace."""

import math
from collections.abc import Sequence

from . import _panels
from ._apply import axis_index, checked, checked_matrices, common_device, reduce, wrap
from ._array import Array
from ._backends import cpu
from ._devices import CPU
from ._dtypes import HALVES, float32
from ._manipulation import broadcast_arrays, moveaxis, permute_dims, reshape, spread
from ._promotion import FOR_LIBRARIES, promote


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product. Halves accumulate in float32 and are rounded once."""
    x1, x2 = checked("matmul", x1), checked("matmul", x2)
    a, b, device, dtype = x1._data, x2._data, x1._device, x1._dtype
    if x2._device is not device or x2._dtype is not dtype:
        device, dtype = common_device("matmul", (x1, x2)), promote(dtype, x2._dtype)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[-2 if b.ndim > 1 else 0]:
        raise ValueError(f"matmul cannot multiply arrays of shapes {a.shape} and {b.shape}")
    backend, storage = device._backend, dtype._storage
    if dtype is float32 and device is CPU:
        if cpu.is_tall_product(a, b):
            return Array(backend.matmul(a, b, storage), dtype, device)
        if (product := cpu.tall_vector_product(a, b)) is not None:
            return Array(product, dtype, device)
    if dtype not in HALVES:
        copied = [x for x in (a, b) if not _panels.suits_blas(x, storage)]
        if copied and (dtype.kind not in "fc" or max(x.size for x in copied) <= _panels.PANEL_ELEMENTS):
            a, b, copied = _panels.for_blas(backend, a, storage), _panels.for_blas(backend, b, storage), []
        if not copied:
            return wrap(backend.quietly(backend.library.matmul, a, b), device)
    if dtype in HALVES:
        # Against a vector each element is used once, so widening a panel would cost more than the sum.
        if 1 in (a.ndim, b.ndim):
            return vecdot(x1, x2) if b.ndim == 1 else vecdot(x1[:, None], x2, axis=-2)
        if b.shape[-1] == 1:
            return vecdot(x1, x2.mT)[..., None]
        if a.shape[-2] == 1:
            return vecdot(x1.mT, x2, axis=-2)[..., None, :]
        if device is CPU and cpu.is_thin_product(a, b):
            return vecdot(x1[..., None, :], spread(x2, b.mT, b.mT.shape)[..., None, :, :])
        if backend.has_matmul_for(a, b):
            return Array(backend.matmul(a, b, storage), dtype, device)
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
    if not isinstance(axes, (tuple, list)):
        if axes < 0:
            raise ValueError(f"axes must not be negative, but is {axes}")
        return _contract(x1, x2, axes)
    summed1, summed2 = (
        tuple(axis_index(axis, x.ndim) for axis in (named if isinstance(named, Sequence) else [named]))
        for x, named in zip((x1, x2), axes, strict=True)
    )
    if len(summed1) != len(summed2):
        raise ValueError(f"tensordot cannot pair axes {summed1} with axes {summed2}")
    kept1 = tuple(axis for axis in range(x1.ndim) if axis not in summed1)
    kept2 = tuple(axis for axis in range(x2.ndim) if axis not in summed2)
    return _contract(permute_dims(x1, kept1 + summed1), permute_dims(x2, summed2 + kept2), len(summed1))


def _contract(x1: Array, x2: Array, count: int) -> Array:
    """Sums over the last `count` axes of x1 and the first of x2."""
    kept1, summed, kept2 = x1.shape[: x1.ndim - count], x2.shape[:count], x2.shape[count:]
    if count > x2.ndim or kept1 + summed != x1.shape:
        raise ValueError(
            f"tensordot cannot pair the last {count} axes of {x1.shape} with the first of {x2.shape}"
        )
    if count == 1 and len(kept1) < 2 and len(kept2) < 2:
        return matmul(x1, x2)
    depth = math.prod(summed)
    product = matmul(reshape(x1, (math.prod(kept1), depth)), reshape(x2, (depth, math.prod(kept2))))
    return reshape(product, kept1 + kept2)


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
