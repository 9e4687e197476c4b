"""Runs the real CUDA kernels and launch code on the host. It says nothing of speed or memory order."""

import ctypes
import functools
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / "build" / "emulator"
VERSION = hashlib.sha256(
    b"".join((HERE / name).read_bytes() for name in ("__init__.py", "device.h", "scheduler.cpp"))
).hexdigest()[:12]

# The warp width of each emulated GPU.
WARP_WIDTHS = (32, 64)


def build_library(source, *options):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "library.so"
        command = [
            os.environ.get("CXX", "c++"),
            "-std=c++20",
            "-shared",
            "-fPIC",
            "-U_FORTIFY_SOURCE",
            *options,
        ]
        subprocess.run([*command, "-o", library, "-x", "c++", "-"], input=source, text=True, check=True)
        return library.read_bytes()


def compile_binary(source, architecture, warp_width):
    from accarray._backends.cuda.compiler import SOURCES

    # A GPU faults on a misaligned access, and so does this.
    strict = (
        "-fsanitize=alignment",
        "-fsanitize-undefined-trap-on-error",
        "-ffp-contract=off",
        "-fwrapv",
        "-fno-strict-aliasing",
    )
    # Elementwise kernels are many, and take longer to compile than to run.
    effort = "-Og" if "map_kernel" in source else "-O1"
    return build_library(
        source,
        effort,
        *strict,
        "-nostdlib",
        "-fno-exceptions",
        "-fno-asynchronous-unwind-tables",
        f"-I{SOURCES}",
        "-include",
        HERE / "device.h",
        f"-DACCARRAY_WARP_WIDTH={warp_width}",
    )


@functools.cache
def scheduler():
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(build_library((HERE / "scheduler.cpp").read_text(), "-O2"))
        file.flush()
        # PyDLL keeps the GIL, so that one kernel runs at a time.
        library = ctypes.PyDLL(file.name, ctypes.RTLD_GLOBAL)
    library.launch.restype = ctypes.c_bool
    return library


def install():
    """Puts the stand-in where accarray will look for CuPy, and the host's compiler in place of NVRTC."""
    from . import stand_in

    assert "accarray._backends.cuda.backend" not in sys.modules
    real = {name: sys.modules[name] for name in ("cupy", "cupyx")}
    sys.modules.update(cupy=stand_in.cupy, cupyx=stand_in.cupyx)
    from accarray._backends.cuda import backend, compiler  # noqa: F401

    sys.modules.update(real)
    os.environ["ACCARRAY_CACHE_DIR"] = str(CACHE)
    nvrtc_compile = compiler.compile_binary
    compiler.compile_binary = lambda source, architecture, width: (
        compile_binary if "emulated" in architecture else nvrtc_compile
    )(source, architecture, width)
