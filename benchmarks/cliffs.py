"""Looks for cliffs: in time per element as sizes and strides grow, and from one thread to two.

python benchmarks/cliffs.py sizes strides threads scale
"""

import argparse
import itertools
import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import accarray as xp

type Operation = Callable[[xp.Array], xp.Array]

OPERATIONS: dict[str, Operation] = {
    "sum": lambda x: xp.sum(x, axis=0),
    "var": lambda x: xp.var(x, axis=0),
    "cumulative_sum": lambda x: xp.cumulative_sum(x, axis=0),
    "sort": lambda x: xp.sort(x, axis=0),
    "argsort": lambda x: xp.argsort(x, axis=0),
    "x + x": lambda x: x + x,
    "exp": xp.exp,
}
DTYPES = (xp.bfloat16, xp.float32)
CASES = list(itertools.product(OPERATIONS.items(), DTYPES))


def make(dtype: xp.DType, *shape: int) -> xp.Array:
    return xp.asarray(np.random.default_rng(0).standard_normal(shape, np.float32), dtype=dtype)


def timings(operation: Operation, x: xp.Array, seconds: float, pause: float = 0) -> list[float]:
    found: list[float] = []
    end = time.perf_counter() + seconds
    while len(found) < 3 or time.perf_counter() < end:
        if pause:
            time.sleep(pause)
        start = time.perf_counter()
        operation(x)
        found.append(time.perf_counter() - start)
    return found


def nanoseconds_each(operation: Operation, x: xp.Array) -> float:
    return min(timings(operation, x, 0.01)) / x.size * 1e9


def sizes() -> None:
    print("The greatest rise in time per element from one length to the next, 1.4 times as long")
    lengths = [round(100 * 2 ** (i / 2)) for i in range(34)]
    for (name, operation), dtype in CASES:
        line = make(dtype, lengths[-1])
        times = [nanoseconds_each(operation, line[:n]) for n in lengths]
        rise, i = max((times[i] / times[i - 1], i) for i in range(1, len(times)))
        print(
            f"{name:16}{dtype!s:10}{rise:5.2f}x at {lengths[i]:>9,}: {times[i - 1]:.3g} to {times[i]:.3g} ns"
        )


def strides() -> None:
    print("Time per element down columns that are a power of two apart, over that for 3% more columns")
    for (name, operation), dtype in CASES:
        ratios = [
            nanoseconds_each(operation, make(dtype, 2**21 // n, n))
            / nanoseconds_each(operation, make(dtype, 2**21 // n, n + n // 32))
            for n in (256, 1024, 4096, 16384)
        ]
        print(f"{name:16}{dtype!s:10}", *(f"{ratio:5.2f}" for ratio in ratios))


def keep_busy() -> None:
    while True:
        pass


def compare_threads(title: str, pause: float) -> None:
    print(f"Mean time on one thread over that on two, {title}, at 4e4, 1e5, 1e6 and 4e6 elements")
    for (name, operation), dtype in CASES:
        ratios = []
        for x in (make(dtype, n) for n in (40_000, 100_000, 1_000_000, 4_000_000)):
            times: dict[int, list[float]] = {1: [], 2: []}
            for count in (1, 2) * 3:
                xp.set_num_threads(count)
                times[count] += timings(operation, x, 0.025, pause)
            ratios.append(statistics.mean(times[1]) / statistics.mean(times[2]))
        print(f"{name:16}{dtype!s:10}", *(f"{ratio:5.2f}" for ratio in ratios))


def threads() -> None:
    compare_threads("call after call", 0)
    compare_threads("with 1 ms between calls", 0.001)
    other = multiprocessing.Process(target=keep_busy, daemon=True)
    other.start()
    compare_threads("beside a busy process", 0)
    other.terminate()


def peak_bytes_each(name: str, dtype: xp.DType, length: int) -> float:
    def kilobytes(field: str) -> int:
        return int(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0])

    x = xp.asarray(np.random.default_rng(0).standard_normal(length, np.float32), dtype=dtype)
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    OPERATIONS[name](x)
    return (kilobytes("VmHWM") - before) * 1024 / length


def scale() -> None:
    print("Per element at 1e7 and at 1e8 elements: nanoseconds, and the peak bytes that a first call adds")
    lengths = (10**7, 10**8)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for (name, operation), dtype in CASES:
            peaks = [pool.apply(peak_bytes_each, (name, dtype, n)) for n in lengths]
            times = [nanoseconds_each(operation, make(dtype, n)) for n in lengths]
            print(f"{name:16}{dtype!s:10}", *(f"{each:7.2f}" for each in times + peaks), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sizes, strides, threads, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for chosen in parser.parse_args().parts:
        parts[chosen]()
