"""Comparisons, tests of a value's class, and logical and bitwise functions."""

from .._array import Array
from .._dtypes import ANY, HALVES, INTEGER, INTEGER_OR_BOOL, REAL
from .dispatch import AS_BOOL, UNCHANGED, Binary, Comparison, Unary, Value

EQUAL = Comparison("equal", ANY)
NOT_EQUAL = Comparison("not_equal", ANY)
LESS = Comparison("less", REAL)
LESS_EQUAL = Comparison("less_equal", REAL)
GREATER = Comparison("greater", REAL)
GREATER_EQUAL = Comparison("greater_equal", REAL)
_LOGICAL_AND = Binary("logical_and", computes_in=AS_BOOL)
_LOGICAL_OR = Binary("logical_or", computes_in=AS_BOOL)
_LOGICAL_XOR = Binary("logical_xor", computes_in=AS_BOOL)
AND = Binary("bitwise_and", INTEGER_OR_BOOL)
OR = Binary("bitwise_or", INTEGER_OR_BOOL)
XOR = Binary("bitwise_xor", INTEGER_OR_BOOL)
LEFT_SHIFT = Binary("bitwise_left_shift", INTEGER, ufunc="left_shift")
RIGHT_SHIFT = Binary("bitwise_right_shift", INTEGER, ufunc="right_shift")
_INVERT = Unary("bitwise_invert", INTEGER_OR_BOOL, ufunc="invert", computes_in=UNCHANGED)
_LOGICAL_NOT = Unary("logical_not", computes_in=AS_BOOL)
_ISFINITE = Unary("isfinite", native=HALVES, computes_in=UNCHANGED, gives=AS_BOOL)
_ISINF = Unary("isinf", native=HALVES, computes_in=UNCHANGED, gives=AS_BOOL)
_ISNAN = Unary("isnan", native=HALVES, computes_in=UNCHANGED, gives=AS_BOOL)
_SIGNBIT = Unary("signbit", REAL, native=HALVES, gives=AS_BOOL)


def equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 == x2."""
    return EQUAL.apply(x1, x2)


def not_equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 != x2."""
    return NOT_EQUAL.apply(x1, x2)


def less(x1: Value, x2: Value, /) -> Array:
    """Whether x1 < x2."""
    return LESS.apply(x1, x2)


def less_equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 <= x2."""
    return LESS_EQUAL.apply(x1, x2)


def greater(x1: Value, x2: Value, /) -> Array:
    """Whether x1 > x2."""
    return GREATER.apply(x1, x2)


def greater_equal(x1: Value, x2: Value, /) -> Array:
    """Whether x1 >= x2."""
    return GREATER_EQUAL.apply(x1, x2)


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
