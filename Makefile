PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench simulate

demo: .venv/has-demo
	$(BIN)/cutline demo flights

test: .venv/has-dev
	$(BIN)/pytest -q -n auto

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/python -m benchmarks

simulate: .venv/has-bench
	$(BIN)/python -m simulations

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One marker file for each installed extra.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(BIN)/python -m compileall -q src
	touch $@
