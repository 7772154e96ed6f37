SHELL := bash
RUN := source scripts/activate --quiet &&

.PHONY: demo sim test lint bench setup clean

demo:
	@scripts/setup
	@$(RUN) python scripts/demo.py

sim:
	@scripts/setup view
	@$(RUN) exec python scripts/sim.py $(ARGS)

test:
	@scripts/setup view physics drawings test
	@$(RUN) python -m pytest $(ARGS)

lint:
	@scripts/setup view physics drawings test
	@$(RUN) ruff check . && ruff format --check . && mypy

bench:
	@scripts/setup view physics drawings test bench
	@$(RUN) python benchmarks/run.py $(ARGS)

setup:
	@scripts/setup view physics drawings

clean:
	rm -rf .venv .colcon out
