PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed

KERNEL_TESTS := $(foreach name,simulator camera orca realism driving,tests/test_$(name).py)

.PHONY: demo test test-kernels test-bounds lint check-install

demo: $(INSTALLED)
	$(BIN)/passerby train wm-ppo --minutes 6 --episodes 200

# Kernels check no bounds, so the tests that drive them hardest run again with checks on.
# Two workers share the cores, so their threads must not spin while they wait.
test: export OMP_NUM_THREADS = 1
test: export OMP_WAIT_POLICY = passive
test: $(INSTALLED)
	$(MAKE) -j2 test-kernels test-bounds
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder $(addprefix --ignore=,$(KERNEL_TESTS))

# These come first and alone, so that the workers find the kernels compiled.
test-kernels:
	$(BIN)/pytest -q $(KERNEL_TESTS)

test-bounds:
	NUMBA_BOUNDSCHECK=1 NUMBA_NUM_THREADS=1 $(BIN)/pytest -q -p no:cacheprovider $(KERNEL_TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@
