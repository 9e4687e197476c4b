"""Times the whole namespace beside NumPy, and beside PyTorch on halves, and prints the worst ratios first.

python benchmarks/sweep.py
python benchmarks/sweep.py --functions sum,exp --dtypes bfloat16 --sizes 100000 --layouts contiguous
"""

import argparse
import contextlib
import inspect
import itertools
import math
import operator
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import torch
from array_api_compat import torch as torch_namespace

import accarray as xp

type Call = Callable[[Any, Any, Any], Any]

DTYPES = ("bfloat16", "float16", "float32", "float64", "complex64", "int64")
LAYOUTS = ("contiguous", "transposed", "sliced", "broadcast", "4-d")
ORDERS = ("sorted", "reversed", "constant", "few-valued")
SORTS = ("sort", "argsort")

# These do no work on an array's elements.
UNTIMED = """
    __array_namespace_info__ broadcast_shapes can_cast empty finfo from_dlpack get_num_threads iinfo isdtype
    result_type set_num_threads show_config
""".split()  # noqa: SIM905
LAPACK = "cholesky det eig eigh eigvals eigvalsh inv matrix_rank pinv qr slogdet svd svdvals".split()  # noqa: SIM905
OPERATORS = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift eq ne lt le gt ge".split()  # noqa: SIM905


class Row(NamedTuple):
    ratio: float
    peer: str
    cell: str
    seconds: float


def split_axes(x: Any) -> tuple[int, ...]:
    return (0, 2) if x.ndim == 4 else (0,)


def first_line(x: Any) -> Any:
    return x[(0,) * (x.ndim - 1)]


def corner(m: Any, x: Any) -> Any:
    """Positive-definite matrices of a side that LAPACK can take in a moment."""
    side = min(x.shape[-1], 200)
    diagonal = m.eye(side, dtype=x.dtype) * (side * 1000 if x.dtype == m.int64 else side * 2)
    return x[(*[slice(3)] * (x.ndim - 2), slice(side), slice(side))] + diagonal


def lapack(name: str) -> Call:
    return lambda m, x, y: getattr(m.linalg, name)(corner(m, x))


def of_fft(name: str) -> Call:
    return lambda m, x, y: getattr(m.fft, name)(math.prod(x.shape) if name.endswith("freq") else x)


def uses_blas(name: str) -> bool:
    return name.removeprefix("linalg.") in (*LAPACK, "matmul", "matrix_power", "solve", "tensordot")


def operation(function: Callable[[Any, Any], Any]) -> Call:
    return lambda m, x, y: function(x, y)


