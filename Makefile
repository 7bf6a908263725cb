PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test lint bench sweep quality pins

run: $(VENV)/service-installed  ## Serve on http://127.0.0.1:8000; ARGS="--port 9000" moves it
	EDGECUT_DATA_DIR="$${EDGECUT_DATA_DIR:-edgecut-data}" exec $(BIN)/edgecut serve $(ARGS)

test: $(VENV)/tools-installed
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/tools-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# These read public images from DATA; docs/benchmarks/README.md says what goes there.
DATA ?= $(EDGECUT_TEST_DATA)

bench: $(VENV)/tools-installed
	EDGECUT_TEST_DATA="$(DATA)" $(BIN)/python -m benchmarks $(ARGS)

sweep: $(VENV)/tools-installed
	EDGECUT_TEST_DATA="$(DATA)" $(BIN)/python -m benchmarks.sweep $(ARGS)

quality: $(VENV)/tools-installed
	EDGECUT_TEST_DATA="$(DATA)" $(BIN)/python -m benchmarks.quality $(ARGS)

pins: $(BIN)/pip  ## Move every pinned version to the newest that fits
	$(BIN)/pip install --quiet --upgrade --upgrade-strategy eager --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("edgecut needs Python 3.11+: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/service-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/tools-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/service-installed
