PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find accarray native -type f -not -name '*.pyc')

.PHONY: demo test test-cuda test-scikit-learn test-large test-aarch64 sanitize lint conformance

demo: $(VENV)/has-demo
	$(BIN)/python examples/demo.py $(FILE)

test: $(VENV)/has-test
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=8

test-cuda: $(VENV)/has-test-cuda
	$(BIN)/python -m pytest --cuda --numprocesses=auto --maxprocesses=8

test-scikit-learn: $(VENV)/has-test
	$(BIN)/python conformance/run_scikit_learn.py

test-large: $(VENV)/has-test
	$(BIN)/python -m pytest tests/large

# $(call self_test,folder,CMake options,what runs it)
self_test = $(BIN)/cmake -S . -B build/$(1) -DCMAKE_BUILD_TYPE=Release -DACCARRAY_SELF_TEST=ON $(2) \
	&& $(BIN)/cmake --build build/$(1) --parallel $$(getconf _NPROCESSORS_ONLN) && $(3) build/$(1)/self_test

test-aarch64: $(VENV)/has-build-tools
	$(call self_test,aarch64,-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
		-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++,qemu-aarch64 -L /usr/aarch64-linux-gnu)

# Flattened loops take many minutes to compile with a sanitizer, so this swaps the attribute for another.
NOT_FLAT := -Dflatten=hot

# The pool under TSan, then the kernel tests under ASan and UBSan.
sanitize: $(VENV)/has-test
	$(call self_test,tsan,-DCMAKE_CXX_FLAGS="-fsanitize=thread $(NOT_FLAT)",setarch -R)
	$(BIN)/pip install --quiet --no-build-isolation --no-deps --upgrade --target build/asan/site . \
		--config-settings=build-dir=build/asan/objects --config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O1 \
		--config-settings=cmake.define.CMAKE_CXX_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all $(NOT_FLAT)"
	PYTHONPATH=build/asan/site ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(BIN)/python -m pytest --capture=sys -k "baseline or avx"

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
