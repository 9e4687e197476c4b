"""NumPy's answer, accarray's and the exact one, on a photograph or on a .npy file."""

import argparse
import timeit
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
lazy from sklearn.datasets import load_sample_image

import accarray as xp


def load(path: str | None) -> np.ndarray:
    if path is None:
        print("Data: scikit-learn's sample photograph china.jpg, scaled to [0, 1]")
        return np.asarray(load_sample_image("china.jpg").ravel() / 255)
    values: np.ndarray = np.load(path).ravel()
    if values.dtype == "V2":  # What np.load makes of bfloat16.
        values = values.view(ml_dtypes.bfloat16)
    if values.size == 0:
        raise ValueError("it has no elements")
    print(f"Data: {path}")
    return np.asarray(xp.asarray(values))


def versions(values: np.ndarray) -> list[xp.Array]:
    """The data in each dtype that the demo shows."""
    if values.dtype.kind == "c":
        return [xp.asarray(values, dtype=xp.complex64)]
    wide = values.astype(np.float64)
    halves = [xp.asarray(wide, dtype=dtype) for dtype in (xp.bfloat16, xp.float16)]
    return [*halves, xp.asarray(wide + 1j * wide[::-1], dtype=xp.complex64)]


def operations(size: int, is_complex: bool) -> dict[str, Callable[[Any, Any], Any]]:
    # A float16 holds no more than 65504, so the sums also come in a length that it can reach.
    short = min(size, 50_000)
    chosen: dict[str, Callable[[Any, Any], Any]] = {
        "sum(x)": lambda library, x: library.sum(x),
        f"sum(x[:{short}])": lambda library, x: library.sum(x[:short]),
        "mean(x)": lambda library, x: library.mean(x),
        f"cumulative_sum(x)[{short - 1}]": lambda library, x: library.cumulative_sum(x)[short - 1],
    }
    if not is_complex:
        chosen[f"sort(x)[{size // 2}]"] = lambda library, x: library.sort(x)[size // 2]
    return chosen


def shown(value: Any, is_complex: bool) -> str:
    return f"{complex(value) if is_complex else float(value):.8g}"


def timed(operation: Callable[[Any, Any], Any], library: Any, x: Any, is_complex: bool) -> str:
    seconds = min(timeit.repeat(lambda: operation(library, x), number=1, repeat=5))
    return f"{shown(operation(library, x), is_complex):>24}{seconds * 1e3:9.3f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a .npy file of numbers")
    path = parser.parse_args().file
    try:
        values = load(path)
    except (OSError, EOFError, TypeError, ValueError) as error:
        parser.error(f"cannot use {path}: {error}")
    for x in versions(values):
        is_complex = x.dtype == xp.complex64
        narrow = np.asarray(x)
        wide = narrow.astype(np.complex128 if is_complex else np.float64)
        print(f"\n{f'{x.size:,} x {x.dtype}':26}{'NumPy':>24}{'accarray':>36}{'exact (float64)':>36}")
        for name, operation in operations(x.size, is_complex).items():
            with np.errstate(all="ignore"):
                answers = timed(operation, np, narrow, is_complex) + timed(operation, xp, x, is_complex)
                print(f"{name:26}{answers}{shown(operation(np, wide), is_complex):>24}")


if __name__ == "__main__":
    main()
