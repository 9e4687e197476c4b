"""Large contiguous sums beside a plain read of the same bytes, and bfloat16 beside float32 on one thread."""

import ctypes
import os
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import accarray as xp

# Repeats inside the call, so that starting threads costs nothing per read.
PLAIN_READ = """
typedef unsigned long Words __attribute__((vector_size(64), aligned(1)));
extern "C" unsigned long read_all(const Words* data, long bytes, int repeats) {
  Words any = {};
  while (repeats--) {
    asm volatile("" ::: "memory");
    for (long i = 0; i < bytes / 64; ++i) any |= data[i];
  }
  for (int i = 1; i < 8; ++i) any[0] |= any[i];
  return any[0];
}
"""
REPEATS = 20


def build_plain_read() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            os.environ.get("CXX", "c++"),
            "-O3",
            "-march=native",
            "-funroll-loops",
            "-shared",
            "-fPIC",
            "-x",
            "c++",
            "-",
        ]
        subprocess.run([*command, "-o", f"{folder}/read.so"], input=PLAIN_READ, text=True, check=True)
        read = ctypes.CDLL(f"{folder}/read.so").read_all
    read.argtypes = ctypes.c_void_p, ctypes.c_long, ctypes.c_int
    return read


def best_seconds(*calls: tuple[Callable[[], Any], int]) -> list[float]:
    """The best of interleaved rounds, for each call and its number of repeats."""
    rounds = [[timeit.timeit(call, number=number) / REPEATS for call, number in calls] for _ in range(9)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    read, pool = build_plain_read(), ThreadPoolExecutor(xp.get_num_threads())

    def read_in_parallel(x: xp.Array) -> None:
        parts = np.array_split(np.asarray(x), xp.get_num_threads())
        list(pool.map(lambda part: read(part.ctypes.data, part.nbytes, REPEATS), parts))

    print("| dtype | Elements | Plain read, GB/s | `sum`, GB/s | Share |\n|---|---|---|---|---|")
    for dtype in (xp.bfloat16, xp.float16, xp.float32, xp.complex64):
        for size in (10**7, 10**8):
            x = xp.full(size, 0.001, dtype=dtype)
            plain, ours = best_seconds((partial(read_in_parallel, x), 1), (partial(xp.sum, x), REPEATS))
            gigabytes = size * dtype.itemsize / 1e9
            rates = f"{gigabytes / plain:.0f} | {gigabytes / ours:.0f}"
            print(f"| {dtype} | {size:.0e} | {rates} | {plain / ours:.0%} |")
    xp.set_num_threads(1)
    half, single = best_seconds(
        *((partial(xp.sum, xp.ones(10**7, dtype=each)), REPEATS) for each in (xp.bfloat16, xp.float32))
    )
    print(f"\nOn one thread, summing 1e7 bfloat16 takes {half / single:.2f} of the time of float32.")


if __name__ == "__main__":
    main()
