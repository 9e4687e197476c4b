"""The operators of an Array. Each calls the function that the standard names for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

import accarray as xp

from ._promotion import check_in_place

if TYPE_CHECKING:
    from ._array import Array
    from ._elementwise.dispatch import Value


class Operators:
    """An operand of a type that we do not know gets its own turn, through NotImplemented."""

    __slots__ = ()

    def __abs__(self: Any, /) -> Array:
        return xp.abs(self)

    def __neg__(self: Any, /) -> Array:
        return xp.negative(self)

    def __pos__(self: Any, /) -> Array:
        return xp.positive(self)

    def __invert__(self: Any, /) -> Array:
        return xp.bitwise_invert(self)

    def __eq__(self: Any, other: Value, /) -> Array:  # type: ignore[override]
        return xp.equal(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __ne__(self: Any, other: Value, /) -> Array:  # type: ignore[override]
        return xp.not_equal(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __lt__(self: Any, other: Value, /) -> Array:
        return xp.less(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __le__(self: Any, other: Value, /) -> Array:
        return xp.less_equal(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __gt__(self: Any, other: Value, /) -> Array:
        return xp.greater(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __ge__(self: Any, other: Value, /) -> Array:
        return xp.greater_equal(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __add__(self: Any, other: Value, /) -> Array:
        return xp.add(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __radd__(self: Any, other: Value, /) -> Array:
        return xp.add(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __iadd__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.arithmetic.ADD.apply(self, other, self)

    def __sub__(self: Any, other: Value, /) -> Array:
        return xp.subtract(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rsub__(self: Any, other: Value, /) -> Array:
        return xp.subtract(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __isub__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.arithmetic.SUBTRACT.apply(self, other, self)

    def __mul__(self: Any, other: Value, /) -> Array:
        return xp.multiply(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rmul__(self: Any, other: Value, /) -> Array:
        return xp.multiply(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __imul__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.arithmetic.MULTIPLY.apply(self, other, self)

    def __truediv__(self: Any, other: Value, /) -> Array:
        return xp.divide(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rtruediv__(self: Any, other: Value, /) -> Array:
        return xp.divide(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __itruediv__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.arithmetic.DIVIDE.apply(self, other, self)

    def __floordiv__(self: Any, other: Value, /) -> Array:
        return xp.floor_divide(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rfloordiv__(self: Any, other: Value, /) -> Array:
        return xp.floor_divide(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __ifloordiv__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.arithmetic.FLOOR_DIVIDE.apply(self, other, self)

    def __mod__(self: Any, other: Value, /) -> Array:
        return xp.remainder(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rmod__(self: Any, other: Value, /) -> Array:
        return xp.remainder(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __imod__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.arithmetic.REMAINDER.apply(self, other, self)

    def __pow__(self: Any, other: Value, /) -> Array:
        return xp.pow(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rpow__(self: Any, other: Value, /) -> Array:
        return xp.pow(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __ipow__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.arithmetic.POW.apply(self, other, self)

    def __and__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_and(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rand__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_and(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __iand__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.logic.AND.apply(self, other, self)

    def __or__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_or(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __ror__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_or(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __ior__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.logic.OR.apply(self, other, self)

    def __xor__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_xor(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rxor__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_xor(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __ixor__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.logic.XOR.apply(self, other, self)

    def __lshift__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_left_shift(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rlshift__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_left_shift(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __ilshift__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.logic.LEFT_SHIFT.apply(self, other, self)

    def __rshift__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_right_shift(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rrshift__(self: Any, other: Value, /) -> Array:
        return xp.bitwise_right_shift(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __irshift__(self: Any, other: Value, /) -> Array:
        return xp._elementwise.logic.RIGHT_SHIFT.apply(self, other, self)

    def __matmul__(self: Any, other: Array, /) -> Array:
        return xp.matmul(self, other) if isinstance(other, _KNOWN) else NotImplemented

    def __rmatmul__(self: Any, other: Array, /) -> Array:
        return xp.matmul(other, self) if isinstance(other, _KNOWN) else NotImplemented

    def __imatmul__(self: Any, other: Array, /) -> Array:
        product = xp.matmul(self, other)
        check_in_place("matmul", product.dtype, self.dtype)
        if product.shape != self.shape:
            raise ValueError(
                f"cannot store a product of shape {product.shape} in place in shape {self.shape}"
            )
        self[...] = product
        return self  # type: ignore[no-any-return]

    def __divmod__(self: Any, other: Value, /) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self: Any, other: Value, /) -> tuple[Array, Array]:
        return other // self, other % self


_KNOWN = (Operators, float, int, complex, np.ndarray, np.generic)
