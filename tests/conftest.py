import os

import _accarray
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import accarray as xp
from accarray import _apply, _devices

# SciPy reads this when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"

settings.register_profile(
    "quick", max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=5_000, derandomize=False)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--cuda", action="store_true", help="test on the GPU, or in the emulator if there is none"
    )


def gpus(config):
    """The devices to test: the first real GPU, or else an emulated one for each warp width."""
    if not hasattr(config, "gpus"):
        import cupy
        import emulator

        config.is_emulated = not cupy.is_available()
        if config.is_emulated:
            emulator.install()
        config.gpus = ["cuda:0", "cuda:1"] if config.is_emulated else ["cuda:0"]
    return config.gpus


def pytest_report_header(config):
    if config.option.cuda and gpus(config):
        return "CUDA: no GPU, so kernels run in the emulator" if config.is_emulated else "CUDA: on a real GPU"
    return f"instruction sets: {', '.join(_accarray.instruction_sets())}"


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.name == "cuda" and not config.option.cuda else None


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        targets = gpus(metafunc.config) if metafunc.config.option.cuda else _accarray.instruction_sets()
        # Only kernels whose threads cooperate can tell one warp width from another.
        if metafunc.config.option.cuda and not metafunc.definition.get_closest_marker("warps"):
            targets = targets[:1]
        metafunc.parametrize("backend", targets, indirect=True, scope="module")


def pytest_collection_modifyitems(config, items):
    if config.option.cuda:
        items[:] = [
            item
            for item in items
            if "backend" in item.fixturenames and not item.get_closest_marker("cpu_only")
        ]


def pytest_make_parametrize_id(val):
    if isinstance(val, np.dtype | tuple):
        return str(val).replace(" ", "")
    return getattr(val, "__name__", None)


@pytest.fixture(scope="module")
def backend(request):
    """Runs a module's tests for each of this machine's instruction sets, or with --cuda on each GPU."""
    before = _accarray.instruction_set()
    with pytest.MonkeyPatch.context() as patch:
        if request.param.startswith("cuda"):
            patch.setattr(_devices, "_DEFAULT_NAME", request.param)
            # Tests hand NumPy arrays straight to functions, which would otherwise take them as the CPU's.
            patch.setattr(_apply, "from_numpy", xp.asarray)
        else:
            _accarray.use_instruction_set(request.param)
        yield request.param
    _accarray.use_instruction_set(before)


@pytest.fixture
def set_threads():
    before = xp.get_num_threads()
    yield xp.set_num_threads
    xp.set_num_threads(before)
