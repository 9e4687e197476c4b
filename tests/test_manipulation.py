"""Functions that move elements, on arrays small and large enough to take each way of copying."""

import numpy as np
import pytest
from layouts import views
from oracle import ALL, BF16, C64, C128, F16, F32, assert_equal, bits, uniform

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")

CALLS = {
    "concat": lambda m, x: m.concat([x, x[1:], x[:0]]),
    "concat last": lambda m, x: m.concat([x, x[:, ::2]], axis=-1),
    "concat many": lambda m, x: m.concat([x[i : i + i % 3] for i in range(x.shape[0])]),
    "concat flat": lambda m, x: m.concat([x, x[0]], axis=None),
    "stack first": lambda m, x: m.stack([x, x[::-1], x]),
    "repeat": lambda m, x: m.repeat(x, 3, axis=0),
    "repeat last": lambda m, x: m.repeat(x, 2, axis=-1),
    "repeat flat": lambda m, x: m.repeat(x, 2),
    "repeat never": lambda m, x: m.repeat(x, 0, axis=1),
    "tile": lambda m, x: m.tile(x, (2,)),
    "tile to more axes": lambda m, x: m.tile(x, (2, 3, 1)),
    "take rows": lambda m, x: m.take(x, m.arange(-3, x.shape[0], 2), axis=0),
    "take columns": lambda m, x: m.take(x, m.asarray([[1, -1, 0]] * 5), axis=1),
    "take one": lambda m, x: m.take(x, m.asarray(1, dtype=m.uint8), axis=0),
    "index rows": lambda m, x: x[m.arange(x.shape[0] - 1, 0, -1, dtype=m.int16)],
    "broadcast": lambda m, x: m.broadcast_to(x[:, None, :1], (2, x.shape[0], 3, 4)),
    "reshape": lambda m, x: m.reshape(x, (2, -1)),
    "fftshift": lambda m, x: m.fft.fftshift(x),
    "roll both": lambda m, x: m.roll(x, (2, -1, 1), axis=(0, 1, 0)),
    "roll flat": lambda m, x: m.roll(x, 11),
    "stack": lambda m, x: m.stack([x, m.flip(x)], axis=1),
    "roll": lambda m, x: m.roll(x, -7, axis=1),
    "roll a full turn": lambda m, x: m.roll(x, x.shape[0], axis=0),
    "tril": lambda m, x: m.tril(x, k=-2),
    "triu": lambda m, x: m.triu(x[None], k=1),
    "views": lambda m, x: m.moveaxis(m.flip(m.expand_dims(x, axis=(0, -2)), axis=(1, -1)), -1, 1),
}


@pytest.mark.parametrize("dtype", [BF16, C128])
@pytest.mark.parametrize("shape", [(5, 4), (310, 900)])
@pytest.mark.parametrize("name", CALLS)
def test_elements_go_where_numpy_puts_them(dtype, shape, name):
    values = uniform(shape, dtype)
    for view in (values, values.T, values[::-1, ::2]):
        assert bits(CALLS[name](xp, xp.asarray(view))) == bits(CALLS[name](np, view))


@pytest.mark.parametrize("rows", [3, 700])
def test_joining_promotes_and_checks_shapes(rows):
    a, b = uniform((rows, 400), F16), uniform((rows, 400), BF16)
    assert_equal(xp.concat([a, b]), np.concatenate([a.astype(F32), b.astype(F32)]))
    for call in (xp.concat, xp.stack):
        for other in (a[:, :1], a[0]):
            with pytest.raises(ValueError, match=r"shape|dimension"):
                call([a, other])


