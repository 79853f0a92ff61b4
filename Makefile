# `make test` and `make bench` set everything up on first use. setup.py lists the environment
# variables that steer the build.
#
#   VENV    the environment to use; it is created if it does not exist
#   PYTHON  the interpreter that creates it
#   TORCH   what pip installs for torch, such as 'torch==2.10.*'
#   ARGS    passed to pytest, the benchmark or the kernel report
VENV ?= .venv
PYTHON ?= python3
TORCH ?= torch>=2.10

BIN := $(abspath $(VENV))/bin
PY := $(BIN)/python
NATIVE_SOURCES = $(shell find csrc benchmarks -name '*.h' -o -name '*.cpp' -o -name '*.cuh' -o -name '*.cu')

# Records what is installed. One environment may serve several checkouts.
STAMP := $(VENV)/.selectops-$(firstword $(shell echo "$(CURDIR) $(TORCH)" | cksum))

.PHONY: build test bench kernels lint format clean
.NOTPARALLEL:

build: $(STAMP)-tools
	$(PY) setup.py --quiet build_ext --inplace

test: build $(STAMP)-test
	$(PY) -m pytest -rs $(ARGS)

bench: build $(STAMP)-bench
	$(PY) -m benchmarks compare $(ARGS)

kernels: build
	$(PY) -m build_support.kernel_report $(ARGS)

lint: $(STAMP)-dev
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	@$(BIN)/clang-format --dry-run --Werror $(NATIVE_SOURCES)
	$(PY) -m mypy
	$(PY) -m build_support.tidy $(BIN)/clang-tidy

format: $(STAMP)-dev
	$(PY) -m ruff check --select I --fix .
	$(PY) -m ruff format .
	@$(BIN)/clang-format -i $(NATIVE_SOURCES)

clean:
	rm -rf build dist torch_selectops/*.so

$(PY):
	$(PYTHON) -m venv $(VENV)

$(STAMP)-tools: pyproject.toml | $(PY)
	$(PY) -m pip install 'setuptools>=77' 'ninja>=1.11' 'pybind11>=2.13' '$(TORCH)'
	@touch $@

$(STAMP)-test $(STAMP)-bench $(STAMP)-dev: $(STAMP)-%: $(STAMP)-tools
	$(PY) -m pip install --no-build-isolation --editable '.[$*]'
	@touch $@
