SHELL := bash
RUN := source scripts/activate --quiet &&
PARALLEL := python -m pytest -n auto --maxprocesses 8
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
else # the nodes' tests run one at a time, and what only computes gets the processor time they leave
	@$(RUN) mkdir -p out && status=0 && { \
	  $(PARALLEL) -m clocked || status=1; \
	  trap 'kill -INT $$!' INT; \
	  nice -n 19 $(PARALLEL) -m "not nodes and not clocked" >out/computing.log 2>&1 & \
	  python -m pytest -m nodes || status=1; \
	  wait $$! || status=1; cat out/computing.log; exit $$status; }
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
