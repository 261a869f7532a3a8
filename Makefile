PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test drills lint lock clean

ifdef DATA
run: .venv/installed
	$(BIN)/situ serve "$(DATA)" --port $(PORT)
else
# The sample has a database and a model folder of its own.
run: export SITU_DATABASE_URL := sqlite:///.sample/situ.db
run: export SITU_MODELS := .sample/models
run: .venv/installed
	@$(BIN)/situ sample .sample
	@$(BIN)/situ import .sample/synthetic-films.csv --items
	@$(BIN)/situ serve .sample/synthetic-ratings.csv --port $(PORT)
endif

test: .venv/installed-test
	$(BIN)/pytest -n 2

drills: .venv/installed-test
	$(BIN)/pytest -m drill

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/installed
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	@touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --editable '.[$*]'
	@touch $@

clean:
	find app -name __pycache__ -prune -exec rm -r {} +
