"""Gives Array its operators. Each does what the function that the standard names for it does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._array import Array
from ._elementwise import arithmetic, logic
from ._elementwise.dispatch import Binary, Value
from ._linear_algebra import matmul
from ._promotion import check_in_place

type Method = Callable[[Array, Any], Any]

# An operand of any other type gets its own turn, through NotImplemented.
_KNOWN = (Array, float, int, complex, np.ndarray, np.generic)

_ARITHMETIC = {
    "add": arithmetic.ADD,
    "sub": arithmetic.SUBTRACT,
    "mul": arithmetic.MULTIPLY,
    "truediv": arithmetic.DIVIDE,
    "floordiv": arithmetic.FLOOR_DIVIDE,
    "mod": arithmetic.REMAINDER,
    "pow": arithmetic.POW,
    "and": logic.AND,
    "or": logic.OR,
    "xor": logic.XOR,
    "lshift": logic.LEFT_SHIFT,
    "rshift": logic.RIGHT_SHIFT,
}
_COMPARISONS = {
    "eq": logic.EQUAL,
    "ne": logic.NOT_EQUAL,
    "lt": logic.LESS,
    "le": logic.LESS_EQUAL,
    "gt": logic.GREATER,
    "ge": logic.GREATER_EQUAL,
}


def _forward(function: Method) -> Method:
    return lambda self, other, /: function(self, other) if isinstance(other, _KNOWN) else NotImplemented


def _reflected(function: Method) -> Method:
    return _forward(lambda self, other: function(other, self))


def _in_place(function: Binary) -> Method:
    return lambda self, other, /: function.general(self, other, self)


def _matmul_in_place(self: Array, other: Array, /) -> Array:
    product = matmul(self, other)
    check_in_place("matmul", product.dtype, self.dtype)
    if product.shape != self.shape:
        raise ValueError(f"cannot store a product of shape {product.shape} in place in shape {self.shape}")
    self[...] = product
    return self


def _divmod(x1: Array, x2: Value) -> tuple[Array, Array]:
    return arithmetic.floor_divide(x1, x2), arithmetic.remainder(x1, x2)


def _define(name: str, method: Method, function: Binary | None = None, **form: bool) -> None:
    method.__name__ = f"__{name}__"
    setattr(Array, method.__name__, function.shortcut(method, **form) if function else method)


def define_operators() -> None:
    for name, function in (_ARITHMETIC | _COMPARISONS).items():
        _define(name, _forward(function.general), function)
    for name, function in _ARITHMETIC.items():
        _define(f"r{name}", _reflected(function.general), function, reflected=True)
        _define(f"i{name}", _in_place(function), function, in_place=True)
    _define("matmul", _forward(matmul))
    _define("rmatmul", _reflected(matmul))
    _define("imatmul", _matmul_in_place)
    _define("divmod", _forward(_divmod))
    _define("rdivmod", _reflected(_divmod))
    unary = {
        "abs": arithmetic.abs,
        "neg": arithmetic.negative,
        "pos": arithmetic.positive,
        "invert": logic.bitwise_invert,
    }
    for name, method in unary.items():
        setattr(Array, f"__{name}__", method)
