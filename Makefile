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
	@scripts/setup view physics drawings board collision test
ifdef ARGS
	@$(RUN) python -m pytest $(ARGS)
else # the tests that start no nodes share the cores; the others need them all
	@$(RUN) python -m pytest -n auto --maxprocesses 8 -m "not nodes"; library=$$?; \
	  python -m pytest -m nodes && exit $$library
endif

lint:
	@scripts/setup view physics drawings board collision test
	@$(RUN) ruff check . && ruff format --check . && mypy

bench:
	@scripts/setup view physics drawings board collision test bench
	@$(RUN) python benchmarks/run.py $(ARGS)

setup:
	@scripts/setup view physics drawings board collision

clean:
	rm -rf .venv .colcon out
