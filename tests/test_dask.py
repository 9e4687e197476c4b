import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import (
    BF16,
    C64,
    F16,
    F32,
    F64,
    FLOATS,
    assert_close,
    assert_equal,
    assert_rounded,
    make,
    part_dtype,
    uniform,
    wide,
)

import accarray as xp
from accarray import dask as xd


def check_all(values, chunks, axis, keepdims=False, **options):
    x, exact, dtype = da.from_array(values, chunks), wide(values), values.dtype
    for name in ("sum", "mean", "var", "std"):
        lazy = getattr(xd, name)(x, axis=axis, keepdims=keepdims)
        expected = part_dtype(dtype) if name in ("var", "std") else dtype
        assert lazy.dtype == expected
        assert_close(lazy.compute(**options), getattr(exact, name)(axis, keepdims=keepdims), expected)
    if isinstance(axis, int):
        assert_close(xd.cumulative_sum(x, axis=axis).compute(**options), exact.cumsum(axis), dtype)


@settings(max_examples=40)
@given(
    st.data(), st.sampled_from([BF16, F16, F32, C64]), st.sampled_from([None, 0, -1, (0, 1)]), st.booleans()
)
def test_any_chunking_rounds_once(data, dtype, axis, keepdims):
    shape = (3_001, 7)
    cuts = [sorted(data.draw(st.lists(st.integers(0, n), max_size=6 if n > 7 else 2))) for n in shape]
    chunks = tuple(tuple(np.diff([0, *places, n]).tolist()) for places, n in zip(cuts, shape, strict=True))
    check_all(uniform(shape, dtype, 1, 2), chunks, axis, keepdims, scheduler="sync")


@pytest.mark.parametrize("dtype", FLOATS)
def test_constant_data_has_no_variance(dtype):
    x = da.from_array(make([0.1] * 9_001, dtype), 701)
    assert_rounded(xd.var(x).compute(), 0, part_dtype(dtype))


def test_a_scan_is_monotone_across_chunks():
    rng = np.random.default_rng(0)
    values = rng.lognormal(-6, 2, 30_007) * (rng.random(30_007) < 0.4)
    prefixes = xd.cumulative_sum(da.from_array(values, 97), include_initial=True).compute()
    assert prefixes[0] == 0
    assert (np.diff(prefixes) >= 0).all()
    assert (np.diff(prefixes)[values == 0] == 0).all()


def test_integers_and_requested_dtypes():
    values = np.arange(100, dtype=np.int8)
    x = da.from_array(values, 7)
    assert_equal(xd.sum(x).compute(), values.sum())
    assert_equal(xd.cumulative_sum(x).compute(), values.cumsum())
    assert_rounded(xd.mean(x).compute(), 49.5, F64)
    assert_close(xd.var(x, correction=1).compute(), values.var(ddof=1), F64, ulps=4)
    assert_rounded(xd.sum(x, dtype=xp.bfloat16).compute(), 4_950, BF16)
    with pytest.raises(TypeError, match="needs a Dask array"):
        xd.sum(values)


def rows(block_id):
    return np.full((2**12, 2**12), 1 + block_id[0] % 2, np.float16)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_two_processes_reduce_more_than_their_memory_holds():
    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "600MB"}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster, Client(cluster):
        check_all(uniform((30_001, 3), BF16, 1, 2), (7_001, 2), 0)
        large = da.map_blocks(rows, chunks=((2**12,) * 64, (2**12,)), meta=np.empty((0, 0), F16))
        assert large.nbytes > 2 * 600e6
        assert_rounded(xd.mean(large).compute(), 1.5, F16)
