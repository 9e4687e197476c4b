"""Every kernel family compiles with NVRTC for each dtype, and the cache of binaries is sound."""

import concurrent.futures
import itertools
import multiprocessing
import re
from pathlib import Path

import numpy as np
import pytest
from oracle import ALL, C64, C128, F32, F64, FLOATS, HALVES, REALS, part_dtype

from accarray._backends.cuda import compiler, programs

BOOL, I64, U64 = map(np.dtype, (bool, "int64", "uint64"))
ORDERED = [dtype for dtype in ALL if dtype.kind != "c"]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
ARITHMETIC = ["add", "subtract", "multiply", "divide", "maximum", "minimum", "copysign", "pow", "hypot"]


def kernel_names(family):
    """Those in the CPU's table, each of which a GPU must have too."""
    source = Path(__file__).parents[2] / "native" / "cpu" / "kernels" / f"{family}.cpp"
    return re.findall(r'^    \{"(\w+)"', source.read_text(), re.MULTILINE)


def reductions():
    for name in kernel_names("reduce"):
        is_extreme, is_total = "max" in name or "min" in name, name in ("sum", "prod", "nansum", "vecdot")
        for dtype in (
            ORDERED if is_extreme else REALS if name == "logsumexp" else (*FLOATS, *[I64, U64] * is_total)
        ):
            is_real = name in ("var", "std") or "norm" in name
            out = I64 if "arg" in name else part_dtype(dtype) if is_real else dtype
            yield [programs.reduce(name, dtype, out, along, dtype, dtype) for along in (True, False)]


def scans():
    for name in kernel_names("scan"):
        for dtype in REALS if name == "logsumexp" else (*FLOATS, I64, U64):
            yield [programs.scan(name, dtype, along, dtype) for along in (True, False)]


def functions():
    for dtype in REALS:
        for name in (*ARITHMETIC, "remainder", "floor_divide", *COMPARISONS):
            out = BOOL if name in COMPARISONS else dtype
            yield [programs.elementwise(name, dtype, out, dtype, second) for second in (dtype, None)]
        for names in (("negative", "abs", "sqrt"), ("round", "floor"), ("ceil", "trunc")):
            yield [programs.elementwise(name, dtype, dtype, dtype) for name in names]
        yield [programs.elementwise("clip", dtype, dtype, dtype, low, dtype) for low in (dtype, None)]
        yield [
            programs.elementwise(name, dtype, dtype, dtype, dtype, dtype, None)
            for name in ("addcmul", "addcdiv")
        ]
    for dtype in (*HALVES, F32):
        yield [programs.elementwise(name, dtype, dtype, dtype, dtype) for name in ("logaddexp", "nextafter")]
    for half in HALVES:
        yield [programs.elementwise(name, half, half, half) for name in ("exp", "tanh")]
        yield [programs.elementwise("atan2", half, half, half, second) for second in (half, None)]
        yield [
            programs.elementwise(name, half, BOOL, half) for name in ("isnan", "isinf", "isfinite", "signbit")
        ]
    yield [programs.elementwise(name, C64, C64, C64, C64) for name in ("multiply", "divide")]
    yield [programs.elementwise("sign", dtype, dtype, dtype) for dtype in (C64, C128)]
    for dtype in (C64, C128):
        yield [
            programs.elementwise(name, dtype, dtype, dtype, F32)
            for name in ("multiply_parts", "divide_parts")
        ]
    for dtype in ALL:
        yield [
            programs.elementwise("where", dtype, dtype, BOOL, dtype, dtype),
            programs.convert(False, dtype, dtype),
        ]
        for half in HALVES:
            yield [programs.convert(False, half, dtype), programs.convert(False, dtype, half)]
    yield [programs.convert(True, half, half) for half in HALVES]


def sorts():
    for dtype in ORDERED:
        yield [programs.block_sort(dtype)] * 2
        yield [programs.radix_pass(dtype)] * 2


@pytest.mark.parametrize(
    "group", [*reductions(), *scans(), *functions(), *sorts()], ids=lambda group: group[0].struct
)
def test_compiles(group):
    # Each of a group goes to one architecture, since they differ in nothing that depends on it.
    for program, architecture in zip(group, itertools.cycle(["sm_80", "sm_90"])):
        binary = compiler.compile_binary(program.source, architecture, 32)
        assert binary.startswith(b"\x7fELF")
        assert all(f"{entry}_kernel".encode() in binary for entry in program.entries)


def test_a_failure_shows_the_log():
    with pytest.raises(RuntimeError, match="no_such_name"):
        compiler.compile_binary("int x = no_such_name;", "sm_80", 32)


SOURCE = programs.convert(False, F32, F64).source


def test_processes_share_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ACCARRAY_CACHE_DIR", str(tmp_path))
    with concurrent.futures.ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        (path,) = {
            job.result()
            for job in [pool.submit(compiler.cached_binary, SOURCE, "sm_80", 32) for _ in range(3)]
        }
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes().startswith(b"\x7fELF")
    monkeypatch.setattr(compiler, "compile_binary", None)
    assert compiler.cached_binary(SOURCE, "sm_80", 32) == path


def test_a_changed_header_misses_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ACCARRAY_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiler, "SOURCES", tmp_path)
    monkeypatch.setattr(compiler, "_toolchain", compiler._toolchain.__wrapped__)
    (tmp_path / "shared").mkdir()
    binaries = set()
    for value in (1, 2):
        (tmp_path / "shared" / "value.h").write_text(f"__global__ void put(int* to) {{ *to = {value}; }}")
        binaries.add(compiler.cached_binary('#include "shared/value.h"', "sm_80", 32).read_bytes())
    assert len(binaries) == 2
