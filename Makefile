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
ifdef ARGS
	@$(RUN) python -m pytest $(ARGS)
else # the library's tests share the cores; those that run nodes need them all
	@$(RUN) python -m pytest -n auto --maxprocesses 8 test/scarakit; library=$$?; \
	  python -m pytest --ignore test/scarakit && exit $$library
endif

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
