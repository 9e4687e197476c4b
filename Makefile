PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find accarray native -type f -not -name '*.pyc')

.PHONY: demo test test-cuda test-scikit-learn lint conformance

demo: $(VENV)/has-demo
	$(BIN)/python examples/demo.py $(FILE)

test: $(VENV)/has-test
	$(BIN)/python -m pytest

test-cuda: $(VENV)/has-test-cuda
	$(BIN)/python -m pytest --cuda --numprocesses=auto --maxprocesses=8

test-scikit-learn: $(VENV)/has-test
	$(BIN)/python conformance/run_scikit_learn.py

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	find native tests -name '*.h' -o -name '*.cpp' | xargs $(BIN)/clang-format --dry-run --Werror
	$(BIN)/mypy

conformance: $(VENV)/has-conformance
	$(BIN)/python conformance/run.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The build folder makes a second build incremental, and that needs build tools that stay where they are.
$(VENV)/has-build-tools: | $(BIN)/python
	$(BIN)/pip install --quiet scikit-build-core nanobind numpy cmake ninja
	touch $@

$(VENV)/has-%: $(SOURCES) $(VENV)/has-build-tools
	$(BIN)/pip install --quiet --no-build-isolation --config-settings=build-dir=$(VENV)/build ".[$*]"
	touch $@
