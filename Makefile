VENV ?= .venv
BIN := $(VENV)/bin
JOBS ?= 2

.DEFAULT_GOAL := help
.PHONY: help install demo test lint format dashboards

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

install: $(VENV)/.installed ## Install rag-monitor with every extra, and download its models
	@$(BIN)/rag-monitor models pull

demo: $(VENV)/.installed ## Run the service on made-up traffic that goes bad
	@$(BIN)/rag-monitor demo $(ARGS)

# Numeric libraries' spare threads would spin on cores that the other processes need.
test: export OMP_NUM_THREADS = 1
test: $(VENV)/.installed-dev ## Run the tests in JOBS processes; ARGS go to pytest
	$(BIN)/python -m pytest -n $(JOBS) --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.installed-dev ## Check style, types and the order of imports between layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev ## Fix the style faults that can be fixed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

dashboards: $(VENV)/.installed-dev ## Write the dashboards, and the chart's copies of them and the rules
	$(BIN)/python -m grafana
	$(BIN)/python -m scripts.chart_files

$(VENV)/.installed: pyproject.toml
	@scripts/set-up-venv "$(VENV)" ".[postgres,grpc,schema-registry]"
	@test -L "$(VENV)" || touch $@

$(VENV)/.installed-dev: pyproject.toml
	@scripts/set-up-venv "$(VENV)" ".[dev]"
	@test -L "$(VENV)" || touch $@ $(VENV)/.installed