def calls() -> dict[str, Call]:
    """How portable code calls each function, given a namespace and two arrays."""
    found: dict[str, Call] = {
        "arange": lambda m, x, y: m.arange(math.prod(x.shape), dtype=x.dtype),
        "bincount": lambda m, x, y: m.bincount(m.reshape(x, (-1,))),
        "broadcast_to": lambda m, x, y: m.broadcast_to(x, (2, *x.shape)),
        "eye": lambda m, x, y: m.eye(math.isqrt(math.prod(x.shape)), dtype=x.dtype),
        "full": lambda m, x, y: m.full(x.shape, 3, dtype=x.dtype),
        "linalg.cross": lambda m, x, y: m.linalg.cross(
            m.reshape(x[: -(x.shape[0] % 3 + 3)], (-1, 3)), first_line(y)[:3]
        ),
        "linalg.diagonal": lambda m, x, y: m.linalg.diagonal(x),
        "linalg.matrix_norm": lambda m, x, y: m.linalg.matrix_norm(x),
        "linalg.matrix_power": lambda m, x, y: m.linalg.matrix_power(corner(m, x), 3),
        "linalg.solve": lambda m, x, y: m.linalg.solve(corner(m, x), corner(m, y)),
        "linalg.outer": lambda m, x, y: m.linalg.outer(first_line(x), first_line(y)),
        "linalg.trace": lambda m, x, y: m.linalg.trace(x),
        "linspace": lambda m, x, y: m.linspace(0, 1, math.prod(x.shape), dtype=x.dtype),
        "matmul": lambda m, x, y: x @ y[..., :4],
        "meshgrid": lambda m, x, y: m.meshgrid(first_line(x), first_line(y)),
        "ones": lambda m, x, y: m.ones(x.shape, dtype=x.dtype),
        "squeeze": lambda m, x, y: m.squeeze(x[:1], axis=0),
        "tensordot": lambda m, x, y: m.tensordot(x, first_line(y), axes=1),
        "zeros": lambda m, x, y: m.zeros(x.shape, dtype=x.dtype),
        "-x": lambda m, x, y: -x,
        "~x": lambda m, x, y: ~x,
        "astype": lambda m, x, y: m.astype(x, m.complex128 if x.dtype == m.complex64 else m.float32),
        "clip": lambda m, x, y: m.clip(x, 1, 5),
        "concat": lambda m, x, y: m.concat([x, y]),
        "expand_dims": lambda m, x, y: m.expand_dims(x, axis=0),
        "full_like": lambda m, x, y: m.full_like(x, 3),
        "isin": lambda m, x, y: m.isin(x, y[0]),
        "linalg.vector_norm": lambda m, x, y: m.linalg.vector_norm(x, axis=split_axes(x)),
        "moveaxis": lambda m, x, y: m.moveaxis(x, 0, 1),
        "permute_dims": lambda m, x, y: m.permute_dims(x, tuple(reversed(range(x.ndim)))),
        "repeat": lambda m, x, y: m.repeat(x, 2, axis=0),
        "reshape": lambda m, x, y: m.reshape(x, (-1,)),
        "roll": lambda m, x, y: m.roll(x, 3, axis=0),
        "searchsorted": lambda m, x, y: m.searchsorted(m.sort(m.reshape(y[0], (-1,))), x),
        "stack": lambda m, x, y: m.stack([x, y]),
        "take": lambda m, x, y: m.take(x, m.arange(0, x.shape[0], 2), axis=0),
        "take_along_axis": lambda m, x, y: m.take_along_axis(x, m.zeros(x.shape, dtype=m.int64), axis=-1),
        "tile": lambda m, x, y: m.tile(x, (2,)),
        "where": lambda m, x, y: m.where(x == y, x, y),
        "x * 3": lambda m, x, y: x * 3,
        "x - y[0]": lambda m, x, y: x - y[0],
        "x ** 2": lambda m, x, y: x**2,
        "x > 3": lambda m, x, y: x > 3,
        "x[1:]": lambda m, x, y: x[1:],
        "x[mask]": lambda m, x, y: x[x == y],
        "x[indices]": lambda m, x, y: x[m.arange(0, x.shape[0], 2)],
        "empty[...] = x": lambda m, x, y: m.empty(x.shape, dtype=x.dtype).__setitem__(..., x),
        "copy += y": lambda m, x, y: m.asarray(x, copy=True).__iadd__(y),
    }
    found |= {f"operator.{name}": operation(getattr(operator, name)) for name in OPERATORS}
    found |= {f"linalg.{name}": lapack(name) for name in LAPACK}
    found |= {f"fft.{name}": of_fft(name) for name in xp.fft.__all__}
    for name in sorted(set(xp.__all__) - {*UNTIMED, *found}):
        if inspect.isfunction(getattr(xp, name)):
            found |= calls_of(name)
    return found


def calls_of(name: str) -> dict[str, Call]:
    parameters = inspect.signature(getattr(xp, name)).parameters
    count = sum(each.default is each.empty for each in parameters.values())

    def call(axis: Callable[[Any], Any] | None) -> Call:
        return lambda m, x, y: getattr(m, name)(*(x, y, y)[:count], **({"axis": axis(x)} if axis else {}))

    if "axis" not in parameters:
        return {name: call(None)}
    leading = split_axes if "tuple" in str(parameters["axis"].annotation) else lambda x: 0
    return {f"{name} leading": call(leading), f"{name} last": call(lambda x: -1)}


