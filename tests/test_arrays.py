"""Creating, indexing, converting and printing arrays, and what bad input raises."""

import inspect
import operator
import pickle
import weakref

import numpy as np
import pytest
from oracle import ALL, BF16, F16, HALVES, assert_equal, assert_rounded, bits, every_value, make, ours

import accarray as xp

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.cpu_only
def test_asarray_shares_memory_unless_told_to_copy(dtype):
    values = np.zeros((3, 4), dtype)[::-1, ::2]
    x, copy = xp.asarray(values, copy=False), xp.asarray(values, copy=True)
    values[0, 0] = 1
    assert (x.dtype, x.shape, x.device) == (ours(dtype), (3, 2), "cpu")
    assert (complex(x[0, 0]), complex(copy[0, 0])) == (1, 0)
    assert np.shares_memory(np.asarray(x), values)


def test_every_bfloat16_pattern_passes_through():
    assert bits(xp.asarray(every_value(BF16))) == bits(every_value(BF16))


@pytest.mark.parametrize("dtype", HALVES)
def test_ranges_round_each_element_once(dtype):
    assert_rounded(xp.arange(4_099, 0, -1, dtype=ours(dtype)), np.arange(4_099, 0, -1), dtype)
    assert_rounded(xp.arange(201, 900, 0.3, dtype=ours(dtype)), 201 + 0.3 * np.arange(2_330), dtype)
    assert_rounded(xp.linspace(-6e4, 6e4, 999, dtype=ours(dtype)), np.linspace(-6e4, 6e4, 999), dtype)


@pytest.mark.parametrize(
    ("arguments", "dtype"),
    [
        ((7, -100_000, -3), np.int64),
        ((5, 5), np.int64),
        ((-(2**63), 2**63, 2**62 + 1), np.int64),
        ((2**64 - 1, 0, -(2**63) - 5), np.uint64),
        ((-1, 2**64, 2**63 + 1), np.float64),
    ],
    ids=str,
)
def test_integer_ranges_are_exact(arguments, dtype):
    assert_equal(xp.arange(*arguments), np.array(range(*arguments), dtype))


@pytest.mark.parametrize("endpoint", [True, False])
@pytest.mark.parametrize("count", [0, 1, 2, 70_001])
@pytest.mark.parametrize("ends", [(0.1, -7), (3, 3), (1j, 2 - 5j)], ids=str)
def test_linspace_steps_in_float64(ends, count, endpoint):
    start, stop = map(complex, ends)
    real, imag = (
        np.linspace(*part, count, endpoint) for part in ((start.real, stop.real), (start.imag, stop.imag))
    )
    assert_equal(xp.linspace(*ends, count, endpoint=endpoint), real + 1j * imag if start.imag else real)


@pytest.mark.parametrize(
    "arguments",
    [(3, -4, -1), (0, -3, -1), (-(2**51), 2**51, 2**49 + 1), (2**53 - 2, 2**53 + 9, 3), (1, 2, 2**70)],
)
def test_integer_ranges_round_once_to_float64(arguments):
    expected = np.array([float(each) for each in range(*arguments)])
    assert bits(xp.arange(*arguments, dtype=xp.float64)) == bits(expected)


def test_linspace_whose_step_is_out_of_range():
    assert xp.linspace(-(2.0**1023), 2.0**1023, 3).tolist() == [-(2.0**1023), 0, 2.0**1023]
    assert xp.linspace(0, 5e-324, 4).tolist() == [0, 0, 5e-324, 5e-324]


def test_arrays_reverse_and_take_weak_references():
    x = xp.arange(3)
    reference = weakref.ref(x)
    assert [int(each) for each in reversed(x)] == [2, 1, 0]
    assert reference() is x
    del x
    assert reference() is None


def test_python_values_round_once():
    just_above_a_tie = 1 + 2.0**-8 + 2.0**-40
    x = xp.asarray([just_above_a_tie, 0], dtype=xp.bfloat16)
    x[1] = just_above_a_tie
    assert x.tolist() == xp.full(2, just_above_a_tie, dtype=xp.bfloat16).tolist() == [1 + 2.0**-7] * 2


def test_indexing_takes_what_numpy_takes():
    values = np.arange(24).reshape(2, 3, 4)
    x = xp.asarray(values)
    for key in (1, (0, 1, 2), (..., None, 1), np.s_[::-1, 1:], values > 5, [1, 0], (0, np.array([2, 2]))):
        assert_equal(x[key], np.asarray(values[key]))
    assert_equal(x[xp.asarray(1) :], values[1:])
    assert_equal(x[x > 20], np.array([21, 22, 23]))
    assert [row.shape for row in x] == [(3, 4)] * len(x)


