# Each target does its own set-up: system packages, a virtual environment and pinned dependencies.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
SERVICES = $(VENV)/services
LESSONS = sessions/workbench_sessions/workshop/lessons
TOOLCHAINS = python-3.9 python-3.14 nodejs-18 nodejs-26 go-1.18 go-1.26 openjdk-8 openjdk-25
# It spares each of the many workbenches that tests and benchmarks start, even where Python writes no bytecode.
COMPILE = $(BIN)/python -m compileall -q workbench widgets sessions themes -x '/(lessons|demos)/.*/'

RUN_PACKAGES = gcc libc6-dev make gdb bubblewrap binutils git
TEST_PACKAGES = $(RUN_PACKAGES) g++ clang libclang-rt-dev llvm cmake meson autoconf automake tmux chromium python3 \
	valgrind python3-pytest nodejs node-typescript golang-go default-jdk-headless junit4

.PHONY: demo test samples test-services starter lint bench fuzz kills screenshot run-packages test-packages

demo: $(VENV)/run.stamp
	$(BIN)/workbench demo

test: lint
	$(COMPILE)
	$(BIN)/pytest --numprocesses=3 --dist=loadfile --no-loadscope-reorder --durations=15

# Repairs every sample program and checks every lesson. `make test` takes one sample for each class of bug.
samples: $(VENV)/test.stamp
	$(BIN)/pytest -m samples
	$(BIN)/python -m scripts.samples
	set -e; for lesson in $$(ls $(LESSONS)); do $(BIN)/workbench learn check $$lesson; done

# Against a container engine, a llama.cpp server, an embedding model, actionlint, AFL++, Atheris, and the oldest and
# newest toolchains. It needs root and micromamba, and several GB of disk.
test-services: $(VENV)/test.stamp $(SERVICES)/llama/bin/llama-server $(SERVICES)/model.gguf $(SERVICES)/actionlint \
		$(SERVICES)/atheris $(addprefix $(SERVICES)/,$(TOOLCHAINS))
	@PYTHON=$(PYTHON) sh scripts/system-packages.sh podman runc afl++
	WORKBENCH_SERVICES=$(abspath $(SERVICES)) $(BIN)/pytest -m services

# conda-forge's `go` brings a C compiler of its own, and `go-nocgo` does not.
$(addprefix $(SERVICES)/,$(TOOLCHAINS)):
	micromamba create --quiet --yes --prefix $(abspath $@) --channel conda-forge $(subst go=,go-nocgo=,$(subst -,=,$(@F)))

$(SERVICES)/atheris:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check atheris==3.0.0 || { rm -r $@; exit 1; }

$(SERVICES)/actionlint:
	micromamba create --quiet --yes --prefix $(abspath $@) --channel conda-forge actionlint

$(SERVICES)/llama/bin/llama-server:
	micromamba create --quiet --yes --prefix $(abspath $(SERVICES))/llama --channel conda-forge 'llama.cpp=*=cpu*'

$(SERVICES)/model.gguf: | $(VENV)/test.stamp
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[services]'
	mkdir -p $(SERVICES)
	$(BIN)/python tests/services/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct $@.partial
	mv $@.partial $@

starter: $(VENV)/test.stamp
	$(BIN)/python -m scripts.starter

lint: $(VENV)/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/test.stamp
	@PYTHON=$(PYTHON) sh scripts/system-packages.sh afl++
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[bench]'
	$(COMPILE)
	failed=0; for script in bench/*.py; do echo "== $$script"; $(BIN)/python $$script || failed=1; done; exit $$failed

screenshot: $(VENV)/run.stamp
	$(BIN)/python scripts/screenshot.py

# The property tests, with a new seed and many more examples.
fuzz: $(VENV)/test.stamp
	$(BIN)/pytest -m hypothesis --hypothesis-profile=fuzz

kills: $(VENV)/test.stamp
	$(BIN)/python -m scripts.kills 1000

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
