import numpy as np
import pytest
from layouts import views
from oracle import (
    BF16,
    C128,
    F16,
    F32,
    F64,
    HALVES,
    assert_close,
    assert_rounded,
    every_value,
    make,
    uniform,
    wide,
)

import accarray as xp
from accarray import _panels

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("dtype", HALVES)
def test_a_long_inner_axis_accumulates_wide(dtype):
    a, b = uniform((5, 9_001), dtype, 0.5), uniform((9_001, 3), dtype, 0.5, seed=1)
    assert_close(xp.matmul(a, b), wide(a) @ wide(b), dtype)
    assert_close(xp.tensordot(a, b.T, axes=([1], [1])), wide(a) @ wide(b), dtype)
    assert_close(xp.vecdot(a, b[:, 0]), wide(a) @ wide(b[:, 0]), dtype)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((70,), (70,)),
        ((70,), (3, 70, 21)),
        ((3, 21, 70), (70,)),
        ((37, 70), (70, 41)),
        ((3, 21, 70), (70, 1)),
        ((1, 70), (3, 70, 21)),
        ((50, 2, 3), (3, 2)),
        ((1_001, 70), (70, 4)),
        ((5, 1, 200, 70), (2, 70, 3)),
        ((3, 1, 9, 20), (5, 20, 7)),
        ((4, 0), (0, 5)),
        ((0, 4, 3), (3, 5)),
    ],
)
def test_panels_cover_every_shape(dtype, first, second, monkeypatch):
    monkeypatch.setattr(_panels, "PANEL_ELEMENTS", 200)
    monkeypatch.setattr(_panels, "TILE_SIDE", 16)
    a, b = (make(np.round(wide(uniform(shape, dtype, -9, 9))), dtype) for shape in (first, second))
    assert_rounded(xp.asarray(a) @ xp.asarray(b), wide(a) @ wide(b), dtype)


@pytest.mark.parametrize("shape", [(300, 7), (300, 40), (3, 40, 5)])
def test_a_matrix_times_its_own_transpose(shape, monkeypatch):
    monkeypatch.setattr(_panels, "PANEL_ELEMENTS", 200)
    monkeypatch.setattr(_panels, "TILE_SIDE", 16)
    values = uniform(shape, F16)
    x = xp.asarray(values)
    assert_close(x.mT @ x, wide(values).mT @ wide(values), F16)


def test_mixed_dtypes_promote():
    a, b = make([[1, 2]], BF16), make([[1 + 2.0**-10], [4]], F16)
    assert_rounded(xp.matmul(a, b), [[9 + 2.0**-10]], F32)
    assert_rounded(xp.matmul(a, np.array([3, 4], np.int8)), [11], BF16)


@pytest.mark.parametrize("other", [F64, C128])
def test_a_large_operand_is_widened_in_panels(other, monkeypatch):
    monkeypatch.setattr(_panels, "PANEL_ELEMENTS", 200)
    a, b = uniform((30, 70), F32), uniform((70, 9), other)
    assert_close(xp.matmul(a, b), wide(a) @ b, other, ulps=16)


def test_in_place_product():
    x = xp.asarray(make([[1, 2], [3, 4]], BF16))
    x @= x
    assert_rounded(x, [[7, 10], [15, 22]], BF16)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norms(dtype, order):
    values = uniform((2, 300, 5), dtype)
    exact = np.linalg.matrix_norm(wide(values), ord=order, keepdims=True)
    assert_close(xp.linalg.matrix_norm(values, ord=order, keepdims=True), exact, dtype)


def test_trace_and_rank_of_a_large_bfloat16_matrix():
    identity = xp.eye(600, dtype=xp.bfloat16)
    assert_rounded(xp.linalg.trace(identity), 600, BF16)
    assert int(xp.linalg.matrix_rank(identity)) == 600


def test_results_do_not_share_the_input():
    x = xp.eye(2)
    xp.linalg.matrix_power(x, 1)[0, 0] = 5
    assert float(x[0, 0]) == 1


@pytest.mark.parametrize("dtype", HALVES)
def test_a_vector_on_either_side(dtype):
    stack, left, right = uniform((3, 70, 50), dtype), uniform(70, dtype), uniform(50, dtype)
    assert_close(xp.matmul(stack, right), wide(stack) @ wide(right), dtype)
    assert_close(xp.matmul(left, stack), wide(left) @ wide(stack), dtype)
    assert_close(xp.matmul(left, left), wide(left) @ wide(left), dtype)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(
    ("rows", "inner", "columns"), [(1, 1, 1), (9, 700, 17), (150, 2_100, 49), (530, 131, 601)]
)
def test_tiles_cover_products_and_symmetric_products(dtype, rows, inner, columns):
    a, b = (make(np.round(uniform(shape, F64, -3, 3)), dtype) for shape in ((rows, inner), (inner, columns)))
    x, y = xp.asarray(a), xp.asarray(b)
    assert_rounded(x @ y, wide(a) @ wide(b), dtype)
    assert_rounded(y.mT[::-1] @ x.mT, (wide(a) @ wide(b)).T[::-1], dtype)
    assert_rounded(x @ x.mT, wide(a) @ wide(a).T, dtype)
    assert_rounded(y.mT @ y, wide(b).T @ wide(b), dtype)
    assert_rounded(y.mT[1:] @ y, wide(b).T[1:] @ wide(b), dtype)


