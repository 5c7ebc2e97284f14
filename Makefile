PYTHON ?= python3
BIN := .venv/bin
# A file's tests stay together, since they share servers, and the long files come first.
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
BENCHMARKS ?= scale live page_speed methods interfaces ingest areas inputs
# Tests and benchmarks start many processes, each of which would compile every module again.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/conda/bin:$(PATH)

.PHONY: demo stack test quick lint chaos soak accuracy bench servers

demo: .venv/installed
	$(BIN)/coterie demo $(ARGS)

stack: .venv/installed servers
	PYTHONPATH=deploy $(BIN)/python -m coterie_stack $(ARGS)

test: lint servers
	deploy/install-tools.sh promtool docker-compose chromium kcat caddy freeradius
	$(PYTEST) $(ARGS)

quick: .venv/installed-dev
	QUICK=1 $(PYTEST) -rfE $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: .venv/installed servers
	PYTHONPATH=deploy:tests $(BIN)/python -m chaos $(ARGS)

soak: .venv/installed servers
	PYTHONPATH=deploy:tests $(BIN)/python benchmarks/recovery.py
	PYTHONPATH=deploy:tests $(BIN)/python benchmarks/soak.py

accuracy: .venv/installed-bench
	$(BIN)/python benchmarks/accuracy.py $(ARGS)

bench: .venv/installed-bench servers .tools/kafka-streams
	deploy/install-tools.sh chromium
	cache=$$(mktemp -d) && trap 'rm -r "$$cache"' EXIT && for name in $(BENCHMARKS); do \
		echo "## $$name, at $$(date +%R)"; \
		BENCH_CACHE=$${BENCH_CACHE:-$$cache} PYTHONPATH=deploy:tests \
			$(BIN)/python benchmarks/$$name.py || failed="$$failed $$name"; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

servers: .tools/kafka
	deploy/install-tools.sh java redis-server

# For docker-compose.yml: this machine's secret, so that replay from here matches, and a new token.
.env: | .venv/installed
	umask 077 && $(BIN)/python -c 'import coterie, secrets; \
		print(f"COTERIE_SECRET={coterie.Secret().text}\nCOTERIE_TOKEN={secrets.token_hex(24)}")' > $@

.tools/kafka: deploy/coterie_stack/pom.xml
	deploy/install-tools.sh java mvn
	rm -rf $@ $@.new
	mvn -q -B -f $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$@.new
	mv $@.new $@

.tools/kafka-streams: $(addprefix benchmarks/ingest_peers/kafka_streams/,pom.xml Counts.java)
	deploy/install-tools.sh javac mvn
	rm -rf $@ $@.new
	mvn -q -B -f $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$@.new
	javac -cp '$@.new/*' -d $@.new $(<D)/Counts.java
	mv $@.new $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Coterie needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed

.venv/installed-bench: .venv/installed-dev
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[bench]'
	touch $@
