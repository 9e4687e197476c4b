"""Elementary functions, rounding, and the parts of complex numbers. Integers give float64 where they must."""

from .._apply import checked, copied
from .._array import Array
from .._creation import zeros_like
from .._dtypes import HALVES, NUMERIC, REAL, complex64, complex128, float32
from .._promotion import AS_FLOATING, AS_REAL
from . import complex_cases
from .dispatch import REAL_FLOATS, UNCHANGED, Binary, Unary, Value

_ACOS = Unary("acos", ufunc="arccos")
_ACOSH = Unary("acosh", ufunc="arccosh")
_ASIN = Unary("asin", ufunc="arcsin")
_ASINH = Unary("asinh", ufunc="arcsinh")
_ATAN = Unary("atan", ufunc="arctan")
_ATANH = Unary("atanh", ufunc="arctanh")
_COS = Unary("cos")
_COSH = Unary("cosh")
_SIN = Unary("sin")
_SINH = Unary("sinh")
_TAN = Unary("tan")
_TANH = Unary("tanh", native=HALVES, is_polynomial=True, for_complex=complex_cases.tanh)
_EXP = Unary("exp", native=HALVES, is_polynomial=True)
_EXPM1 = Unary("expm1", for_complex=complex_cases.expm1)
_LOG = Unary("log")
_LOG1P = Unary("log1p", for_complex=complex_cases.log1p)
_LOG2 = Unary("log2")
_LOG10 = Unary("log10")
_SQRT = Unary("sqrt", native=REAL_FLOATS)
_CEIL = Unary("ceil", REAL, native=REAL_FLOATS, computes_in=UNCHANGED)
_FLOOR = Unary("floor", REAL, native=REAL_FLOATS, computes_in=UNCHANGED)
_TRUNC = Unary("trunc", REAL, native=REAL_FLOATS, computes_in=UNCHANGED)
_CONJ = Unary("conj", ufunc="conjugate")
_ROUND = Unary("round", ufunc="rint", native=REAL_FLOATS)
_SIGN = Unary("sign", NUMERIC, computes_in=UNCHANGED, native={complex64, complex128})
_ATAN2 = Binary("atan2", REAL, ufunc="arctan2", native=HALVES, computes_in=AS_FLOATING)
_LOGADDEXP = Binary("logaddexp", REAL, native=HALVES | {float32}, computes_in=AS_FLOATING)


def acos(x: Array, /) -> Array:
    """The inverse cosine."""
    return _ACOS.apply(x)


def acosh(x: Array, /) -> Array:
    """The inverse hyperbolic cosine."""
    return _ACOSH.apply(x)


def asin(x: Array, /) -> Array:
    """The inverse sine."""
    return _ASIN.apply(x)


def asinh(x: Array, /) -> Array:
    """The inverse hyperbolic sine."""
    return _ASINH.apply(x)


def atan(x: Array, /) -> Array:
    """The inverse tangent."""
    return _ATAN.apply(x)


def atanh(x: Array, /) -> Array:
    """The inverse hyperbolic tangent."""
    return _ATANH.apply(x)


def cos(x: Array, /) -> Array:
    """The cosine."""
    return _COS.apply(x)


def cosh(x: Array, /) -> Array:
    """The hyperbolic cosine."""
    return _COSH.apply(x)


def sin(x: Array, /) -> Array:
    """The sine."""
    return _SIN.apply(x)


def sinh(x: Array, /) -> Array:
    """The hyperbolic sine."""
    return _SINH.apply(x)


def tan(x: Array, /) -> Array:
    """The tangent."""
    return _TAN.apply(x)


def tanh(x: Array, /) -> Array:
    """The hyperbolic tangent."""
    return _TANH.apply(x)


def exp(x: Array, /) -> Array:
    """e to the power of x."""
    return _EXP.apply(x)


def expm1(x: Array, /) -> Array:
    """exp(x) - 1, accurate near 0."""
    return _EXPM1.apply(x)


def log(x: Array, /) -> Array:
    """The natural logarithm."""
    return _LOG.apply(x)


def log1p(x: Array, /) -> Array:
    """log(1 + x), accurate near 0."""
    return _LOG1P.apply(x)


def log2(x: Array, /) -> Array:
    """The logarithm to base 2."""
    return _LOG2.apply(x)


def log10(x: Array, /) -> Array:
    """The logarithm to base 10."""
    return _LOG10.apply(x)


def sqrt(x: Array, /) -> Array:
    """The principal square root."""
    return _SQRT.apply(x)


def atan2(x1: Value, x2: Value, /) -> Array:
    """The angle of the point (x2, x1), from -pi to pi."""
    return _ATAN2.apply(x1, x2)


def logaddexp(x1: Value, x2: Value, /) -> Array:
    """log(exp(x1) + exp(x2)), with no overflow."""
    return _LOGADDEXP.apply(x1, x2)


def ceil(x: Array, /) -> Array:
    """The least whole number that is not below x."""
    return _CEIL.apply(x)


def floor(x: Array, /) -> Array:
    """The greatest whole number that is not above x."""
    return _FLOOR.apply(x)


def trunc(x: Array, /) -> Array:
    """x without its fraction."""
    return _TRUNC.apply(x)


def sign(x: Array, /) -> Array:
    """x / abs(x), or 0 where x is 0."""
    return _SIGN.apply(x)


def round(x: Array, /) -> Array:
    """The nearest whole number, with ties going to the even one."""
    x = checked("round", x)
    return _ROUND.apply(x) if x._dtype.kind in "fc" else copied(x)


def real(x: Array, /) -> Array:
    """The real part, as a view."""
    x = checked("real", x)
    if x._dtype.kind != "c":
        return Array(x._data, x._dtype, x._device)
    return Array(x._data.real, AS_REAL[x._dtype], x._device)


def imag(x: Array, /) -> Array:
    """The imaginary part: a view of a complex array, and zeros for any other."""
    x = checked("imag", x)
    return Array(x._data.imag, AS_REAL[x._dtype], x._device) if x._dtype.kind == "c" else zeros_like(x)


def conj(x: Array, /) -> Array:
    """The complex conjugate."""
    x = checked("conj", x)
    return _CONJ.apply(x) if x._dtype.kind == "c" else copied(x)