@pytest.mark.parametrize("other", [F32, BF16, np.dtype("int16")])
@pytest.mark.parametrize(("rows", "width", "columns"), [(4_001, 50, 50), (30_011, 13, 3), (2_050, 128, 127)])
def test_tall_float32_products(other, rows, width, columns):
    values, weights, factors = (
        make(np.round(uniform(shape, F64, -9, 9)), dtype)
        for shape, dtype in [((rows, width), F32), ((width, columns), other), ((rows, columns), other)]
    )
    for view in views(values).values():
        x = xp.asarray(view)
        assert_rounded(x @ xp.asarray(weights), wide(values) @ wide(weights), F32)
        assert_rounded(x.mT @ x, wide(values).T @ wide(values), F32)
        assert_rounded(xp.asarray(factors).mT @ x, wide(factors).T @ wide(values), F32)


@pytest.mark.parametrize("width", [8, 9, 15, 16, 17, 50, 127, 128])
def test_a_tall_float32_matrix_with_a_vector(width):
    rows = 2**19 // width + 3
    values, across, down = (np.round(uniform(shape, F32, -9, 9)) for shape in ((rows, width), width, rows))
    values[-2, max(width - 9, 0)], across[across == 0], down[down == 0] = np.inf, 1, 1
    x, short, long = map(xp.asarray, (values, across, down[::-1].copy()[::-1]))
    for product in (x @ short, short @ x.T):
        assert_rounded(product, wide(values) @ wide(across), F32)
    for product in (long @ x, x.T @ long):
        assert_rounded(product, wide(down) @ wide(values), F32)


def test_a_nan_reaches_only_its_own_results():
    a = np.ones((20, 300))
    a[3, 299] = np.nan
    assert_rounded(xp.matmul(make(a, BF16), make(np.ones((300, 21)), BF16)), a @ np.ones((300, 21)), BF16)


@pytest.mark.parametrize("exponents", [(-56, -56), (-57, -70), (-130, 100), (-63, -63)], ids=str)
@pytest.mark.parametrize("depth", [2, 301])
def test_a_product_of_bfloat16_keeps_subnormals(exponents, depth):
    # Two terms nearly cancel, at the end of an axis of zeros.
    a, b = np.zeros((20, depth)), np.zeros((depth, 40))
    a[-1, -2:] = np.ldexp([1.125, -1], exponents[0])
    b[-2:, -1] = np.ldexp([1, 1], exponents[1])
    assert_rounded(xp.matmul(make(a, BF16), make(b, BF16)), a @ b, BF16)


@pytest.mark.parametrize("dtype", HALVES)
def test_a_product_with_the_identity_keeps_every_finite_value(dtype):
    values = every_value(dtype)
    values = values[np.isfinite(wide(values))].reshape(-1, 64)
    identity = make(np.eye(64), dtype)
    assert_rounded(xp.matmul(values, identity), wide(values), dtype)
    assert_rounded(xp.matmul(identity, values.T), wide(values).T, dtype)


def test_every_bit_of_a_float16_product_counts():
    # (1 + u)(1 + v) - (1 + u + v) leaves only the product of the lowest bits.
    u, v = np.arange(20) % 8 * 2.0**-10, np.arange(40) % 7 * 2.0**-10
    a, b = np.zeros((20, 32)), np.zeros((32, 40))
    a[:, :3], b[:3] = np.stack([1 + u, 1 + u, np.ones(20)], 1), np.stack([1 + v, -np.ones(40), -v])
    assert_rounded(xp.matmul(make(a * 256, F16), make(b, F16)), 256 * np.outer(u, v), F16)


@pytest.mark.parametrize("dtype", HALVES)
def test_an_infinity_in_a_deep_product_reaches_only_its_own_results(dtype):
    a, b = np.ones((33, 1_001)) / 8, np.ones((1_001, 35))
    a[3, 600], b[1_000, 34] = np.inf, -np.inf
    exact = np.full((33, 35), 1_001 / 8)
    exact[3], exact[:, 34], exact[3, 34] = np.inf, -np.inf, np.nan
    assert_rounded(xp.matmul(make(a, dtype), make(b, dtype)), exact, dtype)


@pytest.mark.cpu_only
@pytest.mark.parametrize("dtype", HALVES)
def test_a_very_deep_product_stays_accurate(dtype):
    values = uniform((400_003, 17), dtype, 0, 0.25)
    assert_close(xp.matmul(values.T, values), wide(values).T @ wide(values), dtype)


@pytest.mark.parametrize("rows", [7, 4_000])
def test_matrices_that_blas_cannot_read_in_place(rows):
    values, vector = uniform((rows, 600), F64), uniform(300, F64)
    for view in (values[:, ::2], values[::-1, :300], np.broadcast_to(values[0, :300], (rows, 300))):
        assert_close(xp.matmul(view, vector), np.sum(view * vector, axis=1), F64, slack=1e-11)


@pytest.mark.parametrize("dtype", [BF16, F32, C128])
@pytest.mark.parametrize(
    ("first", "second", "axis"), [((3,), (3,), -1), ((5, 1, 3), (4, 3), -1), ((2, 3, 4), (3, 1), -2)]
)
def test_cross_products_broadcast_and_round_once(dtype, first, second, axis):
    a, b = uniform(first, dtype), uniform(second, dtype, seed=1)
    assert_close(xp.linalg.cross(a, b, axis=axis), np.cross(wide(a), wide(b), axis=axis), dtype, slack=1e-15)


@pytest.mark.parametrize("n", [1, 2, 7, 5_000])
@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_round_once(name, n):
    for dtype, storage in ((xp.float64, F64), (xp.bfloat16, BF16)):
        assert_rounded(getattr(xp.fft, name)(n, d=0.3, dtype=dtype), getattr(np.fft, name)(n, 0.3), storage)
