"""Compiles programs with NVRTC, and keeps the binaries on disk.

CuPy's own compiler will not do: it forces subnormals to flush, and its cache ignores included headers.
"""

import functools
import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

import _accarray
import platformdirs
from cuda.bindings import nvrtc

SOURCES = Path(_accarray.__file__).parent / "_accarray_sources"

# As on the CPU: no fused multiply-add, subnormals kept, and division and roots correctly rounded.
OPTIONS = (
    "--std=c++20",
    "--device-as-default-execution-space",
    "--fmad=false",
    "--ftz=false",
    "--prec-div=true",
    "--prec-sqrt=true",
)


def _checked(outcome: tuple[Any, ...]) -> Any:
    status, *values = outcome
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise RuntimeError(f"NVRTC failed with {status.name}")
    return values[0] if len(values) == 1 else values


def compile_binary(source: str, architecture: str, warp_width: int) -> bytes:
    options = [
        *OPTIONS,
        f"--gpu-architecture={architecture}",
        f"-DACCARRAY_WARP_WIDTH={warp_width}",
        f"-I{SOURCES}",
    ]
    program = _checked(nvrtc.nvrtcCreateProgram(source.encode(), b"accarray.cu", 0, [], []))
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), list(map(os.fsencode, options)))
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = bytearray(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
            nvrtc.nvrtcGetProgramLog(program, log)
            raise RuntimeError(
                f"NVRTC could not compile for {architecture}:\n{source}\n{log.decode(errors='replace')}"
            )
        binary = bytearray(_checked(nvrtc.nvrtcGetCUBINSize(program)))
        _checked(nvrtc.nvrtcGetCUBIN(program, binary))
        return bytes(binary)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


@functools.cache
def _toolchain() -> bytes:
    """A digest of all that every binary depends on."""
    headers = [
        path.read_bytes() for folder in ("shared", "cuda") for path in sorted((SOURCES / folder).glob("*.h"))
    ]
    return hashlib.sha256(repr((headers, OPTIONS, _checked(nvrtc.nvrtcVersion()))).encode()).digest()


def cached_binary(source: str, architecture: str, warp_width: int) -> Path:
    folder = Path(os.environ.get("ACCARRAY_CACHE_DIR") or platformdirs.user_cache_path("accarray"))
    key = hashlib.sha256(_toolchain() + repr((source, architecture, warp_width)).encode())
    path = folder / f"{key.hexdigest()}.cubin"
    if not path.exists():
        binary = compile_binary(source, architecture, warp_width)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Another process sees either no file or a whole one.
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(binary)
        os.replace(file.name, path)
    return path
