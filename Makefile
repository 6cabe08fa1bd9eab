PYTHON ?= python3
BIN := .venv/bin
DATA ?= data
RUN ?= out
TESTS ?= tests
TORCH ?= 2.13.0

.PHONY: demo test lint benchmarks baseline schema learned heads

demo: .venv/installed
	$(BIN)/salbench demo

# Needs no data, TeX, Poppler or browser: a test that lacks one of them is skipped.
test: .venv/for-tests
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal $(TESTS)

lint: .venv/for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakemake --lint --config out=.venv/lint

# Every speed figure, in about an hour. RUN is the output folder of a run of the papers on ECSSD.
benchmarks: .venv/for-tests .venv-benchmarks/installed
	for script in methods fixations exports neural interfaces features network edit_to_verdict scale observers scanpaths; do \
		$(BIN)/python benchmarks/$$script.py --data-dir "$(DATA)" || exit; done
	$(BIN)/python benchmarks/scoring.py "$(RUN)"/maps/ecssd/* \
		--masks "$(DATA)/ecssd/ground_truth_mask" --images "$(DATA)/ecssd/images"
	$(BIN)/python benchmarks/whole_jobs.py --data-dir "$(DATA)" --maps "$(RUN)"/maps/ecssd/* \
		--masks "$(DATA)/ecssd/ground_truth_mask"
	$(BIN)/python benchmarks/archives.py "$(RUN)/maps/ecssd/wctr" --masks "$(DATA)/ecssd/ground_truth_mask"
	$(BIN)/python benchmarks/corruptions.py "$(DATA)"
	$(BIN)/python benchmarks/gaze_tables.py
	$(BIN)/python benchmarks/repeats.py
	$(BIN)/python benchmarks/combining.py
	$(BIN)/python benchmarks/history.py --only speed
	$(BIN)/python benchmarks/page.py "$(RUN)"

# Accept the built-in methods' present scores as those that the tests hold them to.
baseline: .venv/installed
	$(BIN)/salbench run --config tests/regression/config.yaml --data-dir "$(DATA)" --out out/regression
	$(BIN)/salbench baseline out/regression --out tests/regression/baseline.json \
		--metrics mae,max_f,s_measure,auc,nss,cc

schema: .venv/installed
	$(BIN)/python -c "from salbench.pipeline.config import schema; print(schema())" > workflow/config.schema.json

# Retrain the learned data that the package ships.
learned: .venv/installed
	$(BIN)/salbench run --preset learned --data-dir "$(DATA)" --out out/learned
	cp out/learned/learned/*.npz salbench/algorithms/shipped/

heads: .venv/for-tests
	$(BIN)/salbench run --preset heads --data-dir "$(DATA)" --out out/heads
	cp out/heads/learned/*.npz salbench/neural/shipped/

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q salbench
	touch $@

# Apart, because PyTorch is large and the demo does not need it.
.venv/for-tests: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]" "torch==$(TORCH)"
	touch $@

.venv-benchmarks/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-benchmarks
	.venv-benchmarks/bin/pip install --quiet --requirement $<
	touch $@
