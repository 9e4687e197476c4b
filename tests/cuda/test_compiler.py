"""Every kernel family compiles with NVRTC for each dtype, and the cache of binaries is sound."""

import concurrent.futures
import itertools
import multiprocessing
import re
from pathlib import Path

import numpy as np
import pytest
from oracle import ALL, C64, C128, F16, F32, F64, FLOATS, HALVES, REALS, part_dtype

from accarray._backends.cuda import compiler, maps, reductions, scans, sorts

BOOL, I64, U64 = map(np.dtype, (bool, "int64", "uint64"))
ORDERED = [dtype for dtype in ALL if dtype.kind != "c"]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
ARITHMETIC = ["add", "subtract", "multiply", "divide", "maximum", "minimum", "copysign", "pow", "hypot"]


def kernel_names(family):
    """Those in the CPU's table, each of which a GPU must have too."""
    source = Path(__file__).parents[2] / "native" / "cpu" / "kernels" / f"{family}.cpp"
    return re.findall(r'^    \{"(\w+)"', source.read_text(), re.MULTILINE)


def rows(dtype, shape=(512, 512)):
    return dtype, shape, (shape[1] * dtype.itemsize, dtype.itemsize)


def map_program(kernel, out, *sources, is_aligned=True):
    return maps.plan(
        kernel, is_aligned, rows(out), *(None if each is None else rows(each) for each in sources)
    ).program


def elementwise(name, via, out, *sources, **options):
    """A source of None is a scalar."""
    return map_program(maps.function(name, via), out, *sources, **options)


def reduction_programs():
    for name in kernel_names("reduce"):
        is_extreme, is_total = "max" in name or "min" in name, name in ("sum", "prod", "nansum", "vecdot")
        for dtype in (
            ORDERED if is_extreme else REALS if name == "logsumexp" else (*FLOATS, *[I64, U64] * is_total)
        ):
            is_real = name in ("var", "std") or "norm" in name
            out = I64 if "arg" in name else part_dtype(dtype) if is_real else dtype
            _, shape, strides = rows(dtype)
            x = dtype, strides, 0
            plans = [reductions.plan(name, dtype, out, shape, axes, False, x, x) for axes in (0b10, 0b01)]
            yield [plan.launches[0].program for plan in plans]


def scan_programs():
    for name in kernel_names("scan"):
        for dtype in REALS if name == "logsumexp" else (*FLOATS, I64, U64):
            yield [scans.plan(name, dtype, 1, 512, inner).launches[0].program for inner in (1, 512)]


def function_programs():
    for dtype in REALS:
        for name in (*ARITHMETIC, "remainder", "floor_divide", *COMPARISONS):
            out = BOOL if name in COMPARISONS else dtype
            yield [
                elementwise(name, dtype, out, dtype, dtype),
                elementwise(name, dtype, out, dtype, None, is_aligned=False),
            ]
        for names in (("negative", "abs", "sqrt"), ("round", "floor"), ("ceil", "trunc")):
            yield [elementwise(name, dtype, dtype, dtype) for name in names]
        yield [elementwise("clip", dtype, dtype, dtype, low, dtype) for low in (dtype, None)]
        yield [elementwise(name, dtype, dtype, dtype, dtype, dtype, None) for name in ("addcmul", "addcdiv")]
    for dtype in (*HALVES, F32):
        yield [elementwise(name, dtype, dtype, dtype, dtype) for name in ("logaddexp", "nextafter")]
    for half in HALVES:
        yield [elementwise(name, half, half, half) for name in ("exp", "tanh")]
        yield [elementwise("atan2", half, half, half, second) for second in (half, None)]
        yield [elementwise(name, half, BOOL, half) for name in ("isnan", "isinf", "isfinite", "signbit")]
    yield [elementwise(name, C64, C64, C64, C64) for name in ("multiply", "divide")]
    yield [elementwise("sign", dtype, dtype, dtype) for dtype in (C64, C128)]
    for dtype in (C64, C128):
        yield [elementwise(name, dtype, dtype, dtype, F32) for name in ("multiply_parts", "divide_parts")]
    for dtype in ALL:
        _, shape, strides = rows(dtype)
        transposing = maps.plan(maps.CONVERT, True, rows(dtype), (dtype, shape, strides[::-1])).program
        yield [elementwise("where", dtype, dtype, BOOL, dtype, dtype), transposing]
        for half in HALVES:
            yield [map_program(maps.CONVERT, half, dtype), map_program(maps.CONVERT, dtype, half)]
    yield [map_program(maps.LOOK_UP, half, half) for half in HALVES]
    yield [maps.plan(maps.CONVERT, False, rows(F16, (2**20, 2**20)), rows(F16, (2**20, 2**20))).program]


def sort_programs():
    for dtype in ORDERED:
        for length in (20, sorts.longest_block_sort(dtype)):
            yield [sorts.plan_in_block(dtype, indices, 9, length, 32).program for indices in (False, True)]
        yield [sorts.plan_radix_pass(dtype, indices, 1, 2**20)[0].program for indices in (False, True)]
        if dtype.itemsize == 2:
            yield [sorts.plan_counting(dtype, 1, 2**20, 32, 2**17)["count"].program]
    yield [sorts.plan_radix_pass(F64, True, 1, 2**33)[0].program]


@pytest.mark.parametrize(
    "group",
    [*reduction_programs(), *scan_programs(), *function_programs(), *sort_programs()],
    ids=lambda group: group[0].struct,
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


SOURCE = map_program(maps.CONVERT, F32, F64).source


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
