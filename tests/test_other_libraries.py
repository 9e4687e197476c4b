"""SciPy, array-api-compat, array-api-extra, threadpoolctl, and PyTorch and JAX where they are installed."""

import gc
import subprocess
import sys

import array_api_compat
import array_api_extra
import numpy as np
import pytest
import scipy
import threadpoolctl
from oracle import F32, F64, HALVES, make, uniform, wide

import accarray as xp


@pytest.mark.parametrize("dtype", [*HALVES, F32, F64])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: scipy.special.logsumexp(x, axis=0),
        lambda x: scipy.special.softmax(x, axis=1),
        lambda x: scipy.stats.zscore(x),
        lambda x: scipy.stats.gmean(x),
        lambda x: scipy.stats.sem(x),
        lambda x: scipy.fft.irfft(scipy.fft.rfft(x)),
        lambda x: array_api_extra.cov(x.T),
        lambda x: array_api_extra.kron(x[:2], x[:2]),
        lambda x: array_api_extra.at(x, 0).set(3, copy=True),
    ],
)
def test_scipy_and_array_api_extra(call, dtype):
    values = uniform((1_000, 4), dtype, 1, 2)
    result, expected = call(xp.asarray(values)), call(wide(values))
    assert isinstance(result, xp.Array)
    np.testing.assert_allclose(wide(result), expected, atol=8 * xp.finfo(dtype).eps * np.abs(expected).max())


def test_array_api_compat():
    x = xp.ones(2, dtype=xp.bfloat16)
    assert array_api_compat.array_namespace(x, 1.0) is xp
    assert array_api_compat.to_device(x, array_api_compat.device(x)) is x


def test_threadpoolctl_sees_and_limits_the_pool(set_threads):
    set_threads(3)
    assert [
        pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "accarray"
    ] == [3]
    with threadpoolctl.threadpool_limits(1):
        assert xp.get_num_threads() == 1
    assert xp.get_num_threads() == 3


def test_show_config(set_threads, capsys):
    set_threads(5)
    xp.show_config()
    assert "threads: 5\ndevices: cpu" in capsys.readouterr().out
    with pytest.raises(ValueError, match="at least 1"):
        xp.set_num_threads(0)


def test_importing_leaves_out_what_is_slow_to_import():
    code = "import sys, accarray; print({'ml_dtypes', 'dask', 'cupy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("dtype", [*HALVES, F32])
def test_pytorch_shares_memory_both_ways(dtype):
    torch = pytest.importorskip("torch")
    values = make([[1, 2], [3, 4]], dtype)
    tensor = torch.from_dlpack(xp.asarray(values).T)
    assert tensor.dtype is getattr(torch, dtype.name)
    tensor[0, 1] = 7
    back = xp.asarray(tensor)
    back[1, 0] = 8
    assert values.tolist() == [[1, 8], [7, 4]]
    del tensor, values
    gc.collect()
    assert back.tolist() == [[1, 7], [8, 4]]


def test_jax_both_ways():
    # In a process of its own, because JAX's threads make every later fork unsafe.
    pytest.importorskip("jaxlib")
    code = """
import jax, numpy as np, accarray as xp
theirs = jax.numpy.arange(64, dtype="bfloat16")
ours = xp.asarray(theirs)
assert ours.dtype is xp.bfloat16 and ours.tolist() == list(range(64))
assert np.asarray(ours).ctypes.data == theirs.unsafe_buffer_pointer()
assert not np.asarray(ours).flags.writeable
back = jax.dlpack.from_dlpack(ours + 1)
assert back.dtype == "bfloat16" and back.tolist() == list(range(1, 65))
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
