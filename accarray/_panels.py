"""Matrix products that widen: BLAS on panels, so that extra memory does not grow with the input."""

import itertools
import math
from typing import Any

import numpy as np

from ._backends import Backend, Data, Storage

# A panel stays in the cache between its widening and its use. A tile of results is as large as BLAS needs to
# reach full speed.
PANEL_ELEMENTS = 2**20
TILE_SIDE = 2048


def suits_blas(x: Data, dtype: Storage) -> bool:
    """NumPy multiplies slowly unless the rows or the columns of each matrix are dense, and apart."""
    is_dense = x.flags.c_contiguous or (x.itemsize in x.strides[-2:] and min(x.strides[-2:]) > 0)
    return x.dtype == dtype and (is_dense or x.ndim < 2 or 1 in x.shape[-2:] or dtype.kind not in "fc")


def for_blas(backend: Backend, x: Data, dtype: Storage) -> Data:
    return x if suits_blas(x, dtype) else backend.cast(x, dtype)


def matmul(backend: Backend, a: Data, b: Data, wide: Storage, dtype: Storage) -> Data:
    """The product of stacks of matrices, accumulated in `wide` and rounded once to `dtype`."""
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    out: Data = backend.empty((*batch, a.shape[-2], b.shape[-1]), dtype)
    if out.size:
        _fill_stack(backend, a[(None,) * (out.ndim - a.ndim)], b[(None,) * (out.ndim - b.ndim)], wide, out)
    return out


def _fill_stack(backend: Backend, a: Data, b: Data, wide: Storage, out: Data) -> None:
    largest = max(a.size, b.size, out.size)
    axis = next((axis for axis in range(out.ndim - 2) if out.shape[axis] > 1), None)
    if axis is None or largest <= PANEL_ELEMENTS:
        rows, columns = (range(0, extent, _even_tile(extent)) for extent in out.shape[-2:])
        for top, left in itertools.product(rows, columns):
            band, strip = slice(top, top + rows.step), slice(left, left + columns.step)
            _fill_tile(backend, a[..., band, :], b[..., strip], wide, out[..., band, strip])
        return
    step = max(1, out.shape[axis] * PANEL_ELEMENTS // largest)
    for first in range(0, out.shape[axis], step):
        key = (*[slice(None)] * axis, slice(first, first + step))
        a_part, b_part = (x if x.shape[axis] == 1 else x[key] for x in (a, b))
        _fill_stack(backend, a_part, b_part, wide, out[key])


def _even_tile(extent: int) -> int:
    return math.ceil(extent / math.ceil(extent / TILE_SIDE))


def _fill_tile(backend: Backend, a: Data, b: Data, wide: Storage, out: Data) -> None:
    # Given one panel and its transpose, BLAS computes half of the symmetric product.
    has_one_layout = (a.mT.shape, a.mT.strides, a.dtype) == (b.shape, b.strides, b.dtype)
    is_gram = has_one_layout and backend.address(a) == backend.address(b)
    step = max(1, PANEL_ELEMENTS // max(a.shape[-2], b.shape[-1]))
    total: Any = None
    for first in range(0, max(1, a.shape[-1]), step):
        right = for_blas(backend, b[..., first : first + step, :], wide)
        left = right.mT if is_gram else for_blas(backend, a[..., first : first + step], wide)
        product = backend.quietly(backend.library.matmul, left, right)
        total = product if total is None else backend.ufunc("add", (total, product), wide, wide, total)
    backend.assign(out, total)
