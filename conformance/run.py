"""Runs array-api-tests on accarray. Arguments that this does not know go to pytest."""

import argparse
import os
import subprocess
import sys
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--examples", default="100", help="for each test")
    options, for_pytest = parser.parse_known_args()
    suite = Path(os.environ.get("ARRAY_API_TESTS_DIR", ""))
    if not (suite / "array_api_tests").is_dir() or not (suite / "array-api" / "src").is_dir():
        parser.error("ARRAY_API_TESTS_DIR must name a checkout of array-api-tests: see conformance/README.md")
    command = [sys.executable, "-m", "pytest", "array_api_tests", "--quiet", "--disable-deadline"]
    environment = {"ARRAY_API_TESTS_MODULE": "accarray", "ACCARRAY_DEVICE": options.device}
    return subprocess.call(
        [*command, "--max-examples", options.examples, *for_pytest], cwd=suite, env=os.environ | environment
    )


if __name__ == "__main__":
    sys.exit(main())
