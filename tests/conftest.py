import os

import _accarray
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

# SciPy reads this when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"

settings.register_profile(
    "quick", max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=5_000, derandomize=False)
settings.load_profile("quick")


def pytest_make_parametrize_id(val):
    if isinstance(val, np.dtype | tuple):
        return str(val).replace(" ", "")
    return getattr(val, "__name__", None)


@pytest.fixture(scope="module", params=_accarray.instruction_sets())
def instruction_set(request):
    """Runs a module's tests once for each instruction set that this machine has."""
    before = _accarray.instruction_set()
    _accarray.use_instruction_set(request.param)
    yield request.param
    _accarray.use_instruction_set(before)


@pytest.fixture
def set_threads():
    before = _accarray.thread_count()
    yield _accarray.set_thread_count
    _accarray.set_thread_count(before)
