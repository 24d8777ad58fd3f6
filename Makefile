# Needs Python 3.10 or later, make and a C++17 compiler. Everything else goes into .venv.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard native/*/* python/*.pyx python/*/* moses_ff/*.pxd)
CXX_FILES := $(filter %.h %.cpp,$(NATIVE))

.PHONY: install demo test lint format clean

install: .venv/installed

.venv/installed: pyproject.toml setup.py $(NATIVE)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]"
	touch $@

# First a whole system from raw text, then the steps that a Moses user takes with their own table.
demo: install
	$(BIN)/moses-ff train --source sample/train.de --target sample/train.en \
		--dev-source sample/dev.de --dev-target sample/dev.en -o demo/system
	$(BIN)/moses-ff extract $(SAMPLE_CORPUS) --good-turing -o demo/rule-table.gz
	$(BIN)/decorate-rules demo/rule-table.gz $(SAMPLE_CORPUS) \
		--vectors demo/vectors.model -o demo/decorated.gz
	head -n 3 sample/tokenized/test.de | $(BIN)/moses-ff-decode -f moses.ini.example
	$(BIN)/moses-ff translate demo/system < sample/test.de | paste sample/test.de -
	$(BIN)/moses-ff explain demo/system "Ich glaube, dass mein Bruder ein neues Fahrrad gekauft hat." \
		--html demo/explanation.html

SAMPLE_CORPUS := --source sample/tokenized/train.de --target sample/tokenized/train.en \
	--alignment sample/tokenized/train.align

test: install
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

format: install
	$(BIN)/ruff check --fix
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CXX_FILES)

clean:
	rm -rf .venv build demo dist *.egg-info moses_ff/*.so
