"""Times the yardstick's cells on a GPU beside PyTorch and CuPy, with events, and checks every result.

Except in the family `small`, each input is stretched along its first axis to several times the L2 cache.
"""

import argparse
import contextlib
import dataclasses
import json
import math
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cupy
import torch
import yardstick
from yardstick import Call, Cell

LEAST_BYTES = 2**28
TENSOR_DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32, "c64": torch.complex64}
CUPY_NAMES = {"cumulative_sum": "cumsum", "cumulative_prod": "cumprod"}


def cells(family: str, seed: int) -> Iterator[Cell]:
    for cell in yardstick.cells(family, seed):
        size = math.prod(cell.shape)
        stretch = math.ceil(LEAST_BYTES / size / TENSOR_DTYPES[cell.dtype].itemsize)
        if family == "small":
            yield cell
        elif size > 500_000:
            yield dataclasses.replace(cell, shape=(cell.shape[0] * stretch, *cell.shape[1:]))


def make_input(cell: Cell) -> Any:
    """As the yardstick's, but made on the GPU."""
    dtype = torch.complex64 if cell.dtype == "c64" else torch.float32
    if cell.op in ("sum", "mean", "cumulative_sum", "gram"):
        x = torch.rand(cell.shape, dtype=dtype, device="cuda") / (4096 if cell.dtype == "f16" else 1)
    else:
        x = torch.randn(cell.shape, dtype=dtype, device="cuda")
    return (torch.exp(x / 256) if cell.op == "cumulative_prod" else x).to(TENSOR_DTYPES[cell.dtype])


def ulps(cell: Cell, x: Any, result: Any) -> float:
    """The worst error beside PyTorch in float64, which is quick only along the last axis."""
    got, wide = torch.from_dlpack(result), x.to(torch.complex128 if x.is_complex() else torch.float64)
    is_columns = cell.axis == 0 and x.ndim == 2
    oracle = dataclasses.replace(cell, axis=1) if is_columns else cell
    exact = yardstick.with_tensor(oracle, wide.T.contiguous() if is_columns else wide)()
    exact = exact.t() if is_columns else exact
    if cell.op.startswith("arg"):
        return 0.0 if torch.equal(got, exact) else math.inf
    info = torch.finfo(x.dtype)
    floor = 2.0**-6 if cell.op in ("logcumsumexp", "addcmul") else info.smallest_normal
    error = (got - exact).abs() / (exact.abs().clamp(min=floor).log2().floor().exp2() * info.eps)
    return float(torch.where(got.isinf() & (got == exact.to(got.dtype)), 0, error).max())


def time_batch(call: Call, repeats: int) -> float:
    """All three libraries work in the default stream."""
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    for _ in range(repeats):
        call()
    end.record()
    end.synchronize()
    return float(cupy.cuda.get_elapsed_time(start, end)) / 1e3 / repeats


def seconds(call: Call) -> float:
    """The median of batches of about 3 ms. The first call may compile, and so counts only if it is best."""
    once = min(time_batch(call, 1), time_batch(call, 1))
    if once > 0.03:
        return once
    return statistics.median(time_batch(call, math.ceil(0.003 / once)) for _ in range(5))


def with_cupy(cell: Cell, x: Any) -> Call:
    shared = cupy.from_dlpack(x)
    if cell.op == "argsort":
        return lambda: cupy.argsort(shared, cell.axis)
    call = yardstick.standard_call(cupy, CUPY_NAMES.get(cell.op, cell.op), cell.axis)
    return lambda: call(shared)


def measure(cell: Cell) -> dict[str, Any]:
    x = make_input(cell)
    call = yardstick.with_accarray(cell, x)
    error, ours = ulps(cell, x, call()), seconds(call)
    peers = {"torch": seconds(yardstick.with_tensor(cell, x))}
    # CuPy lacks some functions, and fails to compile others for bfloat16.
    with contextlib.suppress(Exception):
        peers["cupy"] = seconds(with_cupy(cell, x))
    ratio, rate = min(peers.values()) / ours, (x.nbytes + torch.from_dlpack(call()).nbytes) / ours / 1e9
    others = ", ".join(f"{peer} {time * 1e6:.0f}" for peer, time in peers.items())
    print(
        f"{cell!s:44}{ours * 1e6:7.0f} us{rate:6.0f} GB/s{error:6.2f} ulp{ratio:8.2f}x ({others})", flush=True
    )
    results = {name: (time, math.nan) for name, time in peers.items()} | {"accarray": (ours, error)}
    return {"cell": str(cell), "dtype": cell.dtype, "ratio": ratio, "rate": rate, "results": results}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=yardstick.FAMILIES, help=", ".join(yardstick.FAMILIES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, help="write every cell to this file")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    source = torch.randint(256, (LEAST_BYTES,), dtype=torch.uint8, device="cuda")
    rate = 2 * LEAST_BYTES / seconds(source.clone) / 1e9
    print(f"{torch.cuda.get_device_name()}: a copy moves {rate:.0f} GB/s")
    families = [
        [measure(cell) | {"family": family} for cell in cells(family, options.seed)]
        for family in options.families
    ]
    print("", *map(yardstick.summary, families), sep="\n")
    if options.json:
        options.json.write_text(json.dumps([row for rows in families for row in rows]))


if __name__ == "__main__":
    main()
