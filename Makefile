# Needs Python 3.10 or later, make and a C++17 compiler. Everything else goes into .venv.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard native/*/*.* native/*/*/*.* python/*.pyx python/*/* moses_ff/*.pxd)
CXX_FILES := $(filter %.h %.cpp,$(NATIVE))

.PHONY: install demo test bench sanitize lint format clean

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
	echo '%s ist im <b>Garten</b>.' | $(BIN)/moses-ff translate demo/system

SAMPLE_CORPUS := --source sample/tokenized/train.de --target sample/tokenized/train.en \
	--alignment sample/tokenized/train.align

test: install
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

# CORPORA are folders, as docs/speed.md describes them. MOSES_ROOT adds the peers.
CORPORA ?= sample/tokenized
bench: install
	$(BIN)/python bench/run.py build/bench $(CORPORA) $(BENCH_OPTIONS)

# Each build has a folder of its own, which comes first on Python's path.
build/sanitize-%/moses_ff: .venv/installed $(wildcard moses_ff/*.py moses_ff/*/*.py)
	mkdir -p $(@D)
	printf '[build]\nbuild_base = $(@D)/objects\n' > $(@D)/setup.cfg
	DIST_EXTRA_CONFIG=$(@D)/setup.cfg MOSES_FF_SANITIZE=$(subst -,$(COMMA),$*) \
		$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(@D) .

COMMA := ,
sanitized = PYTHONPATH=$(CURDIR)/build/sanitize-$(1) OPENBLAS_NUM_THREADS=1 setarch -R env \
	LD_PRELOAD="$(foreach name,$(2) stdc++,$(shell $(CXX) -print-file-name=lib$(name).so))" \
	$(BIN)/python $(BIN)/pytest --capture=sys
NATIVE_TESTS := $(addprefix tests/,test_fuzzing.py decoding grammar pruning tuning models \
	corpus/test_align.py)

# Python never frees all that it holds, so leaks are not checked.
sanitize: build/sanitize-address-undefined/moses_ff build/sanitize-thread/moses_ff
	UBSAN_OPTIONS=halt_on_error=1:suppressions=$(CURDIR)/tests/suppressions/undefined \
	ASAN_OPTIONS=detect_leaks=0 MOSES_FF_FUZZ_ROUNDS=1000 \
		$(call sanitized,address-undefined,asan) $(NATIVE_TESTS) -k 'not whole_corpus'
	TSAN_OPTIONS=halt_on_error=1:suppressions=$(CURDIR)/tests/suppressions/thread \
		$(call sanitized,thread,tsan) $(NATIVE_TESTS) -k threads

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
