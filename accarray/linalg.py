"""The linear algebra extension. LAPACK gets halves as float32, and real results are rounded back."""

import math
from typing import Any, Literal, NamedTuple

from numpy.linalg import LinAlgError

from . import _statistical
from ._apply import Axes, axis_index, cast, checked, checked_matrices, common_device, copied, reduce, wrap
from ._array import Array
from ._creation import asarray, empty
from ._data_types import finfo
from ._dtypes import HALVES, NUMERIC, DType, float64
from ._elementwise.arithmetic import MULTIPLY, SUBTRACT
from ._elementwise.arithmetic import abs as _abs
from ._linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from ._manipulation import broadcast_shapes, moveaxis
from ._promotion import AS_COMPLEX, AS_FLOATING, AS_REAL, FOR_LIBRARIES, promote
from ._searching import count_nonzero

__all__ = [
    "LinAlgError",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _call(function: str, *inputs: Array, narrows: bool = True, **options: Any) -> list[Array]:
    """Each result of the library's function of that name."""
    arrays = [checked_matrices(function, inputs[0]), *(checked(function, x) for x in inputs[1:])]
    device = common_device(function, arrays)
    dtype = promote(arrays[0]._dtype, arrays[-1]._dtype)
    operands = [cast(x, FOR_LIBRARIES[dtype])._data for x in arrays]
    found = device._backend.quietly(getattr(device._backend.library.linalg, function), *operands, **options)
    results = [wrap(each, device) for each in (found if isinstance(found, tuple) else [found])]
    return [cast(x, dtype) for x in results] if narrows and dtype in HALVES else results


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The triangular factor of each positive-definite matrix."""
    return _call("cholesky", x, upper=upper)[0]


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross product of vectors of length 3 along `axis`."""
    x1, x2 = checked("cross", x1, NUMERIC), checked("cross", x2, NUMERIC)
    if any(x.shape[axis_index(axis, x.ndim)] != 3 for x in (x1, x2)):
        raise ValueError(f"cross needs length 3 along axis {axis}, not shapes {x1.shape} and {x2.shape}")
    dtype = promote(x1._dtype, x2._dtype)
    wide = promote(dtype, float64) if dtype.kind in "fc" else dtype
    device = common_device("cross", (x1, x2))
    a, b = (moveaxis(x, axis, 0)._data for x in (x1, x2))
    others = broadcast_shapes(a.shape[1:], b.shape[1:])
    place = axis_index(axis, len(others) + 1)
    result = empty((*others[:place], 3, *others[place:]), dtype=dtype, device=device)
    parts = moveaxis(result, place, 0)
    for k, i, j in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        terms = [MULTIPLY.run((a[p, ...], b[q, ...]), wide, device)._data for p, q in ((i, j), (j, i))]
        SUBTRACT.run(tuple(terms), wide, device, parts[k, ...])
    return result


def det(x: Array, /) -> Array:
    """The determinant of each matrix."""
    return _call("det", x)[0]


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A read-only view of a diagonal of each matrix."""
    x = checked_matrices("diagonal", x)
    return x._with(x._data.diagonal(offset, -2, -1))


def eig(x: Array, /) -> EigResult:
    """The eigenvalues and right eigenvectors of each matrix, which are always complex."""
    return EigResult(*(cast(each, AS_COMPLEX[each._dtype]) for each in _call("eig", x, narrows=False)))


def eigvals(x: Array, /) -> Array:
    """The eigenvalues of each matrix, which are always complex."""
    (values,) = _call("eigvals", x, narrows=False)
    return cast(values, AS_COMPLEX[values._dtype])


def eigh(x: Array, /) -> EigResult:
    """The eigenvalues, in ascending order, and the eigenvectors of each Hermitian matrix."""
    return EigResult(*_call("eigh", x))


def eigvalsh(x: Array, /) -> Array:
    """The eigenvalues of each Hermitian matrix, in ascending order."""
    return _call("eigvalsh", x)[0]


def inv(x: Array, /) -> Array:
    """The inverse of each matrix."""
    return _call("inv", x)[0]


def matrix_norm(
    x: Array, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """A norm of each matrix: "fro", "nuc", or of order 1, 2 or inf, each also negated."""
    x = checked_matrices("matrix_norm", x)
    if ord in ("fro", None):
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord in ("nuc", 2, -2):
        (lengths,) = _call("svdvals", x, narrows=False)
    elif ord in (1, -1, math.inf, -math.inf):
        lengths = vector_norm(x, axis=-2 if ord in (1, -1) else -1, ord=1)
    else:
        raise ValueError(f"ord must be 'fro', 'nuc', 1, 2, inf or the negative of one, not {ord!r}")
    order = 1 if isinstance(ord, str) or ord is None else math.copysign(math.inf, ord)
    result = cast(vector_norm(lengths, axis=-1, ord=order), AS_REAL[x._dtype])
    return result[..., None, None] if keepdims else result


def matrix_power(x: Array, n: int, /) -> Array:
    """Each matrix to the power of the integer n."""
    x = checked_matrices("matrix_power", x)
    if x._dtype.kind in "iu" and n >= 0:
        return asarray(wrap(x._device._backend.library.linalg.matrix_power(x._data, n), x._device), copy=True)
    return asarray(_call("matrix_power", x, n=n)[0], copy=n == 1 or None)


def _tolerance(function: str, x: Array, rtol: float | Array | None) -> Array:
    if rtol is None:
        rtol = max(x.shape[-2:]) * finfo(FOR_LIBRARIES[x._dtype]).eps
    if isinstance(rtol, Array):
        common_device(function, (x, rtol))
    return asarray(rtol, dtype=AS_REAL[FOR_LIBRARIES[x._dtype]], device=x._device)


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """How many singular values of each matrix exceed `rtol` times the greatest."""
    x = checked_matrices("matrix_rank", x)
    (values,) = _call("svdvals", x, narrows=False)
    return count_nonzero(values > values[..., :1] * _tolerance("matrix_rank", x, rtol)[..., None], axis=-1)


def outer(x1: Array, x2: Array, /) -> Array:
    """The product of each element of one vector with each of another."""
    x1, x2 = checked("outer", x1), checked("outer", x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer needs two vectors, not arrays of shapes {x1.shape} and {x2.shape}")
    return x1[:, None] * copied(x2)  # Every row reads it, so it had better be dense.


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The pseudo-inverse of each matrix, in which singular values up to `rtol` times the greatest are 0."""
    x = checked_matrices("pinv", x)
    return _call("pinv", x, rcond=_tolerance("pinv", x, rtol)._data)[0]


def qr(x: Array, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Each matrix as orthonormal columns times an upper triangle."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f"mode must be 'reduced' or 'complete', not {mode!r}")
    return QRResult(*_call("qr", x, mode=mode))


def slogdet(x: Array, /) -> SlogdetResult:
    """The sign of each determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*_call("slogdet", x))


def solve(x1: Array, x2: Array, /) -> Array:
    """The X for which x1 @ X is x2."""
    return _call("solve", x1, x2)[0]


def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition of each matrix."""
    return SVDResult(*_call("svd", x, full_matrices=full_matrices))


def svdvals(x: Array, /) -> Array:
    """The singular values of each matrix, in descending order."""
    return _call("svdvals", x)[0]


def trace(x: Array, /, *, offset: int = 0, dtype: DType | None = None) -> Array:
    """The sum of a diagonal of each matrix."""
    return _statistical.sum(diagonal(checked_matrices("trace", x), offset=offset), axis=-1, dtype=dtype)


def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of order `ord` over `axis`, computed wide and rounded once."""
    x = checked("vector_norm", x)
    dtype, operand = AS_REAL[x._dtype], AS_FLOATING[x._dtype]
    if isinstance(ord, str) or ord is None:
        raise ValueError(f"ord must be a number, not {ord!r}")
    if ord == 0:
        return cast(count_nonzero(x, axis=axis, keepdims=keepdims), dtype)
    if math.isinf(ord):
        if x.size == 0 and ord > 0:
            return reduce("taxicab_norm", x, axis, keepdims, dtype, operand)
        return reduce("max" if ord > 0 else "min", _abs(cast(x, operand)), axis, keepdims, dtype)
    kernel = "euclidean_norm" if ord == 2 else "taxicab_norm" if ord == 1 else "p_norm"
    return reduce(kernel, x, axis, keepdims, dtype, operand, float(ord))
