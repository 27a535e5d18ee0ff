PYTHON ?= python3
PORT ?= 8000
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test lint test-browser test-proxy test-image example benchmark constraints

run: $(VENV)/.base
	$(BIN)/geneo compile
	$(BIN)/geneo serve --port $(PORT)

test: $(VENV)/.dev
	$(BIN)/pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-browser: $(VENV)/.dev
	$(BIN)/pytest -m browser

test-proxy: $(VENV)/.dev
	$(BIN)/pytest -m proxy

test-image: $(VENV)/.dev
	deploy/test-image $(BIN)/python

example: $(VENV)/.dev
	$(BIN)/python examples/digits.py http://127.0.0.1:$(PORT)

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m benchmarks $(ONLY)

# Pins the newest versions that pyproject.toml allows.
constraints:
	scratch=$$(mktemp -d) && $(PYTHON) -m venv $$scratch && $$scratch/bin/pip install --quiet --editable '.[benchmark]' \
	  && $$scratch/bin/pip freeze --exclude-editable > constraints.txt && rm -r $$scratch

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@ $(VENV)/.base
