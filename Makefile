PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test lint chaos bench constraints

run: $(READY)
	@$(BIN)/sayso chat

# The fault tests mostly wait for other processes, so they run side by side.
test: $(READY)
	$(BIN)/pytest --cov --cov-report= --cov-fail-under=0 --numprocesses 4 tests/faults
	$(BIN)/pytest --cov --cov-append --ignore tests/faults

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: $(READY)
	$(BIN)/python -m benchmarks.chaos

bench: $(READY) .venv-baseline/ready
	$(BIN)/python -m benchmarks $(ARGS)

.venv-baseline/ready: benchmarks/baselines/requirements.txt
	$(PYTHON) -m venv .venv-baseline
	.venv-baseline/bin/pip install --quiet --requirement $<
	@touch $@

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/pip install --quiet --editable ".[dev]"
	.venv-pins/bin/pip freeze --exclude-editable > constraints.txt
	rm -r .venv-pins
