# Needs only Python 3.11+ and make. book/contributing.md gives the same commands without make.

PYTHON ?= python3
UV ?= $(or $(shell command -v uv),.tools/bin/uv)
RUN = $(UV) run --no-sync
BUILD = $(RUN) jupyter-book build . --all --warningiserror --keep-going

# The work runs as one process per core, so each process keeps to one thread.
export OPENBLAS_NUM_THREADS = 1

.PHONY: help book preview test test-install lint lab refresh bench setup upgrade clean

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | awk -F: '{printf "make %-13s %s\n", $$1, $$2}'

book: setup ## execute every notebook and build the site in _build/html
	rm -rf _build/html
	BOOK_STORED_OUTPUTS=0 $(BUILD)

preview: setup ## build the site quickly, from the stored outputs
	BOOK_STORED_OUTPUTS=1 $(BUILD)

test: setup ## run the tests, the doctests, the browser tests and strict nbval
	$(RUN) pytest tests bpelib notebooks --numprocesses auto --dist loadfile \
		--nbval --nbval-current-env --nbval-sanitize-with tests/nbval_sanitize.cfg $(ARGS)

test-install: setup ## install the package in new environments and use it there
	$(RUN) pytest tests/test_packaging.py -m install $(ARGS)

lint: setup ## check style, types and the lock file
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(UV) lock --check

# Trusting the chapters lets their sliders move before you have run a cell.
lab: setup ## open the notebooks in JupyterLab
	$(RUN) jupyter trust notebooks/[0-9][0-9]_*.ipynb
	$(RUN) jupyter lab --notebook-dir . --LabApp.default_url /lab/tree/notebooks $(ARGS)

refresh: setup ## execute the notebooks in place, or only those in ARGS
	$(RUN) python book/_ext/chapters.py $(ARGS)

bench: setup ## time bpelib beside its peers
	$(RUN) python benchmarks/run.py $(ARGS)

setup: $(filter .tools/%,$(UV)) ## create .venv from uv.lock
	$(UV) sync --frozen

upgrade: $(filter .tools/%,$(UV)) ## move uv.lock to the newest dependencies
	$(UV) lock --upgrade

clean: ## remove what was built
	rm -rf _build build dist

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet --disable-pip-version-check uv
