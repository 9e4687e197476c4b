"""Comparisons, tests of a value's class, and logical and bitwise functions."""

from .._array import Array
from .._dtypes import ANY, INTEGER, INTEGER_OR_BOOL, REAL
from .._dtypes import bool as bool_
from .dispatch import UNCHANGED, Binary, Comparison, Unary, Value


class _Logical(Binary):
    def __init__(self, name: str) -> None:
        super().__init__(name, ANY, computes_in=dict.fromkeys(ANY.dtypes, bool_))

    def apply(self, x1: Value, x2: Value, out: Array | None = None) -> Array:
        first, second = (x != 0 if type(x) is Array and x._dtype.kind == "f" else x for x in (x1, x2))
        return super().apply(first, second, out)


_EQUAL = Comparison("equal", ANY)
_NOT_EQUAL = Comparison("not_equal", ANY)
_LESS = Comparison("less", REAL)
_LESS_EQUAL = Comparison("less_equal", REAL)
_GREATER = Comparison("greater", REAL)
_GREATER_EQUAL = Comparison("greater_equal", REAL)
_LOGICAL_AND = _Logical("logical_and")
_LOGICAL_OR = _Logical("logical_or")
_LOGICAL_XOR = _Logical("logical_xor")
AND = Binary("bitwise_and", INTEGER_OR_BOOL)
OR = Binary("bitwise_or", INTEGER_OR_BOOL)
XOR = Binary("bitwise_xor", INTEGER_OR_BOOL)
LEFT_SHIFT = Binary("bitwise_left_shift", INTEGER, ufunc="left_shift")
RIGHT_SHIFT = Binary("bitwise_right_shift", INTEGER, ufunc="right_shift")
_INVERT = Unary("invert", INTEGER_OR_BOOL, name="bitwise_invert", computes_in=UNCHANGED)
_LOGICAL_NOT = Unary("logical_not", computes_in=UNCHANGED)
_ISFINITE = Unary("isfinite", computes_in=UNCHANGED)
_ISINF = Unary("isinf", computes_in=UNCHANGED)
_ISNAN = Unary("isnan", computes_in=UNCHANGED)
_SIGNBIT = Unary("signbit", REAL)


def equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 == x2."""
    return _EQUAL.apply(x1, x2)


def not_equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 != x2."""
    return _NOT_EQUAL.apply(x1, x2)


def less(x1: Value, x2: Value, /) -> Array:
    """Whether x1 < x2."""
    return _LESS.apply(x1, x2)


def less_equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 <= x2."""
    return _LESS_EQUAL.apply(x1, x2)


def greater(x1: Value, x2: Value, /) -> Array:
    """Whether x1 > x2."""
    return _GREATER.apply(x1, x2)


def greater_equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 >= x2."""
    return _GREATER_EQUAL.apply(x1, x2)


def logical_and(x1: Value, x2: Value, /) -> Array:
    """Whether both are true."""
    return _LOGICAL_AND.apply(x1, x2)


def logical_or(x1: Value, x2: Value, /) -> Array:
    """Whether either is true."""
    return _LOGICAL_OR.apply(x1, x2)


def logical_xor(x1: Value, x2: Value, /) -> Array:
    """Whether exactly one is true."""
    return _LOGICAL_XOR.apply(x1, x2)


def logical_not(x: Array, /) -> Array:
    """Whether x is false."""
    return _LOGICAL_NOT.apply(x)


def bitwise_and(x1: Value, x2: Value, /) -> Array:
    """x1 & x2."""
    return AND.apply(x1, x2)


def bitwise_or(x1: Value, x2: Value, /) -> Array:
    """x1 | x2."""
    return OR.apply(x1, x2)


def bitwise_xor(x1: Value, x2: Value, /) -> Array:
    """x1 ^ x2."""
    return XOR.apply(x1, x2)


def bitwise_left_shift(x1: Value, x2: Value, /) -> Array:
    """x1 << x2."""
    return LEFT_SHIFT.apply(x1, x2)


def bitwise_right_shift(x1: Value, x2: Value, /) -> Array:
    """x1 >> x2, which keeps the sign."""
    return RIGHT_SHIFT.apply(x1, x2)


def bitwise_invert(x: Array, /) -> Array:
    """~x."""
    return _INVERT.apply(x)


def isfinite(x: Array, /) -> Array:
    """Whether no part of x is infinite or NaN."""
    return _ISFINITE.apply(x)


def isinf(x: Array, /) -> Array:
    """Whether any part of x is infinite."""
    return _ISINF.apply(x)


def isnan(x: Array, /) -> Array:
    """Whether any part of x is NaN."""
    return _ISNAN.apply(x)


def signbit(x: Array, /) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return _SIGNBIT.apply(x)
