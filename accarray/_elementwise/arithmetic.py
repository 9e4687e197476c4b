"""Arithmetic. Beside a half array, a Python scalar is kept in float32."""

from collections.abc import Callable
from typing import Any

from .._apply import checked, copied, wrap
from .._array import Array
from .._backends import Operand
from .._creation import asarray
from .._devices import CPU, Device
from .._dtypes import (
    ANY,
    HALVES,
    NUMERIC,
    REAL,
    REAL_NUMERIC,
    DType,
    Scalar,
    complex64,
    complex128,
    float32,
    float64,
)
from .._promotion import AS_FLOATING, as_scalar
from .dispatch import (
    REAL_FLOATS,
    UNCHANGED,
    Binary,
    Route,
    Unary,
    Value,
    gather,
)


def _is_real(operand: Any) -> bool:
    return isinstance(operand, int | float) or (
        not isinstance(operand, complex) and operand.dtype.kind != "c"
    )


class _Scaling(Binary):
    """Applies a real factor to each part of a complex number, so that an inf stays in its part."""

    def choose(self, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None) -> Array:
        if dtype.kind == "c":
            if self.name == "multiply" and _is_real(operands[0]):
                operands = operands[::-1]
            if _is_real(operands[1]):
                return self.run(operands, dtype, device, out, f"{self.name}_parts")
        return self.run(operands, dtype, device, out)


def _has(test: Callable[[Any], Any], exponent: Operand, device: Device) -> bool:
    if isinstance(exponent, Scalar):
        return bool(test(exponent))
    return bool(device._backend.library.any(test(wrap(exponent, device))._data))


def _numpy_takes_a_root(base: Any, exponent: Any) -> bool:
    """It does for an exponent of 0.5 that is broadcast, which is wrong at -inf and -0."""
    if (
        not isinstance(exponent, Scalar)
        and exponent.size > 1
        and 0 not in exponent.strides
        and exponent.shape == getattr(base, "shape", exponent.shape)
    ):
        return False
    return _has(lambda values: values == 0.5, exponent, CPU)


class _Power(Binary):
    def route(self, dtype: DType) -> Route:
        return None

    def general(self, x1: Value, x2: Value, out: Array | None = None) -> Array:
        if type(x2) is int and x2 == 2 and type(x1) is Array and x1._dtype.kind != "b":
            return MULTIPLY.apply(x1, x1) if out is None else MULTIPLY.general(x1, x1, out)
        return super().general(x1, x2, out)

    def choose(self, operands: tuple[Operand, ...], dtype: DType, device: Device, out: Array | None) -> Array:
        if dtype.kind == "i" and _has(lambda exponent: exponent < 0, operands[1], device):
            raise ValueError("an integer cannot have a negative integer power: cast it to a floating dtype")
        if dtype in (float32, float64) and (device is not CPU or _numpy_takes_a_root(*operands)):
            return self.run(operands, dtype, device, out, "pow")
        return self.run(operands, dtype, device, out)


ADD: Binary = Binary("add", ANY, native=REAL_FLOATS)
SUBTRACT: Binary = Binary("subtract", NUMERIC, native=REAL_FLOATS)
MULTIPLY: Binary = _Scaling("multiply", ANY, native=REAL_FLOATS | {complex64})
DIVIDE: Binary = _Scaling("divide", ANY, native=REAL_FLOATS | {complex64}, computes_in=AS_FLOATING)
FLOOR_DIVIDE: Binary = Binary("floor_divide", REAL_NUMERIC, native=REAL_FLOATS)
REMAINDER: Binary = Binary("remainder", REAL_NUMERIC, native=REAL_FLOATS)
POW: Binary = _Power("pow", NUMERIC, ufunc="power", native=HALVES)
_MAXIMUM = Binary("maximum", REAL, native=REAL_FLOATS)
_MINIMUM = Binary("minimum", REAL, native=REAL_FLOATS)
_COPYSIGN = Binary("copysign", REAL, native=REAL_FLOATS, computes_in=AS_FLOATING)
_HYPOT = Binary("hypot", REAL, native=REAL_FLOATS, computes_in=AS_FLOATING)
_NEXTAFTER = Binary("nextafter", REAL, native=HALVES | {float32}, computes_in=AS_FLOATING)
_NEGATIVE = Unary("negative", NUMERIC, native=REAL_FLOATS, computes_in=UNCHANGED)
_ABS = Unary(
    "abs",
    ufunc="absolute",
    native=REAL_FLOATS | {complex64},
    computes_in=UNCHANGED,
    gives=UNCHANGED | {complex64: float32, complex128: float64},
)


def add(x1: Value, x2: Value, /) -> Array:
    """x1 + x2."""
    return ADD.apply(x1, x2)


def subtract(x1: Value, x2: Value, /) -> Array:
    """x1 - x2."""
    return SUBTRACT.apply(x1, x2)


def multiply(x1: Value, x2: Value, /) -> Array:
    """x1 * x2. A real factor scales each part of a complex one."""
    return MULTIPLY.apply(x1, x2)


def divide(x1: Value, x2: Value, /) -> Array:
    """x1 / x2. A real divisor divides each part of a complex number, and integers give float64."""
    return DIVIDE.apply(x1, x2)


def floor_divide(x1: Value, x2: Value, /) -> Array:
    """The greatest whole number that is not above x1 / x2."""
    return FLOOR_DIVIDE.apply(x1, x2)


def remainder(x1: Value, x2: Value, /) -> Array:
    """What floor division leaves over, which has the sign of x2."""
    return REMAINDER.apply(x1, x2)


def pow(x1: Value, x2: Value, /) -> Array:
    """x1 to the power of x2."""
    return POW.apply(x1, x2)


def maximum(x1: Value, x2: Value, /) -> Array:
    """The greater of each pair, or NaN if either is."""
    return _MAXIMUM.apply(x1, x2)


def minimum(x1: Value, x2: Value, /) -> Array:
    """The lesser of each pair, or NaN if either is."""
    return _MINIMUM.apply(x1, x2)


def copysign(x1: Value, x2: Value, /) -> Array:
    """The magnitude of x1 with the sign of x2."""
    return _COPYSIGN.apply(x1, x2)


def hypot(x1: Value, x2: Value, /) -> Array:
    """sqrt(x1**2 + x2**2), with no early overflow or underflow."""
    return _HYPOT.apply(x1, x2)


def nextafter(x1: Value, x2: Value, /) -> Array:
    """The value next to x1 in the direction of x2."""
    if type(x1) is not Array or type(x2) is not Array:
        _, dtype, device = gather("nextafter", x1, x2)
        if dtype in HALVES:  # The step starts from a value of the dtype, so a scalar is not kept wide.
            x1, x2 = (x if as_scalar(x) is None else asarray(x, dtype=dtype, device=device) for x in (x1, x2))
    return _NEXTAFTER.apply(x1, x2)


def negative(x: Array, /) -> Array:
    """-x."""
    return _NEGATIVE.apply(x)


def positive(x: Array, /) -> Array:
    """A copy of x."""
    return copied(checked("positive", x, NUMERIC))


def abs(x: Array, /) -> Array:
    """The magnitude, which for a complex number is real and neither overflows nor underflows early."""
    return _ABS.apply(x)


def square(x: Array, /) -> Array:
    """x * x."""
    x = checked("square", x)
    return MULTIPLY.apply(x, x)


def reciprocal(x: Array, /) -> Array:
    """1 / x."""
    return DIVIDE.apply(1.0, checked("reciprocal", x))
