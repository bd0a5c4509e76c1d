PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The workers fill the cores already, and idle BLAS threads spin.
PYTEST := env OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
SERVICE_TESTS := tests/deployment/test_on_a_rented_machine.py

.PHONY: compile demo test test-slow test-servers test-deployment test-service test-pages drill lint

demo: $(VENV)/.site
	$(BIN)/ladderboard demo

# Compiling first spares each of the many processes that the tests start from doing it again.
compile: $(VENV)/.dev
	$(BIN)/python -m compileall -q leaderboard mechanisms

# One worker more than cores, since some tests wait for a child process or a server.
test: compile
	PYTEST_XDIST_AUTO_NUM_WORKERS=$$(($$(getconf _NPROCESSORS_ONLN) + 1)) $(PYTEST) \
		-m 'not slow' --ignore tests/deployment --ignore tests/pages

# Live sites, upgrades, whole terms, and passes over every route or metric.
test-slow: compile
	$(PYTEST) -m slow

# Both of those. Needs PostgreSQL's and Redis's programs, and starts scratch servers with them.
test-servers: $(VENV)/.dev
	TEST_ON_SERVERS=1 $(BIN)/python -m tests.support.servers $(PYTEST)

# Also needs sshd, caddy, docker-compose and SeaweedFS's weed. As root, it builds the image with buildah and debootstrap.
test-deployment: $(VENV)/.dev
	$(BIN)/python -m tests.support.servers $(PYTEST) -m deployment tests/deployment --ignore $(SERVICE_TESTS)

# Boots that image under systemd, with a local certificate authority. It needs root and cgroups, so CI leaves it out.
test-service: $(VENV)/.dev
	$(BIN)/pytest -m deployment $(SERVICE_TESTS)

# Shows every page to axe in Chromium. SCREENSHOTS=FOLDER saves them too.
test-pages: $(VENV)/.dev
	$(BIN)/pytest -m pages tests/pages

lint: export LADDERBOARD_DATA := $(abspath $(VENV))/lint-data
lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/ladderboard makemigrations --check --dry-run

# The short fault drill (docs/figures.md#faults). It needs the same programs as test-servers.
drill: $(VENV)/.dev
	$(BIN)/python -m benchmarks.drill --short

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.site: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/.site