def make(dtype: str, size: int, layout: str, seed: int) -> np.ndarray:
    side = round(size ** (1 / 4 if layout == "4-d" else 1 / 2))
    shape = (side,) * 4 if layout == "4-d" else (side, 2 * side if layout == "sliced" else side)
    values = np.random.default_rng(seed).uniform(0.1, 1, (2, *shape))
    values = (
        values[0] + 1j * values[1] if dtype == "complex64" else values[0] * (1000 if dtype == "int64" else 1)
    )
    values = (
        np.round(values, 1) if layout == "few-valued" else np.ones(shape) if layout == "constant" else values
    )
    if layout in ("sorted", "reversed"):
        values = np.sort(values, axis=None)[:: 1 if layout == "sorted" else -1].reshape(shape)
    data: np.ndarray = values.astype(ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype, order="C")
    if layout == "broadcast":
        return np.broadcast_to(data[0], shape)
    return data.T if layout == "transposed" else data[:, ::2] if layout == "sliced" else data


def seconds(call: Call, *arguments: Any) -> float:
    def once(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            call(*arguments)
        return (time.perf_counter() - start) / repeats

    first = once(1)
    rounds = 0 if first > 0.04 else 1 if first > 0.005 else 4
    return min([first, *(once(max(1, min(300, int(0.001 / first)))) for _ in range(rounds))])


def as_tensor(data: np.ndarray) -> Any:
    return torch.from_numpy(data.view(np.int16)).view(getattr(torch, data.dtype.name))


def compare(call: Call, ours: tuple[Any, ...], theirs: tuple[Any, ...], own: float) -> tuple[float, float]:
    """Our seconds and a peer's. Most losses by a little are noise, so both then get more turns."""
    other = math.inf
    for turn in range(5):
        own = min(own, seconds(call, *ours)) if turn else own
        other = min(other, seconds(call, *theirs))
        time.sleep(0.01 * (theirs[0] is torch_namespace))  # Lets its workers stop spinning.
        if other / own >= 0.9:
            break
    return own, other


def sweep(dtype: str, size: int, layout: str, functions: list[str]) -> Iterator[Row]:
    data = [make(dtype, size, layout, seed) for seed in (0, 1)]
    ours, peers = (xp, *map(xp.asarray, data)), {"numpy": (np, *data)}
    if "16" in dtype:
        peers["torch"] = (torch_namespace, *map(as_tensor, data))
    # The workers of BLAS spin for a tenth of a second, so its calls come last.
    for name, call in sorted(calls().items(), key=lambda item: uses_blas(item[0])):
        function = name.split()[0]
        if (functions and function not in functions) or (layout in ORDERS and function not in SORTS):
            continue
        try:
            own = seconds(call, *ours)
        except TypeError:  # The function does not take this dtype.
            continue
        for peer, theirs in peers.items():
            with contextlib.suppress(AttributeError, TypeError, ValueError, RuntimeError):
                own, other = compare(call, ours, theirs, own)
                yield Row(other / own, peer, f"{name}, {dtype}, {size}, {layout}", own)
    time.sleep(0.15)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for option, default in (("functions", ()), ("dtypes", DTYPES), ("layouts", LAYOUTS + ORDERS)):
        parser.add_argument(f"--{option}", type=lambda text: text.split(","), default=default)
    parser.add_argument("--sizes", type=lambda text: text.split(","), default=[10**2, 10**5, 10**7])
    parser.add_argument("--show", type=int, default=60, help="how many of the worst cells to print")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    cases = itertools.product(options.dtypes, map(int, options.sizes), options.layouts)
    rows = sorted(
        row for dtype, size, layout in cases for row in sweep(dtype, size, layout, options.functions)
    )
    for row in rows[: options.show]:
        print(f"{row.ratio:6.2f}x {row.peer:6}{row.cell:64}{row.seconds * 1e6:10.1f} us")
    for peer, least in (("numpy", 0.9), ("torch", 0.8)):
        if ratios := [row.ratio for row in rows if row.peer == peer]:
            slower, geomean = sum(ratio < least for ratio in ratios), statistics.geometric_mean(ratios)
            print(f"{peer}: geomean {geomean:.2f}x over {len(ratios)} cells, {slower} under {least}x")


if __name__ == "__main__":
    main()
