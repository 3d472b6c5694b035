PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed

.PHONY: demo test lint check-install

demo: $(INSTALLED)
	$(BIN)/passerby train wm-ppo --minutes 6 --episodes 200

# Kernels check no bounds, so the tests that drive them hardest run again with checks on.
test: $(INSTALLED)
	$(BIN)/pytest -q
	NUMBA_BOUNDSCHECK=1 NUMBA_NUM_THREADS=1 $(BIN)/pytest -q tests/test_simulator.py tests/test_camera.py tests/test_orca.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@
