SHELL := bash
RUN := source scripts/activate --quiet &&
EXTRAS := view physics drawings board collision notebook

.PHONY: demo sim test-setup test lint docs bench setup clean

demo:
	@scripts/setup
	@$(RUN) python scripts/demo.py

sim:
	@scripts/setup view
	@$(RUN) exec python scripts/sim.py $(ARGS)

test-setup:
	@scripts/setup $(EXTRAS) docs test

test: test-setup
ifdef ARGS
	@$(RUN) python -m pytest $(ARGS)
else
	@$(RUN) scripts/test
endif

lint: test-setup
	@$(RUN) ruff check . && ruff format --check . && mypy

docs:
	@scripts/setup docs
	@$(RUN) python -m sphinx --quiet --fail-on-warning --keep-going docs out/docs
	@echo "open out/docs/index.html in a browser"

bench:
	@scripts/setup $(EXTRAS) test bench
	@$(RUN) python benchmarks/run.py $(ARGS)

setup:
	@scripts/setup $(EXTRAS)

clean:
	rm -rf .venv .colcon out
