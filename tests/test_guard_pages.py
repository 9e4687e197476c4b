"""No vector reads or writes past an array: here the pages on both sides of it fault."""

import ctypes
import mmap

import numpy as np
import pytest
from oracle import ALL, bits

import accarray as xp

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.cpu_only]

PAGES = 16
SHAPES = [
    *((1, n) for n in (1, 3, 15, 17, 33, 127, 300)),
    *((101, n) for n in (2, 3, 5, 7, 10, 17)),
    (3, 101),
]


@pytest.fixture(scope="module")
def memory():
    mapping = np.frombuffer(mmap.mmap(-1, (PAGES + 2) * mmap.PAGESIZE), np.uint8)
    for page in (0, PAGES + 1):
        address = ctypes.c_void_p(mapping.ctypes.data + page * mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(address, mmap.PAGESIZE, 0) == 0
    return mapping[mmap.PAGESIZE : -mmap.PAGESIZE]


def results(values):
    x = xp.asarray(values)
    along = [xp.sum, xp.var, xp.prod, xp.cumulative_sum, xp.cumulative_prod]
    along += [xp.argmax, xp.sort, xp.argsort, xp.logcumsumexp] * (values.dtype.kind != "c")
    found = [function(x, axis=axis) for function in along for axis in (0, 1)]
    found += [x * x, x * x[:, -1:], x == x[-1], xp.exp(x), xp.where(x, x, x), xp.astype(x.T, xp.complex64)]
    found += [x[:, ::-2] * 2, x[:, 1 - x.shape[1] % 2 :: 2] * 2, xp.any(x, axis=1), xp.tanh(x)]
    if values.dtype.kind != "c":
        found += [
            xp.max(x, axis=0),
            xp.min(x, axis=1),
            xp.searchsorted(x[-1], x),
            xp.take_along_axis(x, xp.argsort(x)),
        ]
    found += [x @ x.T, x.T @ x]
    x *= x[0]
    return list(map(bits, [*found, x]))


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("side", ["first", "last"])
def test_arrays_that_touch_a_guard_page(memory, dtype, side):
    for shape in SHAPES:
        values = np.random.default_rng(0).integers(0, 3, shape).astype(dtype)
        guarded = (memory[: values.nbytes] if side == "first" else memory[-values.nbytes :]).view(dtype)
        guarded[:] = values.ravel()
        assert results(guarded.reshape(shape)) == results(values)


def results_of_empty(x):
    ones = xp.ones((5, 5), dtype=x.dtype)
    found = [x @ x.T, x.T @ x, x @ ones[:0], ones[:, :0] @ x.T, x + x, xp.concat([x, ones], axis=1)]
    found += [xp.astype(x, xp.complex128), xp.sum(x, axis=1), xp.sum(x), xp.roll(x, 1, axis=0)]
    found += [xp.cumulative_sum(x, axis=1, include_initial=True), xp.any(x, axis=1), xp.exp(x)]
    wider = xp.zeros(x.shape, dtype=xp.complex128)
    wider[...] = x
    return list(map(bits, [*found, wider]))


@pytest.mark.parametrize("dtype", ALL)
def test_an_empty_array_is_never_read(memory, dtype):
    # Strides of 0, which NumPy gives a new empty array, also mean one element that is broadcast.
    on_guard = np.ndarray((5, 0), dtype, memory, memory.size, strides=(0, 0))
    assert on_guard.ctypes.data == memory.ctypes.data + memory.size
    assert results_of_empty(xp.asarray(on_guard)) == results_of_empty(xp.asarray(np.empty((5, 0), dtype)))
