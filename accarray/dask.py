"""Reductions and scans of Dask arrays. Partial results stay in 64 bits, so no chunking adds an error."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np

import accarray as xp

from ._apply import Axes, axis_index, axis_tuple, cast, reduce
from ._backends import Data
from ._dtypes import DType, as_dtype, float64
from ._promotion import AS_FLOATING, AS_REAL, promote, total_dtype

__all__ = ["cumulative_sum", "mean", "std", "sum", "var"]

type DaskArray = Any


def _wide(dtype: DType) -> DType:
    return promote(dtype, float64) if dtype.kind in "fc" else dtype


def _dtype_of(function: str, x: DaskArray) -> DType:
    if not isinstance(x, da.Array):
        raise TypeError(f"{function} needs a Dask array, not {type(x).__name__}")
    return as_dtype(x.dtype)


def _round(block: Data, dtype: DType) -> Data:
    return cast(xp.asarray(block), dtype)._data


def _map_blocks(function: Any, x: DaskArray, dtype: DType) -> DaskArray:
    return x.map_blocks(function, meta=np.empty((0,) * x.ndim, dtype))


def _reduction(x: DaskArray, chunk: Any, combine: Any, axis: Axes, keepdims: bool, state: Any) -> DaskArray:
    axes = axis_tuple(axis, x.ndim)
    kept = x.ndim if keepdims else x.ndim - len(axes)
    return da.reduction(x, chunk, combine, axes, keepdims, dtype=state, meta=np.empty((0,) * kept, state))


def _as_values_of(x: DaskArray, dtype: DType) -> DaskArray:
    """Needs no copy if `dtype` holds every element."""
    return x if xp.can_cast(x.dtype, dtype) else _map_blocks(partial(_round, dtype=dtype), x, dtype)


def _add(block: Data, axis: Axes, keepdims: bool, wide: DType) -> Data:
    return xp.sum(xp.asarray(block), axis=axis, dtype=wide, keepdims=keepdims)._data


def sum(
    x: DaskArray, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> DaskArray:
    """The sum over `axis`, rounded once."""
    dtype = total_dtype(_dtype_of("sum", x), dtype)
    add = partial(_add, wide=_wide(dtype))
    totals = _reduction(_as_values_of(x, dtype), add, add, axis, keepdims, _wide(dtype).dtype)
    return _map_blocks(partial(_round, dtype=dtype), totals, dtype)


def _moments_dtype(wide: DType) -> np.dtype[Any]:
    return np.dtype([("size", float), ("mean", wide.dtype), ("squares", float)])


def _moments(size: Any, mean: xp.Array, squares: xp.Array) -> Data:
    """A number of elements, their mean, and the sum of their squared deviations from it."""
    moments = np.empty(mean.shape, _moments_dtype(mean.dtype))
    moments["size"], moments["mean"], moments["squares"] = size, mean, squares
    return moments


def _block_moments(block: Data, axis: tuple[int, ...], keepdims: bool) -> Data:
    x = xp.asarray(block)
    operand, size = AS_FLOATING[x.dtype], int(np.prod([x.shape[each] for each in axis]))
    mean = reduce("mean", x, axis, True, _wide(operand))
    if size == 0:
        return _moments(0, xp.zeros_like(mean), xp.zeros_like(mean, dtype=float64))
    variance = reduce("var", x, axis, True, float64, operand)
    # The computed mean of constant data can be off by a rounding, which would show as a variance.
    first = x[tuple(slice(1 if each in axis else None) for each in range(x.ndim))]
    return _moments(size, xp.where(variance == 0, first, mean), variance * size)


def _merge_moments(blocks: Data, axis: tuple[int, ...], keepdims: bool) -> Data:
    sizes, means, squares = (xp.asarray(blocks[field]) for field in ("size", "mean", "squares"))
    total = partial(xp.sum, axis=axis, keepdims=True)
    size = total(sizes)
    shares = sizes / xp.maximum(size, 1)
    # A second step corrects the roundings of the first, so that equal means give that very mean.
    mean = total(shares * means)
    mean += total(shares * (means - mean))
    merged = _moments(size, mean, total(squares + sizes * xp.abs(means - mean) ** 2))
    return merged if keepdims else merged.squeeze(axis)


def _finish_spread(moments: Data, correction: float, takes_root: bool, dtype: DType) -> Data:
    freedom = xp.asarray(moments["size"]) - correction
    variance = xp.where(freedom > 0, xp.asarray(moments["squares"]) / freedom, xp.nan)
    return cast(xp.sqrt(variance) if takes_root else variance, dtype)._data


def _spread(function: str, x: DaskArray, axis: Axes, correction: float, keepdims: bool) -> DaskArray:
    dtype = AS_FLOATING[_dtype_of(function, x)]
    moments = _reduction(x, _block_moments, _merge_moments, axis, keepdims, _moments_dtype(_wide(dtype)))
    finish = partial(
        _finish_spread, correction=correction, takes_root=function == "std", dtype=AS_REAL[dtype]
    )
    return _map_blocks(finish, moments, AS_REAL[dtype])


def var(x: DaskArray, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> DaskArray:
    """The variance over `axis`, rounded once."""
    return _spread("var", x, axis, correction, keepdims)


def std(x: DaskArray, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> DaskArray:
    """The standard deviation over `axis`, rounded once."""
    return _spread("std", x, axis, correction, keepdims)


def _divide(totals: Data, count: float, dtype: DType) -> Data:
    return cast(xp.divide(xp.asarray(totals), count), dtype)._data


def mean(x: DaskArray, /, *, axis: Axes = None, keepdims: bool = False) -> DaskArray:
    """The mean over `axis`, rounded once."""
    dtype = AS_FLOATING[_dtype_of("mean", x)]
    count = float(np.prod([x.shape[each] for each in axis_tuple(axis, x.ndim)], dtype=float))
    if np.isnan(count):
        raise ValueError("mean needs known chunk sizes along axis: call x.compute_chunk_sizes() first")
    totals = sum(x, axis=axis, dtype=_wide(dtype), keepdims=keepdims)
    return _map_blocks(partial(_divide, count=count, dtype=dtype), totals, dtype)


def _scan_block(block: Data, axis: int, dtype: DType) -> Data:
    return xp.cumulative_sum(xp.asarray(block), axis=axis, dtype=dtype)._data


def _add_carry(carry: Data, block: Data) -> Data:
    return xp.add(xp.asarray(carry), xp.asarray(block))._data


def cumulative_sum(
    x: DaskArray, /, *, axis: int | None = None, dtype: DType | None = None, include_initial: bool = False
) -> DaskArray:
    """The sum of each prefix along `axis`, rounded once. It never falls where the input is not negative."""
    dtype = total_dtype(_dtype_of("cumulative_sum", x), dtype)
    if axis is None and x.ndim != 1:
        raise ValueError(f"axis is required for an array of {x.ndim} dimensions")
    axis = axis_index(axis or 0, x.ndim)
    if 0 in x.chunks[axis]:  # Dask takes each carry from the last element of a chunk.
        x = x.rechunk({axis: tuple(filter(None, x.chunks[axis])) or (0,)})
    wide = da.reductions.cumreduction(
        _scan_block, _add_carry, 0, _as_values_of(x, dtype), axis, dtype=_wide(dtype).dtype
    )
    prefixes = _map_blocks(partial(_round, dtype=dtype), wide, dtype)
    if not include_initial:
        return prefixes
    chunks = (*x.chunks[:axis], (1,), *x.chunks[axis + 1 :])
    zeros = da.zeros((*x.shape[:axis], 1, *x.shape[axis + 1 :]), dtype=dtype.dtype, chunks=chunks)
    return da.concatenate([zeros, prefixes], axis)
