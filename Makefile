PYTHON ?= python3
# Left empty, it is what your Snakemake profile sets, or else all.
CORES ?=
HEADLINE_SECONDS := 10
VENV := .venv
BIN := $(VENV)/bin
SLURM_VENV := .venv-slurm
MUTATE_VENV := .venv-mutate
JOB = exec $(BIN)/python -m singleindex.workflow $$PPID
SNAKEMAKE = $(BIN)/snakemake $(if $(CORES),--cores $(CORES))
DRAW = $(JOB) reporting figure $(1) results/$(2)/thresholds.csv
MAP_TABLES := thresholds series slopes curves timings message_passing claims comparisons contours

.PHONY: reproduce paper paper-check headline compare peers map smoke figures report
.PHONY: test lint test-slurm test-floors mutate bench check-plan lock

reproduce: $(VENV)/ready
	$(SNAKEMAKE)

# The paper's own experiment, which `make reproduce` includes and reuses.
paper: $(VENV)/ready
	$(SNAKEMAKE) results/paper_table.csv figures/paper_contours.pdf figures/paper_beyond.pdf

# The same near its contours, with fewer short cuts.
paper-check: $(VENV)/ready
	$(SNAKEMAKE) results/thresholds.csv --configfile workflow/configs/checks.yaml --directory build/checks
	$(JOB) reporting paper_checks build/checks/results/thresholds.csv

# The figure ladder, from its cheaper cells, in build/. It shares its logs with `make reproduce`.
headline: $(VENV)/ready
	mkdir -p results/logs build/headline/results
	ln -sfn ../../../results/logs build/headline/results/logs
	$(SNAKEMAKE) figures/ladder.pdf --directory build/headline --config max_cell_seconds=$(HEADLINE_SECONDS)

# These two share their logs. `make reproduce` leaves their tables and figures alone.
compare: peers map

# The estimator beside its peers.
peers: $(VENV)/ready
	$(SNAKEMAKE) results/thresholds.csv --configfile workflow/configs/compare.yaml --directory build/compare
	mkdir -p results/compare
	cp $(foreach table,thresholds series slopes timings,build/compare/results/$(table).csv) results/compare/
	$(call DRAW,estimators,compare)

# Samples against time, for every learner.
map: $(VENV)/ready
	$(SNAKEMAKE) results/claims.csv --configfile workflow/configs/map.yaml --directory build/compare
	mkdir -p results/map
	cp $(foreach table,$(MAP_TABLES),build/compare/results/$(table).csv) results/map/
	$(JOB) reporting page results/map/thresholds.csv
	$(call DRAW,tradeoff,map)
	$(call DRAW,frontier,map)

smoke: $(VENV)/ready
	rm -rf build/smoke
	$(SNAKEMAKE) --configfile workflow/configs/smoke.yaml --directory build/smoke

figures: $(VENV)/ready
	$(JOB) reporting figures
	$(if $(wildcard results/compare),$(call DRAW,estimators,compare))
	$(if $(wildcard results/map),$(call DRAW,tradeoff,map))
	$(if $(wildcard results/map),$(call DRAW,frontier,map))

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

# The lowest versions that pyproject.toml declares, in an environment of their own.
test-floors:
	PYTHON=$(PYTHON) scripts/floors.sh

# Planted bugs, on a temporary copy. `make mutate ARGS=--help` lists its options.
mutate: $(MUTATE_VENV)/ready
	$(MUTATE_VENV)/bin/python scripts/mutate.py $(ARGS)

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
$(MUTATE_VENV)/ready: EXTRAS := dev,mutate
# pip does not compile an editable package, which each job would then do under PYTHONDONTWRITEBYTECODE.
$(VENV)/ready $(SLURM_VENV)/ready $(MUTATE_VENV)/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	$(@D)/bin/python -m compileall -q src
	touch $@
