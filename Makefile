# Each target does its own set-up: system packages, a virtual environment and pinned dependencies.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

RUN_PACKAGES = gcc libc6-dev make gdb bubblewrap binutils
TEST_PACKAGES = $(RUN_PACKAGES) g++ clang libclang-rt-dev llvm cmake meson autoconf automake git tmux chromium

.PHONY: demo test lint bench fuzz screenshot run-packages test-packages

demo: $(VENV)/run.stamp
	$(BIN)/workbench demo

test: lint
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: $(VENV)/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/test.stamp
	set -e; for script in bench/*.py; do echo "== $$script"; $(BIN)/python $$script; done

screenshot: $(VENV)/run.stamp
	$(BIN)/python scripts/screenshot.py

# The property tests, with a new seed and many more examples.
fuzz: $(VENV)/test.stamp
	$(BIN)/pytest -m hypothesis --hypothesis-profile=fuzz

run-packages:
	@PYTHON=$(PYTHON) sh scripts/system-packages.sh $(RUN_PACKAGES)

test-packages:
	@PYTHON=$(PYTHON) sh scripts/system-packages.sh $(TEST_PACKAGES)

$(VENV)/run.stamp: pyproject.toml constraints.txt | run-packages
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	touch $@

$(VENV)/test.stamp: pyproject.toml constraints.txt | test-packages
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@
