PYTHON ?= python3
# The release that the published CPU figures were measured with. Any from 2.11 works, and one is
# taken where this has no wheel, as on Python 3.15 or macOS 13.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test lint test-gpu benchmarks board site docs versions

demo: .venv/installed
	$(BIN)/escbench run --model sffm --dataset demo
	$(BIN)/escbench leaderboard --out site

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-gpu: .venv/installed-dev
	$(BIN)/pytest tests/gpu

benchmarks: .venv/installed-dev
	$(BIN)/pytest tests/benchmarks

# make board DATASET=urbansound8k HOURS=3; add DRY_RUN=1 to see the plan and train nothing.
board: .venv/installed-dev
	$(BIN)/python leaderboard/fill.py $(if $(HOURS),--hours $(HOURS)) $(if $(DRY_RUN),--dry-run) \
		$(if $(DATASET),--dataset $(DATASET)) $(if $(MODEL),--model $(MODEL))

site: .venv/installed
	$(BIN)/escbench leaderboard leaderboard/results --out site

docs: .venv/installed-dev
	cd tests && ../$(BIN)/python -m support.generated_docs

# After a change that is meant to alter results: make versions RAISE="model:tfcnn"
versions: .venv/installed-dev
	cd tests && ../$(BIN)/python -m support.versions $(RAISE)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)" || echo "Could not install $(TORCH). Trying another release."
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
