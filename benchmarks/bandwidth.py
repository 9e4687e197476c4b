"""Large calls beside plain loops that only move the same bytes, and bfloat16 beside float32 on one thread."""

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
PLAIN_LOOP = """
// As wide as the registers. The compiler would keep a wider vector in memory.
typedef unsigned long Words __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
template <int copies>
void move(const Words* from, Words* to, long count) {
  Words any = {};
  for (long i = 0; i < count; ++i) {
    any |= from[i];
    for (int j = 0; j < copies; ++j) to[i * copies + j] = ~from[i];
  }
  *to = any;
}
extern "C" void move_all(const Words* from, Words* to, long bytes, int copies, int repeats) {
  while (repeats--) {
    asm volatile("" ::: "memory");
    (copies == 0 ? move<0> : copies == 1 ? move<1> : move<2>)(from, to, bytes / sizeof(Words));
  }
}
"""
HALVES = (xp.bfloat16, xp.float16)
# A call, its dtypes, and how many bytes it writes for each that it reads.
CALLS: dict[str, tuple[Callable[[xp.Array], xp.Array], tuple[xp.DType, ...], int]] = {
    "sum": (xp.sum, (*HALVES, xp.float32, xp.complex64), 0),
    "x + 0.1": (lambda x: x + 0.1, HALVES, 1),
    "astype": (lambda x: xp.astype(x, xp.float32), HALVES, 2),
    "cumulative_sum": (xp.cumulative_sum, HALVES, 1),
}
REPEATS = 10


def build_plain_loop() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        options = ["-O3", "-march=native", "-funroll-loops", "-shared", "-fPIC", "-o", f"{folder}/move.so"]
        command = [os.environ.get("CXX", "c++"), *options, "-x", "c++", "-"]
        subprocess.run(command, input=PLAIN_LOOP, text=True, check=True)
        move = ctypes.CDLL(f"{folder}/move.so").move_all
    move.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_long, ctypes.c_int, ctypes.c_int
    return move


def best_seconds(*calls: tuple[Callable[[], Any], int]) -> list[float]:
    """The best of interleaved rounds, for each call and its number of repeats."""
    rounds = [[timeit.timeit(call, number=number) / REPEATS for call, number in calls] for _ in range(7)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    move, threads = build_plain_loop(), xp.get_num_threads()
    pool = ThreadPoolExecutor(threads)

    def move_in_parallel(x: xp.Array, out: xp.Array, copies: int) -> None:
        share = x.size * x.dtype.itemsize // (64 * threads) * 64
        start, target = (np.asarray(each).ctypes.data for each in (x, out))
        places = [(start + i * share, target + i * share * max(1, copies)) for i in range(threads)]
        list(pool.map(lambda pair: move(*pair, share, copies, REPEATS), places))

    print("| Call | dtype | 10⁷ elements | 10⁸ elements |\n|---|---|---|---|")
    for name, (call, dtypes, copies) in CALLS.items():
        for dtype in dtypes:
            shares = []
            for size in (10**7, 10**8):
                x, out = xp.full(size, 0.0001, dtype=dtype), xp.empty(size * max(1, copies), dtype=dtype)
                plain, ours = best_seconds(
                    (partial(move_in_parallel, x, out, copies), 1), (partial(call, x), REPEATS)
                )
                shares.append(
                    f"{plain / ours:.0%} of {size * dtype.itemsize * (1 + copies) / plain / 1e9:.0f} GB/s"
                )
            print(f"| `{name}` | {dtype} | {' | '.join(shares)} |", flush=True)
    xp.set_num_threads(1)
    half, single = best_seconds(
        *((partial(xp.sum, xp.ones(10**7, dtype=each)), REPEATS) for each in (xp.bfloat16, xp.float32))
    )
    print(f"\nOn one thread, summing 1e7 bfloat16 takes {half / single:.2f} of the time of float32.")


if __name__ == "__main__":
    main()
