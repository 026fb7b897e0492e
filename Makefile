# Every target sets up what it needs in .venv. All that must be installed is Rust, Python and make.
# `lint` and `extension` also need Node.js.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

WITH_PANDAS2 := PYTHONPATH=$(abspath $(VENV))/pandas2
NPM := npm --silent --prefix extension
NODE_MODULES := extension/node_modules/.package-lock.json
BUNDLE := kernelspec/data/share/jupyter/labextensions/kqlite/extension.js

export VIRTUAL_ENV := $(abspath $(VENV))
export PATH := $(BIN):$(PATH)

.PHONY: lab test lint test-browser test-pandas2 extension bench docs notebooks develop release

# In a container the user is often root, whom Jupyter refuses unless told.
lab: $(VENV)/.lab release
	$(BIN)/jupyter lab $(if $(filter 0,$(shell id -u)),--allow-root) notebooks/tour.ipynb

test: develop
	cargo test --locked --features same-dependencies
	$(BIN)/pytest

lint: $(VENV)/.lint $(NODE_MODULES)
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- --deny warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(NPM) run lint
	$(NPM) run bundle | cmp - $(BUNDLE) || { echo '$(BUNDLE) is out of date: run make extension'; exit 1; }

# Needs Chromium or Chrome on PATH, or named by CHROMIUM.
test-browser: $(VENV)/.browser develop
	$(BIN)/pytest tests/browser

# The tests that convert or show DataFrames, on the oldest major version that we support.
test-pandas2: $(VENV)/.pandas2 develop
	$(WITH_PANDAS2) $(BIN)/python -c 'import pandas; assert pandas.__version__.startswith("2."), pandas.__version__'
	$(WITH_PANDAS2) $(BIN)/pytest $(patsubst %,tests/python/test_%.py,client dataframes edits magic requirements wrap)

# The bundle is committed, so that installing needs no Node.js.
extension: $(NODE_MODULES)
	$(NPM) run format
	$(NPM) run bundle -- --outfile=../$(BUNDLE)

bench: $(VENV)/.bench release
	$(BIN)/python benches/compare.py --sets fresh

# Rewrites docs/functions.md and docs/operators.md from the entries in src/.
docs:
	KQLITE_WRITE_DOCS=1 cargo test --locked --features same-dependencies reference::the_generated_pages

# Refreshes the outputs that are committed with the notebooks.
notebooks: $(VENV)/.test release
	$(BIN)/jupyter execute --inplace notebooks/*.ipynb

develop: $(VENV)/.test
	$(BIN)/maturin develop --locked

release: $(VENV)/.tools
	$(BIN)/maturin develop --locked --release

# pip has installed dependency groups since 25.1.
$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1' 'maturin>=1.9,<2'
	touch $@

# Each of these marks a dependency group of pyproject.toml as installed.
$(addprefix $(VENV)/.,lab test lint browser bench): $(VENV)/.%: pyproject.toml | $(VENV)/.tools
	$(BIN)/python -m pip install --quiet --no-compile --group $*
	touch $@

$(VENV)/.pandas2: pyproject.toml | $(VENV)/.tools
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --upgrade --target $(VENV)/pandas2 --group pandas2
	touch $@

$(NODE_MODULES): extension/package-lock.json
	$(NPM) ci --loglevel=error