@pytest.mark.parametrize("index", [np.int8(5), np.int64(-6), np.uint64(2**64 - 1)])
@pytest.mark.parametrize("columns", [1, 300])
def test_take_checks_every_index(index, columns):
    x, indices = xp.ones((5, columns)), xp.asarray(np.array([0] * 999 + [index], index.dtype))
    for call in (lambda: xp.take(x, indices, axis=0), lambda: x[indices]):
        with pytest.raises(IndexError, match="out of bounds"):
            call()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: xp.broadcast_to(x, (3,)),
        lambda x: xp.broadcast_to(x, (2, 1)),
        lambda x: xp.broadcast_to(x, (-1, 2, 3)),
        lambda x: xp.repeat(x, -1),
        lambda x: xp.tile(x, (-1,)),
        lambda x: xp.empty((2, -1)),
        lambda x: xp.linspace(0, 1, -1),
        lambda x: xp.broadcast_to(x, (2, 2, 3)).__iadd__(1),
    ],
)
def test_impossible_shapes_and_writes(call):
    with pytest.raises(ValueError):  # noqa: PT011
        call(xp.ones((2, 3)))


@pytest.mark.parametrize(
    ("target", "source"),
    [np.s_[1:, :-1], np.s_[:-1, 1:], np.s_[..., ::-1], np.s_[..., ...], np.s_[:, 5], np.s_[:, None]],
    ids=str,
)
def test_assignment_reads_overlapping_values_before_it_writes(target, source):
    values = uniform((40, 30_000), BF16)
    x = xp.asarray(values, copy=True)
    x[target] = x[source]
    values[target] = values[source].copy()
    assert bits(x) == bits(values)


@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (1, 1), (0, 4), (4, 0), (2, 3, 3)])
def test_every_diagonal_bounds_a_triangle(shape):
    values = uniform(shape, F32, 1, 2)
    for k in range(-7, 8):
        assert_equal(xp.tril(values, k=k), np.tril(values, k))
        assert_equal(xp.triu(values, k=k), np.triu(values, k))


@pytest.mark.parametrize("k", [-(10**20), 10**20])
def test_a_diagonal_far_outside_the_matrix(k):
    assert_equal(xp.tril(np.ones((2, 3)), k=k), np.full((2, 3), float(k > 0)))


@pytest.mark.parametrize("dtype", ALL)
def test_take_along_axis_broadcasts_and_counts_from_either_end(dtype):
    values = uniform((70, 40), C64 if dtype.kind == "c" else F32, 0, 100).astype(dtype)
    indices = np.random.default_rng(0).integers(-40, 40, (70, 53), np.int8)
    for x, places in ((values, indices), (values[:1], indices), (values, indices[:1])):
        assert bits(xp.take_along_axis(x, places)) == bits(np.take_along_axis(x, places, -1))


@pytest.mark.parametrize("index", [np.int64(5), np.int64(-6), np.uint64(2**64 - 1)])
def test_take_along_axis_checks_every_index(index):
    indices = np.zeros((40_000, 2), index.dtype)
    indices[-1, -1] = index
    with pytest.raises(IndexError, match="out of bounds"):
        xp.take_along_axis(np.ones((1, 5)), indices)


@pytest.mark.parametrize("shape", [(7,), (5, 1, 6), (3, 0), (2, 3, 4, 5)])
def test_nonzero_is_in_row_major_order(shape):
    values = (uniform(shape, F32) < 0.5).T
    for found, expected in zip(xp.nonzero(values), np.nonzero(values), strict=True):
        assert_equal(found, expected)


def test_complex_numbers_are_true_if_either_part_is():
    values = np.array([0, complex(-0.0, -0.0), 1e-45j, 1e-45, complex(0, np.nan)] * 20, C64)
    for view in views(values.reshape(20, 5)).values():
        assert_equal(xp.any(view, axis=0), np.array([False, False, True, True, True]))


@pytest.mark.parametrize("indexing", ["xy", "ij"])
@pytest.mark.parametrize("lengths", [(3,), (3, 1), (2, 0, 4), (2, 3, 4)])
def test_meshgrid(indexing, lengths):
    vectors = [uniform(n, BF16, seed=n) for n in lengths]
    found, expected = (m.meshgrid(*vectors, indexing=indexing) for m in (xp, np))
    assert list(map(bits, found)) == list(map(bits, expected))
