PYTHON ?= python3
CORES ?= all
HEADLINE_SECONDS := 10
VENV := .venv
BIN := $(VENV)/bin
SLURM_VENV := .venv-slurm
JOB = exec $(BIN)/python -m singleindex.workflow $$PPID
DRAW_ESTIMATORS = $(JOB) reporting figure estimators results/compare/thresholds.csv

.PHONY: reproduce headline compare smoke figures report test lint test-slurm bench check-plan lock

reproduce: $(VENV)/ready
	$(BIN)/snakemake --cores $(CORES)

# The README's figure, from its cheaper cells. `make reproduce` reuses them.
headline: $(VENV)/ready
	$(BIN)/snakemake --cores $(CORES) figures/ladder.pdf --config max_cell_seconds=$(HEADLINE_SECONDS)

# The estimator beside its peers. `make reproduce` leaves these tables and this figure alone.
compare: $(VENV)/ready
	$(BIN)/snakemake --cores $(CORES) results/thresholds.csv \
		--configfile workflow/configs/compare.yaml --directory build/compare
	mkdir -p results/compare
	cp $(foreach table,thresholds series slopes,build/compare/results/$(table).csv) results/compare/
	$(DRAW_ESTIMATORS)

smoke: $(VENV)/ready
	rm -rf build/smoke
	$(BIN)/snakemake --cores $(CORES) --configfile workflow/configs/smoke.yaml --directory build/smoke

figures: $(VENV)/ready
	$(JOB) reporting figures
	$(if $(wildcard results/compare),$(DRAW_ESTIMATORS))

# The report holds the run times, so it needs a run of its own.
report: reproduce
	$(BIN)/snakemake --report report.html

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow

# In an environment of its own: with no controller, the Slurm plugin slows every Snakemake start.
test-slurm: $(SLURM_VENV)/ready
	scripts/with-slurm.sh $(SLURM_VENV)/bin/pytest -m slurm tests/test_slurm.py

bench: $(VENV)/ready
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/estimator.py

check-plan: reproduce
	$(BIN)/python benchmarks/plan_accuracy.py

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

$(VENV)/ready: EXTRAS := dev
$(SLURM_VENV)/ready: EXTRAS := dev,slurm
$(VENV)/ready $(SLURM_VENV)/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
