"""Names the C++ templates in native/cuda, and their arguments."""

from typing import NamedTuple

from .. import Storage

BLOCK_THREADS = 256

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


class Program(NamedTuple):
    """A struct in a header, each of whose `entries` becomes a kernel."""

    header: str
    struct: str
    entries: tuple[str, ...]
    # The compiler must leave registers for this many blocks on a multiprocessor. At 0 it decides.
    resident_blocks: int = 0

    @property
    def source(self) -> str:
        bounds = f"{BLOCK_THREADS}, {self.resident_blocks}" if self.resident_blocks else BLOCK_THREADS
        kernels = (
            f'extern "C" __global__ void __launch_bounds__({bounds})\n'
            f"{entry}_kernel(const __grid_constant__ Program::Job job) {{ Program::{entry}(job); }}\n"
            for entry in self.entries
        )
        return (
            f'#include "cuda/{self.header}.h"\nusing namespace accarray;\nusing Program = {self.struct};\n'
            + "".join(kernels)
        )


def template(name: str, *arguments: Storage | str | int | None) -> str:
    """None stands for the dtype of a scalar."""

    def spell(argument: Storage | str | int | None) -> str:
        if argument is None:
            return "Scalar"
        if isinstance(argument, int):
            return str(int(argument))
        return argument if isinstance(argument, str) else TYPES[argument.name]

    return f"{name}<{', '.join(map(spell, arguments))}>"


def operator(name: str) -> str:
    """A kernel's name is that of its template in native/shared, in snake case."""
    return name.title().replace("_", "")
