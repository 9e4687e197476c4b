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
settings.register_profile("long", settings.get_profile("quick"), max_examples=37_500, derandomize=False)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--cuda", action="store_true", help="test on the GPU, or in the emulator if there is none"
    )


def pytest_configure(config):
    if not config.option.cuda:
        config.backends = _accarray.instruction_sets()
        return
    import cupy
    import emulator

    config.is_emulated = not cupy.is_available()
    if config.is_emulated:
        emulator.install()
    # The emulator has one device for each warp width.
    config.backends = ["cuda:0", "cuda:1"] if config.is_emulated else ["cuda:0"]


def pytest_report_header(config):
    emulated = config.option.cuda and config.is_emulated
    return f"backends: {', '.join(config.backends)}" + (" (emulated, because there is no GPU)" * emulated)


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.name == "cuda" and not config.option.cuda else None


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        targets = metafunc.config.backends
        # Only kernels whose threads cooperate can tell one warp width from another.
        if metafunc.config.option.cuda and not metafunc.definition.get_closest_marker("warps"):
            targets = targets[:1]
        metafunc.parametrize("backend", targets, indirect=True, scope="module")


def is_for_gpus(item):
    return "backend" in item.fixturenames or item.path.parent.name == "cuda"


def pytest_collection_modifyitems(config, items):
    if config.option.cuda:
        items[:] = [item for item in items if is_for_gpus(item) and not item.get_closest_marker("cpu_only")]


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
