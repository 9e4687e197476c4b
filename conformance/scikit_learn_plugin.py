"""A pytest plugin that turns scikit-learn's own array API tests on accarray, and deselects the rest."""

import os
from collections.abc import Iterator

import pytest

# SciPy reads this when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"

from sklearn.utils import _array_api

DEVICE = os.environ.get("ACCARRAY_DEVICE", "cpu")


def combinations(include_numpy_namespaces: bool = True) -> Iterator[tuple[str, str, str]]:
    yield "accarray", DEVICE, "float64"
    yield "accarray", DEVICE, "float32"


def mixed_inputs() -> Iterator[tuple[object, object, str]]:
    ours, numpy = (
        _array_api.NamespaceAndDevice("accarray", DEVICE),
        _array_api.NamespaceAndDevice("numpy", None),
    )
    yield numpy, ours, "numpy to accarray"
    yield ours, numpy, "accarray to numpy"


_array_api.yield_namespace_device_dtype_combinations = combinations
_array_api.yield_mixed_namespace_input_permutations = mixed_inputs


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if "accarray" in item.name]
