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
NATIVE_SOURCES = $(shell find csrc benchmarks examples tests -name '*.h' -o -name '*.cpp' -o -name '*.cuh' -o -name '*.cu')

# Records what is installed. One environment may serve several checkouts.
STAMP := $(VENV)/.selectops-$(firstword $(shell echo "$(CURDIR) $(TORCH)" | cksum))

.PHONY: build test sanitize bench kernels lint format clean
.NOTPARALLEL:

build: $(STAMP)-tools
	$(PY) setup.py --quiet build_ext --inplace

test: build $(STAMP)-test
	$(PY) -m pytest -rs $(ARGS)

# Builds and tests a copy of the tree, so the ordinary build is left alone. Python is not built with
# the sanitizers, so their runtime is preloaded, and libstdc++ too, for it to see exceptions.
SANITIZED := build/sanitize
SANITIZED_TREE := benchmarks build_support csrc tests torch_selectops
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
KERNEL_TESTS := $(foreach name,compact cpu errors isin merge properties reductions segment sets \
	topk trim unique,$(wildcard tests/test_$(name)*.py))

sanitize: $(STAMP)-test
	rm -rf $(addprefix $(SANITIZED)/,$(SANITIZED_TREE)) && mkdir -p $(SANITIZED)
	tar c --exclude='*.so' $(SANITIZED_TREE) setup.py pyproject.toml README.md LICENSE \
		| tar x -C $(SANITIZED)
	cd $(SANITIZED) && SELECTOPS_CPU_ONLY=1 CXX='$(CXX)' CXXFLAGS='-O1 -g1 $(SANITIZERS)' \
		LDFLAGS='$(SANITIZERS)' $(PY) setup.py --quiet build_ext --inplace
	cd $(SANITIZED) && PYTHONPATH="$$PWD" CUDA_VISIBLE_DEVICES= UBSAN_OPTIONS=print_stacktrace=1 \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(PY) -m pytest --capture=sys -m 'not graphs and not huge' $(KERNEL_TESTS) $(ARGS)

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
