"""Walks the whole namespace, so that no function can be added without a thought for halves."""

import inspect

import numpy as np
import pytest
from oracle import C64, F64, HALVES, assert_close, host, make, ours, uniform, wide

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")

MODULES = {"": xp, "linalg.": xp.linalg, "fft.": xp.fft}
FUNCTIONS = {
    prefix + name: getattr(module, name)
    for prefix, module in MODULES.items()
    for name in module.__all__
    if inspect.isfunction(getattr(module, name))
}

TAKE_NO_FLOATS = {
    *(name for name in FUNCTIONS if name.startswith("bitwise_")),
    *("__array_namespace_info__", "broadcast_shapes", "get_num_threads", "set_num_threads", "show_config"),
    *("can_cast", "finfo", "iinfo", "isdtype", "result_type"),
}

ORDER = np.array([[2, 0, 1]] * 3)

# How to call each function that needs more than arrays. a is positive definite, and b is any matrix.
CALLS = {
    "arange": lambda f, a, b: f(0.5, 900, 0.7, dtype=a.dtype),
    "argmax": lambda f, a, b: f(b, axis=0),
    "astype": lambda f, a, b: f(a, a.dtype),
    "bincount": lambda f, a, b: f(ORDER[0], weights=b[0]),
    "broadcast_arrays": lambda f, a, b: f(a, b[0]),
    "broadcast_to": lambda f, a, b: f(a, (2, 3, 3)),
    "clip": lambda f, a, b: f(b, 0.3, 0.7),
    "concat": lambda f, a, b: f([a, b]),
    "diff": lambda f, a, b: f(b, n=2, prepend=a),
    "empty": lambda f, a, b: f(0, dtype=a.dtype),
    "empty_like": lambda f, a, b: f(a[:0]),
    "eye": lambda f, a, b: f(3, dtype=a.dtype),
    "fft.fftfreq": lambda f, a, b: f(7, dtype=a.dtype),
    "fft.rfftfreq": lambda f, a, b: f(7, dtype=a.dtype),
    "full": lambda f, a, b: f(3, 0.1, dtype=a.dtype),
    "full_like": lambda f, a, b: f(a, 0.1),
    "linalg.matrix_power": lambda f, a, b: f(a, 3),
    "linalg.outer": lambda f, a, b: f(a[0], b[0]),
    "linspace": lambda f, a, b: f(0, 1, 300, dtype=a.dtype),
    "meshgrid": lambda f, a, b: f(a[0], b[0]),
    "moveaxis": lambda f, a, b: f(b, 0, 1),
    "nextafter": lambda f, a, b: f(b, b),
    "ones": lambda f, a, b: f(3, dtype=a.dtype),
    "permute_dims": lambda f, a, b: f(b, (1, 0)),
    "repeat": lambda f, a, b: f(b, 2),
    "reshape": lambda f, a, b: f(b, (-1,)),
    "roll": lambda f, a, b: f(b, 1),
    "searchsorted": lambda f, a, b: f(xp.sort(b[0]), b),
    "squeeze": lambda f, a, b: f(b[:1], 0),
    "stack": lambda f, a, b: f([a, b]),
    "take": lambda f, a, b: f(b, ORDER[0], axis=1),
    "take_along_axis": lambda f, a, b: f(b, ORDER),
    "tile": lambda f, a, b: f(b, (2, 1)),
    "where": lambda f, a, b: f(b > 0.5, a, b),
    "zeros": lambda f, a, b: f(3, dtype=a.dtype),
    **dict.fromkeys(["cumulative_sum", "cumulative_prod", "logcumsumexp"], lambda f, a, b: f(b, axis=0)),
}


def with_arrays(function, a, b):
    count = sum(each.default is each.empty for each in inspect.signature(function).parameters.values())
    return function(*(a, b, b)[:count])


def results(found):
    return [host(x) for x in (found if isinstance(found, tuple) else [found])]


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - TAKE_NO_FLOATS))
def test_halves_give_the_float64_result_rounded_once(name, dtype):
    b = uniform((3, 3), dtype, 0.1, 0.9)
    a = make(wide(b) @ wide(b).T / 4 + np.eye(3), dtype)
    call = CALLS.get(name, with_arrays)
    found = results(call(FUNCTIONS[name], xp.asarray(a), xp.asarray(b)))
    exact = results(call(FUNCTIONS[name], xp.asarray(wide(a)), xp.asarray(wide(b))))
    for have, want in zip(found, exact, strict=True):
        if want.dtype == F64:
            assert_close(have, want, dtype, ulps=0.55, slack=1e-6 if name.startswith("fft") else 0)
        elif want.dtype.kind == "c":
            assert_close(have, want, C64, slack=1e-5)
        else:
            np.testing.assert_array_equal(have, want, strict=True)


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_each_function_is_typed_and_documented(name):
    signature = inspect.signature(FUNCTIONS[name])
    assert FUNCTIONS[name].__doc__
    assert signature.return_annotation is not signature.empty
    assert all(each.annotation is not each.empty for each in signature.parameters.values())


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_are_real_floating_but_not_listed(dtype):
    half, info = ours(dtype), xp.finfo(ours(dtype))
    assert xp.isdtype(half, "real floating")
    assert xp.can_cast(half, xp.float32)
    assert not xp.can_cast(xp.float32, half)
    assert half not in xp.__array_namespace_info__().dtypes().values()
    assert (info.bits, info.dtype) == (16, half)
    assert (info.eps, info.max, info.smallest_normal) == {
        "float16": (2.0**-10, 65_504, 2.0**-14),
        "bfloat16": (2.0**-7, 255 * 2.0**120, 2.0**-126),
    }[dtype.name]


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        ((xp.float16, xp.bfloat16), xp.float32),
        ((xp.bfloat16, xp.bool), xp.bfloat16),
        ((xp.bfloat16, xp.int8), xp.bfloat16),
        ((xp.int8, xp.uint8, xp.bfloat16), xp.bfloat16),
        ((xp.bfloat16, xp.int16), xp.float32),
        ((xp.bfloat16, xp.int64), xp.float64),
        ((xp.bfloat16, xp.complex64), xp.complex64),
        ((xp.bfloat16, 1j), xp.complex64),
        ((xp.bfloat16, np.float64(1)), xp.bfloat16),
        ((xp.int8, 1.0), xp.float64),
        ((xp.bool, 1), xp.int64),
    ],
    ids=str,
)
def test_promotion_beyond_the_standard(operands, expected):
    assert xp.result_type(*operands) is expected
    assert xp.result_type(*reversed(operands)) is expected
