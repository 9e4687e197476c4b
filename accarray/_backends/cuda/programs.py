"""Names the C++ template, and its arguments, that does each operation for given dtypes."""

from typing import NamedTuple

from .. import Storage
from .jobs import BLOCK_THREADS, pack_size

TYPES = {
    "bool": "Bool",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    "bfloat16": "BFloat16",
    "float16": "Float16",
    "float32": "float",
    "float64": "double",
    "complex64": "Complex<float>",
    "complex128": "Complex<double>",
}

# A GPU scans with a reduction's operator, except that it need not compensate a sum.
_SCANS = {"sum": "RunningSum"}

RADIX_TILE = 4096


class Program(NamedTuple):
    """A struct in native/cuda, each of whose `entries` becomes a kernel."""

    header: str
    struct: str
    entries: tuple[str, ...]

    @property
    def source(self) -> str:
        kernels = (
            f'extern "C" __global__ void __launch_bounds__({BLOCK_THREADS})\n'
            f"{entry}_kernel(const __grid_constant__ accarray::Job job) {{\n"
            f"  using namespace accarray;\n  {self.struct}::{entry}(job);\n}}\n"
            for entry in self.entries
        )
        return f'#include "cuda/{self.header}.h"\n' + "".join(kernels)


def _struct(name: str, *arguments: Storage | str | int | None) -> str:
    def spell(argument: Storage | str | int | None) -> str:
        if argument is None:
            return "Scalar"
        if isinstance(argument, int):
            return str(int(argument))
        return argument if isinstance(argument, str) else TYPES[argument.name]

    return f"{name}<{', '.join(map(spell, arguments))}>"


def _operator(name: str) -> str:
    """A kernel's name is that of its template in native/shared, in snake case."""
    return name.title().replace("_", "")


def common_pack(*dtypes: Storage | None) -> int:
    return pack_size(max(dtype.itemsize for dtype in dtypes if dtype is not None))


def reduce(
    name: str, via: Storage, out: Storage, packs_along: bool, first: Storage, second: Storage
) -> Program:
    struct = _struct(
        "Reduce", _operator(name), via, out, common_pack(first, second), packs_along, first, second
    )
    return Program("reduce", struct, ("reduce", "merge"))


def scan(name: str, out: Storage, packs_along: bool, source: Storage) -> Program:
    struct = _struct(
        "Scan", _SCANS.get(name) or _operator(name), out, common_pack(out, source), packs_along, source
    )
    return Program("scan", struct, ("total", "carry", "emit"))


def elementwise(name: str, via: Storage, out: Storage, *sources: Storage | None) -> Program:
    """A source of None is a scalar."""
    return Program(
        "map", _struct("Map", _operator(name), via, out, common_pack(out, *sources), *sources), ("map",)
    )


def convert(looks_up: bool, out: Storage, source: Storage) -> Program:
    return Program("map", _struct("Convert", looks_up, out, common_pack(out, source), source), ("map",))


def block_sort_capacity(dtype: Storage) -> int:
    """How many keys, each with a 16-bit index, fit 32 KB of shared memory, as a power of two."""
    return 16384 // max(2, dtype.itemsize)


def block_sort(dtype: Storage) -> Program:
    return Program("sort", _struct("BlockSort", dtype, block_sort_capacity(dtype)), ("sort",))


def radix_pass(dtype: Storage) -> Program:
    return Program("sort", _struct("RadixPass", dtype, RADIX_TILE), ("count", "scatter"))
