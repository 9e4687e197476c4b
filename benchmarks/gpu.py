"""Times the yardstick's large cells on a GPU beside PyTorch and CuPy, with events, on inputs well past L2."""

import argparse
import contextlib
import dataclasses
import math
from collections.abc import Iterator

import cupy
import torch
import yardstick
from yardstick import Call, Cell

LEAST_BYTES = 2**28
TENSOR_DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32, "c64": torch.complex64}
FAMILIES = ("reduce", "scan", "sort", "elementwise", "matmul")


def large_cells(family: str, seed: int) -> Iterator[Cell]:
    for cell in yardstick.cells(family, seed):
        size = math.prod(cell.shape) * TENSOR_DTYPES[cell.dtype].itemsize
        if math.prod(cell.shape) > 500_000:
            yield dataclasses.replace(
                cell, shape=(cell.shape[0] * math.ceil(LEAST_BYTES / size), *cell.shape[1:])
            )


def seconds(call: Call) -> float:
    """All three libraries work in the default stream."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 6 and times[-1] < 0.1):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end) / 1e3)
    return float(min(times))


def measure(cell: Cell) -> float:
    """Prints a row, and returns the faster peer's time over ours."""
    x = torch.rand(cell.shape, dtype=TENSOR_DTYPES[cell.dtype], device="cuda")
    x = 1 + (x - 0.5) / 64 if cell.op == "cumulative_prod" else x
    ours, shared = seconds(yardstick.with_accarray(cell, x)), cupy.from_dlpack(x)
    peers = {"torch": seconds(yardstick.with_tensor(cell, x))}
    name = {"cumulative_sum": "cumsum", "cumulative_prod": "cumprod"}.get(cell.op, cell.op)
    # CuPy lacks some functions, and fails to compile others for bfloat16.
    with contextlib.suppress(Exception):
        call = yardstick.standard_call(cupy, name, cell.axis)
        peers["cupy"] = seconds(
            lambda: cupy.argsort(shared, cell.axis) if name == "argsort" else call(shared)
        )
    ratio, rate = min(peers.values()) / ours, x.nbytes / ours / 1e9
    others = ", ".join(f"{peer} {time * 1e6:.0f}" for peer, time in peers.items())
    print(f"{cell!s:48}{ours * 1e6:9.0f} us{rate:7.0f} GB/s of input{ratio:7.2f}x  ({others})", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES, help=", ".join(FAMILIES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    source = torch.zeros(LEAST_BYTES, dtype=torch.uint8, device="cuda")
    rate = 2 * LEAST_BYTES / seconds(source.clone) / 1e9
    print(f"{torch.cuda.get_device_name()}: a copy moves {rate:.0f} GB/s")
    for family in options.families:
        ratios = [measure(cell) for cell in large_cells(family, options.seed)]
        geomean = math.exp(sum(map(math.log, ratios)) / len(ratios))
        print(f"{family}: geomean {geomean:.2f}x, worst {min(ratios):.2f}x\n")


if __name__ == "__main__":
    main()
