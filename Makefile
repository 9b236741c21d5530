PYTHON ?= python3
BIN := .venv/bin
REFEREES := .venv-dbt/.installed .venv-airflow/.installed .venv-airflow-3.2/.installed .venv-airflow-2.11/.installed
BROUGHT := src/leoflow_compiler/project/dependencies/brought

.PHONY: round-trip cluster environment-facts differential demo bytecode quick test test-all fuzz fuzz-secrets golden lint bench bench-all late-changes replay

demo: .venv/.installed
	$(BIN)/leoflow compile examples -o build
	$(BIN)/leoflow graph build/regional_reports/dag.json
	$(BIN)/leoflow run build/regional_reports/dag.json --project examples/regional_reports

# The tests start Python thousands of times, and PYTHONDONTWRITEBYTECODE may be set.
bytecode: .venv/.installed-dev
	$(BIN)/python -m compileall -q src

quick: bytecode
	$(BIN)/pytest -n auto --dist loadfile -m "not airflow and not slow and not long"

test: bytecode $(REFEREES)
	$(BIN)/pytest -n auto -m "not long"

test-all: bytecode $(REFEREES)
	$(BIN)/pytest -n auto

cluster: bytecode .venv-airflow/.installed
	$(BIN)/pytest -s tests/cluster

fuzz: bytecode .venv-airflow/.installed
	PYTHONPATH=tests $(BIN)/python -m generated

differential: bytecode .venv-airflow/.installed
	PYTHONPATH=tests $(BIN)/python -m differential

golden: bytecode
	$(BIN)/pytest tests/test_golden.py --update-golden
	$(BIN)/python scripts/generate_rules_page.py

late-changes: bytecode .venv-airflow/.installed
	LEOFLOW_TEST_CLASSES=all $(BIN)/pytest -s tests/catalog/test_late_changes.py

environment-facts: .venv-airflow/.installed .venv-airflow-2.11/.installed
	.venv-airflow/bin/python scripts/generate_brought_modules.py > $(BROUGHT)_3.json
	.venv-airflow-2.11/bin/python scripts/generate_brought_modules.py > $(BROUGHT)_2.json
	.venv-airflow/bin/python scripts/generate_operator_looks.py > src/leoflow_compiler/tools/bundle/looks.json
	.venv-airflow/bin/python scripts/generate_kubernetes_models.py > src/leoflow_shim/api/validation/kubernetes_models.json

# The projects' DAG files run, so they get no network.
round-trip: bytecode .venv-airflow/.installed
	unshare --net --map-root-user $(BIN)/python tests/bundle/round_trip.py $(PROJECTS)

bench: bytecode .venv-airflow/.installed
	$(BIN)/python benchmarks/run.py --only ratios

bench-all: bytecode .venv-airflow/.installed
	$(BIN)/python benchmarks/run.py

# The repository's DAG files run, so they get no network.
replay: bytecode
	unshare --net --map-root-user $(BIN)/python scripts/replay_history.py $(REPOSITORY) $(LAST) $(COUNT)

fuzz-secrets: bytecode
	LEOFLOW_FUZZ_PROJECTS=25 LEOFLOW_FUZZ_SEED=$${SEED:-1} $(BIN)/pytest tests/redaction/test_markers.py

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy --strict src

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

# Real Airflow, which the tests compare with. Without bytecode, each of its starts would compile it anew.
.venv-airflow/.installed: tests/airflow-requirements.txt tests/databricks-requirements.txt | .venv/.installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-airflow
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-airflow/bin/python --requirement $<
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-airflow/bin/python --no-deps \
		--target .venv-airflow/databricks --requirement tests/databricks-requirements.txt
	touch $@

.venv-dbt/.installed: tests/dbt-requirements.txt | .venv/.installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(@D)/bin/python --requirement $<
	touch $@

.venv-airflow-%/.installed: tests/airflow-%-requirements.txt | .venv/.installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(@D)/bin/python --requirement $<
	touch $@
