"""Runs scikit-learn's array API tests on accarray. Arguments go to pytest."""

import importlib.util
import os
import re
import sys
from pathlib import Path

import pytest


def main() -> int:
    package = importlib.util.find_spec("sklearn")
    assert package is not None, "scikit-learn is not installed"
    root = Path(str(package.origin)).parent
    uses_namespaces = re.compile(r"yield_namespace_device|yield_mixed_namespace|parametrize_with_checks")
    files = [
        str(path)
        for path in sorted(root.rglob("test_*.py"))
        if uses_namespaces.search(path.read_text("utf-8"))
    ]
    options = ["-p", "scikit_learn_plugin", "-p", "no:cacheprovider", "--import-mode=importlib", "--quiet"]
    status: int = pytest.main(
        [
            *options,
            "--config-file",
            os.devnull,
            "--rootdir",
            str(root.parent),
            "--disable-warnings",
            *files,
            *sys.argv[1:],
        ]
    )
    return status


if __name__ == "__main__":
    sys.exit(main())