def test_nested_lists_of_arrays_keep_their_dtype():
    x = xp.asarray(make([1, 2], BF16))
    assert_rounded(xp.asarray([[x[1], x[0]], x]), [[2, 1], [1, 2]], BF16)


def test_two_elements_swap():
    x = xp.arange(2)
    x[0], x[1] = x[1], x[0]
    assert x.tolist() == [1, 0]


def test_scalars_and_text():
    x = xp.asarray(make(2.5, BF16))
    assert (bool(x), int(x), float(x), complex(x), x.item(), f"{x:.2f}") == (True, 2, 2.5, 2.5, 2.5, "2.50")
    assert operator.index(xp.asarray(3)) == 3
    assert repr(xp.asarray([0.1, 300], dtype=xp.bfloat16)) == "Array([0.1001, 300], dtype=bfloat16)"
    assert "shape=(2000,)" in repr(xp.zeros(2_000))


def test_an_unknown_operand_gets_its_own_turn():
    class Other:
        def __radd__(self, _):
            return "theirs"

    assert xp.ones(2) + Other() == "theirs"
    assert operator.eq(xp.ones(2), None) is False


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: xp.sum(x, axis=2), IndexError, "axis 2 is out of bounds"),
        (lambda x: xp.sum(x, axis=-3), IndexError, "axis -3 is out of bounds"),
        (lambda x: xp.sum(x, axis=True), TypeError, "axis must be an integer"),
        (lambda x: xp.cumulative_sum(x, axis=2**64), IndexError, "out of bounds"),
        (lambda x: xp.mean(x, axis=(0, -2)), ValueError, "repeats an axis"),
        (lambda x: xp.sum(x, axis=0.5), TypeError, "axis must be an integer"),
        (lambda x: xp.sum(x, dtype="float32"), TypeError, "dtype must be a dtype"),
        (lambda x: xp.sum([1, 2]), TypeError, "sum needs an array, not list"),
        (lambda x: xp.cumulative_sum(x), ValueError, "axis is required"),
        (lambda x: xp.sort(x * 1j), TypeError, "real-valued"),
        (lambda x: xp.astype(x * 1j, xp.float32), TypeError, "cannot cast complex64"),
        (lambda x: xp.asarray(["a"]), TypeError, "unsupported dtype"),
        (lambda x: xp.asarray(np.zeros(2, "V2")), TypeError, r"view\(ml_dtypes.bfloat16\)"),
        (lambda x: xp.asarray(x, dtype=xp.float32, copy=False), ValueError, "needs a copy"),
        (lambda x: x.to_device("tpu"), ValueError, "'tpu', which is unknown"),
        (lambda x: x + x.T, ValueError, r"broadcast.*shape.*\(3, 2\)"),
        (lambda x: x & x, TypeError, "bitwise_and needs operands of an integer or boolean dtype"),
        (lambda x: x < 1j, TypeError, "real-valued"),
        (lambda x: xp.add(1, 2), TypeError, "at least one array"),
        (lambda x: x @ x, ValueError, r"shapes \(2, 3\) and \(2, 3\)"),
        (lambda x: x[2], IndexError, "out of bounds"),
        (lambda x: float(x), TypeError, "only a 0-d array"),
        (lambda x: bool(x), ValueError, "no truth value"),
        (lambda x: xp.broadcast_to(x, (2**40, 2, 3)) + 1, MemoryError, "allocate"),
        (lambda x: xp.sort(xp.broadcast_to(x, (2**40, 2, 3))), MemoryError, "allocate"),
        (
            lambda x: xp.broadcast_to(x, (2**40, 1, 2, 3)) + xp.broadcast_to(x, (2**40, 2, 3)),
            ValueError,
            "too (big|large)",
        ),
        (lambda x: xp.zeros((1,) * 65), ValueError, "dimension"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(call, error, message):
    values = make([[3, 1, 2], [0, 5, 4]], F16)
    with pytest.raises(error, match=message):
        call(xp.asarray(values))
    assert values.tolist() == [[3, 1, 2], [0, 5, 4]]


def test_operators_are_methods():
    x = xp.asarray([1.0, 2.0])
    assert (x.__rsub__(5).tolist(), xp.Array.__sub__(x, 5).tolist()) == ([4, 3], [-4, -3])
    assert list(inspect.signature(x.__add__).parameters) == ["other"]
    assert pickle.loads(pickle.dumps(x.__mul__))(2).tolist() == [2, 4]
    for call in (lambda: x.__add__(), lambda: x.__add__(x, x), lambda: hash(x), lambda: xp.Array([1.0])):
        with pytest.raises(TypeError):
            call()
