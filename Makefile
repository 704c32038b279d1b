PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: reproduce lab test test-slow benchmark benchmark-gpu install

reproduce: $(INSTALLED)
	$(BIN)/lfsgg reproduce $(ARGS)

lab: $(INSTALLED)
	$(BIN)/lfsgg lab $(ARGS)

test: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/nbstripout --verify --keep-id notebooks/*.ipynb
	$(BIN)/mypy
	$(MAKE) -C hts_c test
	$(BIN)/pytest $(ARGS)

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow $(ARGS)

benchmark: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ARGS)

benchmark-gpu: $(INSTALLED)
	$(BIN)/python -m benchmarks.gpu $(ARGS)

install: $(INSTALLED)

# The C library is compiled at install time, so a change to it installs again.
$(INSTALLED): pyproject.toml setup.py hts_c/binding.py $(wildcard hts_c/src/* hts_c/include/*)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"lfsgg needs Python 3.11 or newer; name one with: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@
