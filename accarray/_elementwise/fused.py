"""Functions of more than two operands, which take one pass and round once."""

from .._apply import cast, checked, copied, wrap
from .._array import Array
from .._creation import asarray
from .._dtypes import NUMERIC, REAL, Scalar, complex128, float64
from .._promotion import as_scalar
from .arithmetic import ADD, DIVIDE, MULTIPLY
from .dispatch import REAL_FLOATS, Binary, Function, Value, check_dtype, gather


class _Clip(Function):
    operands = 3

    def general(self, x: Array, min: Value | None, max: Value | None) -> Array:
        x = checked("clip", x, REAL)
        bounds = [bound for bound in (min, max) if bound is not None]
        operands, dtype, device = gather("clip", x, *bounds)
        check_dtype("clip", dtype, REAL)
        result = x._dtype if x._dtype.kind == "f" or dtype.kind != "f" else dtype
        if not bounds:
            return copied(x)
        if dtype.kind == "f":
            kernel = "minimum" if min is None else "maximum" if max is None else "clip"
            data = device._backend.map(kernel, operands, dtype._storage, result._storage, None)
            return Array(data, result, device)
        low, high = (None if min is None else operands[1]), (None if max is None else operands[-1])
        return cast(wrap(device._backend.library.clip(x._data, low, high), device), result)


class _AddScaled(Function):
    operands = 4

    def __init__(self, name: str, combine: Binary) -> None:
        super().__init__(name, NUMERIC, native=REAL_FLOATS, computes_in=combine.computes_in)
        self.combine = combine

    def general(self, x: Value, a: Value, b: Value, factor: Scalar) -> Array:
        operands, dtype, device = gather(self.name, x, a, b, factor)
        check_dtype(self.name, dtype, NUMERIC)
        dtype = self.computes_in[dtype]
        if dtype in self.native:
            return self.run(operands, dtype, device)

        def widened(operand: Value) -> Array:
            array = asarray(operand, device=device)
            return cast(
                array, dtype if dtype.kind != "c" else complex128 if array._dtype.kind == "c" else float64
            )

        term = self.combine.apply(widened(a), widened(b))
        return cast(ADD.apply(widened(x), MULTIPLY.apply(term, factor)), dtype)


_CLIP = _Clip("clip", REAL, native=REAL_FLOATS)
_ADDCMUL = _AddScaled("addcmul", MULTIPLY)
_ADDCDIV = _AddScaled("addcdiv", DIVIDE)


def clip(x: Array, /, min: Value | None = None, max: Value | None = None) -> Array:
    """x limited to [min, max], or NaN where any of the three is. Integers with float bounds give floats."""
    return _CLIP.apply(x, min, max)


def _factor(value: Scalar) -> Scalar:
    factor = as_scalar(value)
    if factor is None:
        raise TypeError(f"value must be a scalar, not {type(value).__name__}")
    return factor


def addcmul(x: Value, a: Value, b: Value, /, *, value: Scalar = 1) -> Array:
    """x + value * a * b, computed wide and rounded once."""
    return _ADDCMUL.apply(x, a, b, _factor(value))


def addcdiv(x: Value, a: Value, b: Value, /, *, value: Scalar = 1) -> Array:
    """x + value * a / b, computed wide and rounded once."""
    return _ADDCDIV.apply(x, a, b, _factor(value))
