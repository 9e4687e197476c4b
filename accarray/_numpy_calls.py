"""What NumPy's own functions do with an Array: give our result, and never accumulate in 16 bits."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

import accarray as xp

from ._apply import cast, from_numpy
from ._array import Array
from ._dtypes import BY_STORAGE, HALVES, float64
from ._promotion import check_in_place

_OUR_NAMES = {
    "absolute": "abs",
    "amax": "max",
    "amin": "min",
    "conjugate": "conj",
    "cumprod": "cumulative_prod",
    "cumsum": "cumulative_sum",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
    "rint": "round",
} | {f"arc{name}": f"a{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tan2", "tanh")}

_STATISTICS = {
    *("amax", "amin", "argmax", "argmin", "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "max"),
    *("mean", "median", "min", "nanmean", "nansum", "prod", "std", "sum", "var"),
}
# Where we have no counterpart that takes the same arguments, these would add up halves as halves.
_ACCUMULATING = _STATISTICS | {
    *(
        "average",
        "convolve",
        "corrcoef",
        "correlate",
        "cov",
        "dot",
        "einsum",
        "inner",
        "matmul",
        "matrix_norm",
    ),
    *("multi_dot", "nancumprod", "nancumsum", "nanprod", "nanstd", "nanvar", "norm", "polyval", "tensordot"),
    *("trace", "trapezoid", "vdot", "vecdot", "vector_norm"),
}

_signature = functools.cache(inspect.signature)


def _replace_arrays(value: Any, replace: Callable[[Array], Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_replace_arrays(each, replace) for each in value)
    if type(value) is dict:
        return {name: _replace_arrays(each, replace) for name, each in value.items()}
    return replace(value) if type(value) is Array else value


def _in_numpy(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    return function(*_replace_arrays(arguments, np.asarray), **_replace_arrays(options, np.asarray))


def _in_float64(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    """Runs NumPy's function on widened halves, and rounds a real result once."""
    arrays: list[Array] = []
    _replace_arrays(arguments, arrays.append)
    if not any(x._dtype in HALVES for x in arrays):
        return _in_numpy(function, arguments, options)
    dtype = xp.result_type(*arrays, *(from_numpy(x) for x in arguments if isinstance(x, np.ndarray)))
    if options.get("dtype") is not None and BY_STORAGE[np.dtype(options["dtype"])].kind == "f":
        dtype = BY_STORAGE[np.dtype(options.pop("dtype"))]
    widened = _replace_arrays(arguments, lambda x: cast(x, float64) if x._dtype in HALVES else x)
    result = _in_numpy(function, widened, options)
    if (
        options.get("out") is None
        and isinstance(result, np.ndarray | np.float64)
        and result.dtype == np.float64
    ):
        return cast(from_numpy(np.asarray(result)), dtype)
    return result


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    name = _OUR_NAMES.get(ufunc.__name__, ufunc.__name__)
    if (
        method != "__call__"
        or getattr(np, ufunc.__name__, None) is not ufunc
        or name not in xp.__all__
        or options.keys() - {"out"}
    ):
        return (_in_numpy if method == "at" else _in_float64)(getattr(ufunc, method), inputs, options)
    result = getattr(xp, name)(*(xp.asarray(x) if isinstance(x, list | tuple) else x for x in inputs))
    if "out" not in options:
        return result
    (out,) = options["out"]
    check_in_place(name, result.dtype, xp.result_type(out))
    out[...] = np.asarray(cast(result, xp.result_type(out)))
    return out


def call_function(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    name = function.__name__
    if name in _STATISTICS:
        ours = getattr(xp, _OUR_NAMES.get(name, name))
        (_, x), *rest = _signature(function).bind(*arguments, **options).arguments.items()
        given = {"correction" if key == "ddof" else key: value for key, value in rest if value is not None}
        if "dtype" in given:
            given["dtype"] = np.dtype(given["dtype"])
        if type(x) is Array and given.keys() <= ours.__kwdefaults__.keys():
            flattens = name in ("cumsum", "cumprod") and "axis" not in given
            return ours(xp.reshape(x, (-1,)) if flattens else x, **given)
        arguments, options = (x,), dict(rest)
    return (_in_float64 if name in _ACCUMULATING else _in_numpy)(function, arguments, options)
